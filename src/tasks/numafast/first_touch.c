// Linux puts a page on the node of the thread that first touches it. This finds the lines that did so for
// data which other threads then used from afar.
#include "base/text.h"
#include "tasks/locks/callers.h"
#include "tasks/numafast/tables.h"
#include "tasks/profile/place.h"
#include "tasks/profile/tables.h"

// Only some faults are sampled. Memory is mostly filled upwards, so one stands for this many areas above it.
enum { AREAS_PER_FAULT = 64 };

typedef struct {
    Id stack, object;
    uint32_t tid;
    int node;
} Touch;

typedef struct {
    double weight;
    uint64_t samples;
    const Owner *owner;
    Level site;
    int node;
} Blame;

typedef struct {
    const Flows *flows;
    Callers callers;
    GArray *touches; // of Touch
    IntMap by_area;  // to 1 more than an index of those
    GArray *blames;  // of Blame
    IntMap by_stack; // (process, stack) to 1 more than an index of those
} Search;

static uint64_t area_key(uint32_t pid, uint64_t address, uint64_t areas_below)
{
    enum { PID_BITS = 22 };
    return ((address >> AREA_SHIFT) - areas_below) << PID_BITS ^ pid;
}

// Later faults there are the kernel's probes and copies, unless the memory has become another object's.
static void take_fault(Search *search, const AccessRecord *fault, const ThreadRecord *thread)
{
    Touch touch = { fault->sample.stack, fault->object, thread->tid,
                    numa_of_cpu(search->flows->numa, fault->sample.cpu) };
    Touch *first =
        int_map_element(&search->by_area, area_key(thread->pid, fault->address, 0), search->touches, &touch);
    if (first->object != touch.object)
        *first = touch;
}

static bool is_other_block(const Recording *recording, Id touched, Id used)
{
    return touched != used && recording_object(recording, used)->kind != OBJECT_MAPPING;
}

static const Touch *find_touch(const Search *search, uint32_t pid, const AccessRecord *access)
{
    for (uint64_t below = 0; below < AREAS_PER_FAULT; below++) {
        uint64_t known = int_map_get(&search->by_area, area_key(pid, access->address, below));
        const Touch *touch = known ? &g_array_index(search->touches, Touch, known - 1) : NULL;
        if (touch)
            return access->object &&
                           is_other_block(search->flows->query->recording, touch->object, access->object)
                       ? NULL
                       : touch;
    }
    return NULL;
}

// The fault may be the kernel's, in read(), or the C library's, in memset().
static Level site_of(Search *search, Id stack)
{
    const Recording *recording = search->flows->query->recording;
    while (recording_stack(recording, stack)->parent &&
           module_of_stack(recording, stack)->kind == MODULE_KERNEL)
        stack = recording_stack(recording, stack)->parent;
    return callers_site(&search->callers, stack);
}

static Blame *blame_of(Search *search, uint32_t pid, const Touch *touch)
{
    uint64_t key = int_map_pair(pid, touch->stack), known = int_map_get(&search->by_stack, key);
    if (!known) {
        Blame blame = { .owner = (Owner *)int_map_get(&search->flows->by_pid, pid),
                        .site = site_of(search, touch->stack),
                        .node = touch->node };
        for (guint i = 0; i < search->blames->len && !known; i++) {
            const Blame *other = &g_array_index(search->blames, Blame, i);
            if (other->owner == blame.owner && other->site.function == blame.site.function &&
                other->site.line == blame.site.line)
                known = i + 1;
        }
        known = known ? known : g_array_append_val(search->blames, blame)->len;
        int_map_set(&search->by_stack, key, known);
    }
    return &g_array_index(search->blames, Blame, known - 1);
}

static void take_access(const void *record, void *context)
{
    const AccessRecord *access = record;
    Search *search = context;
    const Flows *flows = search->flows;
    const ThreadRecord *thread = recording_thread(flows->query->recording, access->sample.thread);
    int source, target;
    if (access->flags & ACCESS_FIRST_TOUCH)
        take_fault(search, access, thread);
    if (access->sample.time_ns < flows->query->from_ns || !flows_judge(flows, access, &source, &target) ||
        source < 0 || target < 0 || source == target)
        return;
    // If the data is not where its first toucher ran, something else put it there.
    const Touch *touch = find_touch(search, thread->pid, access);
    if (!touch || !touch->stack || touch->node != target || touch->tid == thread->tid)
        return;
    Blame *blame = blame_of(search, thread->pid, touch);
    blame->weight += (double)access->sample.weight;
    blame->samples++;
}

static int heavier_first(const void *a, const void *b)
{
    return COMPARE(((const Blame *)b)->weight, ((const Blame *)a)->weight);
}

static void add_rows(const Search *search, Report *report)
{
    // clang-format off
    static const Column columns[] = {
        { "share", "Accesses", UNIT_RATIO, METHOD_SAMPLED,
          .meaning = "The share of all the accesses that other nodes' threads made to the pages that it placed." },
        { "process_share", "Of its process", UNIT_RATIO, METHOD_SAMPLED, .if_room = true },
        { "node", "On node", UNIT_ID, .meaning = "Where it ran, and so put the pages." },
        BASIS_COLUMN, PID_COLUMN, FUNCTION_COLUMNS(false, true),
        { "file", "File", UNIT_PATH, .key = true },
        { "line", "Line", UNIT_ID, .key = true },
        { "site", "Where", UNIT_TEXT, .detail = true },
        { 0 },
    };
    // clang-format on
    const Flows *flows = search->flows;
    Table *table =
        report_add_table(report, "first_touches", "First touches that made data remote", VIEW_TABLE, columns);
    ARRAY_FOR_EACH(const Blame, blame, search->blames) {
        // While collection goes on, the second reading may have found more than the first.
        if (!blame->owner)
            continue;
        const Function *function = blame->site.function;
        const char *file = recording_text(flows->query->recording, blame->site.file);
        const char *site = place_describe(function->name, file, blame->site.line, report);
        TABLE_ADD_ROW(table, cell_number(blame->weight / flows->total.all),
                      cell_number(blame->weight / blame->owner->reach.all),
                      cell_number(numa_node(flows->numa, (guint)blame->node)->number),
                      cell_count(blame->samples), cell_count(blame->owner->pid), FUNCTION_CELLS(function),
                      cell_text(file), cell_line(blame->site.line), cell_text(site));
    }
}

bool add_first_touch_table(const Flows *flows, Report *report, GError **error)
{
    Recording *recording = flows->query->recording;
    if (flows->method != METHOD_SAMPLED || flows->total.local == flows->total.all ||
        recording->session->is_imported)
        return true;
    Search search = { flows, callers_new(recording), .touches = g_array_new(false, false, sizeof(Touch)),
                      .blames = g_array_new(false, false, sizeof(Blame)) };
    bool is_read =
        recording_read(recording, RECORD_ACCESS, 0, flows->query->to_ns, take_access, &search, error);
    g_array_sort(search.blames, heavier_first);
    functions_name_variants(search.callers.functions);
    add_rows(&search, report);
    int_map_clear(&search.by_area);
    int_map_clear(&search.by_stack);
    g_array_unref(search.touches);
    g_array_unref(search.blames);
    callers_clear(&search.callers);
    return is_read;
}
