#include "tasks/accesses/plan.h"

#include "base/files.h"
#include "base/parse.h"
#include "isa/instruction.h"
#include "tasks/profile/sampling.h"

// clang-format off
const ParamGroup access_params = { "Memory samples", (const Param[]){
    { "source", 0, PARAM_CHOICE, "best|hardware|timer",
      "SPE, IBS, PEBS or miss events; or the accesses at timer samples, which need no counters", "best",
      .only_recording = true },
    { 0 },
} };
// clang-format on

enum {
    SPE_PERIOD_STEP = 256,
    SPE_LATENCY_MAX = 4095,
    // Each of IBS's samples is an interrupt, of which this allows some 25,000 a second.
    IBS_PERIOD_LEAST = 131072,
    IBS_PERIOD_MAX = 0x7ffff0,
    IBS_PERIOD_STEP = 16,
    // PEBS chooses loads by their latency. These are a little above a hit in L2, and in L1.
    PEBS_MISS_CYCLES = 30,
    PEBS_WALK_CYCLES = 12,
    PEBS_LEAST_CYCLES = 3,
};

typedef struct {
    const Machine *machine;
    AccessRequest request;
    Plan *plan;
    AccessOrigin origin;
} Choice;

// It samples the modes that the timer does.
static AccessEvent *add_event(const Choice *choice, Event *event, AccessEvent feeds)
{
    Plan *plan = choice->plan;
    const Event *timer = plan->events->pdata[0];
    event->user = timer->user;
    event->kernel = timer->kernel;
    feeds.event = plan->events->len;
    g_ptr_array_add(plan->events, event);
    return access_plan_add(&plan->accesses, feeds);
}

static uint64_t read_capability(const Pmu *pmu, const char *name, uint64_t otherwise)
{
    g_autofree char *text = file_text("%s/caps/%s", pmu->path, name);
    uint64_t value;
    return text && parse_integer(text, &value) ? value : otherwise;
}

static void set_period(Choice *choice, AccessSource source, uint64_t least, uint64_t most, uint64_t step)
{
    uint64_t wanted = choice->request.period;
    choice->origin.period = CLAMP(wanted, least, most) / step * step;
    if (wanted < least || wanted > most)
        plan_add_note(choice->plan,
                      "%s was given a period of %" G_GUINT64_FORMAT ", the %s that it is used with.",
                      access_source_title(source), choice->origin.period, wanted < least ? "least" : "most");
}

// Before SPE 1.2 the hardware cannot filter by the last level's events, and misses in L1 stand in.
static char *spe_terms(AccessRequest request)
{
    g_autofree char *filter =
        request.want == WANT_SLOW_LOADS
            ? g_strdup_printf("min_latency=%u", MIN(request.least_latency, SPE_LATENCY_MAX))
            : g_strdup_printf("store_filter,event_filter=%#x", request.want == WANT_TLB_MISSES ? 0x20 : 0x8);
    return g_strdup_printf("ts_enable,jitter,%sload_filter,%s", request.finds_nodes ? "pa_enable," : "",
                           filter);
}

// Each type of core has a PMU of its own.
static bool choose_spe(Choice *choice)
{
    g_autofree char *terms = spe_terms(choice->request);
    g_autoptr(Event) event = NULL;
    uint64_t least = SPE_PERIOD_STEP;
    POINTERS_FOR_EACH(const Pmu, pmu, choice->machine->pmus) {
        EventCode code;
        if (!g_str_has_prefix(pmu->name, "arm_spe") || !event_encode(pmu, terms, &code, NULL))
            continue;
        least = MAX(least, read_capability(pmu, "min_interval", 0));
        if (!event) {
            event = g_new(Event, 1);
            *event = (Event){ g_strdup("arm_spe"), .codes = g_array_new(false, false, sizeof(EventCode)) };
        }
        g_array_append_val(event->codes, code);
    }
    if (!event)
        return false;
    set_period(choice, ACCESSES_SPE, least, UINT32_MAX, SPE_PERIOD_STEP);
    add_event(choice, g_steal_pointer(&event), (AccessEvent){ 0, ACCESSES_SPE, choice->origin.period });
    return true;
}

// It cannot leave out the kernel, and before Linux 6.2 it cannot follow a task.
static bool choose_ibs(Choice *choice)
{
    const Machine *machine = choice->machine;
    if (!machine_find_pmu(machine, "ibs_op"))
        return false;
    Obstacle obstacle = machine_obstacle(machine, NEED_CPU_WIDE);
    if (obstacle.cause) {
        plan_add_note(choice->plan, "AMD IBS was not used: %s. %s", obstacle.cause, obstacle.fix);
        return false;
    }
    Event *event = event_parse(machine, "ibs_op/cnt_ctl=1/", NULL);
    if (!event)
        return false;
    set_period(choice, ACCESSES_IBS, IBS_PERIOD_LEAST, IBS_PERIOD_MAX, IBS_PERIOD_STEP);
    add_event(choice, event, (AccessEvent){ 0, ACCESSES_IBS, choice->origin.period });
    return true;
}

// NULL where PEBS does not work, as in most virtual machines.
static Event *find_pebs_event(const Machine *machine, const char *name)
{
    g_autoptr(Event) event = event_parse(machine, name, NULL);
    if (!event)
        return NULL;
    const Pmu *pmu = machine_find_pmu(machine, g_array_index(event->codes, EventCode, 0).pmu);
    event->precision = (int)MIN(read_capability(pmu, "max_precise", 1), 2);
    return event->precision ? g_steal_pointer(&event) : NULL;
}

