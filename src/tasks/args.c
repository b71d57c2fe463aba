#include "tasks/args.h"

#include "base/parse.h"
#include "report/format.h"

#include <getopt.h>
#include <string.h>

// getopt_long() gives an option's index from here up, and a letter as itself.
enum { FIRST_LONG_CODE = 256 };

typedef struct {
    const Param *param;
    bool given;
    char *text;
    uint64_t integer;
    GArray *numbers;
} Value;

struct Args {
    ArgsKind kind;
    GArray *values; // of Value
    char **rest;
};

static void value_clear(void *pointer)
{
    Value *value = pointer;
    g_clear_pointer(&value->text, g_free);
    g_clear_pointer(&value->numbers, g_array_unref);
}

static char *bound_text(const Param *param, uint64_t bound)
{
    if (param->type == PARAM_TIME)
        return format_cell(UNIT_SECONDS, cell_duration(bound));
    return format_cell(param->type == PARAM_SIZE ? UNIT_BYTES : UNIT_ID, cell_count(bound));
}

static bool check_range(const Value *value, GError **error)
{
    const Param *param = value->param;
    bool is_low = value->integer < param->least;
    if (!is_low && (!param->most || value->integer <= param->most))
        return true;
    g_autofree char *bound = bound_text(param, is_low ? param->least : param->most);
    return fail_usage(error, "--%s must be at %s %s, and '%s' is not", param->name, is_low ? "least" : "most",
                      bound, value->text);
}

static bool convert(Value *value, GError **error)
{
    const Param *param = value->param;
    const char *expected = NULL;
    if (param->type == PARAM_INTEGER && !parse_integer(value->text, &value->integer))
        expected = "a whole number";
    if (param->type == PARAM_TIME &&
        !parse_time(value->text, param->in_ms ? NS_PER_MS : NS_PER_S, &value->integer))
        expected = "a time such as 5, 500ms or 2m";
    if (param->type == PARAM_SIZE && !parse_size(value->text, &value->integer))
        expected = "a size such as 500M or 2G";
    if (param->type == PARAM_NUMBERS && !(value->numbers = parse_number_list(value->text)))
        expected = "a list such as 0,2,8-11";
    if (param->type == PARAM_CHOICE) {
        g_auto(GStrv) choices = g_strsplit(param->placeholder, "|", -1);
        expected = g_strv_contains((const char *const *)choices, value->text) ? NULL : param->placeholder;
    }
    if (expected)
        return fail_usage(error, "--%s takes %s, not '%s'", param->name, expected, value->text);
    return (*value->text || fail_usage(error, "--%s needs a value", param->name)) &&
           check_range(value, error);
}

static bool assign(Value *value, const char *text, GError **error)
{
    ParamType type = value->param->type;
    if (type == PARAM_FLAG)
        return value->given = true;
    if (type == PARAM_NUMBERS && g_ascii_strcasecmp(text, "all") == 0)
        return true;
    bool adds = value->given && (type == PARAM_TEXT_LIST || type == PARAM_NUMBERS);
    char *whole = adds                   ? g_strjoin(",", value->text, text, NULL)
                  : type == PARAM_CHOICE ? g_ascii_strdown(text, -1)
                                         : g_strdup(text);
    value_clear(value);
    value->text = whole;
    value->given = true;
    return convert(value, error);
}

static Value *value_of_code(const Args *args, int code)
{
    if (code >= FIRST_LONG_CODE)
        return &g_array_index(args->values, Value, code - FIRST_LONG_CODE);
    ARRAY_FOR_EACH(Value, value, args->values)
        if (code && value->param->letter == code)
            return value;
    return NULL;
}

static bool fail_to_read(const Args *args, int code, const char *word, GError **error)
{
    const Value *value = value_of_code(args, optopt);
    if (value)
        return fail_usage(error, "--%s %s", value->param->name,
                          code == ':' ? "needs a value" : "takes no value");
    return optopt ? fail_usage(error, "unknown option '-%c'", optopt)
                  : fail_usage(error, "unknown or ambiguous option '%s'", word);
}

static bool read_words(Args *args, char **words, GError **error)
{
    g_autoptr(GString) letters = g_string_new(args->kind == ARGS_OF_RECORDING ? "+:" : ":");
    g_autofree struct option *options = g_new0(struct option, 2 * args->values->len + 1);
    struct option *next = options;
    for (guint i = 0; i < args->values->len; i++) {
        const Param *param = g_array_index(args->values, Value, i).param;
        struct option option = { param->name, param->type != PARAM_FLAG, NULL, FIRST_LONG_CODE + (int)i };
        *next++ = option;
        if ((option.name = param->alias))
            *next++ = option;
        if (param->letter)
            g_string_append_printf(letters, "%c%s", param->letter, param->type == PARAM_FLAG ? "" : ":");
    }

    int count = (int)g_strv_length(words) + 1;
    g_autofree char **line = g_new0(char *, count + 1);
    line[0] = "sonde";
    memcpy(line + 1, words, (size_t)count * sizeof *words);
    optind = 0;
    for (int code; (code = getopt_long(count, line, letters->str, options, NULL)) != -1;) {
        if (code == '?' || code == ':')
            return fail_to_read(args, code, line[optind - 1], error);
        if (!assign(value_of_code(args, code), optarg, error))
            return false;
    }
    args->rest = g_strdupv(line + optind);
    return true;
}

static const Value *find(const Args *args, const char *name)
{
    static const Value absent;
    ARRAY_FOR_EACH(const Value, value, args->values)
        if (g_str_equal(value->param->name, name))
            return value;
    return &absent;
}

Args *args_parse(const GPtrArray *groups, ArgsKind kind, char **words, GError **error)
{
    g_autoptr(Args) args = g_new0(Args, 1);
    args->kind = kind;
    args->values = g_array_new(false, false, sizeof(Value));
    g_array_set_clear_func(args->values, value_clear);
    POINTERS_FOR_EACH(const ParamGroup, group, groups) {
        for (const Param *param = group->params; param->name; param++) {
            if (find(args, param->name)->param)
                continue;
            Value value = { param, .text = g_strdup(param->fallback) };
            if (value.text)
                convert(&value, NULL);
            g_array_append_val(args->values, value);
        }
    }
    return read_words(args, words, error) ? g_steal_pointer(&args) : NULL;
}

Args *args_derive(const Args *base, const GPtrArray *groups, char **words)
{
    Args *args = args_parse(groups, base->kind, words, NULL);
    g_strfreev(args->rest);
    args->rest = g_strdupv(base->rest);
    ARRAY_FOR_EACH(Value, value, args->values) {
        const Value *shared = find(base, value->param->name);
        if (value->given || !shared->param || shared->param->type != value->param->type)
            continue;
        value_clear(value);
        *value = (Value){ value->param, shared->given, g_strdup(shared->text), shared->integer,
                          shared->numbers ? g_array_ref(shared->numbers) : NULL };
    }
    return args;
}

void args_free(Args *args)
{
    g_array_unref(args->values);
    g_strfreev(args->rest);
    g_free(args);
}

ArgsKind args_kind(const Args *args)
{
    return args->kind;
}

char **args_rest(const Args *args)
{
    return args->rest;
}

bool args_given(const Args *args, const char *name)
{
    return find(args, name)->given;
}

const char *args_text(const Args *args, const char *name)
{
    return find(args, name)->text;
}

uint64_t args_integer(const Args *args, const char *name)
{
    return find(args, name)->integer;
}

GArray *args_numbers(const Args *args, const char *name)
{
    return find(args, name)->numbers;
}
