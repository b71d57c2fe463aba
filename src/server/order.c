#include "server/order.h"

#include "base/text.h"
#include "recording/parts.h"
#include "server/child.h"
#include "server/forms.h"

#include <math.h>

#define IS(type) (1U << (type))
#define IS_NUMBER (IS(JSON_INTEGER) | IS(JSON_REAL))
#define LATEST_S 1e10

static const struct {
    const char *key;
    unsigned types;
    const char *expected;
} members[] = {
    { "analysis", IS(JSON_STRING), "a string" },
    { "name", IS(JSON_STRING), "a string" },
    { "project", IS(JSON_STRING), "a string" },
    { "options", IS(JSON_OBJECT), "an object" },
    { "command", IS(JSON_STRING) | IS(JSON_ARRAY), "a string, or an array of them" },
    { "directory", IS(JSON_STRING), "a string" },
    { "nodes", IS(JSON_ARRAY), "an array of strings" },
    { "start_at", IS_NUMBER, "a time in seconds since 1970" },
    { "every_s", IS_NUMBER, "a number of seconds" },
    { "runs", IS(JSON_INTEGER), "a whole number" },
};

static bool check_member(const char *key, const json_t *value, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        if (!g_str_equal(members[i].key, key))
            continue;
        double number = json_number_value(value);
        bool fits = members[i].types & IS(json_typeof(value)) && number >= 0 && number < LATEST_S;
        for (size_t element = 0; element < json_array_size(value); element++)
            fits &= json_is_string(json_array_get(value, element));
        return fits || fail_usage(error, "'%s' must be %s", key, members[i].expected);
    }
    return fail_usage(error, "a task has no member '%s'", key);
}

static bool check(const json_t *order, GError **error)
{
    DOCUMENT_FOR_EACH(key, value, order)
        if (!check_member(key, value, error))
            return false;
    const char *analysis = document_string(order, "analysis"),
               *directory = document_string(order, "directory");
    if (!analysis || !task_find(analysis))
        return fail_usage(error, "'analysis' must name one of those that /api/analyses lists");
    if (json_object_get(order, "every_s") && order_number(order, "every_s") < 1)
        return fail_usage(error, "a task repeats at most once a second");
    if (json_object_get(order, "runs") && (!order_number(order, "runs") || !order_number(order, "every_s")))
        return fail_usage(error, "'runs' must be at least 1, and needs 'every_s'");
    const json_t *nodes = json_object_get(order, "nodes"), *command = json_object_get(order, "command");
    if (json_is_array(command) && !json_array_size(command))
        return fail_usage(error, "the command is empty: leave it out to measure the whole system");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (!node_check_name(json_string_value(json_array_get(nodes, i)), error))
            return false;
    if (directory && json_array_size(nodes))
        return fail_usage(error, "on other nodes, choose the folder in the command: cd DIR && ./app");
    return !directory || g_file_test(directory, G_FILE_TEST_IS_DIR) ||
           fail_usage(error, "there is no folder %s to run the command in", directory);
}

static void add_strings(const json_t *array, GPtrArray *words)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        g_ptr_array_add(words, g_strdup(json_string_value(json_array_get(array, i))));
}

static void add_nodes(const json_t *nodes, GPtrArray *words)
{
    g_autoptr(GPtrArray) names = words_new(NULL, NULL);
    add_strings(nodes, names);
    g_ptr_array_add(names, NULL);
    g_ptr_array_add(words, g_strdup("--nodes"));
    g_ptr_array_add(words, g_strjoinv(",", (char **)names->pdata));
}

// A line that needs more than its quotes read is given to a shell, which then shows in the profile.
static bool add_command(const char *line, GPtrArray *words, GError **error)
{
    bool sets_variable = line[strcspn(line, "= ")] == '=';
    g_auto(GStrv) command = NULL;
    if (sets_variable || strpbrk(line, "|&;<>()$`*?[~\n"))
        command = g_strdupv((char *[]){ "sh", "-c", (char *)line, NULL });
    else if (!g_shell_parse_argv(line, NULL, &command, NULL))
        return fail_usage(error, "the command is empty, or a quote in it is not closed");
    for (char **word = command; *word; word++)
        g_ptr_array_add(words, g_strdup(*word));
    return true;
}

GPtrArray *order_words(const json_t *order, const GPtrArray *extra, GError **error)
{
    if (!check(order, error))
        return NULL;
    const Task *task = task_find(document_string(order, "analysis"));
    g_autoptr(GPtrArray) words = words_new(task->name, NULL);
    if (!form_add_words(task, ARGS_OF_RECORDING, json_object_get(order, "options"), words, error))
        return NULL;
    const json_t *nodes = json_object_get(order, "nodes"), *command = json_object_get(order, "command");
    if (json_array_size(nodes))
        add_nodes(nodes, words);
    for (guint i = 0; extra && i < extra->len; i++)
        g_ptr_array_add(words, g_strdup(extra->pdata[i]));
    if (command)
        g_ptr_array_add(words, g_strdup("--"));
    add_strings(command, words);
    return !json_is_string(command) || add_command(json_string_value(command), words, error)
               ? g_steal_pointer(&words)
               : NULL;
}

char *order_command_line(const json_t *order, const GPtrArray *extra, GError **error)
{
    g_autoptr(GPtrArray) words = order_words(order, extra, error);
    if (!words)
        return NULL;
    g_ptr_array_insert(words, 0, g_strdup("sonde"));
    g_ptr_array_add(words, NULL);
    g_autofree char *line = text_command_line((const char *const *)words->pdata);
    const char *directory = document_string(order, "directory");
    g_autofree char *move =
        directory ? text_command_line((const char *const[]){ "cd", directory, NULL }) : NULL;
    return move ? g_strconcat(move, " && ", line, NULL) : g_steal_pointer(&line);
}

json_t *order_next(const json_t *order, double now_s)
{
    double every_s = order_number(order, "every_s"), start_s = order_number(order, "start_at");
    json_int_t runs = json_integer_value(json_object_get(order, "runs"));
    if (every_s < 1 || runs == 1)
        return NULL;
    json_t *next = json_deep_copy(order);
    // The runs that fell while no server was there are not made up for.
    double passed = start_s ? floor(MAX(now_s - start_s, 0) / every_s) : 0;
    json_object_set_new(next, "start_at", json_real((start_s ? start_s : now_s) + (passed + 1) * every_s));
    if (runs)
        json_object_set_new(next, "runs", json_integer(runs - 1));
    return next;
}

json_t *order_again(const json_t *order)
{
    json_t *again = json_deep_copy(order);
    json_object_del(again, "start_at");
    json_object_del(again, "every_s");
    json_object_del(again, "runs");
    return again;
}
