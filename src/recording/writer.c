#include "recording/writer.h"

#include "base/files.h"
#include "base/int_map.h"
#include "base/varint.h"
#include "recording/folder.h"
#include "recording/layout.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <zstd.h>

#define PENDING_BYTES_MAX (4 * MIB)
// Left free for the workload's own files and the session's last words, on a disk large enough to spare it.
#define DISK_RESERVE_BYTES (4 * MIB)
// What the session file may grow by, and the least room in which another chunk is worth starting.
#define SLACK_BYTES 512
// Past this the known stacks are forgotten, to be written again: memory stays bounded however long the run.
#define KNOWN_STACKS_MAX (1 << 18)
// A column this long gets a zstd block, and so entropy tables, of its own.
#define OWN_BLOCK_BYTES 400

typedef struct {
    GString *bytes; // GLib appends to it inline
    uint64_t state;
} ColumnBuffer;

typedef struct {
    Id count; // ever added
    guint pending;
    guint column_count;
    ColumnBuffer columns[FIELDS_MAX];
    GHashTable *interned; // GBytes to id
} Section;

struct Writer {
    GMutex lock;
    Session *session;
    char *session_path;
    int fd;
    uint64_t written_bytes;
    uint64_t max_bytes;
    uint64_t pending_bytes[CHUNK_KIND_LIMIT];
    uint64_t flushed_ns[CHUNK_KIND_LIMIT];
    char *end_cause;

    Section sections[RECORD_KIND_COUNT];
    GArray *functions;  // of FunctionRecord, by id
    IntMap stacks;      // (parent, frame) to id
    GArray *last_stack; // of Step, from the root: most of the next stack is the same
    ZSTD_CCtx *definitions_packer;
    ZSTD_CCtx *streams_packer;
};

typedef struct {
    Id frame;
    Id stack;
} Step;

static ZSTD_CCtx *packer_new(int level, int window_log)
{
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_windowLog, window_log);
    // With no size known, zstd would clear tables of many megabytes before the first byte.
    ZSTD_CCtx_setParameter(packer, ZSTD_c_hashLog, window_log - 3);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_chainLog, window_log - 3);
    return packer;
}

static void section_init(Section *section, RecordKind kind)
{
    while (layouts[kind].fields[section->column_count].size)
        section->column_count++;
    section->column_count += layouts[kind].has_bytes;
    for (guint i = 0; i < section->column_count; i++)
        section->columns[i].bytes = g_string_new(NULL);
    section->interned =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

Writer *writer_create(const char *folder, Session *session, uint64_t max_bytes, GError **error)
{
    g_autoptr(Writer) writer = g_new0(Writer, 1);
    g_mutex_init(&writer->lock);
    writer->session = session;
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++)
        section_init(&writer->sections[kind], kind);
    writer->functions = g_array_set_size(g_array_new(false, true, sizeof(FunctionRecord)), 1);
    writer->last_stack = g_array_new(false, false, sizeof(Step));
    writer->definitions_packer = packer_new(7, 20);
    writer->streams_packer = packer_new(5, 16);

    writer->session_path = folder_session_path(folder);
    g_autofree char *path = g_build_filename(folder, DATA_FILE_NAME, NULL);
    writer->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (writer->fd < 0 || !write_all(writer->fd, DATA_FILE_MAGIC, DATA_FILE_MAGIC_BYTES)) {
        fail_errno(error, "cannot write %s", path);
        return NULL;
    }
    writer->written_bytes = DATA_FILE_MAGIC_BYTES;

    struct stat saved = { 0 };
    if (!writer_save_session(writer, error))
        return NULL;
    stat(writer->session_path, &saved);
    writer->max_bytes = max_bytes - MIN(max_bytes, (uint64_t)saved.st_size + SLACK_BYTES);
    return g_steal_pointer(&writer);
}

