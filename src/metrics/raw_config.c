#include "metrics/raw_config.h"

#include "metrics/terms.h"

#include <math.h>

typedef struct {
    const Catalogue *catalogue;
    Terms *terms;
    json_t *pmus, *events;
    json_t *labels; // each event's code to its key in `events`
    json_t *groups; // as keys, so that none comes twice
    GHashTable *seen;
} Maker;

static double is_defined(const EventSpec *event, G_GNUC_UNUSED void *context)
{
    return event->keys ? NAN : 0;
}

static void copy_keys(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_set_new(to, *keys, json_deep_copy(json_object_get(from, *keys)));
}

static const char *label_of(Maker *maker, const EventSpec *event)
{
    if (json_object_get(maker->labels, event->code))
        return document_string(maker->labels, event->code);
    g_autofree char *label = g_strdup_printf("e%zu", json_object_size(maker->events) + 1);
    g_autofree char *code = g_strconcat(event->identity, event->modes, NULL);
    json_t *keys = json_pack("{ss}", "code", code);
    copy_keys(keys, event->keys, (const char *const[]){ "counters", "fits", "must_count", NULL });
    json_object_set_new(maker->events, label, keys);
    json_object_set_new(maker->labels, event->code, json_string(label));

    const char *leader_name = document_string(event->keys, "leader");
    const EventSpec *leader = leader_name ? terms_event(maker->terms, NULL, leader_name) : NULL;
    if (leader)
        json_object_set_new(keys, "leader", json_string(label_of(maker, leader)));
    const json_t *kind = catalogue_pmu(maker->catalogue, event->kind);
    if (kind && !json_object_get(maker->pmus, event->kind)) {
        json_object_set_new(maker->pmus, event->kind, json_object());
        copy_keys(json_object_get(maker->pmus, event->kind), kind,
                  (const char *const[]){ "names", "counters", "scope", NULL });
    }
    return document_string(maker->labels, event->code);
}

static void add_groups(Maker *maker, const Term *term)
{
    if (!term->events->len || !g_hash_table_add(maker->seen, (void *)term))
        return;
    g_autoptr(GString) labels = g_string_new(NULL);
    POINTERS_FOR_EACH(const EventSpec, event, term->events)
        g_string_append_printf(labels, "%s%s", labels->len ? ", " : "", label_of(maker, event));
    json_object_set(maker->groups, labels->str, json_true());
    // Each event is also a group alone, or one that the machine lacks would take the rest with it.
    ARRAY_FOR_EACH(const Operand, operand, term->operands)
        add_groups(maker, operand->term);
}

json_t *raw_config_of(const Catalogue *catalogue, const GPtrArray *metrics, GError **error)
{
    // The machine is not known, so every branch is kept.
    g_autoptr(Terms) terms = terms_new(catalogue, (Witness){ is_defined });
    g_autoptr(json_t) pmus = json_object(), events = json_object(), labels = json_object(),
                      groups = json_object();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Maker maker = { catalogue, terms, pmus, events, labels, groups, seen };
    POINTERS_FOR_EACH(const Metric, metric, metrics) {
        const Term *term = terms_of_metric(terms, metric, error);
        if (!term)
            return NULL;
        add_groups(&maker, term);
    }
    json_t *list = json_array();
    DOCUMENT_FOR_EACH(group, unused, groups)
        json_array_append_new(list, json_string(group));
    return json_pack("{sO sO so}", "pmus", pmus, "events", events, "groups", list);
}
