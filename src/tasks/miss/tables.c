// The main figure by function, line and object, with what else is known of each.
#include "tasks/profile/tables.h"
#include "tasks/miss/study.h"
#include "tasks/profile/objects.h"
#include "tasks/profile/source_text.h"

enum { TOP_FUNCTIONS = 10, TOP_OTHERS = 5, FIGURES_MAX = 32 };

// A table in text ends with the last row that has so much.
#define NOTABLE_SHARE 0.001
#define NOTABLE_TIME_SHARE 0.02

// Uses that are one row.
typedef struct {
    Sums sums;
    const Use *heaviest;
    const Pattern *pattern; // of the instruction that says most of how the row walks memory
} Group;

typedef enum { BY_FUNCTION = 1, BY_LINE = 2, BY_OBJECT = 4, BY_CODE = 3, BY_ANY = 7 } Grouping;

typedef struct {
    Column column;
    double (*value)(const Study *study, const Group *group);
    unsigned bases;   // of Basis
    unsigned tables;  // of Grouping: those that have it
    unsigned printed; // those whose text shows it
} Figure;

#define FIGURE(name, expression)                                             \
    static double name(G_GNUC_UNUSED const Study *study, const Group *group) \
    {                                                                        \
        G_GNUC_UNUSED const Sums *sums = &group->sums;                       \
        return expression;                                                   \
    }

// Of accesses that no burst met, nothing is known.
#define IF_TRACED(value) (sums->accesses > 0 ? (value) : NAN)

FIGURE(weight, study->basis == BASIS_MODEL ? IF_TRACED(sums->weight) : sums->weight)
FIGURE(share, weight(study, group) / study->total.weight)
FIGURE(samples, sums->samples)
FIGURE(time_s, sums->weight * study->stacks->seconds_per_weight)
FIGURE(time_share, (study->basis == BASIS_TIME ? sums->weight : sums->time) / study->own_time)
FIGURE(latency, sums->latency / sums->latencies)
FIGURE(accesses, sums->accesses + sums->untraced)
FIGURE(l1_misses, IF_TRACED(sums->misses[0]))
FIGURE(l2_misses, IF_TRACED(sums->misses[1]))
FIGURE(llc_misses, IF_TRACED(study_last_level_misses(study, sums)))
FIGURE(tlb_misses, IF_TRACED(sums->tlb_misses))
FIGURE(l1_ratio, sums->misses[0] / sums->accesses)
FIGURE(llc_ratio, study_last_level_misses(study, sums) / sums->accesses)
FIGURE(tlb_ratio, sums->tlb_misses / sums->accesses)
FIGURE(used_share,
       sums->misses[0] > 0 ? fdim(1, sums->unused_bytes / sums->misses[0] / study->geometry.line_bytes) : NAN)
FIGURE(stride, group->pattern->stride ? fabs((double)group->pattern->stride) : NAN)
FIGURE(is_chased, sums->time > 0 ? 2 * sums->chased_time > sums->time : NAN)

// Among n lines drawn from N, about n(n - 1) / 2N pairs are equal.
static double footprint(const Study *study, const Group *group)
{
    const Pattern *pattern = group->pattern;
    double pairs = pattern->addresses * (pattern->addresses - 1) / 2;
    return pairs > 0 ? round(fmax(pairs / (pattern->repeats + 1), 1)) * study->geometry.line_bytes : NAN;
}

enum { SAMPLED = BASIS_HARDWARE | BASIS_TIME, COUNTS = BASIS_HARDWARE | BASIS_MODEL, ANY = SAMPLED | COUNTS };

