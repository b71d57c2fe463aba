// Made-up reports for the viewer's tests and benchmark, written as HTML to standard output:
// sample_report views | diff | inlined | empty | stacks COUNT
#include "report/render.h"

#include <stdlib.h>

#define MARKUP "</script><!--<img src=x onerror=alert(1)>&amp;\"'"
#define LONG_NAME                                                                                        \
    "std::_Hashtable<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >, "  \
    "std::pair<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > const, "  \
    "std::vector<double, std::allocator<double> > >, std::__detail::_Select1st, std::equal_to<void> >::" \
    "_M_find_before_node"

#define KEY(id_, title_, unit_) ((Column){ .id = (id_), .title = (title_), .unit = (unit_), .key = true })
#define PLAIN(id_, title_, unit_) ((Column){ .id = (id_), .title = (title_), .unit = (unit_) })
#define SAMPLED(id_, title_, unit_) \
    ((Column){ (id_), (title_), (unit_), METHOD_SAMPLED, .meaning = "The meaning of " id_ "." })
#define FUNCTION_COLUMNS                                                            \
    KEY("function", "Function", UNIT_FUNCTION), KEY("module", "Module", UNIT_PATH), \
        KEY("variant", "Variant", UNIT_TEXT)
#define FUNCTION_CELLS(function) \
    cell_text((function).name), cell_text((function).module), cell_text((function).variant)
#define ADD_TABLE(report, id, title, view, ...) \
    report_add_table(report, id, title, view, (const Column[]){ __VA_ARGS__, { 0 } })

#define RUN_S 10.0

typedef struct {
    const char *name;
    const char *module;
    const char *variant;
} Function;

static const Function main_function = { "main", "/opt/app" };
static const Function solve = { "solve", "/opt/app" };
static const Function multiply = { "multiply", "/opt/app" };
static const Function copy_int = { "copy", "/opt/app", "(int)" };
static const Function copy_double = { "copy", "/opt/app", "(double)" };
static const Function markup = { MARKUP, "/lib/__proto__" };
static const Function prototype = { "__proto__", "/lib/__proto__" };
static const Function find_node = { LONG_NAME, "/lib/libstdc++.so.6" };
static const Function unsampled = { "[kernel, not sampled]" };

static void add_facts(Report *report)
{
    Column elapsed = { "elapsed_s", "Elapsed", UNIT_SECONDS, METHOD_COUNTED, .meaning = "By the clock." };
    report_add_fact(report, FACT_HEADLINE, elapsed, cell_number(RUN_S));
    report_add_fact(report, FACT_HEADLINE, SAMPLED("ipc", "Instructions per cycle", UNIT_FACTOR),
                    cell_missing());
    report_add_fact(report, FACT_HEADLINE, (Column){ "bytes", "Moved", UNIT_BYTES, METHOD_MODELLED },
                    cell_count(3 * GIB / 2));
    report_add_fact(report, FACT_TRUST, SAMPLED("lost_samples", "Lost samples", UNIT_COUNT), cell_count(0));
    report_add_fact(report, FACT_CONTEXT, PLAIN("command", "Command", UNIT_CODE), cell_text("./app " MARKUP));
    report_add_fact(report, FACT_CONTEXT, PLAIN("end_cause", "Ended because", UNIT_TEXT),
                    cell_text("workload exited"));
    report_add_note(report, "A note with %s", MARKUP);
    report_add_finding(report, (Finding){ "strided-access", SEVERITY_HIGH, "multiply at app.c:12",
                                          "Each step skips a row.", "Swap the loops.", "functions", 1 });
    report_add_finding(report,
                       (Finding){ "deep-recursion", SEVERITY_MEDIUM, MARKUP, MARKUP, MARKUP, "stacks", 3 });
    report_add_finding(report, (Finding){ "mostly-waiting", SEVERITY_LOW, NULL, "It waits.", "Wait less." });
}

