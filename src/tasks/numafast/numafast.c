#include "tasks/numafast/numafast.h"

#include "report/format.h"
#include "tasks/accesses/plan.h"
#include "tasks/numafast/tables.h"
#include "tasks/profile/sampling.h"
#include "tasks/target.h"

#define DEFAULT_DURATION_NS (30 * NS_PER_S)
#define DEFAULT_INTERVAL_NS (10 * NS_PER_S)

// clang-format off
static const ParamGroup numafast_params = { "NUMA (by default for 30 seconds, with a report every 10)", (const Param[]){
    { "count", 'c', PARAM_INTEGER, "N", "The hardware samples one operation in N", "163840",
      .least = 1, .most = UINT32_MAX, .only_recording = true },
    { "num", 'n', PARAM_INTEGER, "N", "Processes to show in text", "10", .least = 1, .most = G_MAXINT },
    { "threads", 't', PARAM_INTEGER, "N", "Threads of each to show in text", "5", .least = 1, .most = G_MAXINT },
    { "file", 'f', PARAM_FLAG, NULL, "Accepted for DevKit's sake: the recording is always kept as a folder",
      .only_recording = true, .is_redundant = true },
    { 0 },
} };
// clang-format on

static void choose_times(const Args *args, Plan *plan)
{
    if (!args_given(args, "duration"))
        plan->duration_ns = MAX(DEFAULT_DURATION_NS, plan->interval_ns);
    if (!args_given(args, "interval") && plan->duration_ns > DEFAULT_INTERVAL_NS) {
        plan->interval_ns = DEFAULT_INTERVAL_NS;
        plan->shows_intervals = true;
    }
}

static Plan *numafast_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (!plan)
        return NULL;
    choose_times(args, plan);
    json_t *nodes = numa_describe(machine);
    json_object_set_new(plan->details, "numa", nodes);
    json_object_set_new(plan->details, "launched", json_boolean(plan->target == TARGET_COMMAND));
    AccessRequest request = { WANT_TRAFFIC, args_integer(args, "count"), .finds_nodes = true,
                              .finds_objects = true, .first_touches = json_array_size(nodes) > 1 };
    if (!accesses_plan(args, machine, request, plan, error))
        return NULL;
    plan->follows_heap = plan->target == TARGET_COMMAND && plan->source == SOURCE_PERF_EVENTS;
    if (args_given(args, "file"))
        plan_add_note(plan, "--file changes nothing: the recording is always kept as a folder.");
    plan_poll(plan, POLL_CPU_TIMES);
    plan_poll(plan, POLL_NODES);
    plan_poll_processes(plan, DETAIL_PAGES | DETAIL_THREADS);
    return g_steal_pointer(&plan);
}

static void add_fact(const Flows *flows, Report *report, Column column, double value)
{
    column.method = flows->method;
    report_add_fact(report, FACT_HEADLINE, column, cell_number(value));
}

static void add_facts(const Flows *flows, Report *report)
{
    const Reach *total = &flows->total;
    add_fact(flows, report, (Column)SCORE_COLUMN, flows->node_count == 1 ? 1 : flows_score(flows, total));
    add_fact(flows, report, (Column)REMOTE_COLUMN, reach_remote_share(total));
    const char *source = flows->method == METHOD_MODELLED ? "threads' time and resident pages"
                                                          : access_source_title(flows->origin.source);
    const Query *query = flows->query;
    CheckpointRecord totals = recording_totals(query->recording, query->from_ns, query->to_ns);
    // clang-format off
    const Fact facts[] = {
        { { "nodes", "Nodes", UNIT_COUNT }, FACT_HEADLINE, cell_count(flows->node_count) },
        { { "source", "From", UNIT_TEXT }, FACT_TRUST, cell_text(source) },
        { { "period", "Period", UNIT_COUNT, .meaning = "The hardware sampled one operation in so many." }, FACT_TRUST,
          flows->origin.period ? cell_count(flows->origin.period) : cell_missing() },
        { { "samples", "Samples of accesses", UNIT_COUNT }, FACT_TRUST, cell_count(flows->wanted_samples) },
        { { "placed_share", "With a known node", UNIT_RATIO,
            .meaning = "The rest had no address, or their page or process was gone when it was looked up." },
          FACT_TRUST, cell_number((double)flows->placed_samples / (double)flows->wanted_samples) },
        { { "lost_samples", "Lost", UNIT_COUNT, .detail = !totals.lost }, FACT_TRUST, cell_count(totals.lost) },
        { { "throttles", "Pauses by the kernel", UNIT_COUNT, .detail = !totals.throttles,
            .meaning = "It stops an event that interrupts too often, so the traffic is then too low." },
          FACT_TRUST, cell_count(totals.throttles) },
    };
    // clang-format on
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        report_add_fact(report, facts[i].group, facts[i].column, facts[i].value);
}

