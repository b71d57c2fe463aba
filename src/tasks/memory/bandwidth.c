// What the memory controllers moved, by node and by controller, and how much of their maximum that is.
#include "tasks/memory/parts.h"

// Queues grow, and latency with them, from about this share of the theoretical maximum.
#define CROWDED_SHARE 0.6
// Counts and the clock are not read at one instant.
#define POSSIBLE_SHARE 1.02

enum { CROWDING_WINDOWS = 3600 };
enum { READ, WRITE, BOTH, SLOT_COUNT };
static const char *const suffixes[SLOT_COUNT] = { "read_bandwidth", "write_bandwidth", "bandwidth" };

typedef struct {
    double read, write, both, coverage;
} Flow;

typedef struct {
    Spots *nodes, *controllers;
    GArray *is_used;  // of bool, by controller. An empty channel has a PMU too, which counts nothing
    guint used;       // how many are
    double used_most; // the maximum of each of them; NaN if unknown
} Controllers;

static void controllers_clear(Controllers *all)
{
    g_array_unref(all->nodes);
    g_array_unref(all->controllers);
    g_array_unref(all->is_used);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Controllers, controllers_clear)

static Flow flow_at(const Spot *spot, const Readings *readings)
{
    Flow flow = { .coverage = NAN };
    flow.read = spot_read(spot, READ, readings, &flow.coverage);
    flow.write = spot_read(spot, WRITE, readings, &flow.coverage);
    flow.both = spot->slots[BOTH] ? spot_read(spot, BOTH, readings, &flow.coverage) : flow.read + flow.write;
    return flow;
}

static Flow flow_in_all(const Spots *spots, const Readings *readings)
{
    Flow sum = { 0 };
    ARRAY_FOR_EACH(const Spot, spot, spots) {
        Flow flow = flow_at(spot, readings);
        sum = (Flow){ sum.read + flow.read, sum.write + flow.write, sum.both + flow.both };
    }
    return sum;
}

static Controllers find_controllers(const Study *study, const char *kind)
{
    Controllers all = { spots_new(), spots_new(), g_array_new(false, false, sizeof(bool)), .used_most = NAN };
    g_autoptr(GPtrArray) metrics = catalogue_metrics(panel_catalogue(study->panel), MEMORY_SET);
    POINTERS_FOR_EACH(const Metric, metric, metrics)
        if (g_str_has_prefix(metric->name, kind) && document_string(metric->keys, "channel"))
            spots_add(all.controllers, study, metric, BY_CPU, BOTH);

    bool has_channels = all.controllers->len;
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        spots_add(all.nodes, study, study_metric(study, kind, suffixes[slot]), BY_NODE, slot);
        if (!has_channels)
            spots_add(all.controllers, study, study_metric(study, kind, suffixes[slot]), BY_CPU, slot);
    }
    ARRAY_FOR_EACH(const Spot, spot, all.controllers) {
        bool is_used = flow_at(spot, study->readings).both != 0;
        g_array_append_val(all.is_used, is_used);
        all.used += is_used;
    }
    return all;
}

// Whether each controller is one channel, and not all those of a socket or a mesh.
static bool are_channels(const Study *study, const Controllers *all, const char *kind)
{
    const Metric *both = study_metric(study, kind, suffixes[BOTH]);
    return g_array_index(all->controllers, Spot, 0).controller &&
           !(both && json_object_get(both->keys, "all_channels"));
}

// SMBIOS lists the modules of all sockets.
static bool lacks_sockets(const Study *study)
{
    return json_is_true(json_object_get(study->details, "lacks_sockets"));
}

// In all. The firmware's own figure is best. SMBIOS lists modules, of which two may share a channel.
static double theoretical_maximum(const Study *study, const Controllers *all, const char *kind,
                                  const char **meaning)
{
    double told = study_total(study, study_metric(study, kind, "max_bandwidth"));
    *meaning = "As the processor's firmware gives it.";
    if (told > 0)
        return told;

    const json_t *dimms = json_object_get(study->details, kind);
    double channels = json_number_value(json_object_get(dimms, "channels"));
    bool is_counted = all->controllers->len && are_channels(study, all, kind);
    channels = is_counted ? fmin(channels, all->used) : lacks_sockets(study) ? 0 : channels;
    *meaning =
        report_printf(study->report, "%s%.0f channels at %.0f MT/s, by SMBIOS.", is_counted ? "" : "At most ",
                      channels, json_number_value(json_object_get(dimms, "megatransfers_per_s")));
    return channels > 0 ? channels * json_number_value(json_object_get(dimms, "channel_bytes_per_s")) : NAN;
}

static double share_of_maximum(double bytes_per_s, double most)
{
    return bytes_per_s <= POSSIBLE_SHARE * most ? bytes_per_s / most : NAN;
}

static bool holds(const Spot *node, const Spot *controller)
{
    return node->package == controller->package && node->node == controller->node;
}

