#include "metrics/counter_plan.h"

#include "base/files.h"
#include "base/parse.h"
#include "machine/obstacle.h"
#include "metrics/grouping.h"
#include "metrics/packing.h"

#include <math.h>

// Software events and clock registers take no counter. One read has room for many more than this.
enum { COUNTERS_UNLESS_KNOWN = 4, COUNTERS_UNLIMITED = 64 };

typedef struct {
    const Venue *venue;
    Plan *plan;
    Topology *topology;
    json_t *constants;
    Terms *terms;
    GHashTable *placements; // EventSpec to Placement
    GPtrArray *counted;     // of const Term *: those that lack no event
    GPtrArray *events;      // of const EventSpec *: theirs
} Planner;

static void planner_clear(Planner *planner)
{
    g_clear_pointer(&planner->topology, g_array_unref);
    json_decref(planner->constants);
    g_hash_table_unref(planner->placements);
    g_ptr_array_unref(planner->counted);
    g_ptr_array_unref(planner->events);
    terms_free(planner->terms);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planner, planner_clear)

static void set_if_known(json_t *constants, const char *name, uint64_t value)
{
    if (value)
        json_object_set_new(constants, name, json_integer((json_int_t)value));
}

static json_t *constants_of(const Machine *machine, const Topology *topology, const Plan *plan)
{
    guint cores = topology_count(topology, offsetof(CpuPlace, core));
    bool has_smt = cores && cores < machine->cpus->len,
         sees_all = plan->target == TARGET_SYSTEM && plan->cpus->len == machine->cpus->len;
    json_t *constants = json_pack("{si si si si}", "#smt_on", has_smt, "#core_wide", !has_smt || sees_all,
                                  "#has_pmem", 0, "#target_cpu", plan->target == TARGET_SYSTEM);
    set_if_known(constants, "#num_cpus", machine->cpus->len);
    set_if_known(constants, "#num_cpus_online", machine->cpus->len);
    set_if_known(constants, "#num_cores", cores);
    set_if_known(constants, "#num_dies", topology_count(topology, offsetof(CpuPlace, die)));
    set_if_known(constants, "#num_packages", topology_count(topology, offsetof(CpuPlace, package)));
    POINTERS_FOR_EACH(const Pmu, pmu, machine->pmus) {
        g_autofree char *text = pmu->is_core && pmu->path ? file_text("%s/caps/slots", pmu->path) : NULL;
        uint64_t slots;
        if (text && parse_integer(text, &slots))
            set_if_known(constants, "#slots", slots);
    }
    return constants;
}

// On a large machine this takes longer than all the rest.
static void survey(Planner *planner)
{
    if (planner->topology)
        return;
    planner->topology = topology_read(planner->venue->machine);
    planner->constants = constants_of(planner->venue->machine, planner->topology, planner->plan);
}

static double constant(const char *name, void *planner)
{
    survey(planner);
    const json_t *value = json_object_get(((Planner *)planner)->constants, name);
    return value ? json_number_value(value) : NAN;
}

static double has_event(const EventSpec *event, void *planner)
{
    g_autoptr(Placement) placement = placement_new(event, ((Planner *)planner)->venue);
    return !placement->obstacle;
}

static const Placement *placement_of(Planner *planner, const EventSpec *event)
{
    Placement *placement = g_hash_table_lookup(planner->placements, event);
    if (!placement)
        g_hash_table_insert(planner->placements, (void *)event,
                            placement = placement_new(event, planner->venue));
    return placement;
}

static void admit(Planner *planner, const Term *term)
{
    bool is_whole = true;
    POINTERS_FOR_EACH(const EventSpec, event, term->events) {
        const char *obstacle = placement_of(planner, event)->obstacle;
        if (obstacle)
            json_object_set_new(json_object_get(planner->plan->details, "missing"), event->code,
                                document_text(obstacle));
        is_whole &= !obstacle;
    }
    if (!is_whole)
        return;
    g_ptr_array_add(planner->counted, (void *)term);
    POINTERS_FOR_EACH(EventSpec, event, term->events)
        if (!g_ptr_array_find(planner->events, event, NULL))
            g_ptr_array_add(planner->events, event);
}

static const Seat *seat_on(Planner *planner, const EventSpec *event, const Pmu *pmu)
{
    if (event)
        ARRAY_FOR_EACH(const Seat, seat, placement_of(planner, event)->seats)
            if (seat->pmu == pmu)
                return seat;
    return NULL;
}

static int counters_of(const Pmu *pmu, const json_t *kind, const Machine *machine)
{
    bool is_hardware = pmu->is_core || pmu_is_uncore(pmu);
    double described = document_number(kind, "counters",
                                       pmu->counters ? pmu->counters
                                       : is_hardware ? COUNTERS_UNLESS_KNOWN
                                                     : COUNTERS_UNLIMITED);
    bool was_described = document_string(kind, "counters");
    int counters = (int)CLAMP(described, 1, COUNTERS_UNLIMITED) -
                   (pmu->is_core && machine->has_watchdog && (was_described || !pmu->counters));
    return MAX(pmu->counters ? MIN(counters, pmu->counters) : counters, 1);
}

static bool serves_a_chosen_cpu(const Planner *planner, int owner, Grouping scope)
{
    int part = place_number(topology_place(planner->topology, owner), scope);
    ARRAY_FOR_EACH(const int, cpu, planner->plan->cpus)
        if (part < 0 || place_number(topology_place(planner->topology, *cpu), scope) == part)
            return true;
    return false;
}

