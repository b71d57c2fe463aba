// Use, saturation and errors of each resource, and how they went over time.
#include "tasks/system/survey.h"

#include "report/format.h"

enum { WINDOWS_MAX = 200, LINES_MAX = 16, DISK_MEASURES_OVER_TIME = 6, LINK_MEASURES_OVER_TIME = 2 };

typedef enum { CPUS, MEMORY, DISK, NETWORK, RESOURCES } Resource;

// The subjects of one family over time.
typedef struct {
    Form form;
    Measure measures[DISK_MEASURES_OVER_TIME + 1];
    Column labels[3];
    const Subjects *subjects;
    Table *table;
} Chart;

typedef struct {
    const Survey *survey;
    uint64_t step_ns;
    double peaks[RESOURCES];
    Table *usage;
    Chart charts[3];
    guint chart_count;
} History;

// The one nearest to its limit; or the first, if no limit is known. NULL if none was used.
static const Subject *fullest(const Survey *survey, const Subjects *subjects, Formulation *share)
{
    const Subject *found = NULL;
    ARRAY_FOR_EACH(const Subject, subject, subjects)
        if (!found || share(survey->readings, subject, 0) > fmax(share(survey->readings, found, 0), -1))
            found = subject;
    return found;
}

static double use_of(const Survey *survey, const Readings *readings, Resource resource)
{
    const Subject *disk = fullest(survey, survey->disks, disk_busy_share);
    const Subject *link = fullest(survey, survey->links, link_used_share);
    switch (resource) {
    case CPUS:
        return survey_cpu_shares(survey, readings).busy;
    case MEMORY:
        return memory_used_share(readings, &survey->memory, 0);
    case DISK:
        return disk ? disk_busy_share(readings, disk, 0) : NAN;
    default:
        return link ? link_used_share(readings, link, 0) : NAN;
    }
}

static Cell stalled(const Readings *readings, const Subject *pressure, PressureFigure figure)
{
    return cell_number(subject_rate(readings, pressure, (int)figure));
}

static void add_window(const Readings *readings, void *context)
{
    History *history = context;
    const Survey *survey = history->survey;
    // A sliver at the end is too short for the kernel's ticks to say anything of.
    if (readings->span_ns < history->step_ns / 4 && readings->from_ns > survey->readings->from_ns)
        return;
    for (Resource resource = 0; resource < RESOURCES; resource++)
        history->peaks[resource] = fmax(history->peaks[resource], use_of(survey, readings, resource));
    if (!history->usage)
        return;

    Cell time = cell_duration(readings->from_ns);
    CpuShares cpus = survey_cpu_shares(survey, readings);
    const Subject *pressure = &survey->pressure;
    TABLE_ADD_ROW(
        history->usage, time, cell_number(cpus.busy), cell_number(cpus.stolen),
        cell_number(use_of(survey, readings, MEMORY)), stalled(readings, pressure, PRESSURE_CPU_SOME),
        stalled(readings, pressure, PRESSURE_MEMORY_SOME), stalled(readings, pressure, PRESSURE_IO_SOME),
        cell_number(subject_value(readings, &survey->scheduler, SCHEDULER_RUNNABLE)),
        cell_number(subject_rate(readings, &survey->scheduler, SCHEDULER_SWITCHES)),
        cell_number(subject_rate(readings, &survey->memory, MEMORY_FAULTS)));
    for (Chart *chart = history->charts; chart < history->charts + history->chart_count; chart++) {
        for (guint i = 0; i < MIN(chart->subjects->len, LINES_MAX); i++) {
            const Subject *subject = &g_array_index(chart->subjects, Subject, i);
            const char *name = subject->pid ? report_printf(survey->report, "%s %u",
                                                            task_label(subject, survey->report), subject->pid)
                                            : subject->instance;
            form_add_row(&chart->form, chart->table, (Cell[]){ time, cell_text(name) }, readings, subject);
        }
    }
}

static void add_chart(History *history, Form form, Column label, const Subjects *subjects,
                      guint measure_count)
{
    if (!subjects->len)
        return;
    Chart *chart = &history->charts[history->chart_count++];
    *chart = (Chart){ form, .labels = { { "time_s", "Time", UNIT_SECONDS, .key = true }, label },
                      .subjects = subjects };
    memcpy(chart->measures, form.measures, measure_count * sizeof(Measure));
    chart->form.view = VIEW_SERIES;
    chart->form.labels = chart->labels;
    chart->form.measures = chart->measures;
    chart->table = form_add(&chart->form, history->survey->report);
}

