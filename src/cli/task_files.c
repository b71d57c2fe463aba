#include "cli/task_files.h"

#include "base/draft.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "tasks/parts/summary.h"

typedef struct {
    FileMaker maker;
    const char *prefix;
    Draft *draft; // the file in hand
    GString *written;
} Files;

static bool finish_file(Files *files, GError **error)
{
    g_autoptr(Draft) draft = g_steal_pointer(&files->draft);
    if (draft)
        g_string_append_printf(files->written, "%s%s", files->written->len ? "," : "",
                               draft->path + strlen(files->prefix));
    return !draft || draft_publish(draft, error);
}

static FILE *open_file(const FileMaker *maker, const char *suffix, GError **error)
{
    Files *files = (Files *)maker;
    g_autofree char *path = g_strconcat(files->prefix, suffix, NULL);
    return finish_file(files, error) && (files->draft = draft_new(path, 0666, error)) ? files->draft->out
                                                                                      : NULL;
}

// An obfuscated recording is whole only with its config.
static bool is_of_a_part(const Recording *recording, const Args *args)
{
    static const char *const filters[] = { "config", "metrics", "cpu", "from", "to", "delay", "duration" };
    bool needs_config = json_is_true(json_object_get(recording->session->details, "obfuscated"));
    for (size_t i = needs_config; i < G_N_ELEMENTS(filters) && args_kind(args) == ARGS_OF_REPORT; i++)
        if (args_given(args, filters[i]))
            return true;
    return false;
}

// NULL if no files are wanted. Those of a part do not replace those of the whole.
static char *prefix_of(const Recording *recording, const Args *args)
{
    const char *named = args_text(args, "output-file");
    bool is_asked = args_given(args, "time-series");
    bool is_usual = args_kind(args) == ARGS_OF_RECORDING || output_is(args, "text") || output_is(args, "csv");
    if (args_kind(args) == ARGS_OF_REPORT && named && g_file_test(named, G_FILE_TEST_IS_REGULAR) &&
        (is_asked || is_usual)) {
        const char *dot = strrchr(text_basename(named) + 1, '.');
        return g_strndup(named, dot ? (size_t)(dot - named) : strlen(named));
    }
    if (!recording->folder || access(recording->folder, W_OK) != 0)
        return is_asked ? g_strdup(recording->session->task) : NULL;
    g_autofree char *folder = g_canonicalize_filename(recording->folder, NULL);
    bool is_part = is_of_a_part(recording, args);
    return is_asked || (is_usual && !is_part)
               ? g_strconcat(recording->folder, "/", text_basename(folder), is_part ? "_part" : "", NULL)
               : NULL;
}

bool task_files_write(const Task *task, Recording *recording, const Args *args, GError **error)
{
    if (parts_want_summary(task, recording))
        return true;
    Query query = task_query(recording, args);
    if (task->export && !task->export(&query, error))
        return false;
    g_autofree char *prefix = task->write_files ? prefix_of(recording, args) : NULL;
    if (!prefix)
        return true;
    g_autoptr(GString) written = g_string_new(NULL);
    Files files = { { open_file }, prefix, .written = written };
    bool is_done = task->write_files(&query, &files.maker, error) && finish_file(&files, error);
    g_clear_pointer(&files.draft, draft_free);
    if (is_done && written->len)
        say(args, LEVEL_INFO, strchr(written->str, ',') ? "wrote %s{%s}" : "wrote %s%s", prefix,
            written->str);
    return is_done;
}
