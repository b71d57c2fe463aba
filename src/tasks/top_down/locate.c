#include "tasks/top_down/locate.h"

#include "base/files.h"
#include "base/text.h"
#include "report/format.h"
#include "tasks/counting/counting.h"
#include "tasks/profile/place.h"
#include "tasks/profile/sampling.h"
#include "tasks/profile/tables.h"
#include "tasks/profile/trust.h"

// Each sampled event takes turns with the counters, so deeper nodes' events are sampled only on request.
enum { SAMPLED_LEVELS = 2, PRECISION = 2, SAMPLES_TO_NAME_A_PLACE = 20, FEW_SAMPLES = 200 };

static bool has_precise_samples(const Machine *machine, const Event *event)
{
    const Pmu *pmu = machine_find_pmu(machine, g_array_index(event->codes, EventCode, 0).pmu);
    g_autofree char *most = pmu && pmu->path ? file_text("%s/caps/max_precise", pmu->path) : NULL;
    return most && g_ascii_strtoull(most, NULL, 10) >= PRECISION;
}

static void add_event(const Machine *machine, const Catalogue *catalogue, const char *name, GPtrArray *events,
                      Plan *plan)
{
    g_autoptr(GError) error = NULL;
    Event *event = counting_event(catalogue, machine, name, &error);
    if (!event) {
        plan_add_note(plan, "%s was not sampled: %s.", name, error->message);
        return;
    }
    if (document_flag(catalogue_event(catalogue, name), "precise") && has_precise_samples(machine, event))
        event->precision = PRECISION;
    g_ptr_array_add(events, event);
}

// Of const char *.
static GPtrArray *event_names(const Tree *tree, const Node *only)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GPtrArray) chosen = tree_chosen(tree);
    if (only)
        g_ptr_array_set_size(chosen, 0);
    POINTERS_FOR_EACH(const Node, node, chosen) {
        const char *name = node_text(node, "sample");
        if (name && (node->depth < SAMPLED_LEVELS || tree->is_narrowed) &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (void *)name);
    }
    if (node_inherited_text(only, "sample"))
        g_ptr_array_add(names, (void *)node_inherited_text(only, "sample"));
    return names;
}

bool locate_plan(const Args *args, const Machine *machine, const Catalogue *catalogue, const Tree *tree,
                 bool can_count, Plan *plan, GError **error)
{
    const char *wanted = args_text(args, "locate-node");
    if (!wanted && !args_given(args, "locate"))
        return true;
    const Node *only = wanted && can_count ? tree_find(tree, wanted, error) : NULL;
    if (wanted && can_count && !only)
        return false;

    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    g_autoptr(GPtrArray) names = event_names(tree, only);
    if (can_count && !machine_obstacle(machine, NEED_HARDWARE_COUNTERS).cause)
        POINTERS_FOR_EACH(const char, name, names)
            add_event(machine, catalogue, name, events, plan);
    bool is_planned = sampling_plan_events(args, machine, events, plan, error);
    plan->stacks = false;
    return is_planned;
}

static int find_event(const Session *session, const char *name)
{
    for (guint i = 0; name && i < session->events->len; i++)
        if (g_ascii_strcasecmp(g_array_index(session->events, SessionEvent, i).name, name) == 0)
            return (int)i;
    return -1;
}

// The nearest node, going up, whose event was sampled; or NULL.
static const Node *sampled_node(const Session *session, const Node *node)
{
    while (node && find_event(session, node_text(node, "sample")) < 0)
        node = node->parent;
    return node;
}

// As in "multiply at matrix.c:41"; NULL if there are too few samples to say.
static const char *hottest_place(Report *report)
{
    const Table *functions = report_find_table(report, "functions"),
                *lines = report_find_table(report, "lines");
    if (!table_row_count(functions) ||
        !(table_cell(functions, 0, "samples").number >= SAMPLES_TO_NAME_A_PLACE))
        return NULL;
    const char *function = table_cell(functions, 0, "function").text;
    for (guint row = 0; row < table_row_count(lines); row++)
        if (table_cell(lines, row, "function").text == function)
            return place_describe(function, table_cell(lines, row, "file").text,
                                  (uint32_t)table_cell(lines, row, "line").number, report);
    return function;
}

// `node` is the one that the event is of, or NULL for time.
static const char *add_profile(const Query *query, const Profile *profile, const Node *node, Report *report)
{
    add_functions_table(profile, true, NULL, report);
    add_lines_table(profile, args_text(query->args, "src-dir"), report);
    Table *functions = report_find_table(report, "functions");
    Column *count = &functions->columns[table_find_column(functions, "count")];
    count->meaning = "How often the event happened here, during its turns on a counter.";
    count->detail = true;
    functions->title =
        node ? report_printf(report, "Functions behind %s, by %s", node->name, profile->event->name)
             : "Functions by CPU time";
    report_add_fact(report, FACT_TRUST,
                    (Column){ "located_node", "Located", UNIT_TEXT, .detail = true,
                              .meaning = "The node whose event the functions and lines are by." },
                    cell_text(node ? node->name : NULL));
    add_sample_facts(profile, report);
    add_profile_notes(profile, report);
    if (profile->samples && profile->samples < FEW_SAMPLES)
        report_add_note(
            report, "The functions' shares rest on only %" G_GUINT64_FORMAT " samples. Run for longer%s.",
            profile->samples, profile->other_samples ? ", or sample one event with --locate-node" : "");
    return hottest_place(report);
}

static const char *hint_for(const Node *verdict, const Node *located, Report *report)
{
    const char *event = node_inherited_text(verdict, "sample");
    if (!event || (located && g_str_equal(event, node_text(located, "sample"))))
        return NULL;
    return report_printf(report, "To find the code, run again with --locate-node '%s', which samples %s.",
                         verdict->is_on_path ? verdict->name : verdict->metric->name, event);
}

bool locate_report(const Query *query, const Tree *tree, const Node *verdict, Report *report,
                   Location *location, GError **error)
{
    const Session *session = query->recording->session;
    *location = (Location){ .hint = hint_for(verdict, NULL, report) };
    if (!session->events->len)
        return true;
    bool is_time = g_array_index(session->events, SessionEvent, 0).measure != EVENT_MEASURES_COUNT;
    const char *wanted = is_time ? NULL : args_text(query->args, "locate-node");
    const Node *subject = wanted ? tree_find(tree, wanted, error) : verdict;
    if (wanted && !subject)
        return false;

    const Node *node = sampled_node(session, subject);
    if (wanted && !node)
        return fail_usage(error, "the recording has no samples for %s: record with --locate-node",
                          subject->name);
    if (!wanted && !node && session->events->len == 1)
        node = tree_find_sampler(tree, g_array_index(session->events, SessionEvent, 0).name);
    if (!node && !is_time) {
        report_add_note(report, "No node was located. Choose one with 'sonde report --locate-node NAME'.");
        return true;
    }
    int event = node ? find_event(session, node_text(node, "sample")) : 0;
    g_autoptr(Profile) profile = profile_new(query, (uint32_t)event, error);
    if (!profile)
        return false;
    const char *place = add_profile(query, profile, node, report);
    if (node && node == sampled_node(session, verdict))
        *location = (Location){ place, hint_for(verdict, node, report) };
    return true;
}