static const char *summarise(const Flows *flows, Report *report)
{
    if (flows->node_count == 1)
        return "The score is 1 because this machine shows one NUMA node: no memory is further from a CPU "
               "than any other. "
               "A hypervisor or the firmware's node interleaving may hide more.";
    if (!(flows->total.all > 0))
        return "There is no score: no access could be traced to a node.";
    g_autofree char *score = format_cell(UNIT_FACTOR, cell_number(flows_score(flows, &flows->total)));
    g_autofree char *remote = format_cell(UNIT_RATIO, cell_number(reach_remote_share(&flows->total)));
    const char *what = flows->method == METHOD_MODELLED
                           ? "By a model, %s of the accesses went to another node."
                       : flows->origin.source == ACCESSES_DECODED
                           ? "Of the time spent on loads and stores, %s was on another node's data."
                           : "Of the accesses that missed the caches, %s went to another node.";
    g_autofree char *sentence = g_strdup_printf(what, remote);
    return report_printf(report, "The NUMA score is %s of 1. %s", score, sentence);
}

static void add_notes(const Flows *flows, Report *report)
{
    const Session *session = flows->query->recording->session;
    if (flows->node_count == 1)
        return;
    if (flows->method == METHOD_MODELLED)
        report_add_note(report,
                        "Too few accesses were traced to a node, so the figures are modelled: each thread is "
                        "taken to use "
                        "all its process's pages alike. That is wrong where threads keep to their own data.");
    else if (flows->origin.source == ACCESSES_DECODED)
        report_add_note(
            report,
            "Accesses are weighed by the time that timer samples found them to take. That includes hits "
            "in the caches, for which the node of the data costs nothing.");
    if (flows->method == METHOD_SAMPLED && flows->placed_samples && flows->placed_samples < SAMPLES_LEAST)
        report_add_note(report, "The score rests on only %" G_GUINT64_FORMAT " samples.",
                        flows->placed_samples);
    if (session->is_imported && 2 * flows->placed_samples < flows->wanted_samples)
        report_add_note(report,
                        "A file tells the data's node only by physical addresses. Record as root with "
                        "'perf mem record --phys-data' or, for SPE, with pa_enable=1.");
    if (flows->numa->distances_are_assumed)
        report_add_note(report,
                        "The distances between the nodes are not recorded. They are taken to be 12 within a "
                        "socket and 32 between two.");
    if (flows->least_distance == flows->most_distance)
        report_add_note(
            report,
            "The firmware gives all nodes the same distance, so the score is 1 wherever the data is.");
}

static bool check_recording(const Flows *flows, GError **error)
{
    if (flows->origin.source == ACCESSES_NONE || flows->origin.source == ACCESSES_MISS_EVENTS)
        return fail(
            error,
            "the file has no samples with data addresses. Record with 'perf mem record --phys-data', or "
            "with -e arm_spe/pa_enable=1/");
    return flows->node_count || fail(error, "the file does not say which NUMA nodes its machine has");
}

static bool numafast_report(const Query *query, Report *report, GError **error)
{
    g_autoptr(Flows) flows = flows_new(query, error);
    if (!flows || !check_recording(flows, error))
        return false;
    bool is_brief = query->extent == EXTENT_BRIEF;
    add_facts(flows, report);
    if (!is_brief) {
        report->summary = report_intern(report, summarise(flows, report));
        add_notes(flows, report);
        add_remedies_table(flows, report);
    }
    add_matrix_table(flows, report);
    add_nodes_table(flows, report);
    add_owner_tables(flows, report);
    return is_brief || add_first_touch_table(flows, report, error);
}

const Task numafast_task = {
    .name = "numafast",
    .title = "NUMA",
    .summary = "Score how near threads run to their memory, and say how to bring them together",
    .examples = "  sonde numafast                      the whole system for 30 seconds\n"
                "  sonde numafast -p 1234 -d 10 -i 2   a process, with a report every 2 seconds\n"
                "  sonde numafast ./app                a program, with the lines that placed its data\n",
    .groups = (const ParamGroup *const[]){ &numafast_params, &target_params, &time_params, &access_params,
                                           &sampling_params, NULL },
    .features =
        (const Feature[]){
            { "Accesses that miss the caches", NEED_HARDWARE_COUNTERS,
              "without SPE, IBS or PEBS, the accesses at timer samples stand in", DECODES_WITHOUT_COUNTERS },
            { "A program's locality", NEED_PERF_EVENTS, "timer signals stand in, for a launched program",
              DECODES_WITHOUT_COUNTERS },
            { "The whole system", NEED_CPU_WIDE },
            { 0 },
        },
    .plan = numafast_plan,
    .report = numafast_report,
};