void writer_free(Writer *writer)
{
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        Section *section = &writer->sections[kind];
        for (guint i = 0; i < section->column_count; i++)
            g_string_free(section->columns[i].bytes, true);
        g_hash_table_unref(section->interned);
    }
    int_map_clear(&writer->stacks);
    g_array_unref(writer->last_stack);
    g_array_unref(writer->functions);
    ZSTD_freeCCtx(writer->definitions_packer);
    ZSTD_freeCCtx(writer->streams_packer);
    close_descriptor(&writer->fd);
    g_mutex_clear(&writer->lock);
    g_free(writer->end_cause);
    g_free(writer->session_path);
    g_free(writer);
}

static Id add_record(Writer *writer, RecordKind kind, const void *record)
{
    LocationRecord stored;
    if (kind == RECORD_FUNCTION)
        g_array_append_vals(writer->functions, record, 1);
    if (kind == RECORD_LOCATION) {
        stored = *(const LocationRecord *)record;
        stored = location_encode(stored, &g_array_index(writer->functions, FunctionRecord, stored.function));
        record = &stored;
    }

    Section *section = &writer->sections[kind];
    uint64_t *pending_bytes = &writer->pending_bytes[chunk_kind_of(kind)];
    ColumnBuffer *column = section->columns;
    for (const Field *field = layouts[kind].fields; field->size; field++, column++) {
        uint8_t encoded[VARINT_BYTES_MAX];
        guint size = varint_encode(field_encode(field, record, &column->state), encoded);
        for (guint i = 0; i < size; i++)
            g_string_append_c(column->bytes, (char)encoded[i]);
        *pending_bytes += size;
    }
    if (layouts[kind].has_bytes) {
        const TextRecord *text = bytes_in(kind, record);
        g_string_append_len(column->bytes, text->bytes, text->size);
        *pending_bytes += text->size;
    }
    section->pending++;
    return ++section->count;
}

Id writer_add(Writer *writer, RecordKind kind, const void *record)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    return add_record(writer, kind, record);
}

static Id intern_record(Writer *writer, RecordKind kind, const void *record, const void *key, size_t key_size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    GHashTable *interned = writer->sections[kind].interned;
    g_autoptr(GBytes) wanted = g_bytes_new_static(key, key_size);
    Id id = GPOINTER_TO_UINT(g_hash_table_lookup(interned, wanted));
    if (!id) {
        id = add_record(writer, kind, record);
        g_hash_table_insert(interned, g_bytes_new(key, key_size), GUINT_TO_POINTER(id));
    }
    return id;
}

Id writer_intern(Writer *writer, RecordKind kind, const void *record)
{
    // Field by field, as padding may hold anything.
    uint8_t key[FIELDS_MAX * sizeof(uint64_t)];
    size_t size = 0;
    for (const Field *field = layouts[kind].fields; field->size; size += field++->size)
        memcpy(key + size, (const char *)record + field->offset, field->size);
    return intern_record(writer, kind, record, key, size);
}

Id writer_text(Writer *writer, const char *text)
{
    if (!text)
        return 0;
    TextRecord record = { text, (uint32_t)strlen(text) };
    return intern_record(writer, RECORD_TEXT, &record, text, record.size);
}

Id writer_bytes(Writer *writer, const void *bytes, size_t size)
{
    return writer_add(writer, RECORD_TEXT, &(TextRecord){ bytes, (uint32_t)size });
}

Id writer_stack(Writer *writer, const Id *frames, size_t count, bool whole)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    if (writer->stacks.count >= KNOWN_STACKS_MAX)
        int_map_clear(&writer->stacks);
    size_t depth = count + !whole, shared = writer->last_stack->len;
    g_array_set_size(writer->last_stack, (guint)depth);

    Id stack = 0;
    for (size_t level = 0; level < depth; level++) {
        Id frame = !whole && level == 0 ? 0 : frames[depth - 1 - level];
        Step *step = &g_array_index(writer->last_stack, Step, level);
        if (level >= shared || step->frame != frame) {
            shared = 0;
            uint64_t key = int_map_pair(stack, frame);
            *step = (Step){ frame, (Id)int_map_get(&writer->stacks, key) };
            if (!step->stack) {
                step->stack = add_record(writer, RECORD_STACK, &(StackRecord){ stack, frame });
                int_map_set(&writer->stacks, key, step->stack);
            }
        }
        stack = step->stack;
    }
    return stack;
}

