#include "tasks/top_down/top_down.h"

#include "tasks/counting/counting.h"
#include "tasks/target.h"
#include "tasks/top_down/locate.h"
#include "tasks/top_down/tables.h"
#include "tasks/top_down/thread_time.h"
#include "tasks/top_down/verdict.h"

// In a plan's details: why no hardware counter can be used.
static const char no_counters_key[] = "top-down.no_counters";

// clang-format off
static const ParamGroup top_down_params = { "Pipeline", (const Param[]){
    { "profile-level", 'L', PARAM_TEXT, "LEVEL",
      "0 for the whole tree, 1 for level 1, or one branch: 2 core bound, 3 memory bound, 4 resource bound, "
      "5 bad speculation, 6 front end, or any node by name", "0" },
    { "collection-range", 'r', PARAM_CHOICE, "user|kernel|all", "The modes to count", "all", .only_recording = true },
    { "locate", 0, PARAM_FLAG, NULL, "Also sample, and name the functions and lines behind the bottleneck",
      .only_recording = true },
    { "locate-node", 0, PARAM_TEXT, "NAME", "The same for this node, and sample only its event" },
    { "frequency", 'f', PARAM_INTEGER, "HZ", "Samples a second, of each event", "999",
      .least = 1, .most = G_MAXINT, .only_recording = true },
    { "src-dir", 's', PARAM_TEXT, "DIR", "Where the source is, if not where it was built" },
    { 0 },
} };
// clang-format on

static Plan *top_down_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    g_autoptr(Catalogue) catalogue = plan ? counting_catalogue(args, machine, error) : NULL;
    g_autoptr(Tree) tree = catalogue ? tree_new(catalogue, args_text(args, "profile-level"), error) : NULL;
    if (!tree)
        return NULL;
    g_autoptr(GPtrArray) metrics = tree_metrics(tree, catalogue);
    guint measurable;
    if (!counting_plan(args, machine, catalogue, metrics, plan, &measurable, error))
        return NULL;
    bool can_count = plan->counter_groups->len;
    if (!can_count)
        json_object_set_new(plan->details, no_counters_key, document_text(counting_obstacle(plan)));
    thread_time_plan(machine, plan);
    return locate_plan(args, machine, catalogue, tree, can_count, plan, error) ? g_steal_pointer(&plan)
                                                                               : NULL;
}

// Of const Metric *. One missing node speaks for its siblings and for all under them.
static GPtrArray *metrics_to_explain(const Tree *tree)
{
    GPtrArray *metrics = g_ptr_array_new();
    g_autoptr(GPtrArray) chosen = tree_chosen(tree), parents = g_ptr_array_new();
    POINTERS_FOR_EACH(const Node, node, chosen) {
        const Node *parent = node->parent;
        if (!node->figure.missing ||
            (parent && (parent->figure.missing || g_ptr_array_find(parents, parent, NULL))))
            continue;
        g_ptr_array_add(metrics, (void *)node->metric);
        g_ptr_array_add(parents, (void *)parent);
    }
    return metrics;
}

static void add_notes(const Tree *tree, Panel *panel, const Readings *readings, Report *report)
{
    if (tree->unmatched && tree->nodes->len)
        report_add_note(report, "This CPU's tree, or what was recorded of it, has no %s.", tree->unmatched);
    bool has_approximate = false, has_impossible = false;
    POINTERS_FOR_EACH(const Node, node, tree->nodes) {
        has_approximate |= node->is_approximate && !isnan(node->figure.value);
        has_impossible |= node->figure.is_impossible;
    }
    if (has_approximate)
        report_add_note(report, "A node with * is approximate.");
    if (has_impossible)
        report_add_note(report,
                        "Impossible values come from counters that took turns while the work changed, "
                        "or from a wrong --cpu-model. Count fewer events with -L, or run for longer.");
    g_autoptr(GPtrArray) missing = metrics_to_explain(tree), all = tree_metrics(tree, panel_catalogue(panel));
    counting_note_missing(panel, missing, readings, report);
    counting_note_zeros(panel, all, readings, report);
}

