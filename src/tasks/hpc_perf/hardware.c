#include "tasks/hpc_perf/hardware.h"

#include "recording/statistics.h"
#include "tasks/counting/counting.h"
#include "tasks/hpc_perf/links.h"
#include "tasks/hpc_perf/tables.h"
#include "tasks/top_down/tree.h"

enum { TREE_LEVELS = 2, BANDWIDTH_READ = 0, BANDWIDTH_WRITE, BANDWIDTH_BOTH, BANDWIDTHS };

static const char *const bandwidth_names[BANDWIDTHS] = { "ddr_read_bandwidth", "ddr_write_bandwidth",
                                                         "ddr_bandwidth" };

static Tree *short_tree(const Catalogue *catalogue, GError **error)
{
    Tree *tree = tree_new(catalogue, "0", error);
    if (!tree)
        return NULL;
    g_ptr_array_set_size(tree->rates, 0);
    POINTERS_FOR_EACH(Node, node, tree->nodes)
        node->is_chosen = node->depth < TREE_LEVELS;
    return tree;
}

// Of const Metric *. AMD's cores count only some kinds of instruction.
static GPtrArray *mix_metrics(const Catalogue *catalogue)
{
    static const char *const others[] = { "branch_share", "branches_pti", "flops_per_cycle", NULL };
    g_autoptr(GPtrArray) all = catalogue_metrics(catalogue, "core");
    GPtrArray *mix = g_ptr_array_new();
    POINTERS_FOR_EACH(const Metric, metric, all)
        if (g_strcmp0(document_string(metric->keys, "topic"), "Instruction mix") == 0 ||
            g_strv_contains(others, metric->name))
            g_ptr_array_add(mix, (void *)metric);
    return mix;
}

bool hardware_plan(const Args *args, const Machine *machine, Plan *plan, GError **error)
{
    plan_poll(plan, POLL_NETWORK);
    plan_poll(plan, POLL_RDMA);
    if (args_given(args, "mpi-only"))
        return true;
    Obstacle obstacle = machine_obstacle(machine, NEED_HARDWARE_COUNTERS);
    if (obstacle.cause) {
        plan_add_note(plan, "No CPI, top-down, instruction mix or memory bandwidth, as %s.", obstacle.cause);
        return true;
    }
    g_autoptr(Catalogue) catalogue = counting_catalogue(args, machine, error);
    g_autoptr(Tree) tree = catalogue ? short_tree(catalogue, error) : NULL;
    if (!tree)
        return false;
    g_autoptr(GPtrArray) metrics = tree_metrics(tree, catalogue);
    g_ptr_array_extend_and_steal(metrics, mix_metrics(catalogue));
    for (int i = 0; i < BANDWIDTHS; i++) {
        const Metric *metric = catalogue_metric(catalogue, "memory", bandwidth_names[i]);
        if (metric &&
            (i < BANDWIDTH_BOTH || !catalogue_metric(catalogue, "memory", bandwidth_names[BANDWIDTH_READ])))
            g_ptr_array_add(metrics, (void *)metric);
    }
    plan->places_if_needed = true;
    guint measurable;
    return counting_plan(args, machine, catalogue, metrics, plan, &measurable, error);
}

void hardware_leave_host(Plan *plan)
{
    plan->polls[POLL_NETWORK] = plan->polls[POLL_RDMA] = false;
    json_object_del(plan->details, "topology");
    for (guint i = plan->counter_groups->len; i-- > 0;)
        if (((const CounterGroup *)plan->counter_groups->pdata[i])->is_uncore)
            g_ptr_array_remove_index(plan->counter_groups, i);
}

// The parts that have the same counters. A panel takes long to make, so the first one's reads them all.
typedef struct {
    Recording *recording;
    Panel *panel;
    Tree *tree;
    GPtrArray *mix;
} Setup;

// A node of the pipeline's tree, or a share of the instructions.
typedef struct {
    const char *name, *parent, *unit;
    int depth; // -1 in the mix
    Spread values;
    double coverage;
} Row;

