#include "metrics/catalogue.h"

#include "base/common.h"
#include "base/resource.h"

#include <math.h>

static const char pmu_keys[] = "names counters scope format absent core_type";
static const char event_keys[] = "code also must_count counters fits leader precise";
static const char metric_keys[] =
    "formula title meaning topic unit least most default whole_cpus guess verify sample part_of "
    // The tasks' own.
    "node parent of_parent approximate core_type advice finding only_without_tree high like "
    "controller channel all_channels overlaps";

struct Catalogue {
    json_t *texts, *pmus, *events; // by their names in lower case
    json_t *builtins;              // the names of those that were added
    GPtrArray *metrics;            // of Metric *, in order
    GHashTable *by_name;           // "set/name" and "/name" to a metric
    GPtrArray *raw_groups;
    GStringChunk *strings;
};

// The config in hand.
typedef struct {
    Catalogue *catalogue;
    const char *origin;
    GHashTable *lines;
    GError **error;
} Reader;

static void metric_free(void *metric)
{
    json_decref((json_t *)((Metric *)metric)->keys);
    g_free(metric);
}

Catalogue *catalogue_new_empty(void)
{
    Catalogue *catalogue = g_new(Catalogue, 1);
    *catalogue = (Catalogue){
        json_object(),
        json_object(),
        json_object(),
        json_object(),
        .metrics = g_ptr_array_new_with_free_func(metric_free),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .raw_groups = g_ptr_array_new_with_free_func(metric_free),
        .strings = g_string_chunk_new(4096),
    };
    return catalogue;
}

Catalogue *catalogue_new(void)
{
    Catalogue *catalogue = catalogue_new_empty();
    catalogue_add_builtin(catalogue, "os", NULL);
    return catalogue;
}

void catalogue_free(Catalogue *catalogue)
{
    json_decref(catalogue->texts);
    json_decref(catalogue->pmus);
    json_decref(catalogue->events);
    json_decref(catalogue->builtins);
    g_ptr_array_unref(catalogue->metrics);
    g_ptr_array_unref(catalogue->raw_groups);
    g_hash_table_unref(catalogue->by_name);
    g_string_chunk_free(catalogue->strings);
    g_free(catalogue);
}

static json_t *get_in_any_case(const json_t *object, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    return json_object_get(object, key);
}

static void set_in_lower_case(json_t *object, const char *name, json_t *value)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    json_object_set(object, g_strstrip(key), value);
}

static char *metric_key(const char *set, const char *name)
{
    g_autofree char *key = g_strconcat(set ? set : "", "/", name, NULL);
    return g_ascii_strdown(key, -1);
}

static guint line_of(const Reader *reader, const json_t *value)
{
    return reader->lines ? GPOINTER_TO_UINT(g_hash_table_lookup(reader->lines, value)) : 0;
}

static bool fail_at(const Reader *reader, const json_t *value, const char *name, const char *problem)
{
    guint line = line_of(reader, value);
    g_autofree char *place = line ? g_strdup_printf("%s:%u", reader->origin, line) : g_strdup(reader->origin);
    return fail_usage(reader->error, "%s: '%s' %s", place, name, problem);
}

// With its keys in lower case, and its numbers and truths as text. Text alone stands for the key `main`.
static json_t *definition_of(json_t *value, const char *main)
{
    json_t *keys = json_object();
    if (json_is_string(value))
        json_object_set(keys, main, value);
    DOCUMENT_FOR_EACH(key, member, value) {
        g_autofree char *text =
            json_is_number(member) || json_is_boolean(member) ? json_dumps(member, JSON_ENCODE_ANY) : NULL;
        g_autoptr(json_t) kept = text ? json_string(text) : json_incref(member);
        set_in_lower_case(keys, key, kept);
    }
    return keys;
}

// Only of a user's file: a later release's recording may have keys that this one lacks.
static bool check_definition(const Reader *reader, const json_t *keys, const char *known)
{
    if (!reader->lines)
        return true;
    g_auto(GStrv) names = g_strsplit(known, " ", -1);
    DOCUMENT_FOR_EACH(key, value, keys) {
        bool is_number =
            g_strv_contains((const char *const[]){ "least", "most", "counters", "fits", NULL }, key);
        if (!g_strv_contains((const char *const *)names, key))
            return fail_at(reader, value, key, "is not a key of such a definition: see docs/configs.md");
        if (is_number && isnan(document_number(keys, key, NAN)))
            return fail_at(reader, value, key, "must be a number, as in 1.5");
    }
    return true;
}

static bool add_pmus(const Reader *reader, const json_t *pmus)
{
    DOCUMENT_FOR_EACH(name, value, pmus) {
        g_autoptr(json_t) keys = definition_of(value, "names");
        if (!check_definition(reader, keys, pmu_keys))
            return false;
        g_auto(GStrv) names = document_names(json_object_get(keys, "names"));
        g_autofree char *list = g_strjoinv(",", names);
        if (*list)
            json_object_set_new(keys, "names", json_string(list));
        if (json_object_get(keys, "format"))
            json_object_set_new(keys, "format", definition_of(json_object_get(keys, "format"), ""));
        json_object_update_missing(keys, get_in_any_case(reader->catalogue->pmus, name));
        set_in_lower_case(reader->catalogue->pmus, name, keys);
    }
    return true;
}