// clang-format off
// The first two get their title and method from the study.
static const Figure figures[] = {
    { { "misses", NULL, UNIT_COUNT, .meaning = "How many there were of the kind that --metric chooses." },
      weight, COUNTS, BY_ANY, BY_ANY },
    { { "share", "Share", UNIT_RATIO, .meaning = "This row's part of the report's main figure." },
      share, ANY, BY_ANY, BY_ANY },
    { { "time_s", "Stall time", UNIT_SECONDS, METHOD_SAMPLED,
        .meaning = "The CPU time of the samples that came just after an access. It is time, and not misses." },
      time_s, BASIS_TIME, BY_ANY, BY_ANY },
    { { "time_share", "Of CPU time", UNIT_RATIO, METHOD_SAMPLED, .if_room = true,
        .meaning = "The share of the program's CPU time that was sampled just after these accesses." },
      time_share, ANY, BY_ANY, BY_FUNCTION | BY_OBJECT },
    { SAMPLES_COLUMN, samples, SAMPLED, BY_ANY },
    { { "latency_cycles", "Mean cycles", UNIT_COUNT, METHOD_SAMPLED, .if_room = true,
        .meaning = "How long such an access took." },
      latency, BASIS_HARDWARE, BY_ANY, BY_ANY },
    { { "l1_miss_ratio", "L1 miss", UNIT_RATIO, METHOD_MODELLED, .meaning = "Misses in L1, over accesses." },
      l1_ratio, BASIS_MODEL, BY_CODE, BY_CODE },
    { { "llc_miss_ratio", "LLC miss", UNIT_RATIO, METHOD_MODELLED, .if_room = true,
        .meaning = "Misses in the last level, over accesses." },
      llc_ratio, BASIS_MODEL, BY_CODE, BY_FUNCTION },
    { { "tlb_miss_ratio", "TLB miss", UNIT_RATIO, METHOD_MODELLED, .if_room = true,
        .meaning = "Walks of the page tables, over accesses." },
      tlb_ratio, BASIS_MODEL, BY_CODE, BY_FUNCTION },
    { { "accesses", "Accesses", UNIT_COUNT, METHOD_COUNTED, .if_room = true, .meaning = "Loads and stores that ran." },
      accesses, BASIS_MODEL, BY_CODE, BY_FUNCTION },
    { { "l1_misses", "L1 misses", UNIT_COUNT, METHOD_MODELLED, .if_room = true, .meaning = "Lines brought into L1." },
      l1_misses, BASIS_MODEL, BY_ANY, BY_OBJECT },
    { { "l2_misses", "L2 misses", UNIT_COUNT, METHOD_MODELLED, .meaning = "Lines brought into L2." },
      l2_misses, BASIS_MODEL, BY_ANY },
    { { "llc_misses", "Lines from memory", UNIT_COUNT, METHOD_MODELLED, .meaning = "Lines brought into the last level." },
      llc_misses, BASIS_MODEL, BY_ANY },
    { { "tlb_misses", "Page walks", UNIT_COUNT, METHOD_MODELLED, .meaning = "Misses in the TLB." },
      tlb_misses, BASIS_MODEL, BY_ANY },
    { { "used_share", "Line used", UNIT_RATIO, METHOD_MODELLED, .if_room = true,
        .meaning = "The part of each line that it brought into L1 that was used before the line left." },
      used_share, BASIS_MODEL, BY_ANY, BY_OBJECT },
    { { "stride_bytes", "Stride", UNIT_COUNT, .if_room = true,
        .meaning = "The bytes from one address to the next, where that is mostly the same." },
      stride, ANY, BY_LINE, BY_LINE },
    { { "chased", "Chased", UNIT_FLAG, .meaning = "Whether each address comes from what the turn before loaded." },
      is_chased, ANY, BY_LINE },
    { { "footprint_bytes", "Reaches", UNIT_BYTES, METHOD_MODELLED,
        .meaning = "About how much data it touches at least, by how seldom two samples share a cache line." },
      footprint, SAMPLED, BY_LINE },
};
// clang-format on

static double unless_few(const Sums *sums, double misses)
{
    return sums->accesses > 0 && misses < FEW_MISSES ? 0 : misses;
}

// With next to no misses of the main kind, those of L1 rank, and then the time.
static int compare_sums(const Sums *a, const Sums *b)
{
    int order = COMPARE(unless_few(a, a->weight), unless_few(b, b->weight));
    order = order ? order : COMPARE(unless_few(a, a->misses[0]), unless_few(b, b->misses[0]));
    order = order ? order : COMPARE(a->time, b->time);
    return order ? order : COMPARE(a->weight, b->weight);
}