typedef struct {
    const char *host;
    double bytes_per_s[BANDWIDTHS];
} HostMemory;

struct Hardware {
    const World *world;
    const Args *args;
    GHashTable *setups; // by signature
    const Panel *first_panel;
    GArray *rows, *memories;
    Links *links;
    double cycles, instructions;
    IntMap hosts; // whose links are known
};

static void setup_free(void *pointer)
{
    Setup *setup = pointer;
    g_clear_pointer(&setup->mix, g_ptr_array_unref);
    g_clear_pointer(&setup->tree, tree_free);
    g_clear_pointer(&setup->panel, panel_free);
    recording_free(setup->recording);
    g_free(setup);
}

Hardware *hardware_new(const World *world, const Args *args)
{
    Hardware *hardware = g_new(Hardware, 1);
    *hardware = (Hardware){ world,
                            args,
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, setup_free),
                            .rows = g_array_new(false, false, sizeof(Row)),
                            .memories = g_array_new(false, false, sizeof(HostMemory)),
                            .links = links_new() };
    return hardware;
}

void hardware_free(Hardware *hardware)
{
    g_hash_table_unref(hardware->setups);
    g_array_unref(hardware->rows);
    g_array_unref(hardware->memories);
    g_array_unref(hardware->links);
    int_map_clear(&hardware->hosts);
    g_free(hardware);
}

// NULL if it has no counters.
static char *signature_of(const Recording *recording)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (Id id = 1; id < recording_id_limit(recording, RECORD_SERIES); id++) {
        const SeriesRecord *series = recording_series(recording, id);
        const char *name = recording_text(recording, series->name),
                   *pmu = recording_text(recording, series->instance);
        if (series_is_counter(recording, series))
            g_string_append_printf(text, "%u %s %s %u %u\n", id, name ? name : "", pmu ? pmu : "",
                                   series->cpu, series->group);
    }
    return text->len ? g_strconcat(text->str, document_string(recording->session->machine, "cpu_model"), NULL)
                     : NULL;
}

static Setup *setup_new(const Hardware *hardware, Recording *recording, GError **error)
{
    Setup *setup = g_new(Setup, 1);
    *setup =
        (Setup){ recording_ref(recording), counting_panel(&(Query){ recording, hardware->args }, error) };
    setup->tree = setup->panel ? short_tree(panel_catalogue(setup->panel), error) : NULL;
    if (!setup->tree) {
        setup_free(setup);
        return NULL;
    }
    setup->mix = mix_metrics(panel_catalogue(setup->panel));
    return setup;
}

static void add_figure(Hardware *hardware, guint rank, Row wanted, Figure figure)
{
    Report *report = hardware->world->report;
    if (figure.is_impossible)
        report_add_note(report, "Impossible values of counters are left out. They come from counters that "
                                "took turns while the work changed.");
    if (isnan(figure.value) || figure.is_impossible)
        return;
    wanted = (Row){ report_intern(report, wanted.name), report_intern(report, wanted.parent),
                    report_intern(report, wanted.unit), wanted.depth, .coverage = NAN };
    Row *row = NULL;
    guint place = hardware->rows->len;
    for (guint i = 0; i < hardware->rows->len; i++) {
        Row *known = &g_array_index(hardware->rows, Row, i);
        row = known->name == wanted.name && known->parent == wanted.parent ? known : row;
        place =
            wanted.parent && (known->name == wanted.parent || known->parent == wanted.parent) ? i + 1 : place;
    }
    if (!row)
        row = &g_array_index(g_array_insert_val(hardware->rows, place, wanted), Row, place);
    spread_add(&row->values, rank, figure.value);
    row->coverage = fmin(row->coverage, figure.coverage);
}

static double total_named(const Tree *tree, const char *name)
{
    POINTERS_FOR_EACH(const Node, total, tree->totals)
        if (g_str_equal(total->metric->name, name))
            return total->figure.value;
    return NAN;
}

