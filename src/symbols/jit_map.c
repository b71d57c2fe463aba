#include "symbols/jit_map.h"

#include "base/common.h"

#include <sys/stat.h>

#define FILE_SIZE_MAX GIB
#define LINE_SIZE_MAX (64 * KIB)

// A part of one line's range that no later line has covered.
typedef struct {
    uint64_t start;
    uint64_t end;
    Symbol symbol; // its name is a GRefString
} Piece;

struct JitMap {
    FileView *view;
    char *path;
    GTree *pieces; // they never overlap

    struct stat status; // of the file at the last refresh
    off_t consumed;
    bool in_long_line;
    char tail[128]; // the last bytes consumed, which show whether the file has been written anew
    size_t tail_size;
};

static void piece_free(void *data)
{
    Piece *piece = data;
    g_ref_string_release((char *)piece->symbol.name);
    g_free(piece);
}

// Pieces that overlap are equal, so that a look-up finds any that is in a range.
static int compare_pieces(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    const Piece *first = a, *second = b;
    return (first->start >= second->end) - (first->end <= second->start);
}

static void start_afresh(JitMap *map)
{
    g_clear_pointer(&map->pieces, g_tree_unref);
    map->pieces = g_tree_new_full(compare_pieces, NULL, piece_free, NULL);
    map->consumed = 0;
    map->in_long_line = false;
    map->tail_size = 0;
}

JitMap *jit_map_new(FileView *view)
{
    JitMap *map = g_new0(JitMap, 1);
    map->view = file_view_ref(view);
    map->path = g_strdup_printf("/tmp/perf-%d.map", file_view_inner_pid(view));
    start_afresh(map);
    return map;
}

void jit_map_free(JitMap *map)
{
    if (!map)
        return;
    g_tree_unref(map->pieces);
    g_free(map->path);
    file_view_unref(map->view);
    g_free(map);
}

static void insert_piece(JitMap *map, Piece piece)
{
    Piece *kept = g_new(Piece, 1);
    *kept = piece;
    g_tree_insert(map->pieces, kept, kept);
}

static void cover(JitMap *map, Piece piece)
{
    for (Piece *old; (old = g_tree_lookup(map->pieces, &piece));) {
        Piece after = { piece.end, old->end, old->symbol };
        if (after.start < after.end)
            g_ref_string_acquire((char *)after.symbol.name);
        if (old->start < piece.start)
            old->end = piece.start;
        else
            g_tree_remove(map->pieces, old);
        if (after.start < after.end)
            insert_piece(map, after);
    }
    insert_piece(map, piece);
}

static bool read_hexadecimal(char **text, uint64_t *number)
{
    char *start = *text + strspn(*text, " \t");
    if (!g_ascii_isxdigit(*start))
        return false;
    *number = g_ascii_strtoull(start, text, 16);
    return **text == ' ' || **text == '\t';
}

// "START SIZE NAME", where the numbers may start with "0x" and the name may hold spaces.
static bool add_line(JitMap *map, char *line)
{
    uint64_t start, size;
    if (!read_hexadecimal(&line, &start) || !read_hexadecimal(&line, &size) || start + size <= start)
        return false;
    const char *name = g_strstrip(line);
    if (*name)
        cover(map, (Piece){ start, start + size, { g_ref_string_new(name), start, size } });
    return *name;
}

// Consumes the whole lines of a block. A line without its end waits, as its name may be half written.
static size_t add_lines(JitMap *map, char *block, size_t size, bool *added)
{
    char *line = block;
    for (char *end; (end = memchr(line, '\n', size - (size_t)(line - block))); line = end + 1) {
        *end = '\0';
        *added |= !map->in_long_line && add_line(map, line);
        map->in_long_line = false;
    }
    if (line > block || size < LINE_SIZE_MAX)
        return (size_t)(line - block);
    map->in_long_line = true;
    return size;
}

static size_t read_tail(const JitMap *map, int fd, char *tail)
{
    size_t size = MIN((size_t)map->consumed, sizeof map->tail);
    return pread(fd, tail, size, map->consumed - (off_t)size) == (ssize_t)size ? size : 0;
}

static bool has_only_grown(const JitMap *map, int fd, const struct stat *status)
{
    char tail[sizeof map->tail];
    return status->st_ino == map->status.st_ino && status->st_size > map->status.st_size &&
           read_tail(map, fd, tail) == map->tail_size && memcmp(tail, map->tail, map->tail_size) == 0;
}

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
    return now->st_ino == before->st_ino && now->st_size == before->st_size &&
           now->st_mtim.tv_sec == before->st_mtim.tv_sec && now->st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

bool jit_map_refresh(JitMap *map)
{
    auto_close int fd = file_view_open(map->view, map->path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || is_unchanged(&status, &map->status) ||
        (uint64_t)status.st_size > FILE_SIZE_MAX ||
        (status.st_uid != 0 && status.st_uid != file_view_uid(map->view)))
        return false;

    bool changed = false;
    if (!has_only_grown(map, fd, &status)) {
        changed = g_tree_nnodes(map->pieces) > 0;
        start_afresh(map);
    }
    map->status = status;
    g_autofree char *block = g_malloc(LINE_SIZE_MAX);
    for (size_t taken = 1; taken && map->consumed < status.st_size; map->consumed += (off_t)taken) {
        ssize_t size = pread(fd, block, LINE_SIZE_MAX, map->consumed);
        taken = size > 0 ? add_lines(map, block, (size_t)size, &changed) : 0;
    }
    map->tail_size = read_tail(map, fd, map->tail);
    return changed;
}

bool jit_map_find(JitMap *map, uint64_t address, Symbol *symbol)
{
    const Piece *piece = address < UINT64_MAX
                             ? g_tree_lookup(map->pieces, &(Piece){ .start = address, .end = address + 1 })
                             : NULL;
    if (piece)
        *symbol = piece->symbol;
    return piece;
}
