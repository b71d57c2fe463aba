#include "collect/source_quoter.h"

#include "base/int_map.h"

#include <sys/stat.h>

enum {
    CONTEXT_LINES = 3,
    LINES_BACK_MAX = 40, // to the function's declaration
    LINE_BYTES_MAX = 400,
};

// More than this in memory, and the files are dropped, to be read again when needed.
#define HELD_BYTES_MAX (4 * MIB)

struct SourceQuoter {
    QuoterSetup setup;
    GHashTable *files; // the id of a path to SourceLines *, or to NULL if it cannot be read
    size_t held_bytes;
    IntMap quoted; // (path, line)
};

SourceQuoter *source_quoter_new(QuoterSetup setup)
{
    SourceQuoter *quoter = g_new0(SourceQuoter, 1);
    quoter->setup = setup;
    quoter->files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)source_lines_free);
    return quoter;
}

void source_quoter_free(SourceQuoter *quoter)
{
    int_map_clear(&quoter->quoted);
    g_hash_table_unref(quoter->files);
    g_free(quoter);
}

// These have the times of a package's build, and are seldom what the user will change.
static bool is_system_header(const char *path)
{
    return g_str_has_prefix(path, "/usr/include/") || g_str_has_prefix(path, "/usr/lib/");
}

static GBytes *read_source(SourceQuoter *quoter, const char *path)
{
    FileView *view = quoter->setup.view;
    GBytes *bytes = quoter->setup.tree ? source_tree_read(quoter->setup.tree, path) : NULL;
    if (bytes || !view)
        return bytes;

    auto_close int fd = file_view_open(view, path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return NULL;
    if (status.st_mtime > quoter->setup.built_s && !is_system_header(path))
        writer_note(quoter->setup.writer,
                    "%s changed after the program was built: its quoted lines may have moved.", path);
    return file_view_read(view, path, SOURCE_FILE_BYTES_MAX);
}

static const SourceLines *lines_of(SourceQuoter *quoter, Id id, const char *path)
{
    SourceLines *lines;
    if (g_hash_table_lookup_extended(quoter->files, GUINT_TO_POINTER(id), NULL, (void **)&lines))
        return lines;
    if (quoter->held_bytes > HELD_BYTES_MAX) {
        g_hash_table_remove_all(quoter->files);
        quoter->held_bytes = 0;
    }
    GBytes *bytes = read_source(quoter, path);
    quoter->held_bytes += bytes ? g_bytes_get_size(bytes) : 0;
    g_hash_table_insert(quoter->files, GUINT_TO_POINTER(id), lines = source_lines_new(bytes));
    return lines;
}

void source_quoter_quote(SourceQuoter *quoter, const SourceLevel *level)
{
    if (!level->file || !level->line)
        return;
    Id path = writer_text(quoter->setup.writer, level->file);
    const SourceLines *lines = lines_of(quoter, path, level->file);
    if (!source_lines_get(lines, level->line))
        return;

    uint32_t context = is_system_header(level->file) ? 0 : CONTEXT_LINES;
    uint32_t first = level->line - MIN(level->line - 1, context);
    if (context && level->declared_line && level->line - level->declared_line <= LINES_BACK_MAX &&
        g_strcmp0(level->declared_file, level->file) == 0)
        first = level->declared_line;
    for (uint32_t line = first; line <= level->line + context && source_lines_get(lines, line); line++) {
        if (int_map_get(&quoter->quoted, int_map_pair(path, line)))
            continue;
        int_map_set(&quoter->quoted, int_map_pair(path, line), true);
        g_autofree char *text = g_strndup(source_lines_get(lines, line), LINE_BYTES_MAX);
        writer_add(
            quoter->setup.writer, RECORD_SOURCE_LINE,
            &(SourceLineRecord){ path, line, writer_text(quoter->setup.writer, text), quoter->setup.module });
    }
}
