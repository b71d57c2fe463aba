// The tables of points. They differ only in how a row is named.
#include "tasks/roofline/tables.h"

#include "base/text.h"
#include "tasks/profile/place.h"
#include "tasks/profile/tables.h"

enum { TEXT_ROWS = 6 };
// Stores to whole lines move twice their bytes, as each line is fetched and written back.
#define STRIDED_EXCESS 2.5

typedef struct {
    const Points *points;
    const Roofs *roofs;
    Table *table;
} Sheet;

// `names` go before the figures, and end with a column that has no id.
static Sheet sheet_new(const Points *points, const Roofs *roofs, const char *id, const char *title,
                       const Column *names, Report *report)
{
    Method flops = flops_method(points), mix = mix_method(points);
    Method time = g_str_equal(id, "regions") ? METHOD_COUNTED : METHOD_SAMPLED;
    // clang-format off
    const Column share = { "share", "Share", UNIT_RATIO, time, .meaning = "Its part of the program's CPU time." };
    const Column figures[] = {
        { "time_s", "Time", UNIT_SECONDS, time, .if_room = true, .meaning = "Its CPU time, of all threads together." },
        { "flops_per_s", "Speed", UNIT_FLOPS_PER_SECOND, time, .meaning = RATE_MEANING },
        { "bound", "Bound", UNIT_TEXT, METHOD_MODELLED, .meaning = BOUND_MEANING },
        { "headroom", "Headroom", UNIT_FACTOR, METHOD_MODELLED, .meaning = HEADROOM_MEANING },
        { "intensity", "FLOP/B", UNIT_FACTOR, mix, .if_room = true, .meaning = INTENSITY_MEANING },
        { "vector_share", "Vector", UNIT_RATIO, mix, .if_room = true, .meaning = "The share of its FLOPs that are done in vectors." },
        { "vector_bits", "Bits", UNIT_COUNT, mix, .if_room = true, .meaning = "The width of most of those vectors." },
        { "flops", "FLOPs", UNIT_FLOPS, flops, .if_room = true, .meaning = "Its floating-point operations. A multiply-add is two." },
        { "bytes", "Bytes", UNIT_BYTES, mix, .if_room = true, .meaning = "What its instructions load and store." },
        { "fused_share", "FMA", UNIT_RATIO, mix, .detail = true, .meaning = "The share of its FLOPs that multiply-adds do." },
        { "single_share", "FP32", UNIT_RATIO, mix, .detail = true, .meaning = "The share of its FLOPs in single or half precision." },
        { "flops_per_instruction", "FLOP/instruction", UNIT_FACTOR, mix, .detail = true },
        { "l2_bytes", "L2 traffic", UNIT_BYTES, METHOD_MODELLED, .detail = true, .meaning = "The lines that move between L1 and L2." },
        { "l3_bytes", "L3 traffic", UNIT_BYTES, METHOD_MODELLED, .detail = true, .meaning = "The lines that move between L2 and L3." },
        { "dram_bytes", "DRAM traffic", UNIT_BYTES, points->is_estimated ? METHOD_SAMPLED : METHOD_MODELLED, .detail = true,
          .meaning = "The lines that move between the last cache and memory." },
        { "strided", "Strided", UNIT_FLAG, METHOD_MODELLED, .detail = true, .meaning = "Whether it is known to use little of each line that it fetches." },
        { "bound_level", "Level", UNIT_ID, .detail = true, .meaning = "The bound as a number: 0 is arithmetic, 1 to 3 are caches, and 4 is DRAM." },
        { "threads", "Threads", UNIT_FACTOR, METHOD_SAMPLED, .detail = true, .meaning = "How many were in it at once, and shared the roofs." },
        { "kernel_s", "In the kernel", UNIT_SECONDS, METHOD_SAMPLED, .detail = true, .meaning = "The time of its page faults and system calls." },
        SAMPLES_COLUMN,
        { "where", "Where", UNIT_TEXT, .detail = true },
    };
    // clang-format on
    g_autoptr(GArray) columns = g_array_new(true, true, sizeof(Column));
    g_array_append_val(columns, share);
    for (; names->id; names++)
        g_array_append_vals(columns, names, 1);
    g_array_append_vals(columns, figures, G_N_ELEMENTS(figures));
    Table *table = report_add_table(report, id, title, VIEW_TABLE, (Column *)columns->data);
    table->text_rows = 0;
    return (Sheet){ points, roofs, table };
}

static const char *where_is(const Point *point, Report *report)
{
    const Point *function = point->outer ? point->outer : point;
    if (point->label)
        return report_printf(report, "region %s", point->label);
    if (point->file && point->line)
        return place_describe(function->function, point->file, point->line, report);
    return function->module
               ? report_printf(report, "%s in %s", function->function, text_basename(function->module))
               : function->function;
}

