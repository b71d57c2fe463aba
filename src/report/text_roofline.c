#include "report/text_roofline.h"

#include "base/text.h"
#include "report/compare_pairs.h"
#include "report/format.h"
#include "report/text_table.h"

enum { ROWS = 13, COLUMNS_MIN = 20, COLUMNS_MAX = 72, AXIS_WIDTH = 9, LABEL_WIDTH = 18, POINTS_MAX = 6 };
// A Braille character is a grid of dots.
enum { DOTS_ACROSS = 2, DOTS_DOWN = 4, BRAILLE = 0x2800 };

// Powers of ten.
typedef struct {
    double x, y;
} Spot;

typedef struct {
    const Table *table;
    bool is_comparison;
    guint points[POINTS_MAX], point_count; // rows
    double peak, widest;                   // the highest of each kind of roof, as powers of ten
    Spot low, high;
    int columns;
    gunichar cells[ROWS][COLUMNS_MAX];
    bool is_mark[ROWS][COLUMNS_MAX];
    const char *labels[ROWS]; // of level roofs
} Plot;

static Cell figure(const Plot *plot, guint row, const char *id, int side)
{
    g_autofree char *full = g_strconcat(id,
                                        !plot->is_comparison ? ""
                                        : side == BEFORE     ? "_before"
                                                             : "_after",
                                        NULL);
    return plot->is_comparison || side == AFTER ? table_cell(plot->table, row, full) : cell_missing();
}

// NaN unless the figure is above 0.
static double power_of(const Plot *plot, guint row, const char *id, int side)
{
    double number = figure(plot, row, id, side).number;
    return number > 0 ? log10(number) : NAN;
}

static Spot spot_of(const Plot *plot, guint row, int side)
{
    Spot spot = { power_of(plot, row, "bound_intensity", side), power_of(plot, row, "flops_per_s", side) };
    return isnan(spot.x + spot.y) ? (Spot){ NAN, NAN } : spot;
}

static bool is_kind(const Plot *plot, guint row, const char *kind)
{
    return g_strcmp0(table_cell(plot->table, row, "kind").text, kind) == 0;
}

static void choose_points(Plot *plot, const char *kind)
{
    for (guint row = 0; row < table_row_count(plot->table) && plot->point_count < POINTS_MAX; row++)
        if (is_kind(plot, row, kind) &&
            !isnan(fmax(spot_of(plot, row, BEFORE).x, spot_of(plot, row, AFTER).x)))
            plot->points[plot->point_count++] = row;
}

static void include(Plot *plot, Spot spot)
{
    plot->low = (Spot){ fmin(plot->low.x, spot.x), fmin(plot->low.y, spot.y) };
    plot->high = (Spot){ fmax(plot->high.x, spot.x), fmax(plot->high.y, spot.y) };
}

// It holds every point, and every corner where a sloping roof meets the peak.
static bool choose_range(Plot *plot)
{
    plot->low = plot->high = (Spot){ NAN, NAN };
    plot->peak = plot->widest = NAN;
    for (guint row = 0; row < table_row_count(plot->table); row++) {
        if (is_kind(plot, row, "roof")) {
            plot->peak = fmax(plot->peak, power_of(plot, row, "flops_per_s", AFTER));
            include(plot, (Spot){ NAN, power_of(plot, row, "flops_per_s", AFTER) });
        }
    }
    for (guint row = 0; row < table_row_count(plot->table); row++) {
        double bandwidth = is_kind(plot, row, "roof") ? power_of(plot, row, "bytes_per_s", AFTER) : NAN;
        plot->widest = fmax(plot->widest, bandwidth);
        include(plot, (Spot){ plot->peak - bandwidth, NAN });
    }
    for (guint i = 0; i < plot->point_count; i++)
        for (int side = 0; side < SIDES; side++)
            include(plot, spot_of(plot, plot->points[i], side));
    plot->low = (Spot){ plot->low.x - 0.8, plot->low.y - 0.4 };
    plot->high = (Spot){ plot->high.x + 0.3, plot->high.y + 0.1 };
    return !isnan(plot->low.x + plot->low.y);
}

