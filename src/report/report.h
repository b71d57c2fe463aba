// A report: facts, findings, notes and typed tables. Tasks fill it, and every output draws it.
//
// A cell is a number, text or missing, and missing is never 0. Numbers are in base units: seconds, bytes,
// shares from 0 to 1. Text is valid UTF-8 that the report owns, but otherwise whatever a profiled program
// chose, so each output escapes it in its own way.
#pragma once

#include "base/common.h"

#include <math.h>

typedef enum {
    UNIT_TEXT,
    UNIT_FUNCTION,  // a function's name, whose template arguments may be left out for display
    UNIT_PATH,      // a file, whose folder may be left out for display
    UNIT_CODE,      // a line of source or assembly
    UNIT_ID_LIST,   // numbers with commas between them, which JSON gives as an array
    UNIT_CALL_PATH, // functions from caller to callee, with CALL_PATH_SEPARATOR between them
    UNIT_FLAG,      // 0 or 1
    UNIT_ID,        // a number that names something: a process, a CPU, a line
    UNIT_COUNT,
    UNIT_RATIO,  // a share, shown in percent
    UNIT_FACTOR, // a plain quotient, such as a speed-up
    UNIT_SECONDS,
    UNIT_BYTES,
    UNIT_HERTZ,
    UNIT_MEGAHERTZ,
    UNIT_PER_SECOND,
    UNIT_BYTES_PER_SECOND,
    UNIT_FLOPS, // floating-point operations
    UNIT_FLOPS_PER_SECOND,
    UNIT_WATTS,
    UNIT_JOULES,
    UNIT_CELSIUS,
    UNIT_OF_ROW, // whichever the row's cell `unit` names
} Unit;

#define CALL_PATH_SEPARATOR " → "

typedef enum { METHOD_NONE, METHOD_COUNTED, METHOD_SAMPLED, METHOD_MODELLED } Method;

// How a table is best drawn. A view finds its parts by the column ids named here. Its main value is the
// first column that has a method, and its label the first key column.
//
// A function is named by `function`, `variant` and `module`, and the browser links on those. It also reads
// `inlined`, `inlined_in`, `inlined_file` and `inlined_line`, and in a comparison ID_before, ID_after,
// `change`, `change_s` and `within_noise`.
typedef enum {
    VIEW_TABLE,
    VIEW_TREE,     // rows in depth-first order; `depth` is 0 at a root
    VIEW_FLAME,    // a tree of calls whose main value includes the children's
    VIEW_SERIES,   // `time_s` and measured columns; any other key columns split the rows into series
    VIEW_MATRIX,   // the first two key columns are the row and the column of the main value
    VIEW_TIMELINE, // the label is a lane, filled from `start_s` to `end_s` by `state` or by the main value
    VIEW_LISTING,  // `text` by `function`, `module`, `file`, `line` and, for assembly, `address`
    VIEW_ROOFLINE, // `flops_per_s` over `intensity`, under the table `roofs`: see text_roofline.h
} View;

typedef struct {
    const char *id;
    const char *title;
    Unit unit;
    Method method;       // of a measured number
    bool key;            // the key columns tell rows apart, and join two reports
    bool detail;         // left out of the text report
    bool if_room;        // left out of the text report where the terminal is narrow
    const char *meaning; // one sentence
} Column;

// Text if `text` is set; otherwise a number, which is NaN when missing.
typedef struct {
    const char *text;
    double number;
} Cell;

typedef struct Report Report;

typedef struct {
    Report *report;
    const char *id;
    const char *title;
    const char *meaning; // one sentence, or NULL
    View view;
    Column *columns;
    guint column_count;
    GArray *cells;   // of Cell, row by row
    guint text_rows; // how many rows the text report shows unless asked otherwise; 0 leaves the table out
    double least_text_share; // the text report leaves out the rows whose `share` is less
} Table;

typedef enum {
    FACT_HEADLINE, // what was measured, in brief
    FACT_TRUST,    // how far to trust it
    FACT_CONTEXT,  // the command, the machine, why collection ended
} FactGroup;

typedef struct {
    Column column;
    FactGroup group;
    Cell value;
} Fact;

typedef enum { SEVERITY_HIGH, SEVERITY_MEDIUM, SEVERITY_LOW } Severity;

