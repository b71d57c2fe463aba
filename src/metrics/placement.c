#include "metrics/placement.h"

#include "base/files.h"
#include "machine/obstacle.h"

#include <linux/perf_event.h>

bool pmu_is_uncore(const Pmu *pmu)
{
    return pmu->has_cpumask && !pmu->is_core;
}

static bool refuse(Placement *placement, const char *format, ...) G_GNUC_PRINTF(2, 3);
static bool refuse(Placement *placement, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_free(placement->obstacle);
    placement->obstacle = g_strdup_vprintf(format, values);
    va_end(values);
    return false;
}

static bool require(Placement *placement, const Machine *machine, Need need, const char *what)
{
    Obstacle obstacle = machine_obstacle(machine, need);
    return !obstacle.cause || refuse(placement, "%s%s. %s", what, obstacle.cause, obstacle.fix);
}

// A sandbox or a snapshot may lack the folder.
static const Pmu *software_pmu(const Machine *machine)
{
    static const Pmu assumed = { .name = "software", .type = PERF_TYPE_SOFTWARE };
    const Pmu *pmu = machine_find_pmu(machine, assumed.name);
    return pmu ? pmu : &assumed;
}

static void add_seat(Placement *placement, const EventSpec *event, const Pmu *pmu, const EventCode *code)
{
    Seat seat = {
        pmu, { event->code, code->type, { code->config[0], code->config[1], code->config[2] }, .scale = 1 }
    };
    seat.counter.guest_only = strchr(event->modes, 'G');
    seat.counter.host_only = strchr(event->modes, 'H');

    // Other scales only turn counts into perf's units of display.
    g_autofree char *unit = pmu_is_uncore(pmu) && pmu->path && !strpbrk(event->terms, "=/")
                                ? file_text("%s/events/%s.unit", pmu->path, event->terms)
                                : NULL;
    g_autofree char *scale =
        g_strcmp0(unit, "Joules") == 0 ? file_text("%s/events/%s.scale", pmu->path, event->terms) : NULL;
    if (scale)
        seat.counter.scale = g_ascii_strtod(scale, NULL);
    g_array_append_val(placement->seats, seat);
}

static bool require_core_pmu(Placement *placement, const Machine *machine)
{
    bool counts = machine_has_core_pmu(machine) && machine->can.cycles_errno != ENODATA;
    return counts || require(placement, machine, NEED_HARDWARE_COUNTERS, "");
}

static bool seat_generic(Placement *placement, const EventSpec *event, const char *name,
                         const Machine *machine)
{
    EventCode code;
    event_find_generic(name, &code);
    if (code.type == PERF_TYPE_SOFTWARE) {
        add_seat(placement, event, software_pmu(machine), &code);
        return true;
    }
    g_autoptr(Event) parsed = require_core_pmu(placement, machine) ? event_parse(machine, name, NULL) : NULL;
    for (guint i = 0; parsed && i < parsed->codes->len; i++) {
        const EventCode *each = &g_array_index(parsed->codes, EventCode, i);
        add_seat(placement, event, machine_find_pmu(machine, each->pmu), each);
    }
    return parsed;
}

// A snapshot may hold no more of a PMU than its type and CPUs.
static bool encode(const EventSpec *event, const Catalogue *catalogue, const Pmu *pmu, EventCode *code,
                   GError **error)
{
    g_autofree char *formats = g_strconcat(pmu->path ? pmu->path : "", "/format", NULL);
    if (pmu->path && g_file_test(formats, G_FILE_TEST_IS_DIR))
        return event_encode(pmu, event->terms, code, error);
    Pmu described = *pmu;
    g_autoptr(json_t) format = described.format = json_object();
    json_object_update(format, json_object_get(catalogue_pmu(catalogue, event->kind), "format"));
    return event_encode(&described, event->terms, code, error);
}

static bool refuse_absent(Placement *placement, const EventSpec *event, const Venue *venue)
{
    const json_t *kind = catalogue_pmu(venue->catalogue, event->kind);
    const char *names = document_string(kind, "names"), *remedy = document_string(kind, "absent");
    if (document_flag(kind, "lacking"))
        return refuse(placement, "this CPU has no %s counters", event->kind);
    bool is_hidden = venue->machine->is_virtual;
    return refuse(placement, "this %smachine has no PMU named %s%s%s", is_hidden ? "virtual " : "",
                  names ? names : event->kind, remedy && !is_hidden ? "; " : "",
                  remedy && !is_hidden ? remedy : "");
}

static bool seat_coded(Placement *placement, const EventSpec *event, const Venue *venue)
{
    if (g_str_equal(event->kind, KIND_CORE) && !require_core_pmu(placement, venue->machine))
        return false;
    refuse_absent(placement, event, venue);
    if (document_flag(catalogue_pmu(venue->catalogue, event->kind), "lacking"))
        return false;
    POINTERS_FOR_EACH(const Pmu, pmu, venue->machine->pmus) {
        if (!pmu->cpus->len || !event_spec_is_for(event, venue->catalogue, pmu))
            continue;
        EventCode code;
        g_autoptr(GError) error = NULL;
        if (encode(event, venue->catalogue, pmu, &code, &error))
            add_seat(placement, event, pmu, &code);
        else
            return refuse(placement, "%s", error->message);
    }
    if (placement->seats->len)
        g_clear_pointer(&placement->obstacle, g_free);
    return placement->seats->len;
}

