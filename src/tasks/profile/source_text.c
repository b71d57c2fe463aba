#include "tasks/profile/source_text.h"

#include "base/source_tree.h"

enum { TAB_WIDTH = 4 };

struct SourceText {
    const Recording *recording;
    SourceTree *tree;
    GHashTable *files; // the id of a path to SourceLines *, or to NULL if the tree lacks it
    GString *line;
};

SourceText *source_text_new(const Recording *recording, const char *folder)
{
    SourceText *source = g_new(SourceText, 1);
    *source = (SourceText){
        .recording = recording,
        .tree = folder && !recording->is_redacted ? source_tree_new(folder) : NULL,
        .files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)source_lines_free),
        .line = g_string_new(NULL),
    };
    return source;
}

void source_text_free(SourceText *source)
{
    g_string_free(source->line, true);
    g_hash_table_unref(source->files);
    g_clear_pointer(&source->tree, source_tree_free);
    g_free(source);
}

static const char *line_in_tree(SourceText *source, Id file, uint32_t line)
{
    SourceLines *lines;
    if (!g_hash_table_lookup_extended(source->files, GUINT_TO_POINTER(file), NULL, (void **)&lines)) {
        lines = source_lines_new(source_tree_read(source->tree, recording_text(source->recording, file)));
        g_hash_table_insert(source->files, GUINT_TO_POINTER(file), lines);
    }
    return source_lines_get(lines, line);
}

const char *source_text_line(SourceText *source, Level level)
{
    const char *text = recording_source_text(source->recording, level.module, level.file, level.line);
    if (!text && source->tree && level.file)
        text = line_in_tree(source, level.file, level.line);
    if (!text)
        return NULL;
    for (g_string_truncate(source->line, 0); *text; text++) {
        do
            g_string_append_c(source->line, g_ascii_isspace(*text) ? ' ' : *text);
        while (*text == '\t' && source->line->len % TAB_WIDTH);
    }
    return g_strchomp(source->line->str);
}
