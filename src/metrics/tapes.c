#include "metrics/tapes.h"

#include "base/parse.h"
#include "recording/readings.h"

#define SOFTWARE_IDENTITY(config) KIND_KERNEL "/type=1,config=" #config "/"

struct Tapes {
    bool is_imported, has_hardware, has_user_mode, has_all_modes;
    GHashTable *by_event; // an event's key to its array of Tape
    GHashTable *reasons;  // the same to a text
};

static bool is_clock(const EventSpec *event)
{
    return g_str_equal(event->code, CPU_TIME_CODE) || g_str_equal(event->identity, SOFTWARE_IDENTITY(0x0)) ||
           g_str_equal(event->identity, SOFTWARE_IDENTITY(0x1));
}

static bool happens_only_in_kernel(const EventSpec *event)
{
    return g_str_equal(event->identity, SOFTWARE_IDENTITY(0x3)) ||
           g_str_equal(event->identity, SOFTWARE_IDENTITY(0x4));
}

static char *key_of(const EventSpec *event)
{
    return g_strconcat(event->identity, event->modes, NULL);
}

static EventSpec *event_named(const Tapes *tapes, const Catalogue *catalogue, const char *name)
{
    if (!tapes->is_imported)
        return event_spec_of_code(catalogue, name);
    bool is_guess;
    g_autoptr(EventSpec) event = event_spec_new(catalogue, NULL, name, &is_guess);
    EventCode code;
    if (!event->folder || !event_find_generic(event->terms, &code) ||
        !(g_str_has_prefix(event->folder, "cpu") || g_str_equal(event->kind, KIND_CORE)))
        return g_steal_pointer(&event);
    // A generic event on one type of core, as in cpu_atom/instructions/.
    g_autofree char *bare = g_strconcat(event->terms, *event->modes ? ":" : "", event->modes, NULL);
    EventSpec *generic = event_spec_of_code(catalogue, bare);
    generic->folder = g_steal_pointer(&event->folder);
    return generic;
}

// A config that does not know a PMU cannot say what it counts for.
static Grouping part_of(const Catalogue *catalogue, const EventSpec *event)
{
    static const char *const by_cpu[] = { KIND_CORE, KIND_KERNEL, "software", "cpu_core", "cpu_atom", NULL };
    const char *scope = document_string(catalogue_pmu(catalogue, event->kind), "scope");
    return grouping_named(scope, g_strv_contains(by_cpu, event->kind) ? BY_CPU : BY_PACKAGE);
}

static uint32_t number_for(IntMap *numbers, uint32_t first, uint32_t second)
{
    uint64_t key = int_map_pair(first, second);
    if (!int_map_get(numbers, key))
        int_map_set(numbers, key, numbers->count + 1);
    return (uint32_t)int_map_get(numbers, key);
}

// perf names the core PMU for some events and not for others.
static const char *instance_of(const Recording *recording, const SeriesRecord *series, const EventSpec *event)
{
    const char *instance = series->instance ? recording_text(recording, series->instance) : event->folder;
    bool is_the_core = instance && (g_str_equal(instance, "cpu") || g_str_equal(instance, KIND_CORE) ||
                                    g_str_has_prefix(instance, "armv8_pmuv3"));
    return is_the_core ? NULL : g_intern_string(instance);
}

// Unless it is of one CPU, or of one PMU such as amd_umc_3.
static bool may_be_merged(const Tape *tape)
{
    if (!tape->instance)
        return tape->cpu < 0;
    return !strchr(tape->instance, '_') || !g_ascii_isdigit(tape->instance[strlen(tape->instance) - 1]);
}

static void note_kind_of_counter(Tapes *tapes, const EventSpec *event)
{
    // perf's own, such as duration_time, look like aliases of the core PMU.
    if (is_clock(event) || g_str_has_suffix(event->terms, "_time"))
        return;
    tapes->has_hardware |= !event_spec_is_software(event);
    if (!g_str_equal(event->kind, KIND_KERNEL) && !g_str_equal(event->kind, KIND_CORE))
        return;
    tapes->has_user_mode |= *event->modes == 'u';
    tapes->has_all_modes |= *event->modes != 'u';
}