static void add_functions(Report *report)
{
    Column samples = SAMPLED("samples", "Samples", UNIT_COUNT);
    samples.detail = true;
    Table *table = ADD_TABLE(report, "functions", "Functions", VIEW_TABLE,
                             SAMPLED("self_share", "Self", UNIT_RATIO), samples, FUNCTION_COLUMNS);
    const struct {
        Function function;
        double share;
    } rows[] = { { solve, 0.1 },        { multiply, 0.5 },    { markup, NAN },
                 { prototype, 0.05 },   { find_node, 0.05 },  { copy_int, 0.08 },
                 { copy_double, 0.02 }, { main_function, 0 }, { unsampled, 0.1 } };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        TABLE_ADD_ROW(table, cell_number(rows[i].share), cell_number(rows[i].share * 10000),
                      FUNCTION_CELLS(rows[i].function));

    table = ADD_TABLE(report, "paths", "Paths", VIEW_TABLE, SAMPLED("share", "Share", UNIT_RATIO),
                      KEY("path", "Path", UNIT_CALL_PATH));
    TABLE_ADD_ROW(table, cell_number(0.3), cell_text("main → solve → solve → multiply"));
    TABLE_ADD_ROW(table, cell_number(0.05), cell_text("main → " MARKUP " → " LONG_NAME));
}

static Table *add_flame(Report *report)
{
    return ADD_TABLE(report, "stacks", "Flame graph", VIEW_FLAME, PLAIN("depth", "Depth", UNIT_ID),
                     FUNCTION_COLUMNS, SAMPLED("total_share", "Total", UNIT_RATIO),
                     SAMPLED("total_s", "Total time", UNIT_SECONDS));
}

static void add_call(Table *flame, guint depth, Function function, double share)
{
    TABLE_ADD_ROW(flame, cell_count(depth), FUNCTION_CELLS(function), cell_number(share),
                  cell_number(share * RUN_S));
}

static void add_stacks(Report *report)
{
    Table *flame = add_flame(report);
    add_call(flame, 0, main_function, 0.9);
    add_call(flame, 1, solve, 0.6);
    add_call(flame, 2, solve, 0.4);
    add_call(flame, 3, solve, 0.3);
    add_call(flame, 4, multiply, 0.3);
    add_call(flame, 2, multiply, 0.2);
    add_call(flame, 1, markup, 0.2);
    add_call(flame, 2, prototype, 0.05);
    add_call(flame, 2, find_node, 0.05);
    add_call(flame, 2, copy_double, 0.02);
    add_call(flame, 1, copy_int, 0.08);
    add_call(flame, 0, unsampled, 0.1);
}

static void add_code(Table *table, Cell line, const char *address, const char *text, double share)
{
    TABLE_ADD_ROW(table, FUNCTION_CELLS(multiply), cell_text(cell_is_missing(line) ? NULL : "/src/app.c"),
                  line, cell_text(address), cell_text(text), cell_number(share));
}

static void add_listings(Report *report)
{
    const Column columns[] = { FUNCTION_COLUMNS,
                               KEY("file", "File", UNIT_PATH),
                               KEY("line", "Line", UNIT_ID),
                               KEY("address", "Address", UNIT_CODE),
                               PLAIN("text", "Text", UNIT_CODE),
                               SAMPLED("self_share", "Self", UNIT_RATIO),
                               { 0 } };
    Table *source = report_add_table(report, "source", "Source", VIEW_LISTING, columns);
    add_code(source, cell_count(10), NULL, "// " MARKUP, 0);
    add_code(source, cell_count(11), NULL, "for (int k = 0; k < n; k++)", 0.1);
    add_code(source, cell_count(12), NULL, "\tsum += a[k] * b[k * n];", 0.4);

    Table *assembly = report_add_table(report, "assembly", "Assembly", VIEW_LISTING, columns);
    add_code(assembly, cell_missing(), "1000", "pxor xmm0, xmm0", 0);
    add_code(assembly, cell_count(12), "1004", "mulsd xmm1, [rdx]", 0.3);
    add_code(assembly, cell_count(11), "1008", "add rax, 8", 0.1);
    add_code(assembly, cell_count(12), "100c", "addsd xmm0, xmm1", 0.1);
}