Id writer_series(Writer *writer, SeriesName name)
{
    SeriesRecord series = {
        .name = writer_text(writer, name.name),
        .instance = writer_text(writer, name.instance),
        .source = writer_text(writer, name.source),
        .thread = name.thread,
        .cpu = name.has_cpu ? (uint32_t)name.cpu : SERIES_CPU_NONE,
        .kind = name.kind,
        .group = name.group,
        .scale = name.scale != 0 ? name.scale : 1,
    };
    return writer_add(writer, RECORD_SERIES, &series);
}

void writer_note(Writer *writer, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    writer_intern(writer, RECORD_NOTE, &(NoteRecord){ writer_text(writer, text) });
}

static uint64_t room_left(const Writer *writer)
{
    return writer->max_bytes - MIN(writer->max_bytes, writer->written_bytes);
}

static bool wants_flush(Writer *writer, ChunkKind stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    return writer->pending_bytes[CHUNK_DEFINITIONS] + writer->pending_bytes[stream] >=
           MIN(PENDING_BYTES_MAX, room_left(writer) / 2);
}

bool writer_wants_flush(Writer *writer)
{
    return wants_flush(writer, CHUNK_SAMPLES);
}

bool writer_wants_readings_flushed(Writer *writer)
{
    return wants_flush(writer, CHUNK_READINGS);
}

// Compresses `plain` onto the end of `packed`, and empties it.
static void pack(ZSTD_CCtx *packer, GByteArray *plain, ZSTD_EndDirective directive, GByteArray *packed)
{
    ZSTD_inBuffer input = { plain->data, plain->len, 0 };
    size_t unflushed;
    do {
        guint used = packed->len;
        g_byte_array_set_size(packed, used + (guint)ZSTD_compressBound(plain->len) + OWN_BLOCK_BYTES);
        ZSTD_outBuffer output = { packed->data, packed->len, used };
        unflushed = ZSTD_compressStream2(packer, &output, &input, directive);
        if (ZSTD_isError(unflushed))
            g_error("zstd: %s", ZSTD_getErrorName(unflushed));
        g_byte_array_set_size(packed, (guint)output.pos);
    } while (unflushed);
    g_byte_array_set_size(plain, 0);
}

// Moves the pending records that belong in such a chunk into one at the end of `out`.
static void append_chunk(Writer *writer, ChunkHeader header, GByteArray *out)
{
    bool is_stream = header.kind != CHUNK_DEFINITIONS;
    writer->pending_bytes[header.kind] = 0;
    ZSTD_CCtx *packer = is_stream ? writer->streams_packer : writer->definitions_packer;
    // Ranks' events come by the megabyte, on CPUs that the ranks need.
    if (is_stream)
        ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, header.kind == CHUNK_RANKS ? 1 : 5);
    g_autoptr(GByteArray) plain = g_byte_array_new(), packed = g_byte_array_new();
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        Section *section = &writer->sections[kind];
        if (!section->pending || chunk_kind_of(kind) != header.kind)
            continue;
        header.plain_bytes += append_varint(plain, kind) + append_varint(plain, section->pending);
        header.plain_bytes += append_varint(plain, section->column_count);
        section->pending = 0;
        for (ColumnBuffer *column = section->columns; column < section->columns + section->column_count;
             column++) {
            header.plain_bytes += append_varint(plain, column->bytes->len) + column->bytes->len;
            g_byte_array_append(plain, (const uint8_t *)column->bytes->str, (guint)column->bytes->len);
            g_string_truncate(column->bytes, 0);
            if (is_stream)
                column->state = 0;
            if (plain->len >= OWN_BLOCK_BYTES)
                pack(packer, plain, ZSTD_e_flush, packed);
        }
    }
    if (!header.plain_bytes && !is_stream)
        return;

    pack(packer, plain, is_stream ? ZSTD_e_end : ZSTD_e_flush, packed);
    header.packed_bytes = packed->len;
    header.checksum = chunk_checksum(&header, packed->data);
    g_byte_array_append(out, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(out, packed->data, packed->len);
}

