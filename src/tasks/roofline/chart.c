// The roofs as they were measured, and the chart: those roofs as the program's threads shared them, and the
// points that are worth drawing.
#include "tasks/profile/tables.h"
#include "tasks/roofline/tables.h"

enum { POINTS_OF_A_KIND_MAX = 40 };
#define DRAWN_SHARE_LEAST 0.005
#define DRAWN_PRECISION_SHARE_LEAST 0.1

const char *roof_title(RoofKind kind)
{
    static const char *const titles[ROOF_COUNT] = {
        "FP64",
        "FP64 without FMA",
        "FP64 scalar",
        "FP32",
        "FP32 without FMA",
        "FP32 scalar",
        "L1",
        "L1 with writes",
        "L2",
        "L2 with writes",
        "L3",
        "L3 with writes",
        "DRAM",
        "DRAM with writes",
    };
    return titles[kind];
}

static void add_roof_row(Table *table, RoofKind kind, guint threads, const Roof *roof)
{
    TABLE_ADD_ROW(table, cell_text(roof_name(kind)), cell_count(threads), cell_number(roof->per_s),
                  cell_text(unit_name(kind < ROOF_L1 ? UNIT_FLOPS_PER_SECOND : UNIT_BYTES_PER_SECOND)),
                  cell_text(*roof->instructions ? roof->instructions : NULL),
                  roof->bytes ? cell_count(roof->bytes) : cell_missing());
}

Table *add_roofs_table(const Roofs *roofs, Report *report)
{
    static const Column columns[] = {
        { "roof", "Roof", UNIT_TEXT, .key = true },
        { "threads", "Threads", UNIT_COUNT, .key = true },
        { "per_s", "Speed", UNIT_OF_ROW, METHOD_COUNTED,
          .meaning = "Of all the threads together, at their best." },
        { "unit", "Unit", UNIT_TEXT, .detail = true },
        { "instructions", "Instructions", UNIT_TEXT, .meaning = "The set that was fastest." },
        { "bytes", "Working set", UNIT_BYTES, .meaning = "The memory that each thread went through." },
        { 0 },
    };
    Table *table = report_add_table(report, "roofs", "Roofs", VIEW_TABLE, columns);
    table->meaning =
        "The fastest that this machine was seen to go. 'vector' and 'scalar' are without multiply-add. A "
        "level's own roof is for reads, and 'mixed' is for reads and writes together.";
    table->text_rows = 0;
    for (RoofKind kind = 0; kind < ROOF_COUNT; kind++)
        add_roof_row(table, kind, 1, &roofs->one[kind]);
    for (RoofKind kind = 0; kind < ROOF_COUNT && roofs->threads > 1; kind++)
        add_roof_row(table, kind, roofs->threads, &roofs->all[kind]);
    return table;
}

typedef struct {
    const Points *points;
    const Roofs *roofs;
    Table *table;
} Chart;

// A new row, in which all else is missing.
static guint add_row(Table *table, const char *kind, const char *name)
{
    g_autofree Cell *cells = g_new(Cell, table->column_count);
    for (guint i = 0; i < table->column_count; i++)
        cells[i] = i > 1 ? cell_missing() : cell_text(i ? name : kind);
    table_add_row(table, cells, table->column_count);
    return table_row_count(table) - 1;
}

static void set(Table *table, guint row, const char *id, Cell cell)
{
    cell.text = report_intern(table->report, cell.text);
    table_row(table, row)[table_find_column(table, id)] = cell;
}

static void draw_roof(const Chart *chart, RoofKind kind)
{
    double threads = chart->points ? point_threads(&chart->points->program, chart->points) : 1;
    double per_s = roof_per_thread(chart->roofs, kind, threads);
    if (isnan(per_s))
        return;
    Table *table = chart->table;
    guint row = add_row(table, "roof", roof_title(kind));
    set(table, row, "bound", cell_text(roof_name(kind)));
    set(table, row, kind < ROOF_L1 ? "flops_per_s" : "bytes_per_s", cell_number(per_s));
    if (kind >= ROOF_L1)
        set(table, row, "mixed_bytes_per_s", cell_number(roof_per_thread(chart->roofs, kind + 1, threads)));
}

// The precision that has most of the FLOPs gets its lower roofs too.
static void draw_roofs(const Chart *chart)
{
    const WorkRecord *work = chart->points ? &chart->points->program.work : &(WorkRecord){ 0 };
    double double_share = (double)work->double_flops / (double)work_flops(work);
    RoofKind main = double_share < 0.5 ? ROOF_FP32 : ROOF_FP64;
    if (fmin(double_share, 1 - double_share) >= DRAWN_PRECISION_SHARE_LEAST)
        draw_roof(chart, main == ROOF_FP64 ? ROOF_FP32 : ROOF_FP64);
    draw_roof(chart, main);
    if (chart->roofs->has_fma)
        draw_roof(chart, main + 1);
    draw_roof(chart, main + 2);
    for (int level = 0; level < MEMORY_LEVELS; level++)
        draw_roof(chart, roof_of_level(level));
}