// A function with source but no instructions of its own, and a host of which only two pieces are listed.
static void fill_inlined(Report *report)
{
    Column share = SAMPLED("self_share", "Self", UNIT_RATIO), line = PLAIN("line", "Line", UNIT_ID);
    Table *table = ADD_TABLE(report, "functions", "Functions", VIEW_TABLE, FUNCTION_COLUMNS,
                             PLAIN("inlined_in", "Inlined in", UNIT_FUNCTION));
    TABLE_ADD_ROW(table, FUNCTION_CELLS(multiply), cell_text(solve.name));

    table = ADD_TABLE(report, "source", "Source", VIEW_LISTING, FUNCTION_COLUMNS, share, line);
    TABLE_ADD_ROW(table, FUNCTION_CELLS(multiply), cell_number(0.5), cell_count(3));
    TABLE_ADD_ROW(table, FUNCTION_CELLS(solve), cell_number(0), cell_count(20));

    table = ADD_TABLE(report, "assembly", "Assembly", VIEW_LISTING, FUNCTION_COLUMNS, share, line,
                      KEY("address", "Address", UNIT_TEXT), PLAIN("inlined_line", "Inlined line", UNIT_ID));
    TABLE_ADD_ROW(table, FUNCTION_CELLS(solve), cell_number(0), cell_count(20), cell_text("10"),
                  cell_count(2));
    TABLE_ADD_ROW(table, FUNCTION_CELLS(solve), cell_number(0.5), cell_count(20), cell_text("90"),
                  cell_count(3));
}

static void add_tree(Report *report)
{
    Table *tree = ADD_TABLE(report, "tree", "Top-down", VIEW_TREE, PLAIN("depth", "Depth", UNIT_ID),
                            KEY("node", "Node", UNIT_TEXT), SAMPLED("share", "Share", UNIT_RATIO));
    TABLE_ADD_ROW(tree, cell_count(0), cell_text("Retiring"), cell_number(0.3));
    TABLE_ADD_ROW(tree, cell_count(0), cell_text("Backend Bound"), cell_number(0.7));
    TABLE_ADD_ROW(tree, cell_count(1), cell_text("Core Bound"), cell_number(0.2));
    TABLE_ADD_ROW(tree, cell_count(1), cell_text("Memory Bound"), cell_number(0.5));
    TABLE_ADD_ROW(tree, cell_count(2), cell_text("DRAM Bound"), cell_missing());
}

static void add_charts(Report *report)
{
    Table *series = ADD_TABLE(report, "traffic", "Traffic", VIEW_SERIES, KEY("time_s", "Time", UNIT_SECONDS),
                              KEY("node", "Node", UNIT_ID), SAMPLED("bytes", "Read", UNIT_BYTES));
    for (guint time_s = 0; time_s <= 10; time_s++) {
        TABLE_ADD_ROW(series, cell_count(time_s), cell_count(0), cell_count(time_s * MIB));
        TABLE_ADD_ROW(series, cell_count(time_s), cell_count(1),
                      time_s == 5 ? cell_missing() : cell_count(3 * MIB));
    }

    Table *matrix = ADD_TABLE(report, "matrix", "Messages", VIEW_MATRIX, KEY("source", "Source", UNIT_ID),
                              KEY("target", "Target", UNIT_ID), SAMPLED("messages", "Messages", UNIT_COUNT));
    for (guint source = 12; source--;)
        for (guint target = 0; target < 12; target++)
            if (source != target)
                TABLE_ADD_ROW(matrix, cell_count(source), cell_count(target),
                              cell_count(100 * source + target));

    Table *timeline = ADD_TABLE(report, "states", "States", VIEW_TIMELINE, KEY("thread", "Thread", UNIT_TEXT),
                                KEY("start_s", "Start", UNIT_SECONDS), PLAIN("end_s", "End", UNIT_SECONDS),
                                PLAIN("state", "State", UNIT_TEXT));
    const char *const threads[] = { "worker", "__proto__", MARKUP };
    const char *const states[] = { "running", "runnable", "blocked" };
    for (guint thread = 0; thread < G_N_ELEMENTS(threads); thread++)
        for (guint start_s = thread; start_s < 10; start_s++)
            TABLE_ADD_ROW(timeline, cell_text(threads[thread]), cell_count(start_s), cell_count(start_s + 1),
                          cell_text(states[(start_s + thread) % 3]));
}

