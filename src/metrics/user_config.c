#include "metrics/user_config.h"

#include "base/common.h"
#include "base/resource.h"
#include "base/text.h"
#include "metrics/vendor/vendor.h"

#include <sys/stat.h>

#define FILE_BYTES_MAX (16 * MIB)
enum { INCLUDE_DEPTH_MAX = 16 };

bool set_is_usual(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strv_contains((const char *const[]){ "core", "l3", "df", "umc", "hsmp", "os", "helper", NULL },
                           lower);
}

bool metric_is_users(const Metric *metric)
{
    return !resource_find(metric->origin) && !g_str_equal(metric->origin, RECORDING_ORIGIN);
}

static bool check_set(const Catalogue *catalogue, const char *set, GError **error)
{
    g_autoptr(GPtrArray) known = catalogue_metrics(catalogue, set);
    return known->len || set_is_usual(set) ||
           fail_usage(error, "there is no set '%s': use core, l3, df, umc, hsmp or os", set);
}

// A word processor makes quotation marks curly.
static char *without_quotes(const char *text)
{
    g_autoptr(GRegex) quoted = g_regex_new("^\\s*[\"'“‘](.*)[\"'”’]\\s*$", 0, 0, NULL);
    return g_strstrip(g_regex_replace(quoted, text, -1, 0, "\\1", 0, NULL));
}

// `entry` is NAME=FORMULA, or an event that stands for itself. Nothing is known of what it may come to.
static const Metric *define(Catalogue *catalogue, const char *set, const char *entry, const char *origin,
                            guint line, GError **error)
{
    size_t name_length = strcspn(entry, "=@");
    bool has_formula = entry[name_length] == '=';
    g_autofree char *name = g_strstrip(has_formula ? g_strndup(entry, name_length) : g_strdup(entry));
    g_autofree char *formula = without_quotes(has_formula ? entry + name_length + 1 : entry);
    if (!*name) {
        fail_usage(error, "%s: '%s' has no name: write TYPE/Name=\"FORMULA\"", origin, entry);
        return NULL;
    }
    g_autoptr(json_t) text = json_string(formula);
    g_autoptr(json_t) config = json_pack("{s{s{s{sO ss ss}}}}", "metrics", set, name, "formula", text,
                                         "least", "-inf", "unit", has_formula ? "factor" : "count");
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(lines, text, GUINT_TO_POINTER(line));
    return catalogue_add_with_lines(catalogue, config, origin, lines, error)
               ? catalogue_metric(catalogue, set, name)
               : NULL;
}

// Up to the next comma that is outside quotation marks, brackets and an event's terms.
static size_t entry_length(const char *text)
{
    int depth = 0;
    bool is_quoted = false, in_terms = false;
    const char *at = text;
    for (; *at && (*at != ',' || depth > 0 || is_quoted || in_terms); at++) {
        depth += (*at == '(') - (*at == ')');
        is_quoted ^= *at == '"';
        in_terms ^= *at == '@';
    }
    return (size_t)(at - text);
}

static bool add_entry(Catalogue *catalogue, const char *entry, GPtrArray *named, GError **error)
{
    size_t set_length = strcspn(entry, "/=@");
    g_autofree char *set = entry[set_length] == '/' ? g_strstrip(g_strndup(entry, set_length)) : NULL;
    const char *rest = set ? entry + set_length + 1 : entry;
    if (set && !check_set(catalogue, set, error))
        return false;
    const Metric *metric = catalogue_metric(catalogue, set, rest);
    if (!metric && !(metric = define(catalogue, set ? set : "core", rest, METRICS_OPTION, 0, error)))
        return false;
    if (!g_str_equal(metric->set, "helper") && !g_ptr_array_find(named, metric, NULL))
        g_ptr_array_add(named, (void *)metric);
    return true;
}