// Two types of core may each have an event of one name, which KIND/NAME tells apart.
static void name_event(Catalogue *catalogue, const char *name, json_t *keys)
{
    const char *code = document_string(keys, "code");
    g_autofree char *with_kind = g_strdup_printf("%.*s/%s", (int)strcspn(code, "/"), code, name);
    set_in_lower_case(catalogue->events, name, keys);
    set_in_lower_case(catalogue->events, with_kind, keys);
}

static bool add_events(const Reader *reader, const json_t *events)
{
    DOCUMENT_FOR_EACH(name, value, events) {
        g_autoptr(json_t) keys = definition_of(value, "code");
        if (!document_string(keys, "code"))
            return fail_at(reader, value, name, "has no code, as in core/event=0x76/");
        if (!check_definition(reader, keys, event_keys))
            return false;

        name_event(reader->catalogue, name, keys);
        g_auto(GStrv) others = document_names(json_object_get(keys, "also"));
        for (char **other = others; *other; other++)
            name_event(reader->catalogue, *other, keys);
    }
    return true;
}

static Metric metric_of(const Reader *reader, const char *set, const char *name, json_t *keys)
{
    GStringChunk *strings = reader->catalogue->strings;
    g_autofree char *lower_set = g_ascii_strdown(set, -1);
    const char *title = document_string(keys, "title"), *unit = document_string(keys, "unit");
    g_autofree char *lower_unit = g_ascii_strdown(unit ? unit : "factor", -1);
    name = g_string_chunk_insert(strings, name);
    return (Metric){
        .name = name,
        .set = g_string_chunk_insert_const(strings, lower_set),
        .formula = document_string(keys, "formula"),
        .title = title ? title : name,
        .unit = g_string_chunk_insert_const(strings, lower_unit),
        .origin = g_string_chunk_insert_const(strings, reader->origin),
        .line = line_of(reader, json_object_get(keys, "formula")),
        .keys = json_incref(keys),
    };
}

// A name alone means the metric of the first set that it is given for.
static void define_metric(Catalogue *catalogue, Metric definition, bool is_first)
{
    char *key = metric_key(definition.set, definition.name);
    Metric *metric = g_hash_table_lookup(catalogue->by_name, key);
    if (metric)
        json_decref((json_t *)metric->keys);
    else
        g_ptr_array_add(catalogue->metrics, metric = g_new(Metric, 1));
    *metric = definition;
    g_hash_table_insert(catalogue->by_name, key, metric);
    if (is_first)
        g_hash_table_insert(catalogue->by_name, metric_key(NULL, definition.name), metric);
}

static bool add_metrics(const Reader *reader, const json_t *sets)
{
    DOCUMENT_FOR_EACH(set_names, metrics, sets) {
        if (!json_is_object(metrics))
            return fail_at(reader, metrics, set_names,
                           "must be a set, such as core, with metrics by name within it");
        g_auto(GStrv) names = g_strsplit(set_names, ",", -1);
        DOCUMENT_FOR_EACH(name, value, metrics) {
            g_autoptr(json_t) keys = definition_of(value, "formula");
            if (!document_string(keys, "formula"))
                return fail_at(reader, value, name, "has no formula");
            if (!check_definition(reader, keys, metric_keys))
                return false;
            for (char **set = names; *set; set++)
                define_metric(reader->catalogue, metric_of(reader, g_strstrip(*set), name, keys),
                              set == names);
        }
    }
    return true;
}

static void add_raw_groups(const Reader *reader, const json_t *groups)
{
    for (size_t i = 0; i < json_array_size(groups); i++) {
        g_auto(GStrv) names = document_names(json_array_get(groups, i));
        g_autofree char *sum = g_strjoinv(" + ", names), *name = g_strdup_printf("group %zu", i + 1);
        g_autoptr(json_t) keys = json_pack("{ss}", "formula", sum);
        Metric *metric = g_new(Metric, 1);
        *metric = metric_of(reader, "helper", name, keys);
        g_ptr_array_add(reader->catalogue->raw_groups, metric);
    }
}

static bool check_keys(const Reader *reader, const json_t *config)
{
    static const char *const known[] = { "include", "title",   "checked", "pmus",
                                         "events",  "metrics", "groups",  NULL };
    DOCUMENT_FOR_EACH(key, value, config) {
        if (!g_strv_contains(known, key))
            return fail_at(reader, value, key,
                           "is not known: a config has include, title, checked, pmus, events and metrics");
        bool is_by_name =
            g_str_equal(key, "pmus") || g_str_equal(key, "events") || g_str_equal(key, "metrics");
        if (is_by_name && !json_is_object(value) && g_strcmp0(json_string_value(value), "") != 0)
            return fail_at(reader, value, key, "must hold definitions by name, as in NAME: DEFINITION");
    }
    return true;
}