// Each of its tables has something measured, something that is 0 and something missing.
static void add_gaps(Report *report)
{
    Table *timeline =
        ADD_TABLE(report, "activity", "Activity", VIEW_TIMELINE, KEY("thread", "Thread", UNIT_TEXT),
                  KEY("start_s", "Start", UNIT_SECONDS), PLAIN("end_s", "End", UNIT_SECONDS),
                  SAMPLED("busy_share", "Busy", UNIT_RATIO));
    Table *series = ADD_TABLE(report, "usage", "Usage", VIEW_SERIES, KEY("time_s", "Time", UNIT_SECONDS),
                              SAMPLED("cpus", "Busy CPUs", UNIT_FACTOR));
    const double values[] = { 1, 0, NAN };
    for (guint i = 0; i < G_N_ELEMENTS(values); i++) {
        TABLE_ADD_ROW(timeline, cell_text("worker"), cell_count(i), cell_count(i + 1),
                      cell_number(values[i]));
        TABLE_ADD_ROW(series, cell_count(i), cell_number(values[i]));
    }
}

static void add_metrics(Report *report)
{
    Table *misses =
        ADD_TABLE(report, "misses", "Misses", VIEW_TABLE, KEY("cache", "Cache", UNIT_TEXT),
                  SAMPLED("miss_share", "Misses", UNIT_RATIO), SAMPLED("mpki", "MPKI", UNIT_FACTOR));
    TABLE_ADD_ROW(misses, cell_text("L1D"), cell_number(0.05), cell_number(12.5));

    const Column metric = KEY("metric", "Metric", UNIT_TEXT), value = SAMPLED("value", "Value", UNIT_OF_ROW);
    const Column unit = { "unit", "Unit", UNIT_TEXT, .detail = true };
    Table *metrics = ADD_TABLE(report, "metrics", "Metrics", VIEW_TABLE, metric, value, unit);
    TABLE_ADD_ROW(metrics, cell_text("power"), cell_number(85), cell_text("watts"));
    TABLE_ADD_ROW(metrics, cell_text("busy"), cell_number(0.5), cell_text("ratio"));
    Table *series = ADD_TABLE(report, "metric_series", "Metrics over time", VIEW_SERIES,
                              KEY("time_s", "Time", UNIT_SECONDS), metric, value, unit);
    for (guint time_s = 0; time_s < 2; time_s++) {
        TABLE_ADD_ROW(series, cell_count(time_s), cell_text("power"), cell_number(85), cell_text("watts"));
        TABLE_ADD_ROW(series, cell_count(time_s), cell_text("busy"), cell_number(0.5), cell_text("ratio"));
    }
}

static void fill_views(Report *report)
{
    add_facts(report);
    add_functions(report);
    add_stacks(report);
    add_listings(report);
    add_tree(report);
    add_charts(report);
    add_gaps(report);
    add_metrics(report);

    Report *interval = report_new("sample", "0 s to 5 s");
    Table *table = ADD_TABLE(interval, "functions", "Functions", VIEW_TABLE,
                             SAMPLED("self_share", "Self", UNIT_RATIO), FUNCTION_COLUMNS);
    TABLE_ADD_ROW(table, cell_number(0.75), FUNCTION_CELLS(multiply));
    g_ptr_array_add(report->intervals, interval);
}

