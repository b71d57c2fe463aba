// Processes, and the threads, functions and memory areas of each.
#include "tasks/numafast/tables.h"
#include "tasks/profile/objects.h"
#include "tasks/profile/tables.h"

// In text, the parts of a process are shown if it made this share of the accesses.
#define DETAILED_SHARE 0.01
enum { TEXT_PARTS = 5 };

typedef struct {
    Reach reach;
    const Function *function;
} Part;

typedef struct {
    const Flows *flows;
    Report *report;
    Functions *functions;
    GPtrArray *owners; // of Owner *: those that made any access
    guint shown;       // how many of them the text has
} Lister;

// The node that has most of `values`, and its share of them.
static Cell main_node(const Flows *flows, const double *values, Cell *share)
{
    guint most = 0;
    double sum = 0;
    for (guint node = 0; node < flows->node_count; node++) {
        sum += values[node];
        most = values[node] > values[most] ? node : most;
    }
    *share = sum > 0 ? cell_number(values[most] / sum) : cell_missing();
    return sum > 0 ? cell_number(numa_node(flows->numa, most)->number) : cell_missing();
}

static Cell moves_cell(uint64_t moves, uint64_t timer_samples)
{
    return timer_samples ? cell_count(moves) : cell_missing();
}

// clang-format off
#define CPU_COLUMN { "cpu_share", "CPU", UNIT_RATIO, .if_room = true, .meaning = "The time that it ran, as the kernel counted it, in CPUs." }
#define MOVES_COLUMN { "moves", "Moves", UNIT_COUNT, .if_room = true, \
    .meaning = "How often a thread was on another node than at its last timer sample." }
#define RAN_COLUMNS { "cpu_node", "Ran on", UNIT_ID, .meaning = "The node where it spent most of its time." }, \
    { "cpu_node_share", "Time there", UNIT_RATIO, .detail = true }
// clang-format on

static void add_processes(const Lister *lister)
{
    // clang-format off
    static const Column columns[] = {
        SCORE_COLUMN, SHARE_COLUMN, REMOTE_COLUMN, SPLIT_COLUMNS(true), RAN_COLUMNS,
        { "memory_node", "Pages on", UNIT_ID, .meaning = "The node that held most of its pages." },
        { "memory_node_share", "Pages there", UNIT_RATIO, .detail = true },
        CPU_COLUMN, MOVES_COLUMN,
        { "threads", "Threads", UNIT_COUNT, .if_room = true },
        BASIS_COLUMN, PID_COLUMN, COMMAND_COLUMN,
        { 0 },
    };
    // clang-format on
    const Flows *flows = lister->flows;
    Table *table = flows_add_table(flows, lister->report, "processes", "Processes, poorest locality first",
                                   VIEW_TABLE, columns);
    table->text_rows = lister->shown;
    POINTERS_FOR_EACH(const Owner, owner, lister->owners) {
        uint64_t moves = 0, timer_samples = 0;
        POINTERS_FOR_EACH(const Worker, worker, owner->workers) {
            moves += worker->moves;
            timer_samples += worker->timer_samples;
        }
        const Reach *reach = &owner->reach;
        Cell time_share, pages_share;
        Cell ran = main_node(flows, owner->ran, &time_share),
             pages = main_node(flows, owner->resident, &pages_share);
        TABLE_ADD_ROW(table, cell_number(flows_score(flows, reach)), SHARE_CELL(flows, reach),
                      cell_number(reach_remote_share(reach)), SPLIT_CELLS(reach), ran, time_share, pages,
                      pages_share, cell_number(subject_rate(flows->readings, &owner->subject, TASK_CPU)),
                      moves_cell(moves, timer_samples),
                      cell_number(subject_most(flows->readings, &owner->subject, TASK_THREADS)),
                      cell_count(reach->samples), cell_count(owner->pid), cell_text(owner->name));
    }
}

// Each gives a new array of pointers to what starts with a Reach, poorest first.
typedef GPtrArray *PartsOf(const Lister *lister, const Owner *owner);
typedef void RowAdder(const Lister *lister, const Owner *owner, const void *part, Table *table);

// The rows that the text shows come first: the first `most` of each process that matters.
static void add_parts(const Lister *lister, Table *table, guint most, PartsOf *parts_of, RowAdder *add_row)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    POINTERS_FOR_EACH(const Owner, owner, lister->owners)
        g_ptr_array_add(all, parts_of(lister, owner));
    for (int is_rest = 0; is_rest <= 1; is_rest++) {
        for (guint i = 0; i < all->len; i++) {
            const Owner *owner = lister->owners->pdata[i];
            const GPtrArray *parts = all->pdata[i];
            bool matters = i < lister->shown && owner->reach.all >= DETAILED_SHARE * lister->flows->total.all;
            for (guint k = 0; k < parts->len; k++)
                if (((const Reach *)parts->pdata[k])->all > 0 && (matters && k < most) != is_rest)
                    add_row(lister, owner, parts->pdata[k], table);
        }
        table->text_rows = is_rest ? table->text_rows : table_row_count(table);
    }
}