// In characters from the top left corner.
static Spot place_of(const Plot *plot, Spot spot)
{
    return (Spot){ (spot.x - plot->low.x) / (plot->high.x - plot->low.x) * plot->columns,
                   (plot->high.y - spot.y) / (plot->high.y - plot->low.y) * ROWS };
}

static bool is_inside(const Plot *plot, Spot place)
{
    return place.x >= 0 && place.x < plot->columns && place.y >= 0 && place.y < ROWS;
}

// One dot in every `stride`.
static void draw_line(Plot *plot, Spot from, Spot to, int stride)
{
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = { { 1, 8 }, { 2, 16 }, { 4, 32 }, { 64, 128 } };
    Spot a = place_of(plot, from), b = place_of(plot, to);
    double dots = fmax(fabs(b.x - a.x) * DOTS_ACROSS, fabs(b.y - a.y) * DOTS_DOWN);
    for (int dot = 0; dot < dots; dot += stride) {
        Spot at = { a.x + (b.x - a.x) * dot / dots, a.y + (b.y - a.y) * dot / dots };
        gunichar *cell = is_inside(plot, at) ? &plot->cells[(int)at.y][(int)at.x] : NULL;
        if (cell && (!*cell || *cell >= BRAILLE))
            *cell |=
                BRAILLE | bits[(int)(at.y * DOTS_DOWN) % DOTS_DOWN][(int)(at.x * DOTS_ACROSS) % DOTS_ACROSS];
    }
}

static void draw_sloping_roof(Plot *plot, const char *name, double bandwidth)
{
    double x = fmax(plot->low.x, plot->low.y - bandwidth);
    Spot start = { x, x + bandwidth }, place = place_of(plot, start);
    draw_line(plot, start, (Spot){ plot->peak - bandwidth, plot->peak }, 1);
    int row = CLAMP((int)place.y, 0, ROWS - 1), column = MAX((int)place.x, 0);
    for (; name && *name && column < plot->columns; name++)
        plot->cells[row][column++] = g_ascii_isgraph(*name) ? (gunichar)*name : ' ';
}

static void draw_roof(Plot *plot, guint row)
{
    const char *name = table_cell(plot->table, row, "name").text;
    double height = power_of(plot, row, "flops_per_s", AFTER),
           bandwidth = power_of(plot, row, "bytes_per_s", AFTER);
    if (!isnan(bandwidth + plot->peak))
        draw_sloping_roof(plot, name, bandwidth);
    if (isnan(height))
        return;
    // Of two that are as good as level, the first will do.
    Spot end = { plot->high.x, height };
    const char **label = &plot->labels[(int)place_of(plot, end).y];
    if (!*label)
        draw_line(plot, (Spot){ fmax(plot->low.x, height - plot->widest), height }, end,
                  height < plot->peak ? 2 : 1);
    *label = *label ? *label : name;
}

// A mark steps aside for an earlier one.
static void draw_mark(Plot *plot, Spot spot, char letter)
{
    Spot place = place_of(plot, spot);
    while (is_inside(plot, place) && plot->is_mark[(int)place.y][(int)place.x])
        place.x++;
    if (!is_inside(plot, place))
        return;
    plot->cells[(int)place.y][(int)place.x] = (gunichar)letter;
    plot->is_mark[(int)place.y][(int)place.x] = true;
}

static void draw(Plot *plot)
{
    for (guint row = 0; row < table_row_count(plot->table); row++)
        if (is_kind(plot, row, "roof"))
            draw_roof(plot, row);
    for (guint i = 0; i < plot->point_count; i++) {
        Spot before = spot_of(plot, plot->points[i], BEFORE), after = spot_of(plot, plot->points[i], AFTER);
        draw_line(plot, before, after, 3);
        draw_mark(plot, after, (char)('A' + i));
        draw_mark(plot, before, (char)('a' + i));
    }
}

