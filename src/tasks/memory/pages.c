// What the kernel knows of memory: pages by node and by process, faults, swapping and stalls.
#include "base/parse.h"
#include "tasks/memory/parts.h"
#include "tasks/system/survey.h"

enum { TEXT_ROWS = 10 };

void memory_plan_pages(Plan *plan)
{
    plan_poll(plan, POLL_MEMORY);
    plan_poll(plan, POLL_NODES);
    plan_poll(plan, POLL_PRESSURE);
    plan_poll_processes(plan, DETAIL_PAGES);
}

// Every node: some have no memory, and some no CPUs.
typedef struct {
    int number;
    const char *cpus;
    int package;
    Subject subject;
} Node;

static int compare_nodes(const void *a, const void *b)
{
    return COMPARE(((const Node *)a)->number, ((const Node *)b)->number);
}

static Node *node_numbered(GArray *nodes, int number)
{
    ARRAY_FOR_EACH(Node, node, nodes)
        if (node->number == number)
            return node;
    g_array_append_val(nodes, ((Node){ number, .package = -1, .subject.family = FAMILY_NODES }));
    return &g_array_index(nodes, Node, nodes->len - 1);
}

static GArray *find_nodes(const Study *study)
{
    GArray *nodes = g_array_new(false, false, sizeof(Node));
    const Topology *topology = panel_topology(study->panel);
    ARRAY_FOR_EACH(const CpuPlace, place, topology)
        node_numbered(nodes, place->node)->package = place->package;
    ARRAY_FOR_EACH(Node, node, nodes) {
        g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(int));
        ARRAY_FOR_EACH(const CpuPlace, place, topology) {
            if (place->node != node->number)
                continue;
            g_array_append_val(cpus, place->cpu);
            node->package = place->package == node->package ? node->package : -1;
        }
        g_autofree char *list = number_list_to_text(cpus);
        node->cpus = report_intern(study->report, list);
    }
    g_autoptr(Subjects) subjects = subjects_find(study->query->recording, FAMILY_NODES);
    ARRAY_FOR_EACH(const Subject, subject, subjects)
        node_numbered(nodes, subject_node(subject))->subject = *subject;
    g_array_sort(nodes, compare_nodes);
    return nodes;
}

static void fill_nodes(Table *table, const Readings *readings, const void *data)
{
    ARRAY_FOR_EACH(const Node, node, (const GArray *)data) {
        const Subject *own = &node->subject;
        double local = subject_rate(readings, own, NODE_LOCAL),
               remote = subject_rate(readings, own, NODE_REMOTE);
        STUDY_ADD_ROW(table, readings, cell_id(node->number), cell_id(node->package), cell_text(node->cpus),
                      cell_number(subject_value(readings, own, NODE_TOTAL)),
                      cell_number(subject_value(readings, own, NODE_FREE)),
                      cell_number(subject_value(readings, own, NODE_ANONYMOUS_HUGE)),
                      cell_number(local + remote), cell_number(remote / (local + remote)),
                      cell_number(subject_rate(readings, own, NODE_FOREIGN)));
    }
}

