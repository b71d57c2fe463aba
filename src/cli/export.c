#include "cli/export.h"

#include "base/files.h"
#include "base/text.h"
#include "base/zip.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <sys/stat.h>

static char *log_of(const Task *task, Recording *recording, const Args *args)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Report) report = task_report(task, recording, args, false, &error);
    if (!report)
        return g_strdup_printf("%s\nNo report: %s\n", recording->session->command_line, error->message);
    ARRAY_FOR_EACH(Fact, fact, report->facts)
        fact->column.detail = false;
    POINTERS_FOR_EACH(Table, table, report->tables)
        table->text_rows = table_row_count(table);
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    render_text(report, &(TextStyle){ .width = 200, .long_names = true }, out);
    fclose(out);
    return text;
}

bool export_session(const Task *task, Recording *recording, const Args *args, GError **error)
{
    if (!args_given(args, "export-session"))
        return true;
    if (!recording->folder || args_given(args, "redact"))
        return fail_usage(
            error, "--export-session packs a recording's folder as it is. For anything else, use --package");
    g_autofree char *folder = g_canonicalize_filename(recording->folder, NULL),
                    *log = log_of(task, recording, args);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(ZipMember));
    size_t parent_length = (size_t)(text_basename(folder) - folder);
    g_autoptr(GPtrArray) names = folder_names("%s", folder);
    POINTERS_FOR_EACH(const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        const char *kept = g_string_chunk_insert(texts, path);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !g_str_equal(name, "session.log"))
            g_array_append_vals(members, &(ZipMember){ kept + parent_length, kept }, 1);
    }
    g_autofree char *log_name = g_strconcat(text_basename(folder), "/session.log", NULL),
                    *zip = g_strconcat(folder, ".zip", NULL);
    g_array_append_vals(members, &(ZipMember){ log_name, .text = log }, 1);
    if (!zip_write(zip, &g_array_index(members, ZipMember, 0), members->len, error))
        return false;
    say(args, LEVEL_INFO, "wrote %s", zip);
    return true;
}