bool user_config_add_metrics(Catalogue *catalogue, const char *text, GPtrArray *named, GError **error)
{
    if (!g_utf8_validate(text, -1, NULL))
        return fail_usage(error, "--metrics must be UTF-8");
    for (size_t length; *text; text += length + (text[length] == ',')) {
        g_autofree char *entry = g_strstrip(g_strndup(text, length = entry_length(text)));
        if (*entry && !add_entry(catalogue, entry, named, error))
            return false;
    }
    return true;
}

// Sections are sets. GKeyFile would refuse the lines that hold just an event.
static bool add_ini(Catalogue *catalogue, const char *text, const char *path, GError **error)
{
    g_autofree char *set = g_strdup("core");
    g_auto(GStrv) lines = g_regex_split_simple("\\R", text, 0, 0);
    for (guint i = 0; lines[i]; i++) {
        char *line = lines[i];
        line[strcspn(line, ";")] = '\0';
        *(strstr(line, " # ") ? strstr(line, " # ") : strchr(line, '\0')) = '\0';
        if (!*g_strstrip(line) || *line == '#')
            continue;
        bool is_section = *line == '[' && g_str_has_suffix(line, "]");
        if (is_section) {
            g_free(set);
            set = g_strstrip(g_strndup(line + 1, strlen(line) - 2));
        }
        if (is_section && !check_set(catalogue, set, error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return false;
        }
        if (!is_section && !define(catalogue, set, line, path, i + 1, error))
            return false;
    }
    return true;
}

static char *read_text(const char *path, GError **error)
{
    struct stat status;
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        fail_usage(error, "cannot read %s: %s", path, g_strerror(errno));
    else if ((uint64_t)status.st_size > FILE_BYTES_MAX ||
             !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)))
        fail_usage(error, "%s is no config: that is a file of at most 16 MiB", path);
    else if (g_file_get_contents(path, &bytes, &size, error))
        return text_from_bytes(bytes, size);
    return NULL;
}

static bool add_file(Catalogue *catalogue, const char *path, int depth, GError **error);

// What is no file beside the config is left for the catalogue to find.
static bool add_includes(Catalogue *catalogue, json_t *config, const char *path, int depth, GError **error)
{
    DOCUMENT_FOR_EACH(key, value, config) {
        if (g_ascii_strcasecmp(key, "include") != 0)
            continue;
        g_auto(GStrv) names = document_names(value);
        g_autofree char *folder = g_path_get_dirname(path);
        for (char **name = names; *name; name++) {
            g_autofree char *file =
                g_path_is_absolute(*name) ? g_strdup(*name) : g_build_filename(folder, *name, NULL);
            if (!(strpbrk(*name, "./") ? add_file(catalogue, file, depth + 1, error)
                                       : catalogue_add_builtin(catalogue, *name, error)))
                return false;
        }
        json_object_set_new(config, key, json_array());
    }
    return true;
}

static bool add_file(Catalogue *catalogue, const char *path, int depth, GError **error)
{
    if (depth > INCLUDE_DEPTH_MAX)
        return fail_usage(error, "%s includes itself, or is included over %d deep", path, INCLUDE_DEPTH_MAX);
    if (vendor_config_is_at(path))
        return vendor_config_add(catalogue, path, error);
    g_autofree char *text = read_text(path, error), *lower = g_ascii_strdown(path, -1);
    if (!text)
        return false;
    if (!text[strspn(text, " \t\r\n")])
        return fail_usage(error, "%s is empty", path);
    if (g_str_has_suffix(lower, ".ini") ||
        g_regex_match_simple("\\A(\\s*+[;#].*\\R)*+\\s*\\[[\\w -]+\\]", text, 0, 0))
        return add_ini(catalogue, text, path, error);
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    g_autoptr(json_t) config = document_from_yaml_with_lines(text, strlen(text), path, lines, error);
    return config && add_includes(catalogue, config, path, depth, error) &&
           catalogue_add_with_lines(catalogue, config, path, lines, error);
}

bool user_config_add_file(Catalogue *catalogue, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return add_file(catalogue, path, 0, &cause) || fail_usage(error, "%s", cause->message);
}