static GPtrArray *workers_of(G_GNUC_UNUSED const Lister *lister, const Owner *owner)
{
    return g_ptr_array_ref(owner->workers);
}

static void add_thread(const Lister *lister, const Owner *owner, const void *part, Table *table)
{
    const Flows *flows = lister->flows;
    const Worker *worker = part;
    const Reach *reach = &worker->reach;
    Cell time_share, ran = main_node(flows, worker->ran, &time_share);
    TABLE_ADD_ROW(table, cell_number(flows_score(flows, reach)), SHARE_CELL(flows, reach),
                  cell_number(reach_remote_share(reach)), SPLIT_CELLS(reach), ran, time_share,
                  cell_number(subject_rate(flows->readings, &worker->subject, TASK_CPU)),
                  moves_cell(worker->moves, worker->timer_samples), cell_count(reach->samples),
                  cell_count(owner->pid), cell_count(worker->tid), cell_text(worker->name));
}

static void add_threads(const Lister *lister)
{
    // clang-format off
    static const Column columns[] = {
        SCORE_COLUMN, SHARE_COLUMN, REMOTE_COLUMN, SPLIT_COLUMNS(true), RAN_COLUMNS, CPU_COLUMN, MOVES_COLUMN,
        BASIS_COLUMN, PID_COLUMN,
        { "tid", "TID", UNIT_ID, .key = true },
        { "name", "Thread", UNIT_TEXT, .key = true },
        { 0 },
    };
    // clang-format on
    Table *table =
        flows_add_table(lister->flows, lister->report, "threads", "Their threads", VIEW_TABLE, columns);
    add_parts(lister, table, (guint)args_integer(lister->flows->query->args, "threads"), workers_of,
              add_thread);
}

// Of Part *.
static GPtrArray *sum_functions(const Lister *lister, void *const *workers, guint count)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    g_auto(IntMap) by_function = { 0 };
    for (guint i = 0; i < count && lister->flows->method == METHOD_SAMPLED; i++) {
        INT_MAP_FOR_EACH(slot, &((const Worker *)workers[i])->frames) {
            Levels levels = functions_of_frame(lister->functions, (Id)slot->key);
            const Function *function = levels.levels[levels.count - 1].function;
            Part *part = (Part *)int_map_get(&by_function, function->index);
            if (!part) {
                g_ptr_array_add(parts, part = g_new0(Part, 1));
                part->function = function;
                int_map_set(&by_function, function->index, (uint64_t)part);
            }
            reach_add(&part->reach, (const Reach *)slot->value);
        }
    }
    g_ptr_array_sort(parts, reach_poorer_first);
    return parts;
}

static GPtrArray *functions_of(const Lister *lister, const Owner *owner)
{
    return sum_functions(lister, owner->workers->pdata, owner->workers->len);
}

static void add_function(const Lister *lister, const Owner *owner, const void *pointer, Table *table)
{
    const Part *part = pointer;
    const Reach *reach = &part->reach;
    TABLE_ADD_ROW(table, SHARE_CELL(lister->flows, reach), cell_number(flows_score(lister->flows, reach)),
                  cell_number(reach_remote_share(reach)), SPLIT_CELLS(reach), cell_count(reach->samples),
                  cell_count(owner->pid), FUNCTION_CELLS(part->function));
}

static void add_functions(const Lister *lister)
{
    static const Column columns[] = { SHARE_COLUMN,
                                      SCORE_COLUMN,
                                      REMOTE_COLUMN,
                                      SPLIT_COLUMNS(true),
                                      BASIS_COLUMN,
                                      PID_COLUMN,
                                      FUNCTION_COLUMNS(false, false),
                                      { 0 } };
    Table *table =
        flows_add_table(lister->flows, lister->report, "functions", "Their functions", VIEW_TABLE, columns);
    add_parts(lister, table, TEXT_PARTS, functions_of, add_function);
}

static GPtrArray *areas_of(G_GNUC_UNUSED const Lister *lister, const Owner *owner)
{
    return g_ptr_array_ref(owner->areas);
}