static bool disk_is_nearly_full(const Writer *writer)
{
    struct statvfs disk;
    if (fstatvfs(writer->fd, &disk) != 0 || !disk.f_blocks)
        return false;
    uint64_t reserve = MIN(DISK_RESERVE_BYTES, (uint64_t)disk.f_blocks * disk.f_frsize / 16);
    return (uint64_t)(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < reserve;
}

// Returns why nothing more can be written, or NULL.
static char *append_to_file(Writer *writer, const GByteArray *chunks)
{
    if (chunks->len > room_left(writer))
        return g_strdup("size limit");
    if (!write_all(writer->fd, chunks->data, chunks->len)) {
        bool is_full = errno == ENOSPC || errno == EDQUOT;
        char *cause =
            is_full ? g_strdup("disk full") : g_strconcat("write failed: ", g_strerror(errno), NULL);
        // Should this fail too, readers stop at the torn chunk.
        (void)!ftruncate(writer->fd, (off_t)writer->written_bytes);
        return cause;
    }
    writer->written_bytes += chunks->len;
    if (room_left(writer) < SLACK_BYTES)
        return g_strdup("size limit");
    return disk_is_nearly_full(writer) ? g_strdup("disk full") : NULL;
}

static bool flush(Writer *writer, ChunkKind stream, uint64_t until_ns)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    uint64_t *flushed_ns = &writer->flushed_ns[stream];
    ChunkHeader header = { .kind = CHUNK_DEFINITIONS,
                           .first_ns = *flushed_ns,
                           .last_ns = MAX(until_ns, *flushed_ns) };
    g_autoptr(GByteArray) chunks = g_byte_array_new();
    append_chunk(writer, header, chunks);
    header.kind = stream;
    append_chunk(writer, header, chunks);
    *flushed_ns = header.last_ns;

    if (!writer->end_cause)
        writer->end_cause = append_to_file(writer, chunks);
    return !writer->end_cause;
}

bool writer_flush(Writer *writer, uint64_t until_ns)
{
    return flush(writer, CHUNK_SAMPLES, until_ns);
}

bool writer_flush_readings(Writer *writer, uint64_t until_ns)
{
    return flush(writer, CHUNK_READINGS, until_ns);
}

bool writer_flush_ranks(Writer *writer, uint64_t until_ns)
{
    return flush(writer, CHUNK_RANKS, until_ns);
}

const char *writer_end_cause(Writer *writer)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    return writer->end_cause;
}

// A workload may clean its folder, as `git clean` does, and take the recording with it. The file is still
// open.
static void restore_if_removed(Writer *writer)
{
    g_autofree char *folder = g_path_get_dirname(writer->session_path);
    g_autofree char *path = g_build_filename(folder, DATA_FILE_NAME, NULL);
    if (access(path, F_OK) == 0 || g_mkdir_with_parents(folder, 0700) != 0)
        return;
    auto_close int copy = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    for (off_t copied = 0; copy >= 0 && (uint64_t)copied < writer->written_bytes;)
        if (sendfile(copy, writer->fd, &copied, writer->written_bytes - (uint64_t)copied) <= 0)
            return;
    if (copy >= 0)
        dup3(copy, writer->fd, O_CLOEXEC);
}

bool writer_save_session(Writer *writer, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);
    restore_if_removed(writer);
    writer->session->data_bytes = writer->written_bytes;
    return session_save(writer->session, writer->session_path, error);
}
