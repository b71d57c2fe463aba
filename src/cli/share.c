#include "cli/share.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "recording/package.h"
#include "recording/redact.h"

#include <string.h>
#include <sys/stat.h>

// clang-format off
const ParamGroup share_params = { "Sharing", (const Param[]){
    { "package", 0, PARAM_FLAG, NULL, "Also put the recording DIR in one file, DIR.tar. -o NAME.tar names it" },
    { "redact", 0, PARAM_FLAG, NULL,
      "Leave source text, machine code, arguments and the host's name out of the report and the package" },
    { 0 },
} };
// clang-format on

static bool is_taken(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

// The length of a path without PACKAGE_SUFFIX; 0 if it names no package.
static int stem_length(const char *path)
{
    bool is_package =
        path && g_str_has_suffix(path, PACKAGE_SUFFIX) && !g_file_test(path, G_FILE_TEST_IS_DIR);
    return is_package ? (int)(strlen(path) - strlen(PACKAGE_SUFFIX)) : 0;
}

bool share_wants_package(const Args *args)
{
    return args_given(args, "package") || stem_length(args_text(args, "output"));
}

char *share_folder_stem(const Args *args)
{
    const char *output = args_text(args, "output");
    return stem_length(output) ? g_strndup(output, (size_t)stem_length(output)) : g_strdup(output);
}

char *share_folder(const Args *args)
{
    const char *output = args_text(args, "output");
    int length = stem_length(output);
    char *folder = share_folder_stem(args);
    for (int number = 2; length && is_taken(folder); number++) {
        g_free(folder);
        folder = g_strdup_printf("%.*s-%d", length, output, number);
    }
    return folder;
}

// As the user wrote it, unless that has no name at its end, as "." and "DIR/" have not.
static char *with_name(const char *path)
{
    bool has_name = !g_str_has_suffix(path, "/") && !g_str_has_suffix(path, ".");
    return has_name ? g_strdup(path) : g_canonicalize_filename(path, NULL);
}

// NULL if none is asked for.
static char *package_path(const Args *args, const char *source)
{
    const char *output = args_text(args, "output");
    if (stem_length(output))
        return g_strdup(output);
    if (!share_wants_package(args))
        return NULL;
    if (output && args_kind(args) == ARGS_OF_REPORT)
        source = output;
    else if (g_str_equal(source, "-"))
        source = "perf.data";
    else if (stem_length(source) && args_given(args, "redact"))
        return g_strdup_printf("%.*s-redacted" PACKAGE_SUFFIX, stem_length(source), source);
    else if (stem_length(source))
        return g_strdup(source);
    g_autofree char *folder = g_str_has_suffix(source, SESSION_SUFFIX) ? g_path_get_dirname(source) : NULL;
    g_autofree char *stem = with_name(folder ? folder : source);
    return g_strconcat(stem, PACKAGE_SUFFIX, NULL);
}

bool share_check(const Args *args, const char *source, GError **error)
{
    g_autofree char *path = package_path(args, source);
    bool makes_folder = args_kind(args) == ARGS_OF_RECORDING || args_given(args, "output");
    if (!path && makes_folder && args_given(args, "redact"))
        say(args, LEVEL_WARNING,
            "--redact leaves the recording's folder whole; to pass a recording on, add --package");
    if (!path)
        return true;
    if (is_taken(path))
        return fail_usage(
            error, "%s exists, and a package is never overwritten: name another with -o NAME.tar", path);
    const char *file = args_text(args, "output-file");
    g_autofree char *package = g_canonicalize_filename(path, NULL), *folder = g_path_get_dirname(path),
                    *report = file ? g_canonicalize_filename(file, NULL) : NULL;
    if (g_strcmp0(package, report) == 0)
        return fail_usage(error, "%s cannot be both the package and the --output-file", path);
    return access(folder, W_OK) == 0 || fail_errno(error, "cannot write %s", path);
}

bool share_recording(Recording *recording, const Args *args, const char *source, GError **error)
{
    if (args_given(args, "redact"))
        recording_redact(recording);
    g_autofree char *path = package_path(args, source);
    if (!path)
        return true;
    if (!package_write(recording, path, error))
        return false;
    say(args, LEVEL_INFO, "wrote %s", path);
    return true;
}