static void add_cores(Hardware *hardware, const Setup *setup, const RankPart *part, const Readings *readings)
{
    Rank *rank = part->ranks->pdata[0];
    Report *report = hardware->world->report;
    tree_read(setup->tree, setup->panel, readings);
    POINTERS_FOR_EACH(const Node, node, setup->tree->nodes) {
        const char *cores = node->core_type ? report_printf(report, " (%s)", node->core_type) : "";
        if (node->is_chosen)
            add_figure(hardware, rank->number,
                       (Row){ report_printf(report, "%s%s", node->name, cores),
                              node->parent ? report_printf(report, "%s%s", node->parent->name, cores) : NULL,
                              "ratio", (int)node->depth },
                       node->figure);
    }
    POINTERS_FOR_EACH(const Metric, metric, setup->mix)
        add_figure(hardware, rank->number, (Row){ metric->title, NULL, metric->unit, -1 },
                   panel_read_total(setup->panel, metric, readings));

    double cycles = total_named(setup->tree, "cycle_count"),
           instructions = total_named(setup->tree, "instruction_count");
    if (cycles > 0 && instructions > 0) {
        hardware->cycles += cycles;
        hardware->instructions += instructions;
        rank->cpi = part->ranks->len == 1 ? cycles / instructions : NAN;
    }
}

static void add_memory(Hardware *hardware, const Setup *setup, const RankPart *part, const Readings *readings)
{
    HostMemory memory = { part->host };
    for (int i = 0; i < BANDWIDTHS; i++) {
        const Metric *metric = catalogue_metric(panel_catalogue(setup->panel), "memory", bandwidth_names[i]);
        Figure figure = metric ? panel_read_total(setup->panel, metric, readings) : (Figure){ NAN };
        memory.bytes_per_s[i] = figure.is_impossible ? NAN : figure.value;
        if (figure.missing)
            report_add_note(hardware->world->report, "No memory bandwidth: %s.", figure.missing);
    }
    if (isnan(memory.bytes_per_s[BANDWIDTH_BOTH]))
        memory.bytes_per_s[BANDWIDTH_BOTH] =
            memory.bytes_per_s[BANDWIDTH_READ] + memory.bytes_per_s[BANDWIDTH_WRITE];
    if (!isnan(memory.bytes_per_s[BANDWIDTH_BOTH]))
        g_array_append_val(hardware->memories, memory);
}

bool hardware_add_part(Hardware *hardware, const RankPart *part, GError **error)
{
    Id limit = recording_id_limit(part->recording, RECORD_SERIES);
    if (limit == 1)
        return true;
    g_autoptr(Readings) readings = readings_sum(part->recording, 0, UINT64_MAX, error);
    if (!readings)
        return false;
    g_autoptr(Subjects) links = subjects_find(part->recording, FAMILY_LINKS);
    bool is_for_host = links->len && !int_map_get(&hardware->hosts, part->host_index);
    if (is_for_host) {
        int_map_set(&hardware->hosts, part->host_index, 1);
        links_add_host(hardware->links, part, readings, hardware->world->report);
    }

    g_autofree char *signature = part->ranks->len ? signature_of(part->recording) : NULL;
    if (!signature)
        return true;
    Setup *setup = g_hash_table_lookup(hardware->setups, signature);
    if (!setup) {
        if (!(setup = setup_new(hardware, part->recording, error)))
            return false;
        g_hash_table_insert(hardware->setups, g_steal_pointer(&signature), setup);
        hardware->first_panel = hardware->first_panel ? hardware->first_panel : setup->panel;
    }
    Id kept_limit = recording_id_limit(setup->recording, RECORD_SERIES);
    g_autofree SeriesSum *sums = g_new0(SeriesSum, kept_limit);
    memcpy(sums, readings->sums, MIN(limit, kept_limit) * sizeof *sums);
    Readings as_kept = { setup->recording, readings->from_ns, readings->to_ns, readings->span_ns, sums };
    add_cores(hardware, setup, part, &as_kept);
    if (is_for_host)
        add_memory(hardware, setup, part, &as_kept);
    return true;
}