// `no_counters` is a cause, which may go on to its remedy in a second sentence.
static const char *explain_no_tree(const Tree *tree, const char *no_counters, Report *report)
{
    g_auto(GStrv) parts = no_counters ? g_strsplit(no_counters, ". ", 2) : NULL;
    if (parts && parts[0] && parts[1])
        report_add_note(report, "To get hardware counters: %s", parts[1]);
    if (parts && parts[0])
        return report_printf(report, "No pipeline figures, as %s.", parts[0]);
    return tree->nodes->len ? "No pipeline figures, as their events were not counted."
                            : "No pipeline tree is known for this CPU.";
}

static bool fill_report(const Query *query, Tree *tree, Panel *panel, const Readings *readings,
                        Report *report, GError **error)
{
    const Session *session = query->recording->session;
    const char *no_counters = document_string(session->details, no_counters_key);
    bool has_tree = tree_read(tree, panel, readings), is_brief = query->extent == EXTENT_BRIEF;
    tree->doubt = thread_time_doubt(readings);
    const Node *verdict = verdict_reach(tree, readings->span_ns, report);
    add_totals(tree, report);
    add_tree_table(tree, has_tree, report);
    add_rates_table(tree, report);
    Table *time = thread_time_add(readings, report);
    if (time && has_tree)
        time->text_rows = 0;
    if (is_brief && !has_tree && !no_counters && tree->nodes->len)
        report->summary = "No pipeline figures for this time.";
    if (is_brief)
        return true;
    if (!has_tree && !time && !nodes_have_values(tree->rates) && !nodes_have_values(tree->totals))
        return fail(error, "the recording has none of the events that top-down needs%s",
                    session->is_imported ? " on this CPU: check --cpu-model" : "");
    if (!has_tree)
        report->summary = explain_no_tree(tree, no_counters, report);

    Location location;
    if (!locate_report(query, tree, verdict, report, &location, error))
        return false;
    verdict_add_findings(tree, readings->span_ns, verdict, location.place, location.hint, report);
    if (no_counters)
        return true;
    counting_add_facts(panel, report);
    counting_add_counts_table(readings, report);
    add_notes(tree, panel, readings, report);
    return query->extent != EXTENT_FULL || !has_tree || add_timeline_table(query, tree, panel, report, error);
}

// It is kept for as long as the panel, whose catalogue it refers to.
static Tree *kept_tree(const Query *query, Panel *panel, GError **error)
{
    Tree *tree = g_datalist_get_data(&query->recording->kept, top_down_task.name);
    if (tree && query->extent == EXTENT_BRIEF)
        return tree;
    tree = tree_new(panel_catalogue(panel), args_text(query->args, "profile-level"), error);
    g_datalist_set_data_full(&query->recording->kept, top_down_task.name, tree,
                             tree ? (GDestroyNotify)tree_free : NULL);
    return tree;
}

static bool top_down_report(const Query *query, Report *report, GError **error)
{
    if (query_is_narrowed_by(query, "pid") || query_is_narrowed_by(query, "cpu"))
        return fail_usage(error, "a tree is of the whole target: give --pid or --cpu when recording");
    Panel *panel = counting_kept_panel(query, error);
    Tree *tree = panel ? kept_tree(query, panel, error) : NULL;
    g_autoptr(Readings) readings =
        tree ? readings_sum(query->recording, query->from_ns, query->to_ns, error) : NULL;
    return readings && fill_report(query, tree, panel, readings, report, error);
}

const Task top_down_task = {
    .name = "top-down",
    .title = "Top-down",
    .summary = "Find the part of the core's pipeline that holds a program back",
    .examples = "  sonde top-down ./app                the whole tree\n"
                "  sonde top-down --locate ./app       and the functions and lines behind the bottleneck\n"
                "  sonde top-down -L 3 -p 1234 -d 10   one branch, memory, of a process for 10 seconds\n"
                "  sonde top-down -L 1 -i 1 -d 30      level 1 of the whole system, each second\n",
    .groups =
        (const ParamGroup *const[]){ &target_params, &time_params, &top_down_params, &counting_params, NULL },
    .features =
        (const Feature[]){
            { "The pipeline tree, IPC and miss rates", NEED_HARDWARE_COUNTERS,
              "the threads' time by state stands in" },
            { "Slots spent in the kernel", NEED_KERNEL_SAMPLES, "only user mode is counted" },
            { "The whole system, CPUs, cgroups", NEED_CPU_WIDE, "only their time by state" },
            { 0 },
        },
    .plan = top_down_plan,
    .report = top_down_report,
};