static void print_row(const Plot *plot, int row, const TextStyle *style, FILE *out)
{
    double step = (plot->high.y - plot->low.y) / ROWS, top = plot->high.y - row * step;
    bool has_tick = floor(top) > top - step;
    g_autofree char *tick = has_tick ? format_cell(UNIT_FLOPS, cell_number(pow(10, floor(top)))) : NULL;
    fprintf(out, "%*s %s", AXIS_WIDTH - 2, has_tick ? tick : "", has_tick ? "┤" : "│");
    int end = plot->columns;
    while (end && !plot->labels[row] && !plot->cells[row][end - 1])
        end--;
    for (int column = 0; column < end; column++) {
        char text[8] = "";
        g_unichar_to_utf8(plot->cells[row][column] ? plot->cells[row][column] : ' ', text);
        if (plot->is_mark[row][column])
            text_print_in(INK_RED, text, style, out);
        else
            fputs(text, out);
    }
    g_autofree char *label = plot->labels[row] ? text_printable(plot->labels[row]) : NULL;
    fprintf(out, "%s%s\n", label ? " " : "", label ? label : "");
}

static void print_x_axis(const Plot *plot, FILE *out)
{
    g_autoptr(GString) ticks = g_string_new(NULL);
    double step = (plot->high.x - plot->low.x) / plot->columns;
    fprintf(out, "%*s└", AXIS_WIDTH - 1, "");
    for (int column = 0; column < plot->columns; column++) {
        double left = plot->low.x + column * step;
        bool has_tick = ceil(left) < left + step && (!ticks->len || (int)ticks->len < column);
        fputs(has_tick ? "┬" : "─", out);
        if (has_tick)
            g_string_append_printf(ticks, "%*s%g", column - (int)ticks->len, "", pow(10, ceil(left)));
    }
    fprintf(out, " FLOP/byte\n%*s%s\n", AXIS_WIDTH, "", ticks->str);
}

static void add_roof_keys(const Plot *plot, GPtrArray *keys)
{
    for (guint row = 0; row < table_row_count(plot->table); row++) {
        Cell bandwidth = figure(plot, row, "bytes_per_s", AFTER),
             peak = figure(plot, row, "flops_per_s", AFTER);
        if (!is_kind(plot, row, "roof") ||
            (cell_is_missing(bandwidth) && !(log10(peak.number) >= plot->peak)))
            continue;
        g_autofree char *value = cell_is_missing(bandwidth) ? format_cell(UNIT_FLOPS_PER_SECOND, peak)
                                                            : format_cell(UNIT_BYTES_PER_SECOND, bandwidth);
        g_ptr_array_add(keys, g_strjoin(": ", table_cell(plot->table, row, "name").text, value, NULL));
    }
}

static void add_point_keys(const Plot *plot, GPtrArray *keys)
{
    enum { NAME_WIDTH = 34 };
    for (guint i = 0; i < plot->point_count; i++) {
        const char *function = table_cell(plot->table, plot->points[i], "function").text;
        Cell name = function ? cell_text(function) : table_cell(plot->table, plot->points[i], "name");
        g_autofree char *printable = text_printable(name.text ? name.text : ""),
                        *fitted = format_to_fit(UNIT_FUNCTION, printable, NAME_WIDTH);
        g_ptr_array_add(keys, plot->is_comparison ? g_strdup_printf("%c→%c %s", 'a' + i, 'A' + i, fitted)
                                                  : g_strdup_printf("%c %s", 'A' + i, fitted));
    }
}

void text_print_roofline(const Table *table, const TextStyle *style, FILE *out, GPtrArray *keys)
{
    Plot plot = { table, table_find_column(table, "flops_per_s_after") >= 0,
                  .columns = CLAMP(style->width - AXIS_WIDTH - LABEL_WIDTH, COLUMNS_MIN, COLUMNS_MAX) };
    // The program is the one point that both runs are sure to have.
    if (plot.is_comparison)
        choose_points(&plot, "program");
    guint first = plot.point_count;
    choose_points(&plot, "region");
    if (plot.point_count == first)
        choose_points(&plot, "function");
    if (!plot.point_count)
        choose_points(&plot, "program");
    if (!table->text_rows || !choose_range(&plot))
        return;
    draw(&plot);

    fputc('\n', out);
    text_print_in(INK_BOLD, table->title, style, out);
    text_print_in(INK_DIM, " (FLOP/s of one busy thread)", style, out);
    fputc('\n', out);
    for (int row = 0; row < ROWS; row++)
        print_row(&plot, row, style, out);
    print_x_axis(&plot, out);
    add_point_keys(&plot, keys);
    add_roof_keys(&plot, keys);
}
