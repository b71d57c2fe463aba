#include "base/source_tree.h"

#include "base/text.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>

struct SourceTree {
    char *folder;
    GHashTable *paths_by_name; // of GPtrArray of paths; filled at the first search
};

SourceTree *source_tree_new(const char *folder)
{
    SourceTree *tree = g_new0(SourceTree, 1);
    tree->folder = g_canonicalize_filename(folder, NULL);
    return tree;
}

void source_tree_free(SourceTree *tree)
{
    g_clear_pointer(&tree->paths_by_name, g_hash_table_unref);
    g_free(tree->folder);
    g_free(tree);
}

static void index_files(SourceTree *tree)
{
    tree->paths_by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    FTS *walk = fts_open((char *[]){ tree->folder, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_info != FTS_F || (uint64_t)entry->fts_statp->st_size > SOURCE_FILE_BYTES_MAX)
            continue;
        GPtrArray *paths = g_hash_table_lookup(tree->paths_by_name, entry->fts_name);
        if (!paths) {
            paths = g_ptr_array_new_with_free_func(g_free);
            g_hash_table_insert(tree->paths_by_name, g_strdup(entry->fts_name), paths);
        }
        g_ptr_array_add(paths, g_strdup(entry->fts_path));
    }
    fts_close(walk);
}

// How many components two paths share at their ends.
static int shared_components(const char *a, const char *b)
{
    g_auto(GStrv) first = g_strsplit(a, "/", -1), second = g_strsplit(b, "/", -1);
    int shared = 0;
    for (guint i = g_strv_length(first), j = g_strv_length(second);
         i && j && g_str_equal(first[--i], second[--j]);)
        shared++;
    return shared;
}

static const char *find_file(SourceTree *tree, const char *built_path)
{
    if (!tree->paths_by_name)
        index_files(tree);
    const GPtrArray *paths = g_hash_table_lookup(tree->paths_by_name, text_basename(built_path));
    if (!paths)
        return NULL;

    const char *best = NULL;
    int best_shared = 0;
    POINTERS_FOR_EACH(const char, path, paths) {
        int shared = shared_components(path, built_path);
        if (shared >= best_shared)
            best = shared > best_shared ? path : NULL;
        best_shared = MAX(shared, best_shared);
    }
    return best;
}

GBytes *source_tree_read(SourceTree *tree, const char *built_path)
{
    const char *path = find_file(tree, built_path);
    char *text;
    gsize size;
    return path && g_file_get_contents(path, &text, &size, NULL) ? g_bytes_new_take(text, size) : NULL;
}

struct SourceLines {
    char *text;
    GPtrArray *starts;
};

SourceLines *source_lines_new(GBytes *bytes)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (!bytes)
        return NULL;
    gsize size;
    SourceLines *lines = g_new(SourceLines, 1);
    *lines = (SourceLines){ g_bytes_unref_to_data(bytes, &size), g_ptr_array_new() };
    if (!size)
        return lines;
    char *at = lines->text, *text_end = at + size;
    for (at += g_str_has_prefix(at, byte_order_mark) ? strlen(byte_order_mark) : 0; at < text_end;) {
        g_ptr_array_add(lines->starts, at);
        char *end = at;
        while (end < text_end && *end != '\r' && *end != '\n')
            end++;
        at = end + 1 + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
    }
    return lines;
}

void source_lines_free(SourceLines *lines)
{
    if (!lines)
        return;
    g_ptr_array_unref(lines->starts);
    g_free(lines->text);
    g_free(lines);
}

const char *source_lines_get(const SourceLines *lines, uint32_t number)
{
    return lines && number - 1 < lines->starts->len ? lines->starts->pdata[number - 1] : NULL;
}