static void add_time_tables(History *history)
{
    // clang-format off
    static const Column columns[] = {
        { "time_s", "Time", UNIT_SECONDS, .key = true },
        { "busy_share", "CPUs busy", UNIT_RATIO, METHOD_SAMPLED },
        { "stolen_share", "CPUs stolen", UNIT_RATIO, METHOD_SAMPLED },
        { "memory_share", "Memory used", UNIT_RATIO, METHOD_COUNTED },
        { "cpu_stalled_share", "Stalled for a CPU", UNIT_RATIO, METHOD_COUNTED },
        { "memory_stalled_share", "Stalled for memory", UNIT_RATIO, METHOD_COUNTED },
        { "io_stalled_share", "Stalled for I/O", UNIT_RATIO, METHOD_COUNTED },
        { "runnable_threads", "Runnable threads", UNIT_FACTOR, METHOD_SAMPLED, .meaning = "On a CPU or waiting for one." },
        { "switches_per_s", "Switches", UNIT_PER_SECOND, METHOD_COUNTED },
        { "faults_per_s", "Page faults", UNIT_PER_SECOND, METHOD_COUNTED },
        { 0 },
    };
    static const Measure process_measures[] = {
        { { "busy_cpus", "Busy CPUs", UNIT_FACTOR, METHOD_COUNTED }, subject_rate, TASK_CPU },
        { { "resident_bytes", "Resident", UNIT_BYTES, METHOD_COUNTED }, subject_value, TASK_RESIDENT },
    };
    // clang-format on
    const Survey *survey = history->survey;
    history->usage = report_add_table(survey->report, "usage", "The machine over time", VIEW_SERIES, columns);
    history->usage->text_rows = 0;
    add_chart(history, (Form){ "process_usage", "Top processes over time", .measures = process_measures },
              (Column){ "process", "Process", UNIT_TEXT, .key = true }, survey->processes,
              G_N_ELEMENTS(process_measures));
    add_chart(history, (Form){ "disk_usage", "Disks over time", .measures = disk_measures },
              (Column){ "disk", "Disk", UNIT_TEXT, .key = true }, survey->disks, DISK_MEASURES_OVER_TIME);
    add_chart(history, (Form){ "link_usage", "The network over time", .measures = link_measures },
              (Column){ "link", "Link", UNIT_TEXT, .key = true }, survey->links, LINK_MEASURES_OVER_TIME);
}

static Cell amount(Report *report, const char *format, Unit unit, double number)
{
    g_autofree char *text = format_cell(unit, cell_number(number));
    return cell_text(isnan(number) ? NULL : report_printf(report, format, text));
}

Table *survey_add_resources_table(const Survey *survey)
{
    // clang-format off
    static const Column columns[] = {
        { "resource", "Resource", UNIT_TEXT, .key = true },
        { "of", "Of", UNIT_TEXT, .meaning = "Of disks and of links, the one nearest to its limit." },
        { "used_share", "Used", UNIT_RATIO, METHOD_COUNTED, .meaning = "That of the CPUs is as the kernel's ticks found them." },
        { "peak_share", "Peak", UNIT_RATIO, METHOD_COUNTED, .meaning = "The most at any step of the charts over time." },
        { "stalled_share", "Stalled", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "Pressure: the share of the time in which some thread waited for it." },
        { "errors", "Errors", UNIT_COUNT, METHOD_COUNTED,
          .meaning = "Processes killed for want of memory, failed disk commands, and packets damaged or dropped." },
        { 0 },
    };
    // clang-format on
    Table *table =
        report_add_table(survey->report, "resources", "Use, saturation and errors", VIEW_TABLE, columns);
    table->meaning = "Of the whole machine, whatever the target.";
    table->text_rows = G_MAXUINT;
    return table;
}

static void add_resource_rows(const Survey *survey, const double *peaks, Table *table)
{
    const Readings *readings = survey->readings;
    Report *report = survey->report;
    const Subject *disk = fullest(survey, survey->disks, disk_busy_share);
    const Subject *link = fullest(survey, survey->links, link_used_share);
    const struct {
        const char *name;
        Cell of, stalled;
        double errors;
    } rows[RESOURCES] = {
        { "CPUs",
          amount(report, survey->cpus->len == 1 ? "%s CPU" : "%s CPUs", UNIT_COUNT, survey->cpus->len),
          stalled(readings, &survey->pressure, PRESSURE_CPU_SOME), NAN },
        { "Memory", amount(report, "%s", UNIT_BYTES, subject_value(readings, &survey->memory, MEMORY_TOTAL)),
          stalled(readings, &survey->pressure, PRESSURE_MEMORY_SOME),
          subject_value(readings, &survey->memory, MEMORY_OOM_KILLS) },
        { "Disks", cell_text(disk ? disk->instance : "none used"),
          stalled(readings, &survey->pressure, PRESSURE_IO_SOME),
          subjects_sum(readings, survey->disks, DISK_ERRORS) },
        { "Network", cell_text(link ? link->instance : "none used"), cell_missing(),
          subjects_sum(readings, survey->links, LINK_ERRORS) +
              subjects_sum(readings, survey->links, LINK_DROPS) },
    };
    for (Resource resource = 0; resource < RESOURCES && readings->span_ns; resource++) {
        double used = use_of(survey, readings, resource);
        TABLE_ADD_ROW(table, cell_text(rows[resource].name), rows[resource].of, cell_number(used),
                      cell_number(fmax(used, peaks[resource])), rows[resource].stalled,
                      cell_number(rows[resource].errors));
    }
}

bool survey_fill_resources_table(const Survey *survey, Table *table, GError **error)
{
    const Query *query = survey->query;
    History history = { survey,
                        readings_step_ns(query->recording, query->from_ns, query->to_ns, WINDOWS_MAX),
                        { NAN, NAN, NAN, NAN } };
    if (query->extent != EXTENT_BRIEF)
        add_time_tables(&history);
    if (!readings_by_window(query->recording, query->from_ns, query->to_ns, history.step_ns, add_window,
                            &history, error))
        return false;
    add_resource_rows(survey, history.peaks, table);
    return true;
}