static void fill_diff(Report *report)
{
    report->summary = "2.0x faster; multiply fell from 8 s to 1 s.";
    report_add_fact(report, FACT_HEADLINE, SAMPLED("speedup", "Speed-up", UNIT_FACTOR), cell_number(2));
    const Column columns[] = { PLAIN("depth", "Depth", UNIT_ID),
                               FUNCTION_COLUMNS,
                               SAMPLED("total_s_before", "Total before", UNIT_SECONDS),
                               SAMPLED("total_s_after", "Total after", UNIT_SECONDS),
                               SAMPLED("change_s", "Change", UNIT_SECONDS),
                               PLAIN("within_noise", "Within noise", UNIT_FLAG),
                               { 0 } };
    Table *tables[] = { report_add_table(report, "functions", "Functions", VIEW_TABLE, columns),
                        report_add_table(report, "stacks", "Flame graph", VIEW_FLAME, columns) };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        TABLE_ADD_ROW(tables[i], cell_count(0), FUNCTION_CELLS(main_function), cell_number(10),
                      cell_number(5), cell_number(-5), cell_count(0));
        TABLE_ADD_ROW(tables[i], cell_count(1), FUNCTION_CELLS(multiply), cell_number(8), cell_number(1),
                      cell_number(-7), cell_count(0));
        TABLE_ADD_ROW(tables[i], cell_count(1), FUNCTION_CELLS(solve), cell_number(2), cell_number(2.1),
                      cell_number(0.1), cell_count(1));
        TABLE_ADD_ROW(tables[i], cell_count(1), FUNCTION_CELLS(copy_int), cell_missing(), cell_number(1.9),
                      cell_number(1.9), cell_count(0));
    }
}

static void fill_empty(Report *report)
{
    for (View view = VIEW_TABLE; view <= VIEW_LISTING; view++)
        ADD_TABLE(report, view_name(view), view_name(view), view, SAMPLED("share", "Share", UNIT_RATIO));
}

static Function numbered_function(Report *report, guint number)
{
    return (Function){ report_printf(report, "engine::Stage%u<std::vector<double>>::run", number),
                       report_printf(report, "/lib/libpart%u.so", number % 9) };
}

// Divides `stacks` distinct stacks of one sample each at random, for as long as more than one is left.
// Every stack ends in a run of frames of its own, which gives about ten rows a stack.
static void add_branch(Table *flame, GRand *random, guint depth, guint stacks, guint all_stacks)
{
    guint frames = (guint)g_rand_int_range(random, 1, stacks == 1 ? 15 : 4);
    while (frames--) {
        guint number = (guint)g_rand_int_range(random, 0, (gint32)all_stacks);
        add_call(flame, depth++, numbered_function(flame->report, number), (double)stacks / all_stacks);
    }
    if (stacks == 1)
        return;
    guint few = (guint)g_rand_int_range(random, 1, (gint32)(stacks / 2 + 1));
    add_branch(flame, random, depth, stacks - few, all_stacks);
    add_branch(flame, random, depth, few, all_stacks);
}

static void fill_stacks(Report *report, guint count)
{
    Table *table = ADD_TABLE(report, "functions", "Functions", VIEW_TABLE,
                             SAMPLED("samples", "Samples", UNIT_COUNT), FUNCTION_COLUMNS);
    for (guint i = 0; i < count; i++) {
        Function function = numbered_function(report, i);
        TABLE_ADD_ROW(table, cell_count(count - i), FUNCTION_CELLS(function));
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    add_branch(add_flame(report), random, 0, count, count);
}

int main(int argc, char **argv)
{
    g_autoptr(Report) report = report_new("sample", "Sample </title>" MARKUP);
    if (argc == 2 && g_str_equal(argv[1], "views")) {
        fill_views(report);
    } else if (argc == 2 && g_str_equal(argv[1], "diff")) {
        fill_diff(report);
    } else if (argc == 2 && g_str_equal(argv[1], "inlined")) {
        fill_inlined(report);
    } else if (argc == 2 && g_str_equal(argv[1], "empty")) {
        fill_empty(report);
    } else if (argc == 3 && g_str_equal(argv[1], "stacks")) {
        fill_stacks(report, MAX(1, (guint)strtoul(argv[2], NULL, 10)));
    } else {
        fputs("usage: sample_report views | diff | inlined | empty | stacks COUNT\n", stderr);
        return 2;
    }
    render_html(report, stdout);
    return fflush(stdout) != 0;
}
