// Writes a report of awkward names and values: write_sample prometheus|xlsx. Or: write_sample zip PATH FILE
#include "base/zip.h"
#include "report/prometheus.h"
#include "report/spreadsheet.h"

static void add_metrics(Report *report, double ipc)
{
    static const Column columns[] = {
        { "metric", "Metric", UNIT_TEXT, .key = true },
        { "scope", "Scope", UNIT_TEXT, .key = true },
        { "unit", "Unit", UNIT_TEXT },
        { "value", "Value", UNIT_OF_ROW, METHOD_COUNTED },
        { "coverage", "Coverage", UNIT_RATIO },
        { "impossible", "Impossible", UNIT_FLAG },
        { 0 },
    };
    const struct {
        const char *metric, *scope;
        Unit unit;
        double value;
        bool is_impossible;
    } rows[] = {
        { "ipc", "cpu0", UNIT_FACTOR, ipc },
        { "Frontend Bound", "cpu0", UNIT_RATIO, 0.25 },
        { "ipc", "cpu1", UNIT_FACTOR, 0 },
        { "ipc", "cpu1", UNIT_FACTOR, 0 },
        { "ipc", "cpu2", UNIT_FACTOR, NAN },
        { "Frontend Bound", "cpu1", UNIT_RATIO, 7, true },
        { "read_bytes_per_s", "a\"b\\c\nd", UNIT_BYTES_PER_SECOND, 123456789012 },
        { "clock", "system", UNIT_MEGAHERTZ, 2500 },
        { "FaultsPerMs", "=1+1", UNIT_FACTOR, 3 },
        { "total_kilobytes_count", "<r><t>x</t></r>", UNIT_COUNT, 4 },
        { "9 größe/ns", "_x0041_", UNIT_FACTOR, 5 },
        { "coverage", "007", UNIT_RATIO, 0.75 },
    };
    Table *table = report_add_table(report, "metrics", "Metrics", VIEW_TABLE, columns);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        TABLE_ADD_ROW(table, cell_text(rows[i].metric), cell_text(rows[i].scope),
                      cell_text(unit_name(rows[i].unit)), cell_number(rows[i].value), cell_number(0.5),
                      cell_number(rows[i].is_impossible));
}

static Report *make_report(void)
{
    Report *report = report_new("counters", "Sample");
    add_metrics(report, 1.5);
    g_autofree char *long_text = g_strnfill(40000, 'x');
    report_add_note(report, "%s", long_text);
    report_add_finding(report,
                       (Finding){ "slow", SEVERITY_HIGH, "here", "It is.", "Mend it.", .gain_s = 0.25 });
    for (int second = 0; second < 2; second++) {
        Report *interval = report_new("counters", "Interval");
        report_add_fact(interval, FACT_HEADLINE, (Column){ "from_s", "From", UNIT_SECONDS },
                        cell_number(second));
        add_metrics(interval, 1 + second);
        g_ptr_array_add(report->intervals, interval);
    }
    return report;
}

int main(int argc, char **argv)
{
    g_autoptr(Report) report = make_report();
    g_autoptr(GError) error = NULL;
    if (argc == 4)
        zip_write(argv[2],
                  (const ZipMember[]){
                      { "all/größe", argv[3] }, { "log", .text = "hello\n" }, { "empty", .text = "" } },
                  3, &error);
    else if (g_strcmp0(argv[1], "xlsx") == 0)
        render_spreadsheet(report, stdout, &error);
    else
        render_prometheus(report, stdout);
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
