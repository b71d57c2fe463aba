#include "cli/output.h"

#include "base/draft.h"
#include "cli/terminal.h"
#include "recording/folder.h"
#include "report/prometheus.h"
#include "report/spreadsheet.h"
#include "report/stacks.h"

#include <sys/stat.h>

// clang-format off
const ParamGroup output_params = { "Output", (const Param[]){
    { "format", 0, PARAM_CHOICE, REPORT_FORMATS, "The report's format. xls is xlsx", "text" },
    { "output-file", 0, PARAM_TEXT, "FILE", "Write the report here; - is standard output" },
    { "top", 't', PARAM_INTEGER, "N", "Rows of each table in text. Other formats have every row",
      .least = 1, .most = G_MAXINT },
    { "table", 0, PARAM_TEXT, "ID", "Give only this table, by its name in JSON, as in functions" },
    { "long-name", 0, PARAM_FLAG, NULL, "Shorten no name, however long the lines become" },
    { 0 },
} };

const ParamGroup general_params = { "General", (const Param[]){
    { "log-level", 'l', PARAM_INTEGER, "N", "Messages: 0 debug, 1 information, 2 warnings, 3 errors", "1", .most = 3 },
    { "help", 'h', PARAM_FLAG, NULL, "Show this help" },
    { 0 },
} };
// clang-format on

typedef struct {
    const char *name;
    void (*render)(const Report *report, FILE *out); // NULL for text, which has a style, and for a workbook
    bool wants_all;
    bool is_stacks; // it has nothing else
    bool is_binary;
    bool is_workbook;
    const char *suffix; // of its files, if that is not its name
} Format;

static const Format formats[] = {
    { "text" },
    { "json", render_json },
    { "csv", render_csv },
    { "html", render_html, .wants_all = true },
    { "xlsx", .is_binary = true, .is_workbook = true },
    { "xls", .is_binary = true, .is_workbook = true, .suffix = "xlsx" },
    { "prometheus", render_prometheus, .suffix = "prom" },
    { "folded", render_folded, .wants_all = true, .is_stacks = true },
    { "pprof", render_pprof, .wants_all = true, .is_stacks = true, .is_binary = true },
};

// A task whose --format has no default goes by the ending of the file.
static const Format *format_of(const Args *args)
{
    const char *path = args_text(args, "output-file"), *dot = path ? strrchr(path, '.') : NULL;
    const char *name = args_text(args, "format") ? args_text(args, "format") : dot ? dot + 1 : "";
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(formats[i].name, name) == 0 || g_strcmp0(formats[i].suffix, name) == 0)
            return &formats[i];
    return formats;
}

bool output_is(const Args *args, const char *format)
{
    return g_str_equal(format_of(args)->name, format);
}

static const char *named_file(const Args *args)
{
    return args_is(args, "output-file", "-") ? NULL : args_text(args, "output-file");
}

static bool is_among(const struct stat *file, char **paths)
{
    struct stat other;
    for (; *paths; paths++)
        if (stat(*paths, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino)
            return true;
    return false;
}

static bool is_an_input(const char *path, const Args *args)
{
    static const char *const options[] = { "input", "input-file", "config", "ini" };
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const char *text = args_given(args, options[i]) ? args_text(args, options[i]) : "";
        g_auto(GStrv) paths = g_strsplit(text, ",", g_str_equal(options[i], "config") ? -1 : 1);
        if (is_among(&file, paths))
            return true;
    }
    return args_kind(args) == ARGS_OF_REPORT && is_among(&file, args_rest(args));
}

bool output_check(const Args *args, GError **error)
{
    if (format_of(args)->is_stacks && (args_given(args, "function") || args_given(args, "table")))
        return fail_usage(error, "--format %s gives every stack, so it takes no --function or --table",
                          format_of(args)->name);
    if (format_of(args)->is_workbook && !spreadsheet_check(error))
        return false;
    const char *path = named_file(args);
    if (!path && output_is(args, "prometheus") && args_given(args, "interval") &&
        args_kind(args) == ARGS_OF_RECORDING)
        return fail_usage(error,
                          "--format prometheus with --interval rewrites a file: name it with --output-file");
    if (!path)
        return true;
    g_autofree char *folder = g_path_get_dirname(path);
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail_usage(error, "--output-file takes a file, and %s is a folder", path);
    if (exists && folder_owns_file(path))
        return fail_usage(error, "%s is a package or part of a recording, which is never overwritten", path);
    if (is_an_input(path, args))
        return fail_usage(error, "%s is an input of this command, and is not overwritten", path);
    return access(exists ? path : folder, W_OK) == 0 || fail_errno(error, "cannot write %s", path);
}

bool output_check_summary(const Args *args, GError **error)
{
    const Format *format = format_of(args);
    return (!format->is_stacks && format->render != render_prometheus) ||
           fail_usage(error,
                      "--format %s is for one node or rank: record without it, and then give it to "
                      "'sonde report' with --part",
                      format->name);
}