typedef struct {
    const char *id;
    Severity severity;
    const char *where; // NULL if it concerns the whole run
    const char *evidence;
    const char *advice;
    const char *table; // the id of the table that holds the evidence, or NULL for the facts
    guint row;         // in that table
    double gain_s;     // by a model, the elapsed time that mending it could save; 0 if there is no estimate
} Finding;

struct Report {
    const char *task;
    const char *title;        // as in "Hotspots of ./app"
    const char *summary;      // the answer in a sentence or two, or NULL
    const char *next_command; // the one that goes deeper, or NULL
    GArray *facts;            // of Fact
    GArray *findings;         // of Finding, most important first
    GPtrArray *notes;         // of const char *
    GPtrArray *tables;        // of Table *
    GPtrArray *intervals;     // of Report *: a sub-report for each interval
    GHashTable *texts;        // owns every string
    uint32_t sonde_pid;       // that recorded, or 0. No finding is drawn from a row with this `pid`
};

Report *report_new(const char *task, const char *title);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

// A copy of `text` as valid UTF-8 that lives as long as the report. Equal texts give the same pointer.
const char *report_intern(Report *report, const char *text);
const char *report_printf(Report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

// These copy what they are given, strings included. `columns` ends with one that has no id.
void report_add_fact(Report *report, FactGroup group, Column column, Cell value);
void report_add_facts(Report *report, const Fact *facts, size_t count);
void report_add_finding(Report *report, Finding finding);
void report_add_note(Report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
Table *report_add_table(Report *report, const char *id, const char *title, View view, const Column *columns);
// Of another report's table.
Table *report_copy_table(Report *report, const Table *table, const char *id, const char *title);
void table_add_row(Table *table, const Cell *cells, guint count);

#define TABLE_ADD_ROW(table, ...)                       \
    do {                                                \
        const Cell row_[] = { __VA_ARGS__ };            \
        table_add_row(table, row_, G_N_ELEMENTS(row_)); \
    } while (0)

// NULL, or -1, if there is none with that id.
Fact *report_find_fact(const Report *report, const char *id);
Table *report_find_table(const Report *report, const char *id);
int table_find_column(const Table *table, const char *id);

// A fact's value; missing if there is none with that id.
Cell report_fact(const Report *report, const char *id);

// Missing if there is no such column.
Cell table_cell(const Table *table, guint row, const char *column_id);
// That of a cell, which is its column's unless that is UNIT_OF_ROW.
Unit table_unit(const Table *table, guint row, guint column);
// Whether there is such a column, and a cell in it that is not missing.
bool table_has_values(const Table *table, const char *column_id);

// Drops all but the table with this id, in sub-reports too.
void report_keep_only(Report *report, const char *table_id);

// The names that JSON uses. That of METHOD_NONE is NULL.
const char *unit_name(Unit unit);
// UNIT_FACTOR if no number has such a unit.
Unit unit_named(const char *name);
const char *method_name(Method method);
const char *view_name(View view);
const char *severity_name(Severity severity);
const char *fact_group_name(FactGroup group);

static inline bool unit_is_text(Unit unit)
{
    return unit <= UNIT_CALL_PATH;
}

static inline guint table_row_count(const Table *table)
{
    return table->column_count ? table->cells->len / table->column_count : 0;
}

static inline Cell *table_row(const Table *table, guint row)
{
    return &g_array_index(table->cells, Cell, (size_t)row * table->column_count);
}

static inline Cell cell_missing(void)
{
    return (Cell){ .number = NAN };
}

// NULL is missing.
static inline Cell cell_text(const char *text)
{
    return (Cell){ .text = text, .number = NAN };
}

// What is not finite, such as 0 / 0, is missing.
static inline Cell cell_number(double number)
{
    return (Cell){ .number = isfinite(number) ? number : NAN };
}

static inline Cell cell_count(uint64_t count)
{
    return cell_number((double)count);
}

// The number of a CPU, a node or the like, which is below 0 if it is unknown.
static inline Cell cell_id(int number)
{
    return number < 0 ? cell_missing() : cell_number(number);
}

static inline Cell cell_duration(uint64_t ns)
{
    return cell_number(seconds_of(ns));
}

static inline bool cell_is_missing(Cell cell)
{
    return !cell.text && isnan(cell.number);
}