static void sheet_add(const Sheet *sheet, const Point *point, const Cell *names, guint count)
{
    const uint64_t *all_ns = sheet->points->program.time_ns;
    Position at = position_of(point, sheet->points, sheet->roofs);
    Cell share =
        cell_number(at.time_s / seconds_of(all_ns[TIME_COUNTED] + all_ns[TIME_KERNEL] + all_ns[TIME_NATIVE]));
    const Cell figures[] = {
        cell_number(at.time_s),
        cell_number(at.flops_per_s),
        cell_bound(&at),
        cell_number(at.headroom),
        cell_number(at.flops / at.bytes[0]),
        cell_number(at.vector_share),
        cell_number(at.vector_bits),
        cell_number(at.flops),
        cell_number(at.bytes[0]),
        cell_number(at.fused_share),
        cell_number(at.single_share),
        cell_number(at.flops_per_instruction),
        cell_number(at.bytes[1]),
        cell_number(at.bytes[2]),
        cell_number(at.bytes[LEVEL_DRAM]),
        cell_number(at.bytes[1] >= STRIDED_EXCESS * at.bytes[0] && at.bytes[1] > 0),
        cell_number(at.is_bounded ? at.level + 1.0 : NAN),
        cell_number(at.threads),
        all_ns[TIME_KERNEL] ? cell_duration(point->time_ns[TIME_KERNEL]) : cell_missing(),
        cell_count(point->samples),
        cell_text(where_is(point, sheet->table->report)),
    };
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(Cell));
    g_array_append_val(cells, share);
    g_array_append_vals(cells, names, count);
    g_array_append_vals(cells, figures, G_N_ELEMENTS(figures));
    table_add_row(sheet->table, (Cell *)cells->data, cells->len);
    // Rows with no speed to show are not worth a terminal's lines, unless there are no others.
    if (sheet->table->text_rows < TEXT_ROWS && (share.number >= 0.005 || !sheet->table->text_rows))
        sheet->table->text_rows++;
}

#define SHEET_ADD(sheet, point, ...)                           \
    do {                                                       \
        const Cell names_[] = { __VA_ARGS__ };                 \
        sheet_add(sheet, point, names_, G_N_ELEMENTS(names_)); \
    } while (0)

#define NAME_CELLS(point) \
    cell_text((point)->function), cell_text((point)->variant), cell_text((point)->module)

static bool is_of_interest(const Point *point)
{
    return point_time_ns(point) || point_flops(point);
}

void add_regions_table(const Points *points, const Roofs *roofs, Report *report)
{
    static const Column names[] = {
        { "region", "Region", UNIT_TEXT, .key = true },
        { "calls", "Calls", UNIT_COUNT, METHOD_COUNTED, .detail = true,
          .meaning = "Of all threads together." },
        { 0 },
    };
    Sheet sheet = sheet_new(points, roofs, "regions", "Regions", names, report);
    sheet.table->meaning =
        "What was done between the markers of each label, with all that was called from there.";
    POINTERS_FOR_EACH(const Point, region, points->lists[POINTS_OF_REGIONS])
        SHEET_ADD(&sheet, region, cell_text(region->label), cell_count(region->calls));
    sheet.table->text_rows = 4 * TEXT_ROWS;
}

void add_function_points_table(const Points *points, const Roofs *roofs, Report *report)
{
    static const Column names[] = {
        FUNCTION_COLUMNS(false, true),
        { "loop_share", "In loops", UNIT_RATIO, METHOD_SAMPLED, .detail = true,
          .meaning = "The share of its time that is in loops of its own." },
        { 0 },
    };
    Sheet sheet = sheet_new(points, roofs, "functions", "Functions", names, report);
    sheet.table->meaning =
        "Each function's own work, without that of its calls. Inlined code counts for its caller, "
        "unless it has a loop.";
    POINTERS_FOR_EACH(const Point, point, points->lists[POINTS_OF_FUNCTIONS])
        if (is_of_interest(point))
            SHEET_ADD(&sheet, point, NAME_CELLS(point),
                      cell_number((double)point->looped_ns / (double)point->time_ns[TIME_COUNTED]));
}

void add_loops_table(const Points *points, const Roofs *roofs, Report *report)
{
    static const Column names[] = {
        FUNCTION_COLUMNS(false, true),
        { "file", "File", UNIT_PATH, .key = true },
        { "line", "Line", UNIT_ID, .key = true },
        { "offset", "Offset", UNIT_TEXT, .key = true, .if_room = true,
          .meaning = "Where it starts in its function, if it has no line." },
        { "last_line", "Last line", UNIT_ID, .detail = true },
        { "text", "Source", UNIT_CODE, .detail = true },
        { "unoptimised", "Unoptimised", UNIT_FLAG, .detail = true,
          .meaning = "Whether it is known to have been compiled without optimisation." },
        { "leftover", "Leftover", UNIT_FLAG, .detail = true,
          .meaning =
              "Whether its own work is likely to be the last few turns of a vectorised loop inside it." },
        { 0 },
    };
    Sheet sheet = sheet_new(points, roofs, "loops", "Loops", names, report);
    sheet.table->meaning = "Each loop's own work, without that of its calls and of the loops inside it.";
    POINTERS_FOR_EACH(const Point, loop, points->lists[POINTS_OF_LOOPS])
        if (is_of_interest(loop))
            SHEET_ADD(&sheet, loop, NAME_CELLS(loop->outer), cell_text(loop->file), cell_line(loop->line),
                      cell_text(loop->offset), cell_line(loop->last_line), cell_text(loop->text),
                      cell_number(loop->is_unoptimised),
                      cell_number(loop->has_inner_loop &&
                                  position_of(loop->outer, points, roofs).vector_share >= 0.5));
}