static bool is_notable(const Study *study, const Sums *sums)
{
    return unless_few(sums, sums->weight) > NOTABLE_SHARE * study->total.weight ||
           unless_few(sums, sums->misses[0]) > NOTABLE_SHARE * study->total.misses[0] ||
           sums->time > NOTABLE_TIME_SHARE * study->own_time;
}

static int heavier_first(const void *a, const void *b)
{
    return compare_sums(&((const Group *)b)->sums, &((const Group *)a)->sums);
}

// A row that has only accesses that hit, or only time beside the hardware's misses, says nothing here.
static bool is_worth_a_row(Grouping by, const Sums *sums)
{
    return sums->weight > 0 || sums->misses[0] > 0 ||
           (by == BY_FUNCTION && sums->accesses + sums->untraced > 0);
}

static uint64_t key_of(const Study *study, Grouping by, Id frame, guint object)
{
    if (by == BY_OBJECT)
        return object;
    Level level = study_level(study, frame);
    return by == BY_LINE ? functions_number_line(study->stacks->functions, level) : level.function->index;
}

// The rows of a table, as Group, in their order.
static GArray *group_uses(const Study *study, Grouping by)
{
    static const Pattern no_pattern;
    GArray *groups = g_array_sized_new(false, false, sizeof(Group), study->uses->len);
    g_auto(IntMap) numbers = { 0 };
    ARRAY_FOR_EACH(const Use, use, study->uses) {
        Group *group = int_map_element(&numbers, key_of(study, by, use->frame, use->object), groups,
                                       &(Group){ .heaviest = use, .pattern = &no_pattern });
        sums_add(&group->sums, &use->sums);
        int order = compare_sums(&use->sums, &group->heaviest->sums);
        // However few its misses are, they are not of data that only hit.
        if (order ? order > 0 : use->sums.misses[0] > group->heaviest->sums.misses[0])
            group->heaviest = use;
    }
    for (guint i = 0; by == BY_LINE && i < study->patterns->len; i++) {
        const Pattern *pattern = &g_array_index(study->patterns, Pattern, i);
        Group *group =
            &g_array_index(groups, Group, int_map_get(&numbers, key_of(study, by, pattern->frame, 0)) - 1);
        group->pattern = pattern->weight > group->pattern->weight ? pattern : group->pattern;
    }
    guint kept = 0;
    ARRAY_FOR_EACH(const Group, group, groups)
        if (is_worth_a_row(by, &group->sums))
            g_array_index(groups, Group, kept++) = *group;
    g_array_sort(g_array_set_size(groups, kept), heavier_first);
    return groups;
}

static bool has_figure(const Study *study, Grouping by, const Figure *figure)
{
    return figure->bases & study->basis && figure->tables & by;
}

// The figures come first, and then `names`.
static Table *start_table(const Study *study, Grouping by, const char *id, const char *title,
                          const Column *names, Report *report)
{
    Column columns[2 * FIGURES_MAX] = { 0 }, *next = columns;
    for (const Figure *figure = figures; figure < figures + G_N_ELEMENTS(figures); figure++) {
        if (!has_figure(study, by, figure))
            continue;
        *next = figure->column;
        next->detail = !(figure->printed & by);
        next->title = next->title ? next->title : study_title(study);
        next->method = figure < figures + 2 ? study_method(study) : next->method;
        next++;
    }
    while (names->id)
        *next++ = *names++;
    Table *table = report_add_table(report, id, title, VIEW_TABLE, columns);
    table->text_rows = 1;
    return table;
}

static void add_row(const Study *study, Grouping by, const Group *group, const Cell *names, size_t name_count,
                    Table *table)
{
    Cell cells[2 * FIGURES_MAX];
    guint count = 0;
    for (const Figure *figure = figures; figure < figures + G_N_ELEMENTS(figures); figure++)
        if (has_figure(study, by, figure))
            cells[count++] = cell_number(figure->value(study, group));
    memcpy(cells + count, names, name_count * sizeof *names);
    table_add_row(table, cells, count + (guint)name_count);

    guint rows = table_row_count(table);
    if (rows <= (by == BY_FUNCTION ? TOP_FUNCTIONS : TOP_OTHERS) && is_notable(study, &group->sums))
        table->text_rows = rows;
}