bool memory_add_nodes(const Study *study, GError **error)
{
    // clang-format off
    static const Column columns[] = {
        NODE_COLUMN,
        { "socket", "Socket", UNIT_ID },
        { "cpus", "CPUs", UNIT_TEXT },
        { "total_bytes", "Memory", UNIT_BYTES },
        { "free_bytes", "Free", UNIT_BYTES, METHOD_COUNTED, .meaning = "Unused, even by the file cache." },
        { "huge_bytes", "Huge pages", UNIT_BYTES, METHOD_COUNTED, .if_room = true, .meaning = "Transparent ones." },
        { "allocations_per_s", "Allocations", UNIT_PER_SECOND, METHOD_COUNTED,
          .meaning = "Of this node's pages, by the whole machine." },
        { "remote_allocation_share", "For others", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The share of those that a CPU of another node asked for." },
        { "spills_per_s", "Spilt", UNIT_PER_SECOND, METHOD_COUNTED, .if_room = true,
          .meaning = "Allocations that were meant for this node, and went to another as it was full." },
        { 0 },
    };
    // clang-format on
    g_autoptr(GArray) nodes = find_nodes(study);
    if (!nodes->len || study->query->extent == EXTENT_BRIEF)
        return true;
    Table *table = report_add_table(study->report, "nodes", "Nodes", VIEW_TABLE, columns);
    fill_nodes(table, study->readings, nodes);
    return !table_has_values(table, "free_bytes") || study_add_series(study, table, fill_nodes, nodes, error);
}

typedef struct {
    Subject memory, pressure;
} Paging;

static void fill_paging(Table *table, const Readings *readings, const void *data)
{
    const Paging *paging = data;
    const Subject *memory = &paging->memory;
    STUDY_ADD_ROW(table, readings, cell_number(subject_value(readings, memory, MEMORY_AVAILABLE)),
                  cell_number(subject_rate(readings, memory, MEMORY_FAULTS)),
                  cell_number(subject_rate(readings, memory, MEMORY_MAJOR_FAULTS)),
                  cell_number(subject_rate(readings, memory, MEMORY_SWAPPED_IN)),
                  cell_number(subject_rate(readings, memory, MEMORY_SWAPPED_OUT)),
                  cell_number(subject_rate(readings, &paging->pressure, PRESSURE_MEMORY_SOME)),
                  cell_number(subject_rate(readings, memory, MEMORY_HUGE_FALLBACKS)),
                  cell_number(subject_rate(readings, memory, MEMORY_NUMA_MIGRATED)));
}

static bool add_paging(const Study *study, GError **error)
{
    // clang-format off
    static const Column columns[] = {
        { "available_bytes", "Available", UNIT_BYTES, METHOD_COUNTED, .meaning = "Free, or held by caches that can give way." },
        { "faults_per_s", "Faults", UNIT_PER_SECOND, METHOD_COUNTED },
        { "major_faults_per_s", "Major", UNIT_PER_SECOND, METHOD_COUNTED, .meaning = "Faults that had to read storage." },
        { "swap_in_bytes_per_s", "Swap in", UNIT_BYTES_PER_SECOND, METHOD_COUNTED },
        { "swap_out_bytes_per_s", "Swap out", UNIT_BYTES_PER_SECOND, METHOD_COUNTED },
        { "pressure_share", "Pressure", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The share of the time in which some thread waited for memory to be freed or read back." },
        { "huge_fallbacks_per_s", "No huge page", UNIT_PER_SECOND, METHOD_COUNTED, .if_room = true,
          .meaning = "Faults that wanted a huge page, and got a small one." },
        { "migrated_bytes_per_s", "Migrated", UNIT_BYTES_PER_SECOND, METHOD_COUNTED, .if_room = true,
          .meaning = "What NUMA balancing moved between nodes." },
        { 0 },
    };
    // clang-format on
    const Recording *recording = study->query->recording;
    Paging paging = { subject_find(recording, FAMILY_MEMORY), subject_find(recording, FAMILY_PRESSURE) };
    if (!subject_is_present(study->readings, &paging.memory))
        return true;
    study_add_fact(study,
                   (Column){ "remote_probe_share", "Remote probes", UNIT_RATIO, METHOD_SAMPLED,
                             .meaning = "Of the accesses that the kernel's NUMA balancing probed, the share "
                                        "that were to another node." },
                   1 - subject_value(study->readings, &paging.memory, MEMORY_NUMA_LOCAL_HINT_FAULTS) /
                           subject_value(study->readings, &paging.memory, MEMORY_NUMA_HINT_FAULTS));
    Table *table = report_add_table(study->report, "paging", "The machine's paging", VIEW_TABLE, columns);
    fill_paging(table, study->readings, &paging);
    return study_add_series(study, table, fill_paging, &paging, error);
}

static Subjects *chosen_processes(const Study *study, Family family)
{
    Subjects *subjects = subjects_find(study->query->recording, family);
    guint kept = 0;
    ARRAY_FOR_EACH(const Subject, subject, subjects)
        if (subject_is_present(study->readings, subject) &&
            query_takes(study->query, "pid", (int)subject->pid))
            g_array_index(subjects, Subject, kept++) = *subject;
    return g_array_set_size(subjects, kept);
}

static void add_processes(const Study *study)
{
    // clang-format off
    static const Column columns[] = {
        { "peak_resident_bytes", "Resident", UNIT_BYTES, METHOD_COUNTED,
          .meaning = "The most that it was seen to have in memory, shared pages included." },
        { "huge_bytes", "Huge pages", UNIT_BYTES, METHOD_COUNTED, .meaning = "The most that it was seen to have in them." },
        { "swapped_bytes", "Swapped", UNIT_BYTES, METHOD_COUNTED, .meaning = "The most that it was seen to have in swap." },
        { "minor_faults", "Minor faults", UNIT_COUNT, METHOD_COUNTED, .meaning = "Mostly the first touch of a page." },
        { "major_faults", "Major", UNIT_COUNT, METHOD_COUNTED, .meaning = "Faults that had to read storage." },
        { "cpu_s", "CPU time", UNIT_SECONDS, METHOD_COUNTED, .if_room = true },
        { "pid", "PID", UNIT_ID, .key = true },
        { "command", "Command", UNIT_TEXT, .key = true },
        { 0 },
    };
    // clang-format on
    const Readings *readings = study->readings;
    g_autoptr(Subjects) processes = chosen_processes(study, FAMILY_PROCESSES);
    if (!processes->len)
        return;
    subjects_sort(processes, readings, task_peak_resident, 0);
    Table *table = report_add_table(study->report, "processes", "Memory of processes", VIEW_TABLE, columns);
    table->text_rows = TEXT_ROWS;
    ARRAY_FOR_EACH(const Subject, process, processes) {
        // The kernel's own threads have no memory.
        if (!(task_peak_resident(readings, process, 0) > 0 ||
              subject_value(readings, process, TASK_MINOR_FAULTS) > 0))
            continue;
        TABLE_ADD_ROW(table, cell_number(task_peak_resident(readings, process, 0)),
                      cell_number(subject_most(readings, process, TASK_HUGE)),
                      cell_number(subject_most(readings, process, TASK_SWAPPED)),
                      cell_number(subject_value(readings, process, TASK_MINOR_FAULTS)),
                      cell_number(subject_value(readings, process, TASK_MAJOR_FAULTS)),
                      cell_number(subject_value(readings, process, TASK_CPU)), cell_count(process->pid),
                      cell_text(task_label(process, study->report)));
    }
    double major = subjects_sum(readings, processes, TASK_MAJOR_FAULTS);
    study_add_fact(study,
                   (Column){ "faults", "Page faults", UNIT_COUNT, METHOD_COUNTED,
                             .meaning = "Of the target's processes." },
                   subjects_sum(readings, processes, TASK_MINOR_FAULTS) + major);
    study_add_fact(study,
                   (Column){ "major_faults", "Major faults", UNIT_COUNT, METHOD_COUNTED,
                             .meaning = "Those that had to read storage." },
                   major);
}

static void add_placement(const Study *study)
{
    static const Column columns[] = {
        { "peak_resident_bytes", "Resident", UNIT_BYTES, METHOD_COUNTED,
          .meaning = "The most that the process was seen to have on the node." },
        NODE_COLUMN,
        { "pid", "PID", UNIT_ID, .key = true },
        { "command", "Command", UNIT_TEXT, .key = true },
        { 0 },
    };
    const Readings *readings = study->readings;
    g_autoptr(Subjects) parts = chosen_processes(study, FAMILY_PLACEMENT);
    if (!parts->len)
        return;
    subjects_sort(parts, readings, subject_most, PLACEMENT_RESIDENT);
    Table *table =
        report_add_table(study->report, "placement", "Memory of processes by node", VIEW_TABLE, columns);
    g_autoptr(Subjects) nodes = subjects_find(readings->recording, FAMILY_NODES);
    table->text_rows = nodes->len > 1 ? TEXT_ROWS : 0;
    ARRAY_FOR_EACH(const Subject, part, parts)
        if (subject_most(readings, part, PLACEMENT_RESIDENT) > 0)
            TABLE_ADD_ROW(table, cell_number(subject_most(readings, part, PLACEMENT_RESIDENT)),
                          cell_id(subject_node(part)), cell_count(part->pid), cell_text(part->name));
}

bool memory_add_pages(const Study *study, GError **error)
{
    add_processes(study);
    add_placement(study);
    return add_paging(study, error);
}
