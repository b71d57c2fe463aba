#include "server/call.h"
#include "server/child.h"
#include "server/forms.h"

#include <fcntl.h>

static const struct {
    const char *name, *type;
} formats[] = {
    { "json", JSON_TYPE },
    { "html", HTML_TYPE },
    { "text", "text/plain; charset=utf-8" },
    { "folded", "text/plain; charset=utf-8" },
    { "csv", "text/csv; charset=utf-8" },
    { "xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet" },
    { "pprof", "application/octet-stream" },
};

// The parts of a query that are not the options of an analysis.
static const char *const own_parts[] = { "token",    "format", "table", "node",        "part",
                                         "analysis", "before", "after", "before_node", "after_node" };

// A question to a child about some recordings.
typedef struct {
    GPtrArray *words;
    GString *version;
    const Task *task;
    json_t *ordered; // the options of the task's order
} Question;

static Question question_new(const char *command)
{
    return (Question){ words_new(command, "--output-file=-", NULL), g_string_new(NULL) };
}

static void question_clear(Question *question)
{
    g_ptr_array_unref(question->words);
    g_string_free(question->version, true);
    json_decref(question->ordered);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Question, question_clear)

static bool add_recording(const Call *call, const char *id, const char *node, Question *question,
                          GError **error)
{
    g_autoptr(Entry) entry = entry_open(call->service->shelf, id ? id : "", error);
    char *folder = entry ? entry_result(entry, node, error) : NULL;
    if (!folder)
        return false;
    g_ptr_array_add(question->words, folder);
    g_string_append_printf(question->version, "%d %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " ", entry->state,
                           entry->contents.bytes, entry->contents.changed_ns);
    const char *asked = call_query(call, "analysis");
    if (!asked && call->id)
        question->ordered = json_incref(json_object_get(entry_order(entry), "options"));
    question->task = task_find(asked ? asked : entry->session->task);
    return question->task || refuse(error, STATUS_UNPROCESSABLE, "this Sonde has no analysis '%s'",
                                    asked ? asked : entry->session->task);
}

static void pass_on(const Call *call, const char *name, const char *option, Question *question)
{
    if (call_query(call, name))
        g_ptr_array_add(question->words, g_strconcat(option, "=", call_query(call, name), NULL));
}

static Reply ask(const Call *call, Question *question, GError **error)
{
    const char *format = call_query(call, "format") ? call_query(call, "format") : "json", *type = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        type = g_str_equal(formats[i].name, format) ? formats[i].type : type;
    g_ptr_array_add(question->words, g_strconcat("--format=", format, NULL));
    pass_on(call, "table", "--table", question);
    pass_on(call, "part", "--part", question);
    pass_on(call, "analysis", "--task", question);

    g_autoptr(json_t) options = json_copy(call->request->query);
    for (size_t i = 0; i < G_N_ELEMENTS(own_parts); i++)
        json_object_del(options, own_parts[i]);
    form_inherit(question->task, question->ordered, options);
    if (!(type || fail_usage(error, "there is no format '%s'", format)) ||
        !form_add_words(question->task, ARGS_OF_REPORT, options, question->words, error))
        return (Reply){ 0 };
    return (Reply){ STATUS_OK, type,
                    .file =
                        answers_get(call->service->answers, question->words, question->version->str, error) };
}

Reply api_report(const Call *call, GError **error)
{
    g_auto(Question) question = question_new("report");
    return add_recording(call, call->id, call_query(call, "node"), &question, error)
               ? ask(call, &question, error)
               : (Reply){ 0 };
}

Reply api_diff(const Call *call, GError **error)
{
    g_auto(Question) question = question_new("diff");
    return add_recording(call, call_query(call, "before"), call_query(call, "before_node"), &question,
                         error) &&
                   add_recording(call, call_query(call, "after"), call_query(call, "after_node"), &question,
                                 error)
               ? ask(call, &question, error)
               : (Reply){ 0 };
}

// Has `sonde report` write the recording at `source` to `target`.
static bool convert(const char *source, int input, const char *target, const char *option, GError **error)
{
    g_autoptr(GPtrArray) words = words_new("report", source, "--output", target, "--format=json",
                                           "--output-file=/dev/null", option, NULL);
    auto_close int output = child_run(words, input, error);
    return output >= 0;
}

Reply api_package(const Call *call, GError **error)
{
    const Service *service = call->service;
    g_autoptr(Entry) entry = entry_open(service->shelf, call->id, error);
    g_autofree char *folder = entry ? entry_result(entry, call_query(call, "node"), error) : NULL;
    g_autoptr(Scratch) scratch =
        folder && runner_room(service->runner, error) ? shelf_scratch(service->shelf, error) : NULL;
    g_autofree char *name = g_path_get_basename(call->id),
                    *package = scratch ? g_strdup_printf("%s/%s.tar", scratch, name) : NULL;
    if (!package || !convert(folder, -1, package, call_query(call, "redact") ? "--redact" : NULL, error))
        return (Reply){ 0 };
    int file = open(package, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        fail_errno(error, "cannot read the package");
    return (Reply){ STATUS_OK, "application/x-tar", .file = file };
}

Reply api_import(const Call *call, GError **error)
{
    static const char source[] = "/proc/self/fd/0";
    const char *shelf = call->service->shelf, *analysis = call_query(call, "analysis"),
               *name = call_query(call, "name") ? call_query(call, "name") : "imported";
    g_autoptr(Scratch) scratch = shelf_scratch(shelf, error);
    g_autofree char *option = analysis ? g_strconcat("--task=", analysis, NULL) : NULL,
                    *folder = scratch ? g_build_filename(scratch, "imported", NULL) : NULL;
    if (folder && convert(source, call->request->body, folder, option, error))
        return reply_task(call, STATUS_CREATED,
                          shelf_place(shelf, folder, call_query(call, "project"), name, true, error), error);
    g_auto(GStrv) pieces = g_strsplit((*error)->message, source, -1);
    g_free((*error)->message);
    (*error)->message = g_strjoinv(name, pieces);
    return (Reply){ 0 };
}
