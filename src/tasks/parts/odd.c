#include "tasks/parts/odd.h"

#include <stdlib.h>

enum { CELLS_MIN = 3, DEVIATIONS = 6 };

// The least difference that matters, however little the others differ among themselves.
static double margin_of(Unit unit, double usual)
{
    switch (unit) {
    case UNIT_RATIO:
        return 0.15;
    case UNIT_CELSIUS:
        return 10;
    case UNIT_HERTZ:
    case UNIT_MEGAHERTZ:
        return 0.1 * usual;
    case UNIT_SECONDS:
        return MAX(0.25 * usual, 0.1);
    case UNIT_COUNT:
    case UNIT_PER_SECOND:
        return MAX(0.5 * usual, 100);
    case UNIT_BYTES:
    case UNIT_BYTES_PER_SECOND:
        return MAX(0.25 * usual, 4.0 * MIB);
    default:
        return MAX(0.25 * usual, 0.1);
    }
}

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double sort_for_median(double *numbers, guint count)
{
    qsort(numbers, count, sizeof *numbers, compare_doubles);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

// The median of the distances from the median is a measure of spread that the odd ones do not widen.
static Spread spread_of_numbers(const Cell *cells, guint count, Unit unit, bool *is_odd)
{
    g_autofree double *numbers = g_new(double, count);
    guint known = 0;
    for (guint i = 0; i < count; i++)
        if (!isnan(cells[i].number))
            numbers[known++] = cells[i].number;
    if (!known)
        return (Spread){ cell_missing(), cell_missing(), cell_missing() };
    double usual = sort_for_median(numbers, known), farthest = 0;
    Spread spread = { cell_number(numbers[0]), cell_number(usual), cell_number(numbers[known - 1]) };
    for (guint i = 0; i < known; i++)
        numbers[i] = fabs(numbers[i] - usual);
    double margin = fmax(DEVIATIONS * sort_for_median(numbers, known), margin_of(unit, fabs(usual)));
    for (guint i = 0; i < count && known >= CELLS_MIN; i++) {
        double distance = fabs(cells[i].number - usual);
        spread.odd_count += is_odd[i] = distance > margin;
        if (is_odd[i] && distance > farthest) {
            farthest = distance;
            spread.oddest = i;
        }
    }
    return spread;
}

// Boyer and Moore's vote finds the majority, if there is one.
static Spread spread_of_texts(const Cell *cells, guint count, bool *is_odd)
{
    Spread spread = { cell_missing(), cell_missing(), cell_missing() };
    const char *usual = NULL;
    guint lead = 0, known = 0, alike = 0;
    for (guint i = 0; i < count; i++) {
        if (!cells[i].text)
            continue;
        known++;
        usual = lead ? usual : cells[i].text;
        lead = g_str_equal(usual, cells[i].text) ? lead + 1 : lead - 1;
    }
    for (guint i = 0; i < count; i++)
        alike += cells[i].text && g_strcmp0(usual, cells[i].text) == 0;
    if (2 * alike <= known)
        return spread;
    spread.usual = cell_text(usual);
    for (guint i = count; i--;) {
        spread.odd_count += is_odd[i] = cells[i].text && g_strcmp0(usual, cells[i].text) != 0;
        spread.oddest = is_odd[i] ? i : spread.oddest;
    }
    return spread;
}

Spread spread_of(const Cell *cells, guint count, Unit unit, bool *is_odd)
{
    memset(is_odd, 0, count * sizeof *is_odd);
    return unit_is_text(unit) ? spread_of_texts(cells, count, is_odd)
                              : spread_of_numbers(cells, count, unit, is_odd);
}