// An uncore event that is opened on any other CPU moves to the one of the mask, and is counted twice.
static GArray *cpus_of(const Planner *planner, const Pmu *pmu, const json_t *kind)
{
    const GArray *chosen = planner->plan->cpus;
    GArray *cpus = g_array_new(false, false, sizeof(int));
    ARRAY_FOR_EACH(const int, cpu, (pmu->cpus ? pmu->cpus : chosen))
        if (pmu_is_uncore(pmu)
                ? serves_a_chosen_cpu(planner, *cpu,
                                      grouping_named(document_string(kind, "scope"), BY_PACKAGE))
                : number_list_contains(chosen, *cpu))
            g_array_append_val(cpus, *cpu);
    return cpus;
}

static void plan_pmu(Planner *planner, const Pmu *pmu)
{
    const Catalogue *catalogue = planner->venue->catalogue;
    g_autoptr(GHashTable) events = g_hash_table_new(NULL, NULL);
    const json_t *kind = pmu->is_core ? catalogue_pmu(catalogue, KIND_CORE) : NULL;
    POINTERS_FOR_EACH(EventSpec, event, planner->events) {
        if (!seat_on(planner, event, pmu))
            continue;
        const char *leader_name = document_string(event->keys, "leader");
        EventSpec *leader = leader_name ? (EventSpec *)terms_event(planner->terms, NULL, leader_name) : NULL;
        leader = seat_on(planner, leader, pmu) ? leader : event;
        g_hash_table_insert(events, leader, leader);
        g_hash_table_insert(events, event, leader);
        kind = catalogue_pmu(catalogue, event->kind) ? catalogue_pmu(catalogue, event->kind) : kind;
    }

    g_autoptr(GArray) cpus = cpus_of(planner, pmu, kind);
    g_autoptr(GPtrArray) groups =
        pack_groups(planner->counted, &(Room){ events, counters_of(pmu, kind, planner->venue->machine) });
    for (guint i = 0; i < groups->len && cpus->len; i++) {
        CounterGroup *group = plan_add_counter_group(planner->plan, pmu, g_array_ref(cpus));
        group->is_uncore = pmu_is_uncore(pmu);
        POINTERS_FOR_EACH(const EventSpec, event, (GPtrArray *)groups->pdata[i]) {
            Counter counter = seat_on(planner, event, pmu)->counter;
            counter.name = g_strdup(counter.name);
            if (g_hash_table_lookup(events, event) != event)
                g_array_index(group->counters, Counter, 0).must_lead = true;
            g_array_append_val(group->counters, counter);
        }
    }
}

static void plan_sources(Planner *planner)
{
    Plan *plan = planner->plan;
    g_autoptr(GPtrArray) pmus = g_ptr_array_new();
    bool lost_kernel = false;
    POINTERS_FOR_EACH(const EventSpec, event, planner->events) {
        const Placement *placement = placement_of(planner, event);
        lost_kernel |= placement->lost_kernel;
        plan_poll(plan, placement->poll);
        if (placement->poll == POLL_HSMP)
            survey(planner);
        if (placement->poll == POLL_ACCOUNTS)
            g_ptr_array_add(plan->accounts, g_strdup(event->code));
        ARRAY_FOR_EACH(const Seat, seat, placement->seats)
            if (!g_ptr_array_find(pmus, seat->pmu, NULL))
                g_ptr_array_add(pmus, (void *)seat->pmu);
    }

    bool has_uncore = false;
    POINTERS_FOR_EACH(const Pmu, pmu, pmus) {
        if (pmu_is_uncore(pmu))
            survey(planner);
        plan_pmu(planner, pmu);
        has_uncore |= pmu_is_uncore(pmu);
    }
    Obstacle obstacle = machine_obstacle(planner->venue->machine, NEED_KERNEL_SAMPLES);
    if (lost_kernel)
        plan_add_note(plan, "Events were counted in user mode only: %s. %s", obstacle.cause, obstacle.fix);
    if (plan->accounts->len && plan->target == TARGET_SYSTEM &&
        MIN(plan->poll_ns, plan->duration_ns - 1) < NS_PER_S / 2)
        plan_add_note(plan, "The kernel gives a CPU's busy time in steps of 10 ms.");
    if (has_uncore && (plan->target != TARGET_SYSTEM || plan->cpus->len < planner->venue->machine->cpus->len))
        plan_add_note(plan, "Counters outside the cores see all that runs in their part of the machine, and "
                            "not the target alone.");
}

bool plan_counters(const Venue *venue, const GPtrArray *metrics, Plan *plan, guint *measurable,
                   GError **error)
{
    g_auto(Planner) planner = {
        venue,
        plan,

        .placements = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)placement_free),
        .counted = g_ptr_array_new(),
        .events = g_ptr_array_new(),
    };
    if (!plan->places_if_needed || !plan_follows_program(plan) || catalogue_raw_groups(venue->catalogue)->len)
        survey(&planner);
    planner.terms = terms_new(venue->catalogue, (Witness){ has_event, constant, &planner });
    json_object_set_new(plan->details, "missing", json_object());

    const GPtrArray *lists[] = { metrics, catalogue_raw_groups(venue->catalogue) };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        POINTERS_FOR_EACH(const Metric, metric, lists[i]) {
            const Term *term = terms_of_metric(planner.terms, metric, error);
            if (!term)
                return false;
            admit(&planner, term);
        }
    }
    *measurable = planner.counted->len;
    plan_sources(&planner);
    if (planner.topology)
        json_object_set_new(plan->details, "topology", topology_to_json(planner.topology));
    json_object_set(plan->details, "constants", planner.constants);
    json_object_set_new(plan->details, "config", terms_to_config(planner.terms, metrics));
    return true;
}