void add_miss_functions_table(const Study *study, Report *report)
{
    static const Column names[] = { FUNCTION_COLUMNS(false, false), { 0 } };
    Table *table = start_table(study, BY_FUNCTION, "functions", "Functions", names, report);
    // The figures leave little room, and a function's name needs it more than its module's.
    table->columns[table_find_column(table, "module")].if_room = true;
    table->meaning = "The functions that made the accesses. An inlined function has a row of its own.";
    g_autoptr(GArray) groups = group_uses(study, BY_FUNCTION);
    ARRAY_FOR_EACH(const Group, group, groups) {
        const Cell cells[] = { FUNCTION_CELLS(study_level(study, group->heaviest->frame).function) };
        add_row(study, BY_FUNCTION, group, cells, G_N_ELEMENTS(cells), table);
    }
}

void add_miss_lines_table(const Study *study, Report *report)
{
    static const Column names[] = {
        FUNCTION_COLUMNS(true, true),
        { "file", "File", UNIT_PATH, .key = true },
        { "line", "Line", UNIT_ID, .key = true },
        { "text", "Source", UNIT_CODE },
        { "object", "Data", UNIT_TEXT, .if_room = true, .meaning = "The object that most of it is for." },
        { "where", "Where", UNIT_TEXT, .detail = true },
        { 0 },
    };
    Table *table = start_table(study, BY_LINE, "lines", "Lines", names, report);
    table->meaning =
        "The source lines that made the accesses. Code without lines has a row for each function.";
    g_autoptr(SourceText) source =
        source_text_new(study->recording, args_text(study->query->args, "src-dir"));
    g_autoptr(GArray) groups = group_uses(study, BY_LINE);
    ARRAY_FOR_EACH(const Group, group, groups) {
        Level level = study_level(study, group->heaviest->frame);
        const char *file = recording_text(study->recording, level.file);
        const Cell cells[] = {
            FUNCTION_CELLS(level.function),
            cell_text(file),
            cell_line(level.line),
            cell_text(source_text_line(source, level)),
            cell_text(study_named(study, group->heaviest->object)->name),
            cell_text(study_place(study, group->heaviest->frame, report)),
        };
        add_row(study, BY_LINE, group, cells, G_N_ELEMENTS(cells), table);
    }
    // Without its source, a row needs its function.
    for (guint row = 0; row < MIN(table_row_count(table), table->text_rows); row++)
        if (!table_cell(table, row, "text").text)
            table->columns[table_find_column(table, "function")].detail = false;
}

void add_miss_objects_table(const Study *study, Report *report)
{
    static const Column names[] = {
        { "object", "Object", UNIT_TEXT, .key = true },
        { "kind", "Kind", UNIT_TEXT, .detail = true, .meaning = "static, heap, stack or mapping." },
        { "bytes", "Size", UNIT_BYTES,
          .meaning = "That of the largest of this name. Heap blocks under 256 KiB have none." },
        { "allocated_in", "Allocated in", UNIT_FUNCTION, .detail = true },
        { "where", "Mostly by", UNIT_TEXT, .if_room = true, .meaning = "The line that has most of it." },
        { 0 },
    };
    Table *table = start_table(study, BY_OBJECT, "objects", "Data", names, report);
    table->meaning =
        "The data that was accessed: variables by name, and heap blocks by the line that allocated them.";
    const Recording *recording = study->recording;
    g_autoptr(GArray) groups = group_uses(study, BY_OBJECT);
    ARRAY_FOR_EACH(const Group, group, groups) {
        const NamedObject *named = study_named(study, group->heaviest->object);
        uint64_t bytes = recording_object(recording, named->largest)->size;
        const Function *origin = object_origin(recording, study->stacks->functions, named->largest).function;
        const Cell cells[] = {
            cell_text(named->name),
            cell_text(object_kind_name(recording, named->largest)),
            bytes ? cell_count(bytes) : cell_missing(),
            cell_text(origin ? origin->name : NULL),
            cell_text(study_place(study, group->heaviest->frame, report)),
        };
        add_row(study, BY_OBJECT, group, cells, G_N_ELEMENTS(cells), table);
    }
}