static guint used_in(const Controllers *all, const Spot *node)
{
    guint used = 0;
    for (guint i = 0; i < all->controllers->len; i++)
        used +=
            g_array_index(all->is_used, bool, i) && holds(node, &g_array_index(all->controllers, Spot, i));
    return used;
}

static void fill_nodes(Table *table, const Readings *readings, const void *data)
{
    const Controllers *all = data;
    double total = flow_in_all(all->nodes, readings).both;
    ARRAY_FOR_EACH(const Spot, node, all->nodes) {
        Flow flow = flow_at(node, readings);
        double most = all->used_most * used_in(all, node);
        STUDY_ADD_ROW(table, readings, cell_id(node->package), cell_id(node->node), cell_number(flow.both),
                      cell_number(flow.read), cell_number(flow.write), cell_number(flow.both / total),
                      cell_number(share_of_maximum(flow.both, most)), cell_number(most),
                      cell_number(flow.coverage));
    }
}

static void fill_controllers(Table *table, const Readings *readings, const void *data)
{
    const Controllers *all = data;
    double total = flow_in_all(all->controllers, readings).both;
    for (guint i = 0; i < all->controllers->len; i++) {
        const Spot *spot = &g_array_index(all->controllers, Spot, i);
        Flow flow = flow_at(spot, readings);
        double most = g_array_index(all->is_used, bool, i) ? all->used_most : NAN;
        STUDY_ADD_ROW(table, readings, cell_id(spot->package), cell_id(spot->node),
                      cell_text(spot->controller ? spot->controller : "all"), cell_number(flow.both),
                      cell_number(flow.read), cell_number(flow.write), cell_number(flow.both / total),
                      cell_number(share_of_maximum(flow.both, most)), cell_number(most),
                      cell_number(flow.coverage));
    }
}

// clang-format off
#define FLOW_COLUMNS \
    { "bytes_per_s", "Total", UNIT_BYTES_PER_SECOND, METHOD_COUNTED, .meaning = "Read and written, by any program or device." }, \
    { "read_bytes_per_s", "Read", UNIT_BYTES_PER_SECOND, METHOD_COUNTED }, \
    { "write_bytes_per_s", "Write", UNIT_BYTES_PER_SECOND, METHOD_COUNTED }, \
    { "share", "Share", UNIT_RATIO, METHOD_COUNTED, .meaning = "Of the machine's total." }, \
    { "used_share", "Of max", UNIT_RATIO, METHOD_COUNTED, \
      .meaning = "Of the theoretical maximum. Reads alone reach about 90%, and an even mix with writes less." }, \
    { "max_bytes_per_s", "Max", UNIT_BYTES_PER_SECOND, .if_room = true, .meaning = "The theoretical maximum." }, \
    COVERAGE_COLUMN
// clang-format on

typedef struct {
    const Controllers *all;
    double *crowded_s; // by node
} Crowding;

static void watch_crowding(const Readings *readings, void *context)
{
    const Crowding *crowding = context;
    const Controllers *all = crowding->all;
    for (guint i = 0; i < all->nodes->len; i++) {
        const Spot *node = &g_array_index(all->nodes, Spot, i);
        double both = flow_at(node, readings).both;
        if (share_of_maximum(both, all->used_most * used_in(all, node)) >= CROWDED_SHARE)
            crowding->crowded_s[i] += seconds_of(readings->span_ns);
    }
}

