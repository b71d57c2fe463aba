#include "recording/perf_command.h"

#include "base/parse.h"
#include "base/text.h"

#include <inttypes.h>
#include <linux/perf_event.h>

enum { UNNUMBERED = -1 };

static void add_milliseconds(GPtrArray *words, const char *option, uint64_t ns)
{
    g_ptr_array_add(words, g_strdup_printf("%s%" PRIu64, option, ns / NS_PER_MS));
}

static void add_words(GPtrArray *words, const char *const *more)
{
    for (; *more; more++)
        g_ptr_array_add(words, g_strdup(*more));
}

#define ADD_WORDS(words, ...) add_words(words, (const char *const[]){ __VA_ARGS__, NULL })

static void add_numbers(GPtrArray *words, const char *option, const GArray *numbers)
{
    g_autofree char *list = number_list_to_text(numbers);
    ADD_WORDS(words, option, list);
}

// perf takes ranges of CPUs, but not of processes.
static void add_ids(GPtrArray *words, const char *option, const GArray *ids)
{
    g_autoptr(GString) list = g_string_new(NULL);
    ARRAY_FOR_EACH(const int, id, ids)
        g_string_append_printf(list, "%s%d", list->len ? "," : "", *id);
    ADD_WORDS(words, option, list->str);
}

// An uncore PMU counts only on its own CPUs, which need not be among the target's.
static bool has_uncore_beside_chosen_cpus(const Plan *plan)
{
    POINTERS_FOR_EACH(const CounterGroup, group, plan->counter_groups)
        ARRAY_FOR_EACH(const int, cpu, group->cpus)
            if (!number_list_contains(plan->cpus, *cpu))
                return true;
    return false;
}

static bool is_in_part(const Plan *plan, PerfPart part, const CounterGroup *group)
{
    bool is_apart =
        group->is_uncore && (plan->target != TARGET_SYSTEM || has_uncore_beside_chosen_cpus(plan));
    return is_apart == (part == PERF_PART_UNCORE);
}

static char *raw_terms(const Counter *counter)
{
    GString *terms = g_string_new(NULL);
    g_string_printf(terms, "config=0x%" PRIx64, counter->config[0]);
    for (size_t i = 1; i < G_N_ELEMENTS(counter->config); i++)
        if (counter->config[i])
            g_string_append_printf(terms, ",config%zu=0x%" PRIx64, i, counter->config[i]);
    return g_string_free(terms, false);
}

// Those of the counter's name, as in "core/event=0x76/u", by which a report knows it again.
static char *named_terms(const Counter *counter)
{
    g_auto(GStrv) parts = g_strsplit(counter->name, "/", 3);
    return g_strv_length(parts) == 3 ? g_strdup(parts[1]) : raw_terms(counter);
}

// Without its number, a PMU's name means all like it. A plan for a model of CPU has a wildcard there.
static int length_of_name(const Pmu *pmu)
{
    bool is_wild = g_str_has_suffix(pmu->name, "_?") || g_str_has_suffix(pmu->name, "_*");
    return (int)strlen(pmu->name) - (is_wild ? 2 : 0);
}

static void append_code(GString *list, const Pmu *pmu, const Counter *counter, const char *name_term)
{
    g_autofree char *generic =
        counter->type <= PERF_TYPE_HW_CACHE ? event_generic_name(counter->type, counter->config[0]) : NULL;
    // The upper half of a generic event's code names a type of core.
    if (generic && !(counter->config[0] >> 32)) {
        g_string_append_printf(list, *name_term ? "%s/%s/" : "%s", generic, name_term + !!*name_term);
    } else if (!pmu->path && g_str_equal(pmu->name, "cpu") && !counter->config[1]) {
        // With no machine at hand, nothing tells what the core PMU is called.
        g_string_append_printf(list, "r%" PRIx64, counter->config[0]);
    } else {
        g_autofree char *terms = generic      ? g_strdup(generic)
                                 : *name_term ? raw_terms(counter)
                                              : named_terms(counter);
        g_string_append_printf(list, "%.*s/%s%s/", length_of_name(pmu), pmu->name, terms, name_term);
    }
}