static void name_code(Table *table, guint row, const Point *point)
{
    const Point *function = point->outer ? point->outer : point;
    set(table, row, "function", cell_text(function->function));
    set(table, row, "variant", cell_text(function->variant));
    set(table, row, "module", cell_text(function->module));
    if (!point->outer)
        return;
    set(table, row, "file", cell_text(point->file));
    set(table, row, "line", cell_line(point->line));
    set(table, row, "offset", cell_text(point->offset));
    set(table, row, "text", cell_text(point->text));
}

static void draw_point(const Chart *chart, const char *kind, const Point *point)
{
    static const char *const intensities[MEMORY_LEVELS] = { "intensity", "l2_intensity", "l3_intensity",
                                                            "dram_intensity" };
    Position at = position_of(point, chart->points, chart->roofs);
    if (!(at.flops_per_s > 0))
        return;
    Table *table = chart->table;
    guint row = add_row(table, kind, point == &chart->points->program ? "the whole program" : point->label);
    name_code(table, row, point);
    set(table, row, "time_s", cell_number(at.time_s));
    set(table, row, "flops_per_s", cell_number(at.flops_per_s));
    set(table, row, "bound", cell_bound(&at));
    set(table, row, "headroom", cell_number(at.headroom));
    set(table, row, "bound_intensity", cell_number(at.intensity));
    for (int level = 0; level < MEMORY_LEVELS; level++)
        set(table, row, intensities[level], cell_number(at.flops / at.bytes[level]));
    set(table, row, "samples", cell_count(point->samples));
}

static void draw_points(const Chart *chart, const char *kind, const GPtrArray *points)
{
    double least_ns = DRAWN_SHARE_LEAST * (double)point_time_ns(&chart->points->program);
    guint end = table_row_count(chart->table) + POINTS_OF_A_KIND_MAX;
    POINTERS_FOR_EACH(const Point, point, points)
        if (table_row_count(chart->table) < end && (point->label || (double)point_time_ns(point) >= least_ns))
            draw_point(chart, kind, point);
}

void add_chart_table(const Points *points, const Roofs *roofs, bool shows_regions, Report *report)
{
    // clang-format off
    const Column columns[] = {
        { "kind", "Kind", UNIT_TEXT, .key = true },
        { "name", "Name", UNIT_TEXT, .key = true },
        FUNCTION_COLUMNS(false, true),
        { "file", "File", UNIT_PATH, .key = true },
        { "line", "Line", UNIT_ID, .key = true },
        { "offset", "Offset", UNIT_TEXT, .key = true, .detail = true },
        { "text", "Source", UNIT_CODE, .detail = true },
        { "time_s", "Time", UNIT_SECONDS, METHOD_SAMPLED, .meaning = "Its CPU time, which the area of its point shows." },
        { "flops_per_s", "Speed", UNIT_FLOPS_PER_SECOND, METHOD_SAMPLED, .meaning = RATE_MEANING },
        { "bound", "Bound", UNIT_TEXT, METHOD_MODELLED, .meaning = BOUND_MEANING },
        { "headroom", "Headroom", UNIT_FACTOR, METHOD_MODELLED, .meaning = HEADROOM_MEANING },
        { "bound_intensity", "FLOP/B at its bound", UNIT_FACTOR, METHOD_MODELLED,
          .meaning = "Its intensity at the level that bounds it; at L1, if arithmetic does." },
        { "intensity", "FLOP/B at L1", UNIT_FACTOR, mix_method(points), .meaning = INTENSITY_MEANING },
        { "l2_intensity", "FLOP/B at L2", UNIT_FACTOR, METHOD_MODELLED, .detail = true },
        { "l3_intensity", "FLOP/B at L3", UNIT_FACTOR, METHOD_MODELLED, .detail = true },
        { "dram_intensity", "FLOP/B at DRAM", UNIT_FACTOR, METHOD_MODELLED, .detail = true },
        { "bytes_per_s", "Reads", UNIT_BYTES_PER_SECOND, METHOD_COUNTED, .meaning = "A roof's bandwidth for each thread." },
        { "mixed_bytes_per_s", "With writes", UNIT_BYTES_PER_SECOND, METHOD_COUNTED, .detail = true },
        SAMPLES_COLUMN,
        { 0 },
    };
    // clang-format on
    Chart chart = { points, roofs, report_add_table(report, "chart", "Roofline", VIEW_ROOFLINE, columns) };
    chart.table->meaning =
        "The speed of one busy thread over the FLOPs that it does for each byte, under that "
        "thread's part of the roofs.";
    if (points) {
        draw_point(&chart, "program", &points->program);
        if (shows_regions)
            draw_points(&chart, "region", points->lists[POINTS_OF_REGIONS]);
        draw_points(&chart, "function", points->lists[POINTS_OF_FUNCTIONS]);
        draw_points(&chart, "loop", points->lists[POINTS_OF_LOOPS]);
    }
    draw_roofs(&chart);
}
