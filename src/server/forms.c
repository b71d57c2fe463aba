#include "server/forms.h"

#include "tasks/parts/params.h"

static const char *const type_names[] = {
    [PARAM_FLAG] = "flag",     [PARAM_TEXT] = "text",       [PARAM_TEXT_LIST] = "text",
    [PARAM_CHOICE] = "choice", [PARAM_INTEGER] = "integer", [PARAM_TIME] = "time",
    [PARAM_SIZE] = "size",     [PARAM_NUMBERS] = "numbers",
};

// What these do is the server's business, makes no sense away from a terminal, or comes with a first report,
// which the server's tasks do not make.
static const char *const withheld[] = {
    "output",  "output-file", "format",      "help-all", "version",       "export-session",
    "package", "call-graph",  "system-info", "bmc",      "enable-irperf", "time-series",
    "nodes",   "otf2",        "no-page",     NULL,
};

// These choose a part of a recording, and the page asks for them with the report.
static const char *const filters[] = { "from", "to", "function", "tid", "lock", "rank", NULL };

// These say what to record. To a report they would say what to leave out.
static const char *const two_faced[] = {
    "pid", "cpu", "duration", "delay", "interval", "event", "collection-range", NULL,
};

// Any other text may name a file, and a report must touch nothing but its recording.
static const char *const harmless_texts[] = { "function",      "event",       "lock",
                                              "profile-level", "locate-node", NULL };

static bool is_offered(const Param *param, ArgsKind kind)
{
    if (param->is_redundant || g_strv_contains(withheld, param->name))
        return false;
    if (kind == ARGS_OF_RECORDING)
        return !g_strv_contains(filters, param->name);
    bool is_text = param->type == PARAM_TEXT || param->type == PARAM_TEXT_LIST;
    return !param->only_recording && (!is_text || g_strv_contains(harmless_texts, param->name));
}

static GPtrArray *groups_of(const Task *task, ArgsKind kind)
{
    GPtrArray *groups = task_params(task, kind, NULL);
    if (kind == ARGS_OF_RECORDING)
        g_ptr_array_add(groups, (void *)&cluster_params);
    return groups;
}

static const Param *find_offered(const GPtrArray *groups, ArgsKind kind, const char *name)
{
    POINTERS_FOR_EACH(const ParamGroup, group, groups)
        for (const Param *param = group->params; param->name; param++)
            if (g_str_equal(param->name, name))
                return is_offered(param, kind) ? param : NULL;
    return NULL;
}

static json_t *bound_to_json(const Param *param, uint64_t bound)
{
    return !bound                      ? NULL
           : param->type == PARAM_TIME ? json_real(seconds_of(bound))
                                       : json_real((double)bound);
}

static json_t *options_to_json(const Task *task, ArgsKind kind)
{
    json_t *options = json_array();
    g_autoptr(GPtrArray) groups = groups_of(task, kind);
    POINTERS_FOR_EACH(const ParamGroup, group, groups)
        for (const Param *param = group->params; param->name; param++)
            if (find_offered(groups, kind, param->name) == param)
                json_array_append_new(options,
                                      json_pack("{ss ss ss ss* ss* so* so* sb}", "name", param->name, "type",
                                                type_names[param->type], "help", param->help, "placeholder",
                                                param->placeholder, "default", param->fallback, "least",
                                                bound_to_json(param, param->least), "most",
                                                bound_to_json(param, param->most), "in_ms", param->in_ms));
    return options;
}

json_t *forms_to_json(void)
{
    json_t *forms = json_array();
    for (const Task *const *task = tasks; *task; task++)
        json_array_append_new(forms, json_pack("{ss ss ss so so}", "name", (*task)->name, "title",
                                               (*task)->title, "summary", (*task)->summary, "options",
                                               options_to_json(*task, ARGS_OF_RECORDING), "report_options",
                                               options_to_json(*task, ARGS_OF_REPORT)));
    return forms;
}

void form_inherit(const Task *task, const json_t *ordered, json_t *options)
{
    g_autoptr(GPtrArray) groups = groups_of(task, ARGS_OF_REPORT);
    DOCUMENT_FOR_EACH(name, value, ordered)
        if (find_offered(groups, ARGS_OF_REPORT, name) && !g_strv_contains(two_faced, name) &&
            !json_object_get(options, name))
            json_object_set_new(options, name, json_deep_copy(value));
}

static bool add_option(const Param *param, const json_t *value, GPtrArray *words, GError **error)
{
    const char *text = json_string_value(value);
    if (param->type == PARAM_FLAG) {
        bool is_on = json_is_true(value) || g_strcmp0(text, "") == 0 || g_strcmp0(text, "true") == 0;
        if (is_on)
            g_ptr_array_add(words, g_strconcat("--", param->name, NULL));
        return is_on || json_is_false(value) || g_strcmp0(text, "false") == 0 ||
               fail_usage(error, "--%s is true or false", param->name);
    }
    if (!text && !json_is_number(value))
        return fail_usage(error, "--%s takes a string or a number", param->name);
    g_ptr_array_add(words, g_strconcat("--", param->name, NULL));
    g_ptr_array_add(words, text ? g_strdup(text) : g_strdup_printf("%.15g", json_number_value(value)));
    return true;
}

bool form_add_words(const Task *task, ArgsKind kind, const json_t *options, GPtrArray *words, GError **error)
{
    g_autoptr(GPtrArray) groups = groups_of(task, kind);
    guint first = words->len;
    DOCUMENT_FOR_EACH(name, value, options) {
        const Param *param = find_offered(groups, kind, name);
        if (!param)
            return fail_usage(error, "%s has no option '%s' here", task->name, name);
        if (!add_option(param, value, words, error))
            return false;
    }
    // getopt_long() keeps its state in globals.
    G_LOCK_DEFINE_STATIC(parsing);
    g_ptr_array_add(words, NULL);
    G_LOCK(parsing);
    g_autoptr(Args) args = args_parse(groups, kind, (char **)words->pdata + first, error);
    G_UNLOCK(parsing);
    g_ptr_array_set_size(words, (int)words->len - 1);
    return args;
}