static bool choose_pebs(Choice *choice)
{
    const AccessRequest *request = &choice->request;
    Event *loads = find_pebs_event(choice->machine, "mem-loads");
    if (!loads)
        return false;
    AccessEvent *feeds = add_event(choice, loads, (AccessEvent){ 0, ACCESSES_PEBS });
    uint32_t cycles = request->want == WANT_SLOW_LOADS   ? MAX(request->least_latency, PEBS_LEAST_CYCLES)
                      : request->want == WANT_TLB_MISSES ? PEBS_WALK_CYCLES
                                                         : PEBS_MISS_CYCLES;
    ARRAY_FOR_EACH(EventCode, code, loads->codes) {
        code->config[1] = MIN(cycles, UINT16_MAX);
        EventCode leader;
        if (event_encode(machine_find_pmu(choice->machine, code->pmu), "mem-loads-aux", &leader, NULL)) {
            feeds->leader_type = leader.type;
            feeds->leader_config = leader.config[0];
        }
    }
    return true;
}

// The first of each list that the machine has. AMD's count demand fills by where they came from.
static bool choose_miss_events(Choice *choice)
{
    // clang-format off
    static const struct {
        const char *vendor; // NULL for Arm's
        AccessWant want;
        const char *names[4];
    } known[] = {
        { NULL, WANT_LLC_MISSES, { "ll_cache_miss_rd", "ll_cache_miss", "l3d_cache_refill" } },
        { NULL, WANT_TLB_MISSES, { "dtlb_walk" } },
        { NULL, WANT_REMOTE, { "remote_access" } },
        { "AuthenticAMD", WANT_LLC_MISSES, { "cpu/event=0x43,umask=0x58/" } },
        { "AuthenticAMD", WANT_TLB_MISSES, { "dTLB-load-misses" } },
        { "AuthenticAMD", WANT_REMOTE, { "cpu/event=0x43,umask=0x50/" } },
        { "GenuineIntel", WANT_LLC_MISSES, { "cache-misses" } },
        { "GenuineIntel", WANT_TLB_MISSES, { "dTLB-load-misses" } },
    };
    // clang-format on
    static const uint32_t flags[] = { [WANT_LLC_MISSES] = ACCESS_LLC_MISS,
                                      [WANT_TLB_MISSES] = ACCESS_TLB_MISS,
                                      [WANT_REMOTE] = ACCESS_REMOTE };
    const Machine *machine = choice->machine;
    const char *vendor = g_str_equal(machine->architecture, "aarch64") ? NULL : machine->vendor;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (known[i].want != choice->request.want || g_strcmp0(known[i].vendor, vendor) != 0)
            continue;
        for (const char *const *name = known[i].names; *name; name++) {
            Event *event = event_parse(machine, *name, NULL);
            if (event)
                return add_event(choice, event,
                                 (AccessEvent){ 0, ACCESSES_MISS_EVENTS, .implied = flags[known[i].want] });
        }
    }
    return false;
}

static AccessSource choose_hardware(Choice *choice)
{
    if (choice->plan->source != SOURCE_PERF_EVENTS)
        return ACCESSES_NONE;
    if (choose_spe(choice))
        return ACCESSES_SPE;
    if (choose_ibs(choice))
        return ACCESSES_IBS;
    if (machine_obstacle(choice->machine, NEED_HARDWARE_COUNTERS).cause)
        return ACCESSES_NONE;
    if (choose_pebs(choice))
        return ACCESSES_PEBS;
    return choose_miss_events(choice) ? ACCESSES_MISS_EVENTS : ACCESSES_NONE;
}

static const char *why_no_hardware(const Machine *machine)
{
    const char *cause = machine_obstacle(machine, NEED_HARDWARE_COUNTERS).cause;
    if (cause)
        return cause;
    return g_str_equal(machine->architecture, "aarch64") ? "there is no SPE, which needs bare metal, the "
                                                           "module arm_spe_pmu and, on some cores, kpti=off"
                                                         : "neither IBS nor PEBS can be used here";
}

bool accesses_plan(const Args *args, const Machine *machine, AccessRequest request, Plan *plan,
                   GError **error)
{
    if (!sampling_plan(args, machine, plan, error))
        return false;
    plan->accesses = (AccessPlan){ .finds_nodes = request.finds_nodes,
                                   .finds_objects = request.finds_objects,
                                   .drops_hits = request.want == WANT_TRAFFIC };
    Choice choice = {
        machine, request, plan, { .want = request.want, .least_latency = request.least_latency }
    };
    bool wants_timer = request.needs_timer || args_is(args, "source", "timer");
    AccessSource source = wants_timer ? ACCESSES_NONE : choose_hardware(&choice);
    if (!source && args_is(args, "source", "hardware"))
        return fail(error, "cannot sample these accesses with hardware: %s", why_no_hardware(machine));
    if (!source && !wants_timer)
        plan_add_note(plan, "Accesses were not sampled by hardware: %s.", why_no_hardware(machine));
    if (!source)
        access_plan_add(&plan->accesses, (AccessEvent){ 0, source = ACCESSES_DECODED });
    if (plan->stacks && (source == ACCESSES_SPE || source == ACCESSES_IBS))
        plan_add_note(
            plan, "%s's samples take their callers from the thread's last timer sample in the same function.",
            access_source_title(source));

    Event *faults = request.first_touches && plan->source == SOURCE_PERF_EVENTS
                        ? event_parse(machine, "page-faults", NULL)
                        : NULL;
    if (faults)
        add_event(&choice, faults, (AccessEvent){ 0, ACCESSES_FAULTS, .implied = ACCESS_FIRST_TOUCH });
    choice.origin.source = source;
    choice.origin.lacks_decoder = decoder_open(ISA_NATIVE, 0, &(Decoder){ 0 });
    access_origin_save(choice.origin, plan->details);
    return true;
}