// However it was written: a raw value may be an event that a config knows.
static bool must_count(const EventSpec *event, const Catalogue *catalogue)
{
    if (event->keys && catalogue_event(catalogue, event->name))
        return document_flag(event->keys, "must_count");
    DOCUMENT_FOR_EACH(name, keys, catalogue_events(catalogue)) {
        g_autoptr(EventSpec) known = document_flag(keys, "must_count")
                                         ? event_spec_of_code(catalogue, document_string(keys, "code"))
                                         : NULL;
        if (known && g_str_equal(known->identity, event->identity))
            return true;
    }
    return false;
}

static bool is_software(const Counter *counter, uint64_t config)
{
    return counter->type == PERF_TYPE_SOFTWARE && counter->config[0] == config;
}

static bool choose_modes(Placement *placement, Seat *seat, const EventSpec *event, const Venue *venue)
{
    const Machine *machine = venue->machine;
    Counter *counter = &seat->counter;
    bool names_mode = strpbrk(event->modes, "uk");
    if (*event->modes && (pmu_is_uncore(seat->pmu) || g_str_equal(seat->pmu->name, "msr")))
        return refuse(placement, "the PMU %s cannot tell one mode from another", seat->pmu->name);
    if (pmu_is_uncore(seat->pmu))
        return require(placement, machine, NEED_CPU_WIDE, "counters outside the cores need privilege, as ");
    if (g_str_equal(seat->pmu->name, "msr"))
        return require(placement, machine, NEED_KERNEL_SAMPLES, "the clock registers need privilege, as ");

    counter->must_count = seat->pmu->is_core && must_count(event, venue->catalogue);
    counter->user = names_mode ? strchr(event->modes, 'u') != NULL : venue->user;
    counter->kernel = names_mode ? !counter->user : venue->kernel;
    // These happen only in the kernel, and a clock runs in both modes whatever it is told.
    bool is_clock =
        is_software(counter, PERF_COUNT_SW_TASK_CLOCK) || is_software(counter, PERF_COUNT_SW_CPU_CLOCK);
    if (is_software(counter, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
        is_software(counter, PERF_COUNT_SW_CPU_MIGRATIONS)) {
        if (names_mode && counter->user)
            return refuse(placement, "switches and migrations happen only in the kernel");
        counter->user = counter->kernel = true;
    } else if (is_clock && names_mode) {
        return refuse(placement, "the kernel's clocks cannot tell user mode from its own");
    } else if (is_clock) {
        counter->user = true;
        counter->kernel = machine->can.kernel;
    } else if (counter->user && counter->kernel && !machine->can.kernel) {
        counter->kernel = false;
        placement->lost_kernel = true;
    }
    return !counter->kernel ||
           require(placement, machine, NEED_KERNEL_SAMPLES, "counting in the kernel needs privilege, as ");
}

static bool seat_event(Placement *placement, const EventSpec *event, const char *generic, const Venue *venue)
{
    const Machine *machine = venue->machine;
    if (!require(placement, machine, NEED_PERF_EVENTS, "") ||
        !(generic ? seat_generic(placement, event, generic, machine) : seat_coded(placement, event, venue)) ||
        (!plan_follows_program(venue->plan) &&
         !require(placement, machine, NEED_CPU_WIDE, "counting on whole CPUs needs privilege, as ")))
        return false;
    ARRAY_FOR_EACH(Seat, seat, placement->seats)
        if (!choose_modes(placement, seat, event, venue))
            return false;
    return true;
}

static void seat_hsmp(Placement *placement, const Venue *venue)
{
    const json_t *kind = catalogue_pmu(venue->catalogue, KIND_HSMP);
    g_autofree char *device = g_strconcat(venue->machine->root, "/dev/hsmp", NULL);
    placement->poll = POLL_HSMP;
    if (document_flag(kind, "lacking"))
        refuse(placement, "this CPU has no HSMP");
    else if (access(device, F_OK) != 0)
        refuse(placement, "there is no /dev/hsmp%s",
               venue->machine->is_virtual ? " in this virtual machine"
                                          : "; load its driver: sudo modprobe amd_hsmp");
}

// What the kernel also keeps count of for every user to see.
static bool has_account(const EventSpec *event, const char *generic, const Plan *plan)
{
    static const char *const of_programs[] = { "task-clock",   "page-faults",      "minor-faults",
                                               "major-faults", "context-switches", NULL };
    return !*event->modes && generic && plan_follows_program(plan) && !plan->tids && !plan->no_inherit &&
           g_strv_contains(of_programs, generic);
}

Placement *placement_new(const EventSpec *event, const Venue *venue)
{
    Placement *placement = g_new(Placement, 1);
    *placement = (Placement){ g_array_new(false, false, sizeof(Seat)), POLL_COUNTERS };
    // A CPU's clock runs on while it is idle.
    bool is_cpu_time = g_str_equal(event->code, CPU_TIME_CODE);
    g_autofree char *generic = is_cpu_time ? g_strdup("task-clock") : event_spec_generic_name(event);
    if (g_str_equal(event->kind, KIND_HSMP)) {
        seat_hsmp(placement, venue);
    } else if ((is_cpu_time && venue->plan->target == TARGET_SYSTEM) ||
               (!seat_event(placement, event, generic, venue) && has_account(event, generic, venue->plan))) {
        placement->poll = POLL_ACCOUNTS;
        g_clear_pointer(&placement->obstacle, g_free);
    }
    if (placement->obstacle || placement->poll != POLL_COUNTERS)
        g_array_set_size(placement->seats, 0);
    return placement;
}

void placement_free(Placement *placement)
{
    g_array_unref(placement->seats);
    g_free(placement->obstacle);
    g_free(placement);
}