bool output_wants_all(const Args *args)
{
    return format_of(args)->wants_all || args_given(args, "call-graph") || args_given(args, "table");
}

bool output_is_live(const Args *args)
{
    return output_is(args, "text") && !named_file(args) && !args_given(args, "table") &&
           !args_given(args, "redact");
}

static bool finish(FILE *out, const char *name, GError **error)
{
    // A reader that has seen enough, as `head` does, is no failure.
    return (fflush(out) == 0 && !ferror(out)) || errno == EPIPE || fail_errno(error, "cannot write %s", name);
}

static bool render(const Report *report, const Format *format, FILE *out, GError **error)
{
    if (format->is_workbook)
        return render_spreadsheet(report, out, error);
    format->render(report, out);
    return true;
}

static bool write_new_file(const Report *report, const Format *format, const char *path, const Args *args,
                           GError **error)
{
    g_autoptr(FILE) out = fopen(path, "we");
    if (!out)
        return fail_errno(error, "cannot write %s", path);
    if (!render(report, format, out, error) || !finish(out, path, error))
        return false;
    say(args, LEVEL_INFO, "wrote %s", path);
    return true;
}

// For a file that another program may read at any moment. A link stays a link.
static bool replace_file(const Report *report, const Format *format, const char *path, GError **error)
{
    g_autofree char *target = realpath(path, NULL);
    g_autoptr(Draft) draft = draft_new(target ? target : path, 0666, error);
    return draft && render(report, format, draft->out, error) && draft_publish(draft, error);
}

// The names are DevKit's.
static bool write_call_graph(const Report *report, const Args *args, const char *folder, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *page = g_strdup_printf("%s/Flamegraph-%s.html", folder, time);
    g_autofree char *tree = g_strdup_printf("%s/callstack-%s.log", folder, time);
    return write_new_file(report, &(Format){ .render = render_html }, page, args, error) &&
           (!stacks_are_in(report) ||
            write_new_file(report, &(Format){ .render = render_call_tree }, tree, args, error));
}

static bool keep_table(Report *report, const char *id, GError **error)
{
    if (report_find_table(report, id)) {
        report_keep_only(report, id);
        return true;
    }
    g_autoptr(GString) ids = g_string_new(NULL);
    POINTERS_FOR_EACH(const Table, table, report->tables)
        g_string_append_printf(ids, "%s%s", ids->len ? ", " : "", table->id);
    return fail_usage(error, "the report has no table '%s', only %s", id, ids->str);
}

static bool write_report(const Report *report, const Args *args, Destination destination, GError **error)
{
    const Format *format = format_of(args);
    if (format->is_stacks && !stacks_are_in(report))
        return fail_usage(error, "--format %s is for the stacks of one profile, which this report lacks",
                          format->name);
    if (format->render == render_prometheus && !prometheus_has_metrics(report))
        return fail_usage(error,
                          "--format prometheus is for the metrics of one recording, which this report lacks");
    bool is_text = output_is(args, "text");
    bool avoids_stdout = destination.shares_stdout || (format->is_binary && isatty(STDOUT_FILENO));
    if (!is_text && avoids_stdout && !args_given(args, "output-file")) {
        g_autofree char *path = g_strdup_printf("%s/report.%s", destination.folder,
                                                format->suffix ? format->suffix : format->name);
        return write_new_file(report, format, path, args, error);
    }

    const char *path = named_file(args);
    if (path && format->render == render_prometheus &&
        (g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_test(path, G_FILE_TEST_EXISTS)))
        return replace_file(report, format, path, error);
    g_autoptr(FILE) file = path ? fopen(path, "we") : NULL;
    if (path && !file)
        return fail_errno(error, "cannot write %s", path);
    FILE *out = file ? file : stdout;
    if (format->is_binary && isatty(fileno(out)))
        return fail_usage(error,
                          "--format %s is binary, and not for a terminal: name a file with --output-file",
                          format->name);
    if (is_text) {
        TextStyle style = text_style_for(args, out);
        style.intervals_shown = destination.intervals_shown;
        render_text(report, &style, out);
    }
    return (is_text || render(report, format, out, error)) && finish(out, path ? path : "the report", error);
}

bool output_write(Report *report, const Args *args, Destination destination, GError **error)
{
    if (!destination.folder || access(destination.folder, W_OK) != 0)
        destination.folder = ".";
    g_autoptr(GError) first = NULL;
    if (args_given(args, "call-graph") && report_find_table(report, "stacks"))
        write_call_graph(report, args, destination.folder, &first);
    if ((args_given(args, "table") && !keep_table(report, args_text(args, "table"), error)) ||
        !write_report(report, args, destination, error))
        return false;
    return !first || fail(error, "%s", first->message);
}