// What findings are drawn from. A mean would hide a phase in which memory was full.
static bool add_load(const Study *study, const Controllers *all, const char *kind, GError **error)
{
    static const Column columns[] = {
        { "place", "Where", UNIT_TEXT, .key = true },
        { "bytes_per_s", "Total", UNIT_BYTES_PER_SECOND, METHOD_COUNTED },
        { "share", "Share", UNIT_RATIO, METHOD_COUNTED, .meaning = "Of the machine's total." },
        { "even_share", "Even share", UNIT_RATIO, .meaning = "Its share of the controllers in use." },
        { "crowded_share", "Time crowded", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The share of the time at 60% of the theoretical maximum or more." },
        { "controllers", "Controllers in use", UNIT_COUNT },
        { "busiest", "Busiest", UNIT_TEXT },
        { "busiest_over_mean", "Busiest / mean", UNIT_FACTOR, METHOD_COUNTED,
          .meaning = "Its traffic over the mean of the controllers in use there." },
        { 0 },
    };
    const Query *query = study->query;
    g_autofree double *crowded_s = g_new0(double, all->nodes->len);
    uint64_t step_ns = readings_step_ns(query->recording, query->from_ns, query->to_ns, CROWDING_WINDOWS);
    if (!isnan(all->used_most) && !readings_by_window(query->recording, query->from_ns, query->to_ns, step_ns,
                                                      watch_crowding, &(Crowding){ all, crowded_s }, error))
        return false;

    Report *report = study->report;
    g_autofree char *name = g_ascii_strup(kind, -1);
    Table *table = report_add_table(report, report_printf(report, "%s_load", kind),
                                    report_printf(report, "%s load", name), VIEW_TABLE, columns);
    table->text_rows = 0;
    double total = flow_in_all(all->nodes, study->readings).both;
    for (guint i = 0; i < all->nodes->len; i++) {
        const Spot *node = &g_array_index(all->nodes, Spot, i), *busiest = NULL;
        double both = flow_at(node, study->readings).both, most = 0;
        ARRAY_FOR_EACH(const Spot, spot, all->controllers) {
            double own = holds(node, spot) ? flow_at(spot, study->readings).both : 0;
            busiest = own > most ? spot : busiest;
            most = fmax(most, own);
        }
        guint used = used_in(all, node);
        bool has_maximum = !isnan(share_of_maximum(both, all->used_most * used));
        TABLE_ADD_ROW(table,
                      cell_text(node->node < 0 ? node->scope : report_printf(report, "node%d", node->node)),
                      cell_number(both), cell_number(both / total), cell_number((double)used / all->used),
                      cell_number(has_maximum ? crowded_s[i] / seconds_of(study->readings->span_ns) : NAN),
                      cell_count(used), cell_text(busiest ? busiest->controller : NULL),
                      cell_number(most * used / both));
    }
    return true;
}

static void add_fact(const Study *study, const char *kind, Column column, double value)
{
    g_autofree char *name = g_ascii_strup(kind, -1);
    column.id = report_printf(study->report, "%s_%s", kind, column.id);
    column.title = report_printf(study->report, "%s %s", name, column.title);
    study_add_fact(study, column, value);
}

static void add_totals(const Study *study, Controllers *all, const char *kind)
{
    const char *meaning;
    double most = theoretical_maximum(study, all, kind, &meaning);
    Flow flow = flow_in_all(all->nodes, study->readings);
    all->used_most = all->used ? most / all->used : NAN;
    add_fact(study, kind,
             (Column){ "bytes_per_s", "bandwidth", UNIT_BYTES_PER_SECOND, METHOD_COUNTED,
                       .meaning = "Read and written in the whole machine, by any program or device." },
             flow.both);
    add_fact(study, kind, (Column){ "read_bytes_per_s", "read", UNIT_BYTES_PER_SECOND, METHOD_COUNTED },
             flow.read);
    add_fact(study, kind, (Column){ "write_bytes_per_s", "write", UNIT_BYTES_PER_SECOND, METHOD_COUNTED },
             flow.write);
    add_fact(study, kind, (Column){ "max_bytes_per_s", "maximum", UNIT_BYTES_PER_SECOND, .meaning = meaning },
             most);
    add_fact(study, kind,
             (Column){ "used_share", "in use", UNIT_RATIO, METHOD_COUNTED,
                       .meaning = "Of the theoretical maximum." },
             share_of_maximum(flow.both, most));
    if (study->query->extent == EXTENT_BRIEF)
        return;

    bool is_exceeded = false;
    ARRAY_FOR_EACH(const Spot, spot, all->controllers)
        is_exceeded |= flow_at(spot, study->readings).both > POSSIBLE_SHARE * all->used_most;
    if (is_exceeded)
        report_add_note(study->report,
                        "A controller counted more than the theoretical maximum, so the count or the "
                        "firmware's figure is wrong. Its share of the maximum is left out.");
    else if (isnan(most) && study->details && !lacks_sockets(study))
        report_add_note(study->report,
                        "The theoretical maximum is unknown: the firmware's SMBIOS table names no "
                        "speed, or Sonde did not run as root, who alone may read it.");
}

bool memory_add_bandwidth(const Study *study, const char *kind, GError **error)
{
    static const Column node_columns[] = { SOCKET_COLUMN, NODE_COLUMN, FLOW_COLUMNS, { 0 } };
    static const Column controller_columns[] = {
        SOCKET_COLUMN, NODE_COLUMN, { "controller", "Controller", UNIT_TEXT, .key = true },
        FLOW_COLUMNS,  { 0 },
    };
    g_auto(Controllers) all = find_controllers(study, kind);
    if (!all.nodes->len)
        return true;
    add_totals(study, &all, kind);

    Report *report = study->report;
    g_autofree char *name = g_ascii_strup(kind, -1);
    Table *nodes = report_add_table(report, report_printf(report, "%s_nodes", kind),
                                    report_printf(report, "%s access", name), VIEW_TABLE, node_columns);
    fill_nodes(nodes, study->readings, &all);
    if (!study_add_series(study, nodes, fill_nodes, &all, error))
        return false;
    Table *controllers = report_add_table(report, kind, report_printf(report, "%s controllers", name),
                                          VIEW_TABLE, controller_columns);
    fill_controllers(controllers, study->readings, &all);
    return study_add_series(study, controllers, fill_controllers, &all, error) &&
           (study->query->extent == EXTENT_BRIEF || add_load(study, &all, kind, error));
}
