#include "tasks/profile/sampling.h"

#include "tasks/counting/counting.h"
#include "tasks/target.h"

#include <linux/perf_event.h>
#include <string.h>

enum { EVENTS_MAX = 32, FREQUENCY_HZ_MAX = 100000 };

// clang-format off
const ParamGroup sampling_params = { "Sampling", (const Param[]){
    { "frequency", 'f', PARAM_INTEGER, "HZ", "Samples a second on each busy CPU", "999",
      .least = 1, .most = G_MAXINT, .only_recording = true },
    { "event", 'e', PARAM_TEXT_LIST, "LIST",
      "What to sample: generic events, sysfs aliases, the names that top-down gives, raw codes such as r11, or PMU/TERMS/. By default cycles, "
      "or a timer where there is no PMU" },
    { "collection-range", 'r', PARAM_CHOICE, "user|kernel|all", "The modes to sample, or to report", "all" },
    { "no-stacks", 0, PARAM_FLAG, NULL, "Record only where each sample fell", .only_recording = true },
    { "src-dir", 's', PARAM_TEXT, "DIR", "Where the source is, if not where it was built" },
    { "dwarf", 0, PARAM_FLAG, NULL, "Accepted for DevKit's sake: debug information is always used", .is_redundant = true },
    { 0 },
} };
// clang-format on

static const char timer_event[] = "cpu-clock";

