#include "base/parse.h"
#include "tasks/numafast/tables.h"

enum { LINE_BYTES = 64 };

Table *flows_add_table(const Flows *flows, Report *report, const char *id, const char *title, View view,
                       const Column *columns)
{
    Table *table = report_add_table(report, id, title, view, columns);
    for (guint i = 0; i < table->column_count; i++)
        if (table->columns[i].method == METHOD_SAMPLED)
            table->columns[i].method = flows->method;
    return table;
}

// Only a source that samples all operations at a fixed period says how many there were.
static double bytes_per_s(const Flows *flows, const Reach *reach)
{
    const Query *query = flows->query;
    bool counts = flows->origin.source == ACCESSES_SPE || flows->origin.source == ACCESSES_IBS;
    uint64_t to_ns = MIN(query->to_ns, query->recording->elapsed_ns);
    return counts && flows->method == METHOD_SAMPLED && flows->total.samples
               ? reach->all * LINE_BYTES / seconds_of(to_ns - MIN(to_ns, query->from_ns))
               : NAN;
}

// Those that had accesses, or else those that could have had some.
static void add_pairs(const Flows *flows, bool used, Table *table)
{
    for (guint source = 0; source < flows->node_count; source++) {
        for (guint target = 0; target < flows->node_count; target++) {
            const NumaNode *from = numa_node(flows->numa, source), *to = numa_node(flows->numa, target);
            const Reach *reach = &flows->cells[source * flows->node_count + target];
            bool is_possible = from->cpus->len && (to->memory_bytes || flows->node_count == 1);
            if (reach->all > 0 ? used : !used && is_possible)
                TABLE_ADD_ROW(table, cell_number(from->number), cell_number(to->number),
                              SHARE_CELL(flows, reach), cell_number(bytes_per_s(flows, reach)),
                              cell_number(numa_distance(flows->numa, source, target)),
                              flows->method == METHOD_SAMPLED ? cell_count(reach->samples) : cell_missing());
        }
    }
}

void add_matrix_table(const Flows *flows, Report *report)
{
    // clang-format off
    static const Column columns[] = {
        { "source", "CPUs of node", UNIT_ID, .key = true },
        { "target", "Memory of node", UNIT_ID, .key = true },
        SHARE_COLUMN,
        { "bytes_per_s", "Traffic", UNIT_BYTES_PER_SECOND, METHOD_SAMPLED,
          .meaning = "64 bytes for each load or store that missed the caches. What was prefetched or written back is not seen." },
        { "distance", "Distance", UNIT_COUNT, .meaning = "As the firmware gives it: 10 is local." },
        BASIS_COLUMN,
        { 0 },
    };
    // clang-format on
    Table *table = flows_add_table(flows, report, "matrix", "From node to node", VIEW_MATRIX, columns);
    add_pairs(flows, true, table);
    table->text_rows = table_row_count(table);
    add_pairs(flows, false, table);
}

NodeUse *node_uses(const Flows *flows)
{
    NodeUse *uses = g_new(NodeUse, flows->node_count + 1);
    g_autoptr(Subjects) cpus = subjects_find(flows->query->recording, FAMILY_CPUS);
    for (guint node = 0; node < flows->node_count; node++) {
        g_autoptr(Subjects) own = g_array_new(false, false, sizeof(Subject));
        ARRAY_FOR_EACH(const Subject, cpu, cpus)
            if (numa_of_cpu(flows->numa, (uint32_t)cpu->cpu) == (int)node)
                g_array_append_vals(own, cpu, 1);
        double busy =
            own->len ? cpu_shares(flows->readings, (const Subject *)(void *)own->data, own->len).busy : NAN;
        uses[node] = (NodeUse){ { FAMILY_NODES }, 1 - busy };
    }
    g_autoptr(Subjects) nodes = subjects_find(flows->query->recording, FAMILY_NODES);
    ARRAY_FOR_EACH(const Subject, subject, nodes) {
        int node = numa_numbered(flows->numa, (uint32_t)subject_node(subject));
        if (node >= 0)
            uses[node].memory = *subject;
    }
    return uses;
}

void add_nodes_table(const Flows *flows, Report *report)
{
    // clang-format off
    static const Column columns[] = {
        { "node", "Node", UNIT_ID, .key = true },
        { "share", "Accesses", UNIT_RATIO, METHOD_SAMPLED, .meaning = "The share of all the accesses that its CPUs made." },
        SPLIT_COLUMNS(false),
        { "remote_share", "Remote", UNIT_RATIO, METHOD_SAMPLED, .detail = true,
          .meaning = "The share of its accesses that went to another node." },
        { "served_share", "Served", UNIT_RATIO, METHOD_SAMPLED, .meaning = "The share of all the accesses that went to its memory." },
        { 0 },
    };
    static const Column use_columns[] = {
        { "node", "Node", UNIT_ID, .key = true },
        { "busy_share", "CPUs busy", UNIT_RATIO, METHOD_COUNTED },
        { "used_share", "Memory used", UNIT_RATIO, METHOD_COUNTED, .meaning = "The file cache counts as used." },
        { "free_bytes", "Free", UNIT_BYTES, METHOD_COUNTED },
        { "total_bytes", "Memory", UNIT_BYTES },
        { "socket", "Socket", UNIT_ID },
        { "cpus", "CPUs", UNIT_TEXT },
        { 0 },
    };
    // clang-format on
    Table *table = flows_add_table(flows, report, "nodes", "Accesses by node", VIEW_TABLE, columns);
    Table *use = report_add_table(report, "node_use", "Use of the nodes", VIEW_TABLE, use_columns);
    table->text_rows = use->text_rows = flows->node_count;
    g_autofree NodeUse *uses = node_uses(flows);
    for (guint index = 0; index < flows->node_count; index++) {
        Reach made = { 0 }, served = { 0 };
        for (guint other = 0; other < flows->node_count; other++) {
            reach_add(&made, &flows->cells[index * flows->node_count + other]);
            reach_add(&served, &flows->cells[other * flows->node_count + index]);
        }
        const NumaNode *node = numa_node(flows->numa, index);
        TABLE_ADD_ROW(table, cell_number(node->number), SHARE_CELL(flows, &made), SPLIT_CELLS(&made),
                      cell_number(reach_remote_share(&made)), SHARE_CELL(flows, &served));
        double free_bytes = subject_value(flows->readings, &uses[index].memory, NODE_FREE);
        g_autofree char *cpus = number_list_to_text(node->cpus);
        TABLE_ADD_ROW(use, cell_number(node->number), cell_number(1 - uses[index].idle_share),
                      cell_number(1 - free_bytes / (double)node->memory_bytes), cell_number(free_bytes),
                      node->memory_bytes || flows->node_count > 1 ? cell_count(node->memory_bytes)
                                                                  : cell_missing(),
                      cell_id(node->package), cell_text(*cpus ? cpus : NULL));
    }
}
