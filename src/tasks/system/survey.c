#include "tasks/system/survey.h"

#include "base/parse.h"

static bool is_wanted(const Survey *survey, const Subject *subject)
{
    const Readings *readings = survey->readings;
    if (!subject_is_present(readings, subject))
        return false;
    switch (subject->family) {
    case FAMILY_CPUS:
        return query_takes(survey->query, "cpu", subject->cpu);
    case FAMILY_DISKS:
        return subject_value(readings, subject, DISK_READS) + subject_value(readings, subject, DISK_WRITES) +
                       subject_value(readings, subject, DISK_BUSY) >
                   0 ||
               subject_value(readings, subject, DISK_ERRORS) > 0;
    case FAMILY_LINKS:
        return link_bytes_per_s(readings, subject, 0) + with_next(readings, subject, LINK_ERRORS) > 0;
    default:
        return query_takes(survey->query, "pid", (int)subject->pid);
    }
}

static Subjects *wanted_subjects(const Survey *survey, Family family)
{
    g_autoptr(Subjects) all = subjects_find(survey->query->recording, family);
    Subjects *wanted = g_array_new(false, false, sizeof(Subject));
    ARRAY_FOR_EACH(const Subject, subject, all)
        if (is_wanted(survey, subject))
            g_array_append_vals(wanted, subject, 1);
    return wanted;
}

Survey *survey_new(const Query *query, Report *report, GError **error)
{
    Recording *recording = query->recording;
    Readings *readings = readings_sum(recording, query->from_ns, query->to_ns, error);
    if (!readings)
        return NULL;
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){
        query,
        report,
        readings,
        .scheduler = subject_find(recording, FAMILY_SCHEDULER),
        .pressure = subject_find(recording, FAMILY_PRESSURE),
        .cgroup = subject_find(recording, FAMILY_CGROUP),
        .cgroup_stalls = subject_find(recording, FAMILY_CGROUP_STALLS),
        .memory = subject_find(recording, FAMILY_MEMORY),
        .protocols = subject_find(recording, FAMILY_PROTOCOLS),
        .is_whole_system = g_str_has_prefix(recording->session->target, TARGET_SYSTEM_NAME),
    };
    survey->cpus = wanted_subjects(survey, FAMILY_CPUS);
    survey->disks = wanted_subjects(survey, FAMILY_DISKS);
    survey->links = wanted_subjects(survey, FAMILY_LINKS);
    survey->processes = wanted_subjects(survey, FAMILY_PROCESSES);
    survey->threads = wanted_subjects(survey, FAMILY_THREADS);
    subjects_sort(survey->disks, readings, subject_value, DISK_BUSY);
    subjects_sort(survey->links, readings, link_bytes_per_s, 0);
    return survey;
}

void survey_free(Survey *survey)
{
    Subjects *lists[] = { survey->cpus, survey->disks, survey->links, survey->processes, survey->threads };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_array_unref(lists[i]);
    readings_free(survey->readings);
    g_free(survey);
}

CpuShares survey_cpu_shares(const Survey *survey, const Readings *readings)
{
    return cpu_shares(readings, (const Subject *)survey->cpus->data, survey->cpus->len);
}

Table *form_add(const Form *form, Report *report)
{
    g_autoptr(GArray) columns = g_array_new(true, true, sizeof(Column));
    for (const Column *label = form->labels; label && label->id; label++)
        g_array_append_vals(columns, label, 1);
    for (const Measure *measure = form->measures; measure->column.id; measure++)
        g_array_append_val(columns, measure->column);
    Table *table = report_add_table(report, form->id, form->title, form->view, (const Column *)columns->data);
    table->meaning = form->meaning;
    table->text_rows = form->text_rows;
    return table;
}

void form_add_row(const Form *form, Table *table, const Cell *labels, const Readings *readings,
                  const Subject *subject)
{
    g_autofree Cell *cells = g_new(Cell, table->column_count);
    guint count = 0;
    for (; labels && form->labels[count].id; count++)
        cells[count] = labels[count];
    for (const Measure *measure = form->measures; measure->column.id; measure++)
        cells[count++] = cell_number(measure->of(readings, subject, measure->figure));
    table_add_row(table, cells, count);
}

typedef struct {
    const Readings *readings;
    Formulation *of;
    int figure;
} Order;

static int larger_first(const void *a, const void *b, void *context)
{
    const Order *order = context;
    double first = fmax(order->of(order->readings, a, order->figure), -1);
    double second = fmax(order->of(order->readings, b, order->figure), -1);
    return COMPARE(second, first);
}

void subjects_sort(Subjects *subjects, const Readings *readings, Formulation *of, int figure)
{
    g_array_sort_with_data(subjects, larger_first, &(Order){ readings, of, figure });
}

double with_next(const Readings *readings, const Subject *subject, int figure)
{
    return subject_value(readings, subject, figure) + subject_value(readings, subject, figure + 1);
}