static bool happens_only_in_kernel(const Event *event)
{
    const EventCode *code = &g_array_index(event->codes, EventCode, 0);
    return code->type == PERF_TYPE_SOFTWARE && (code->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                code->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool choose_range(const Args *args, const Machine *machine, Plan *plan, Event *event, GError **error)
{
    bool wants_all = !event->user && !event->kernel && args_is(args, "collection-range", "all") &&
                     !happens_only_in_kernel(event);
    if (!event->user && !event->kernel) {
        event->user = !args_is(args, "collection-range", "kernel");
        event->kernel = !args_is(args, "collection-range", "user");
    }
    plan->user_only_by_choice |= !event->kernel;
    Obstacle obstacle = machine_obstacle(machine, NEED_KERNEL_SAMPLES);
    if (wants_all && obstacle.cause) {
        event->kernel = false;
        plan_add_note(plan, "Only user mode was sampled: %s. %s", obstacle.cause, obstacle.fix);
    } else if (event->kernel && (obstacle = machine_obstacle(machine, NEED_KERNEL_SYMBOLS)).cause) {
        plan_add_note(plan, "The kernel's functions have no names: %s. %s", obstacle.cause, obstacle.fix);
    }
    return !event->kernel || machine_require(machine, NEED_KERNEL_SAMPLES, "sample the kernel", error);
}

static bool take_event(const Args *args, const Machine *machine, Event *taken, Plan *plan, GError **error)
{
    g_autoptr(Event) event = taken;
    if (!event || !choose_range(args, machine, plan, event, error))
        return false;
    POINTERS_FOR_EACH(const Event, other, plan->events)
        if (g_str_equal(other->name, event->name))
            return true;
    g_ptr_array_add(plan->events, g_steal_pointer(&event));
    return true;
}

// The kernel's names go first, and then those of this CPU's config.
static Event *find_event(const Args *args, const Machine *machine, const char *name, GError **error)
{
    Event *event = event_parse(machine, name, error);
    g_autoptr(Catalogue) catalogue = event ? NULL : counting_catalogue(args, machine, NULL);
    g_autofree char *bare = g_strndup(name, strcspn(name, ":"));
    if (catalogue && catalogue_event(catalogue, bare) &&
        (event = counting_event(catalogue, machine, name, NULL)))
        g_clear_error(error);
    return event;
}

static bool add_event(const Args *args, const Machine *machine, const char *name, Plan *plan, GError **error)
{
    g_autofree char *bare = g_ascii_strdown(name, (gssize)strcspn(name, ":"));
    g_autofree char *stand_in = NULL;
    Obstacle obstacle = machine_obstacle(machine, NEED_HARDWARE_COUNTERS);
    if (obstacle.cause && (g_str_equal(bare, "cycles") || g_str_equal(bare, "cpu-cycles"))) {
        const char *modifiers = name + strlen(bare);
        name = stand_in = g_strdup_printf("%s%.*s", timer_event, (int)strspn(modifiers, ":uk"), modifiers);
        plan_add_note(plan, "Time was sampled with a timer, and not by cycles: %s.", obstacle.cause);
    }
    return take_event(args, machine, find_event(args, machine, name, error), plan, error);
}

static void choose_frequency(const Args *args, const Machine *machine, Plan *plan)
{
    guint allowed_hz = (guint)CLAMP(machine->max_sample_rate, 1, FREQUENCY_HZ_MAX);
    plan->frequency_hz = (guint)MIN(args_integer(args, "frequency"), allowed_hz);
    if (plan->frequency_hz < args_integer(args, "frequency"))
        plan_add_note(
            plan,
            "The rate was lowered to %u Hz, which is all that kernel.perf_event_max_sample_rate allows.",
            plan->frequency_hz);
}

static bool plan_perf_events(const Args *args, const Machine *machine, const GPtrArray *names, Plan *plan,
                             GError **error)
{
    choose_frequency(args, machine, plan);
    POINTERS_FOR_EACH(const char, name, names)
        if (!add_event(args, machine, name, plan, error))
            return false;
    return true;
}

// A signal's sample cannot tell the kernel's time from the program's, so there is no choice of mode.
static bool check_timer_signals(const Args *args, const Machine *machine, const GPtrArray *names,
                                const Plan *plan, GError **error)
{
    static const char *const times[] = { "cycles", "cpu-cycles", timer_event, "task-clock", NULL };
    if (plan->target != TARGET_COMMAND)
        return machine_require(machine, NEED_PERF_EVENTS, "sample a program that Sonde has not launched",
                               error);
    if (!args_is(args, "collection-range", "all"))
        return machine_require(machine, NEED_PERF_EVENTS, "sample user and kernel mode apart", error);
    POINTERS_FOR_EACH(const char, name, names) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        g_autofree char *what = g_strdup_printf("sample '%s', only time", name);
        if (!g_strv_contains(times, lower))
            return machine_require(machine, NEED_PERF_EVENTS, what, error);
    }
    return true;
}

static bool plan_timer_signals(const Args *args, const Machine *machine, const GPtrArray *names, Plan *plan,
                               GError **error)
{
    Event *event = check_timer_signals(args, machine, names, plan, error)
                       ? event_parse(machine, timer_event, error)
                       : NULL;
    if (!event)
        return false;
    event->user = event->kernel = true;
    g_ptr_array_add(plan->events, event);
    plan->source = SOURCE_TIMER_SIGNALS;
    Obstacle obstacle = machine_obstacle(machine, NEED_PERF_EVENTS);
    plan_add_note(plan,
                  "Time was sampled by timer signals, as %s. Time in the kernel counts for the function that "
                  "entered it. %s",
                  obstacle.cause, obstacle.fix);

    plan->frequency_hz = (guint)MIN(args_integer(args, "frequency"), MAX(machine->can.tick_hz, 1));
    if (plan->frequency_hz < args_integer(args, "frequency"))
        plan_add_note(plan, "The rate was lowered to %u Hz: timer signals come only at the kernel's ticks.",
                      plan->frequency_hz);
    return true;
}

bool sampling_check_source_folder(const Args *args, GError **error)
{
    const char *folder = args_text(args, "src-dir");
    return !folder || g_file_test(folder, G_FILE_TEST_IS_DIR) ||
           fail_usage(error, "--src-dir takes a folder, and %s is none", folder);
}

static bool plan_common(const Args *args, const Machine *machine, Plan *plan, GError **error)
{
    if (!sampling_check_source_folder(args, error) || !target_require_events(plan, machine, error))
        return false;
    plan->stacks = !args_given(args, "no-stacks");
    plan->source_folder = g_strdup(args_text(args, "src-dir"));
    if (args_given(args, "dwarf"))
        plan_add_note(plan, "--dwarf changes nothing: debug information is always used.");
    return true;
}

bool sampling_plan(const Args *args, const Machine *machine, Plan *plan, GError **error)
{
    if (!plan_common(args, machine, plan, error))
        return false;
    g_autoptr(GPtrArray) names =
        event_split_list(args_given(args, "event") ? args_text(args, "event") : "cycles");
    if (!names->len || names->len > EVENTS_MAX)
        return fail_usage(error, "--event takes from 1 to %d events", EVENTS_MAX);
    return machine_obstacle(machine, NEED_PERF_EVENTS).cause
               ? plan_timer_signals(args, machine, names, plan, error)
               : plan_perf_events(args, machine, names, plan, error);
}

bool sampling_plan_events(const Args *args, const Machine *machine, GPtrArray *events, Plan *plan,
                          GError **error)
{
    if (!events->len)
        return sampling_plan(args, machine, plan, error);
    if (!plan_common(args, machine, plan, error))
        return false;
    choose_frequency(args, machine, plan);
    while (events->len)
        if (!take_event(args, machine, g_ptr_array_steal_index(events, 0), plan, error))
            return false;
    return true;
}

static bool fail_no_such_event(const GArray *events, const char *name, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    ARRAY_FOR_EACH(const SessionEvent, event, events)
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", event->name);
    return fail_usage(error, "the recording has no event '%s', only %s", name, list->str);
}

GArray *sampling_reported_events(const Query *query, GError **error)
{
    const GArray *events = query->recording->session->events;
    if (!events->len) {
        fail(error, "the recording has no sampled events");
        return NULL;
    }
    g_autoptr(GArray) indexes = g_array_new(false, false, sizeof(uint32_t));
    bool chooses = args_kind(query->args) == ARGS_OF_REPORT && args_given(query->args, "event");
    g_autoptr(GPtrArray) names = event_split_list(chooses ? args_text(query->args, "event") : "");
    for (uint32_t index = 0; !names->len && index < events->len; index++)
        if (!g_array_index(events, SessionEvent, index).is_empty)
            g_array_append_val(indexes, index);
    if (!names->len && !indexes->len)
        g_array_append_val(indexes, (uint32_t){ 0 });
    POINTERS_FOR_EACH(const char, name, names) {
        uint32_t index = 0;
        while (index < events->len &&
               g_ascii_strcasecmp(g_array_index(events, SessionEvent, index).name, name) != 0)
            index++;
        if (index == events->len) {
            fail_no_such_event(events, name, error);
            return NULL;
        }
        g_array_append_val(indexes, index);
    }
    return g_steal_pointer(&indexes);
}
