#include "metrics/packing.h"

static bool has(const GPtrArray *events, const EventSpec *event)
{
    return g_ptr_array_find((GPtrArray *)events, event, NULL);
}

// `base`, which may be NULL, and those of `more` that the PMU counts, with their leaders.
static GPtrArray *united(const GPtrArray *base, const GPtrArray *more, const Room *room)
{
    GPtrArray *events = g_ptr_array_new();
    if (base)
        g_ptr_array_extend(events, (GPtrArray *)base, NULL, NULL);
    POINTERS_FOR_EACH(EventSpec, event, more) {
        EventSpec *leader = g_hash_table_lookup(room->events, event);
        if (leader && !has(events, event))
            g_ptr_array_add(events, event);
        if (leader && leader != event) {
            g_ptr_array_remove(events, leader);
            g_ptr_array_insert(events, 0, leader);
        }
    }
    return events;
}

// An event that only some counters take competes for the lowest of them.
static bool fits(const GPtrArray *events, const Room *room)
{
    POINTERS_FOR_EACH(const EventSpec, event, events) {
        double reach = MIN(document_number(event->keys, "fits", room->counters), room->counters), taken = 0;
        POINTERS_FOR_EACH(const EventSpec, rival, events)
            if (MIN(document_number(rival->keys, "fits", room->counters), room->counters) <= reach)
                taken += document_number(rival->keys, "counters", 1);
        if (taken > reach)
            return false;
    }
    return true;
}

// A formula that is too large is kept together as far as its parts are.
static void add_wishes(const Term *term, const Room *room, GHashTable *seen, GPtrArray *wishes)
{
    if (term->kind != TERM_METRIC || !g_hash_table_add(seen, (void *)term))
        return;
    g_autoptr(GPtrArray) whole = united(NULL, term->events, room);
    if (fits(whole, room)) {
        g_ptr_array_add(wishes, g_steal_pointer(&whole));
        return;
    }
    g_autoptr(GPtrArray) named = term_own_events(term), own = united(NULL, named, room);
    if (fits(own, room)) {
        g_ptr_array_add(wishes, g_steal_pointer(&own));
    } else {
        POINTERS_FOR_EACH(EventSpec, event, own)
            g_ptr_array_add(wishes, united(NULL, &(GPtrArray){ (void *[]){ event }, 1 }, room));
    }
    ARRAY_FOR_EACH(const Operand, operand, term->operands)
        add_wishes(operand->term, room, seen, wishes);
}

static int larger_first(const void *a, const void *b)
{
    return COMPARE((*(GPtrArray *const *)b)->len, (*(GPtrArray *const *)a)->len);
}

// Into the group that it adds least to.
static void grant(GPtrArray *groups, GPtrArray *wish, const Room *room)
{
    GPtrArray *best = NULL;
    guint least_added = G_MAXUINT;
    POINTERS_FOR_EACH(GPtrArray, group, groups) {
        guint added = 0;
        POINTERS_FOR_EACH(const EventSpec, event, wish)
            added += !has(group, event);
        if (!added)
            return;
        g_autoptr(GPtrArray) both = added < least_added ? united(group, wish, room) : NULL;
        if (both && fits(both, room)) {
            best = group;
            least_added = added;
        }
    }
    guint index = groups->len;
    GPtrArray *both = united(best, wish, room);
    if (best && g_ptr_array_find(groups, best, &index))
        g_ptr_array_remove_index(groups, index);
    g_ptr_array_insert(groups, (int)index, both);
}

GPtrArray *pack_groups(const GPtrArray *terms, const Room *room)
{
    g_autoptr(GPtrArray) wishes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    POINTERS_FOR_EACH(const Term, term, terms)
        add_wishes(term, room, seen, wishes);
    g_ptr_array_sort(wishes, larger_first);

    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    POINTERS_FOR_EACH(GPtrArray, wish, wishes)
        if (wish->len)
            grant(groups, wish, room);
    return groups;
}