static void append_event(GString *list, const Pmu *pmu, const Counter *counter, int number)
{
    g_autofree char *name_term = number == UNNUMBERED ? g_strdup("") : g_strdup_printf(",name=c%d", number);
    append_code(list, pmu, counter, name_term);
    const char *mode = counter->user == counter->kernel ? "" : counter->user ? "u" : "k";
    const char *side = counter->guest_only ? "G" : counter->host_only ? "H" : "";
    bool needs_colon = (*mode || *side) && !g_str_has_suffix(list->str, "/");
    g_string_append_printf(list, "%s%s%s", needs_colon ? ":" : "", mode, side);
}

static bool add_events(GPtrArray *words, const Plan *plan, PerfPart part, bool are_numbered)
{
    guint before = words->len;
    int number = 0;
    POINTERS_FOR_EACH(const CounterGroup, group, plan->counter_groups) {
        g_autoptr(GString) list = g_string_new(NULL);
        ARRAY_FOR_EACH(const Counter, counter, group->counters) {
            g_string_append_c(list, list->len ? ',' : '{');
            append_event(list, group->pmu, counter, are_numbered ? number++ : UNNUMBERED);
        }
        if (is_in_part(plan, part, group))
            ADD_WORDS(words, "-e", g_string_append_c(list, '}')->str);
    }
    return words->len > before;
}

// They are then not listed, as the command may be for a larger machine.
static bool has_all_cpus(const Plan *plan)
{
    const json_t *online = json_object_get(json_object_get(plan->details, "constants"), "#num_cpus_online");
    return json_integer_value(online) == plan->cpus->len;
}

static void add_target(GPtrArray *words, const Plan *plan, PerfPart part, const GArray *pids)
{
    if (part == PERF_PART_UNCORE) {
        ADD_WORDS(words, "-a", "-A");
    } else if (!plan_follows_program(plan)) {
        ADD_WORDS(words, "-a", "-A");
        if (!has_all_cpus(plan))
            add_numbers(words, "-C", plan->cpus);
        if (plan->cgroup)
            ADD_WORDS(words, "-G", plan->cgroup);
    } else {
        if (plan->tids || pids)
            add_ids(words, plan->tids ? "-t" : "-p", plan->tids ? plan->tids : pids);
        if (plan->no_inherit)
            ADD_WORDS(words, "--no-inherit");
    }
}

GPtrArray *perf_part_options(const Plan *plan, PerfPart part, const GArray *pids)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    if (!add_events(words, plan, part, true))
        return NULL;
    add_target(words, plan, part, pids);
    return g_steal_pointer(&words);
}

static bool has_events(const Plan *plan, PerfPart part)
{
    POINTERS_FOR_EACH(const CounterGroup, group, plan->counter_groups)
        if (is_in_part(plan, part, group))
            return true;
    return false;
}

static void add_workload(GPtrArray *words, const Plan *plan)
{
    if (plan->command) {
        ADD_WORDS(words, "--");
        if (plan->affinity) {
            ADD_WORDS(words, "taskset");
            add_numbers(words, "-c", plan->affinity);
        }
        add_words(words, (const char *const *)plan->command);
    } else if (plan->duration_ns) {
        char seconds[G_ASCII_DTOSTR_BUF_SIZE];
        ADD_WORDS(words, "--", "sleep",
                  g_ascii_formatd(seconds, sizeof seconds, "%.12g",
                                  seconds_of(plan->delay_ns + plan->duration_ns)));
    }
}

char *perf_command_line(const Plan *plan)
{
    bool has_target = has_events(plan, PERF_PART_TARGET), has_uncore = has_events(plan, PERF_PART_UNCORE);
    if (!has_target && !has_uncore)
        return NULL;
    PerfPart part = has_target ? PERF_PART_TARGET : PERF_PART_UNCORE;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    ADD_WORDS(words, "perf", "stat", "-x,", "-o", PERF_COMMAND_OUTPUT);
    if (plan->interval_ns)
        add_milliseconds(words, "-I", plan->interval_ns);
    if (plan->delay_ns)
        add_milliseconds(words, "-D", plan->delay_ns);
    add_events(words, plan, part, false);
    add_target(words, plan, part, plan->pids);
    ADD_WORDS(words, "-e", "duration_time");
    add_workload(words, plan);
    g_ptr_array_add(words, NULL);
    g_autofree char *line = text_command_line((const char *const *)words->pdata);
    // A second perf would count for another time than the first, and its rates would be wrong.
    return g_strconcat(line, has_target && has_uncore ? " # uncore events are left out: plan with -a" : "",
                       NULL);
}