static void add_series(Tapes *tapes, const Recording *recording, const Catalogue *catalogue)
{
    g_autoptr(GHashTable) events = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)event_spec_free);
    g_auto(IntMap) places = { 0 }, sites = { 0 }, bundles = { 0 };
    for (Id id = 1; id < recording_id_limit(recording, RECORD_SERIES); id++) {
        const SeriesRecord *series = recording_series(recording, id);
        const char *name = recording_text(recording, series->name);
        if (!name)
            continue;
        EventSpec *event = g_hash_table_lookup(events, name);
        if (!event)
            g_hash_table_insert(events, (void *)name, event = event_named(tapes, catalogue, name));

        Tape tape = { id, .instance = instance_of(recording, series, event),
                      .cpu = series->cpu > G_MAXINT ? -1 : (int)series->cpu };
        tape.is_merged = tapes->is_imported && may_be_merged(&tape);
        tape.part = part_of(catalogue, event);
        tape.site = number_for(&sites, number_for(&places, g_quark_from_string(tape.instance), series->cpu),
                               series->thread);
        tape.bundle = number_for(&bundles, tape.site, series->group);
        if (series_is_counter(recording, series))
            note_kind_of_counter(tapes, event);
        g_autofree char *key = key_of(event);
        GArray *list = g_hash_table_lookup(tapes->by_event, key);
        if (!list)
            g_hash_table_insert(tapes->by_event, g_steal_pointer(&key),
                                list = g_array_new(false, false, sizeof(Tape)));
        g_array_append_val(list, tape);
    }
}

Tapes *tapes_new(const Recording *recording, const Catalogue *catalogue)
{
    Tapes *tapes = g_new(Tapes, 1);
    *tapes = (Tapes){
        recording->session->is_imported,
        .by_event = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    add_series(tapes, recording, catalogue);
    DOCUMENT_FOR_EACH(name, reason, json_object_get(recording->session->details, "missing")) {
        g_autoptr(EventSpec) event = event_named(tapes, catalogue, name);
        g_hash_table_insert(tapes->reasons, key_of(event), (void *)json_string_value(reason));
    }
    return tapes;
}

void tapes_free(Tapes *tapes)
{
    g_hash_table_unref(tapes->by_event);
    g_hash_table_unref(tapes->reasons);
    g_free(tapes);
}

// For a user without privilege, perf adds :u to every event. CPU time is its task-clock.
static void *look_up(const Tapes *tapes, GHashTable *table, const EventSpec *event)
{
    g_autofree char *key = key_of(event);
    void *found = g_hash_table_lookup(table, key);
    if (found || !tapes->is_imported || *event->modes)
        return found;
    const char *identity = g_str_equal(event->code, CPU_TIME_CODE) ? SOFTWARE_IDENTITY(0x1) : event->identity;
    g_autofree char *in_user_mode = g_strconcat(identity, "u", NULL),
                    *in_host = g_strconcat(identity, "H", NULL);
    const char *const keys[] = { identity, in_host, in_user_mode };
    bool takes_user_mode =
        is_clock(event) || (tapes_are_of_user_mode(tapes) && !happens_only_in_kernel(event));
    for (size_t i = 0; i < G_N_ELEMENTS(keys) - !takes_user_mode && !found; i++)
        found = g_hash_table_lookup(table, keys[i]);
    return found;
}

// On a CPU, a core, a socket or a node (S0, N1), perf's clock runs on while that is idle.
static bool is_of_whole_cpus(const Tape *tape)
{
    return tape->cpu >= 0 ||
           (tape->instance && g_regex_match_simple("^[SN][0-9]+(-[A-Z]+[0-9]+)*$", tape->instance, 0, 0));
}

const GArray *tapes_of(const Tapes *tapes, const EventSpec *event)
{
    const GArray *found = look_up(tapes, tapes->by_event, event);
    bool is_stand_in = found && tapes->is_imported && g_str_equal(event->code, CPU_TIME_CODE);
    return is_stand_in && is_of_whole_cpus(&g_array_index(found, Tape, 0)) ? NULL : found;
}

const char *tapes_why_missing(const Tapes *tapes, const EventSpec *event)
{
    return look_up(tapes, tapes->reasons, event);
}

bool tapes_have_hardware(const Tapes *tapes)
{
    return tapes->has_hardware;
}

bool tapes_are_of_user_mode(const Tapes *tapes)
{
    return tapes->is_imported && tapes->has_user_mode && !tapes->has_all_modes;
}

bool tapes_keep_cpus(Tapes *tapes, const GArray *cpus)
{
    bool has_any = false;
    GHashTableIter events;
    g_hash_table_iter_init(&events, tapes->by_event);
    for (void *pointer; g_hash_table_iter_next(&events, NULL, &pointer);) {
        GArray *list = pointer;
        for (guint i = list->len; i-- > 0;) {
            const Tape *tape = &g_array_index(list, Tape, i);
            bool is_chosen = number_list_contains(cpus, tape->cpu);
            has_any |= is_chosen;
            if (tape->part == BY_CPU && !is_chosen)
                g_array_remove_index(list, i);
        }
        if (!list->len)
            g_hash_table_iter_remove(&events);
    }
    return has_any;
}