bool catalogue_add_with_lines(Catalogue *catalogue, const json_t *config, const char *origin,
                              GHashTable *lines, GError **error)
{
    Reader reader = { catalogue, origin, lines, error };
    if (!json_is_object(config))
        return fail_usage(error, "%s is no config: it must have keys such as events and metrics", origin);
    g_autoptr(json_t) keys = definition_of((json_t *)config, "");
    if (!check_keys(&reader, keys))
        return false;
    g_auto(GStrv) includes = document_names(json_object_get(keys, "include"));
    for (char **name = includes; *name; name++) {
        if (!catalogue_add_builtin(catalogue, *name, error)) {
            g_prefix_error(error, "%s: ", origin);
            return false;
        }
    }
    DOCUMENT_FOR_EACH(key, value, keys)
        if (json_is_string(value))
            json_object_set(catalogue->texts, key, value);
    if (json_object_get(keys, "title") && !json_object_get(keys, "checked"))
        json_object_del(catalogue->texts, "checked");
    if (json_object_get(keys, "title"))
        catalogue_set_text(catalogue, "title_origin", origin);
    add_raw_groups(&reader, json_object_get(keys, "groups"));
    return add_pmus(&reader, json_object_get(keys, "pmus")) &&
           add_events(&reader, json_object_get(keys, "events")) &&
           add_metrics(&reader, json_object_get(keys, "metrics"));
}

bool catalogue_add(Catalogue *catalogue, const json_t *config, const char *origin, GError **error)
{
    return catalogue_add_with_lines(catalogue, config, origin, NULL, error);
}

static const Resource *find_builtin(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1), *ending = g_strconcat("/", lower, ".yaml", NULL);
    for (const Resource *resource = resources; resource->name; resource++)
        if (g_str_has_suffix(resource->name, ending) && !g_str_has_prefix(resource->name, "advice/") &&
            !g_str_equal(lower, "models"))
            return resource;
    return NULL;
}

bool catalogue_add_builtin(Catalogue *catalogue, const char *name, GError **error)
{
    const Resource *resource = find_builtin(name);
    if (!resource)
        return fail_usage(error, "there is no config '%s'", name);
    if (json_object_get(catalogue->builtins, resource->name))
        return true;
    json_object_set(catalogue->builtins, resource->name, json_true());
    g_autoptr(json_t) config = document_from_yaml(resource->text, resource->size, resource->name, error);
    return config && catalogue_add(catalogue, config, resource->name, error);
}

const Metric *catalogue_metric(const Catalogue *catalogue, const char *set, const char *name)
{
    g_autofree char *key = metric_key(set, name);
    const Metric *metric = g_hash_table_lookup(catalogue->by_name, key);
    return metric || !set ? metric : catalogue_metric(catalogue, NULL, name);
}

GPtrArray *catalogue_metrics(const Catalogue *catalogue, const char *set)
{
    GPtrArray *metrics = g_ptr_array_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    POINTERS_FOR_EACH(Metric, metric, catalogue->metrics) {
        bool is_of_set =
            set ? g_ascii_strcasecmp(metric->set, set) == 0 : !g_str_equal(metric->set, "helper");
        if (is_of_set && !document_flag(metric->keys, "hidden") &&
            g_hash_table_add(listed, (void *)metric->keys))
            g_ptr_array_add(metrics, metric);
    }
    return metrics;
}

const json_t *catalogue_event(const Catalogue *catalogue, const char *name)
{
    return get_in_any_case(catalogue->events, name);
}

const json_t *catalogue_pmu(const Catalogue *catalogue, const char *name)
{
    return get_in_any_case(catalogue->pmus, name);
}

const json_t *catalogue_pmus(const Catalogue *catalogue)
{
    return catalogue->pmus;
}

const char *catalogue_text(const Catalogue *catalogue, const char *key)
{
    return document_string(catalogue->texts, key);
}

const GPtrArray *catalogue_raw_groups(const Catalogue *catalogue)
{
    return catalogue->raw_groups;
}

void catalogue_set_lacking(Catalogue *catalogue, const char *kind)
{
    json_object_set_new(get_in_any_case(catalogue->pmus, kind), "lacking", json_string("true"));
}

const json_t *catalogue_events(const Catalogue *catalogue)
{
    return catalogue->events;
}

json_t *catalogue_sets(const Catalogue *catalogue)
{
    json_t *sets = json_object();
    POINTERS_FOR_EACH(const Metric, metric, catalogue->metrics)
        if (!g_str_equal(metric->set, "helper") && !document_flag(metric->keys, "hidden"))
            json_object_set(sets, metric->set, json_true());
    return sets;
}

void catalogue_set_text(Catalogue *catalogue, const char *key, const char *text)
{
    json_object_set_new(catalogue->texts, key, document_text(text));
}
