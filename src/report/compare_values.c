#include "report/compare_values.h"

// Chance passes this 3 times in 1,000, which keeps false alarms rare among hundreds of rows.
#define STANDARD_ERRORS 3

// Time and misses are spent: where there is no row, there were none.
static bool is_spent(const Table *table, const Column *lead)
{
    g_autofree char *stem = g_strndup(lead->id, strlen(lead->id) - MIN(strlen(lead->id), strlen("_share")));
    g_autofree char *time = g_strconcat(stem, "_s", NULL);
    return lead->unit == UNIT_SECONDS || g_str_equal(lead->id, "misses") ||
           (g_str_has_suffix(lead->id, "_share") && table_find_column(table, time) >= 0);
}

Side side_new(const Table *table, const Column *lead)
{
    const char *range = report_fact(table->report, "range").text;
    Side side = {
        .table = table,
        .has_values = g_new(bool, table->column_count),
        .spent_column = is_spent(table, lead) ? table_find_column(table, lead->id) : -1,
        .saw_user = g_strcmp0(range, "kernel") != 0,
        .saw_kernel = g_strcmp0(range, "user") != 0,
    };
    for (guint i = 0; i < table->column_count; i++)
        side.has_values[i] = !table_row_count(table) || table_has_values(table, table->columns[i].id);

    int line = table_find_column(table, "line");
    if (line >= 0 && table->columns[line].key)
        side.lined_modules = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint row = 0; side.lined_modules && row < table_row_count(table); row++)
        if (table_cell(table, row, "module").text)
            g_hash_table_add(side.lined_modules, (char *)table_cell(table, row, "module").text);
    return side;
}

void side_clear(Side *side)
{
    g_free(side->has_values);
    g_clear_pointer(&side->lined_modules, g_hash_table_unref);
}

bool side_would_see(const Side *side, const Table *other, guint other_row)
{
    // Call paths are a choice of the hottest, each as long as its own report found useful.
    if (table_find_column(other, "path") >= 0)
        return false;
    // A part of the machine or a state that has no row was not there, or not measured.
    for (const Column *column = other->columns; column->id; column++)
        if (column->key &&
            g_strv_contains((const char *const[]){ "cpu", "node", "socket", "state", NULL }, column->id))
            return false;
    const char *module = table_cell(other, other_row, "module").text;
    if (!module)
        return true;
    if (side->lined_modules && !g_hash_table_contains(side->lined_modules, module))
        return false;
    return g_str_equal(module, "[kernel]") ? side->saw_kernel : side->saw_user;
}

static bool is_sampled_amount(const Column *column)
{
    return column->method == METHOD_SAMPLED && column->unit != UNIT_FACTOR && column->unit != UNIT_HERTZ;
}

// What took no time has no speed.
static bool is_speed(const Table *table, const Column *column)
{
    return g_str_has_suffix(column->id, "_per_s") && table_find_column(table, "flops_per_s") >= 0;
}

Cell side_cell(const Side *side, guint row, int column, bool would_see)
{
    if (column < 0)
        return cell_missing();
    if (row != NO_ROW)
        return table_row(side->table, row)[column];
    bool is_zero = would_see && side->has_values[column] &&
                   !is_speed(side->table, &side->table->columns[column]) &&
                   (column == side->spent_column || is_sampled_amount(&side->table->columns[column]));
    return is_zero ? cell_number(0) : cell_missing();
}

double side_grain(const Side *side, const char *id)
{
    const Table *table = side->table;
    int column = table_find_column(table, id), counts = table_find_column(table, "samples");
    if (column < 0 || !is_sampled_amount(&table->columns[column]))
        return NAN;
    double amount = 0, samples = 0;
    for (guint row = 0; counts >= 0 && row < table_row_count(table); row++) {
        const Cell *cells = table_row(table, row);
        if (cells[counts].number > 0 && cells[column].number > 0) {
            amount += cells[column].number;
            samples += cells[counts].number;
        }
    }
    if (samples > 0)
        return amount / samples;

    // The margin is one over the root of the profile's samples.
    double share = pow(report_fact(table->report, "share_margin").number, 2);
    if (table->columns[column].unit == UNIT_SECONDS)
        return share * report_fact(table->report, "sampled_cpu_s").number;
    return table->columns[column].unit == UNIT_RATIO ? share : NAN;
}

// If nothing changed, both sides sample one amount. Their counts are then Poisson's, or binomial for a share.
Cell is_within_noise(Unit unit, const double amounts[SIDES], const double grains[SIDES])
{
    // A side with no samples at all has no grain, and borrows the other's.
    double before = grains[BEFORE] > 0 ? grains[BEFORE] : grains[AFTER];
    double after = grains[AFTER] > 0 ? grains[AFTER] : before;
    double pooled = (amounts[BEFORE] * after + amounts[AFTER] * before) / (before + after);
    if (isnan(pooled))
        return cell_missing();
    double variance = pooled * (before + after) * (unit == UNIT_RATIO ? 1 - pooled : 1);
    // Sums of shares differ in their last bits.
    double margin = STANDARD_ERRORS * sqrt(fmax(variance, 0)) + before / 1000;
    return cell_number(fabs(amounts[AFTER] - amounts[BEFORE]) <= margin);
}