static void add_area(const Lister *lister, const Owner *owner, const void *part, Table *table)
{
    const Flows *flows = lister->flows;
    const Recording *recording = flows->query->recording;
    const Area *area = part;
    const ObjectRecord *object = recording_object(recording, area->object);
    uint64_t start = area->object ? object->start : area->start;
    uint64_t size = area->object ? object->size : UINT64_C(1) << AREA_SHIFT;
    g_autofree char *name = object_name(recording, lister->functions, area->object);
    Cell node_share, node = main_node(flows, area->held, &node_share);
    TABLE_ADD_ROW(table, SHARE_CELL(flows, &area->reach), cell_number(flows_score(flows, &area->reach)),
                  cell_number(reach_remote_share(&area->reach)), node, node_share,
                  size ? cell_count(size) : cell_missing(),
                  cell_text(size ? report_printf(lister->report, "%#" G_GINT64_MODIFIER "x", start) : NULL),
                  cell_count(area->reach.samples), cell_count(owner->pid),
                  cell_text(object_kind_name(recording, area->object)), cell_text(name));
}

static void add_areas(const Lister *lister)
{
    // clang-format off
    static const Column columns[] = {
        SHARE_COLUMN, SCORE_COLUMN, REMOTE_COLUMN,
        { "node", "On node", UNIT_ID, .meaning = "The node that most of its accesses went to." },
        { "node_share", "Accesses there", UNIT_RATIO, METHOD_SAMPLED, .detail = true },
        { "bytes", "Size", UNIT_BYTES },
        { "address", "Address", UNIT_TEXT, .if_room = true },
        BASIS_COLUMN, PID_COLUMN,
        { "kind", "Kind", UNIT_TEXT, .detail = true },
        { "object", "Data", UNIT_TEXT, .key = true },
        { 0 },
    };
    // clang-format on
    Table *table =
        flows_add_table(lister->flows, lister->report, "areas", "Their hot memory", VIEW_TABLE, columns);
    add_parts(lister, table, TEXT_PARTS, areas_of, add_area);
}

static void add_branch(const Lister *lister, Table *table, int depth, const char *name, const Reach *reach,
                       Cell id)
{
    TABLE_ADD_ROW(table, cell_number(depth), cell_text(name), SHARE_CELL(lister->flows, reach),
                  cell_number(flows_score(lister->flows, reach)), cell_number(reach_remote_share(reach)),
                  SPLIT_CELLS(reach), id, cell_count(reach->samples));
}

static void add_tree(const Lister *lister)
{
    // clang-format off
    static const Column columns[] = {
        { "depth", "Depth", UNIT_ID, .detail = true },
        { "name", "Process, thread, function", UNIT_FUNCTION, .key = true },
        SHARE_COLUMN, SCORE_COLUMN, REMOTE_COLUMN, SPLIT_COLUMNS(false),
        { "id", "PID or TID", UNIT_ID },
        BASIS_COLUMN,
        { 0 },
    };
    // clang-format on
    Table *table = flows_add_table(lister->flows, lister->report, "tree", "From process to function",
                                   VIEW_TREE, columns);
    table->text_rows = 0;
    POINTERS_FOR_EACH(const Owner, owner, lister->owners) {
        add_branch(lister, table, 0, owner->name, &owner->reach, cell_count(owner->pid));
        POINTERS_FOR_EACH(Worker, worker, owner->workers) {
            if (!(worker->reach.all > 0))
                continue;
            add_branch(lister, table, 1, worker->name, &worker->reach, cell_count(worker->tid));
            g_autoptr(GPtrArray) parts = sum_functions(lister, (void *[]){ worker }, 1);
            POINTERS_FOR_EACH(const Part, part, parts)
                add_branch(lister, table, 2, part->function->name, &part->reach, cell_missing());
        }
    }
}

void add_owner_tables(const Flows *flows, Report *report)
{
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    Lister lister = { flows, report, functions_new(flows->query->recording, true), owners,
                      (guint)args_integer(flows->query->args, "num") };
    POINTERS_FOR_EACH(Owner, owner, flows->owners) {
        if (owner->reach.all > 0)
            g_ptr_array_add(owners, owner);
        POINTERS_FOR_EACH(const Worker, worker, owner->workers)
            INT_MAP_FOR_EACH(slot, &worker->frames)
                functions_of_frame(lister.functions, (Id)slot->key);
    }
    functions_name_variants(lister.functions);
    add_processes(&lister);
    add_threads(&lister);
    if (flows->method == METHOD_SAMPLED && flows->query->extent != EXTENT_BRIEF) {
        add_functions(&lister);
        add_areas(&lister);
    }
    add_tree(&lister);
    functions_free(lister.functions);
}