static void add_rows_table(const Hardware *hardware, bool is_tree)
{
    const Column columns[] = {
        { is_tree ? "node" : "metric", is_tree ? "Top-down Metrics" : "Kind", UNIT_TEXT, .key = true },
        { "parent", "Parent", UNIT_TEXT, .detail = true },
        { "depth", "Depth", UNIT_ID, .detail = true },
        { is_tree ? "share" : "value", "Mean", is_tree ? UNIT_RATIO : UNIT_OF_ROW, METHOD_COUNTED,
          .meaning = "Of the ranks." },
        { "least", "Least", is_tree ? UNIT_RATIO : UNIT_OF_ROW, METHOD_COUNTED },
        { "most", "Most", is_tree ? UNIT_RATIO : UNIT_OF_ROW, METHOD_COUNTED },
        { "most_rank", "In rank", UNIT_ID, .if_room = true },
        { "coverage", "Coverage", UNIT_RATIO,
          .meaning = "The least share of the time that any of its counters ran." },
        { "unit", "Unit", UNIT_TEXT, .detail = true },
        { 0 },
    };
    const World *world = hardware->world;
    Table *table = NULL;
    ARRAY_FOR_EACH(const Row, row, hardware->rows) {
        if ((row->depth >= 0) != is_tree)
            continue;
        if (!table)
            table = is_tree ? report_add_table(world->report, "tree", "Pipeline slots", VIEW_TREE, columns)
                            : report_add_table(world->report, "mix", "Instruction mix", VIEW_TABLE, columns);
        bool has_several = row->values.ranks > 1;
        TABLE_ADD_ROW(table, cell_text(row->name), cell_text(row->parent), cell_if(is_tree, row->depth),
                      cell_number(row->values.sum / row->values.ranks),
                      cell_if(has_several, spread_least(&row->values, 0)),
                      cell_if(has_several, spread_most(&row->values)),
                      cell_if(has_several, spread_most_rank(&row->values)), cell_number(row->coverage),
                      cell_text(unit_name(unit_named(row->unit))));
    }
}

static void add_memory_table(const Hardware *hardware)
{
    static const Column columns[] = {
        { "host", "Host", UNIT_TEXT, .key = true },
        { "bytes_per_s", "In all", UNIT_BYTES_PER_SECOND, METHOD_COUNTED },
        { "read_bytes_per_s", "Read", UNIT_BYTES_PER_SECOND, METHOD_COUNTED },
        { "write_bytes_per_s", "Written", UNIT_BYTES_PER_SECOND, METHOD_COUNTED },
        { 0 },
    };
    Table *table =
        report_add_table(hardware->world->report, "memory", "Memory bandwidth", VIEW_TABLE, columns);
    table->meaning = "Of each whole host, whoever caused it.";
    table->text_rows = TEXT_ROWS;
    ARRAY_FOR_EACH(const HostMemory, memory, hardware->memories)
        TABLE_ADD_ROW(table, cell_text(memory->host), cell_number(memory->bytes_per_s[BANDWIDTH_BOTH]),
                      cell_number(memory->bytes_per_s[BANDWIDTH_READ]),
                      cell_number(memory->bytes_per_s[BANDWIDTH_WRITE]));
}

void hardware_add_tables(const Hardware *hardware)
{
    Report *report = hardware->world->report;
    report_add_fact(report, FACT_HEADLINE,
                    (Column){ "cpi", "CPI", UNIT_FACTOR, METHOD_COUNTED,
                              .meaning = "Cycles an instruction, over all ranks." },
                    cell_number(hardware->cycles / hardware->instructions));
    report_add_fact(report, FACT_HEADLINE,
                    (Column){ "instructions", "Instructions", UNIT_COUNT, METHOD_COUNTED },
                    cell_if(hardware->instructions > 0, round(hardware->instructions)));
    add_rows_table(hardware, true);
    add_rows_table(hardware, false);
    if (hardware->memories->len)
        add_memory_table(hardware);
    if (hardware->links->len)
        links_add_table(hardware->links, report);
    if (!hardware->first_panel)
        return;
    counting_add_facts(hardware->first_panel, report);
    report_add_note(report, "The counters also count the spinning with which MPI and OpenMP wait.");
}
