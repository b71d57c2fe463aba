// How the machine is set up: its settings, and where interrupts are served.
#include "tasks/system/survey.h"

static bool has_word(const json_t *settings, const char *name, const char *word)
{
    const char *value = document_string(settings, name);
    return value && strstr(value, word);
}

// Where the CPU chooses its own frequency, "powersave" is the usual governor, and the preference decides.
static bool saves_power(const json_t *settings)
{
    const char *preference = document_string(settings, "energy_preference");
    if (preference)
        return strstr(preference, "power");
    return !has_word(settings, "frequency_driver", "intel_pstate") &&
           (has_word(settings, "governor", "powersave") || has_word(settings, "governor", "conservative"));
}

// For the rules of advice.
static void add_flags(const json_t *settings, Report *report)
{
    const char *reclaim = document_string(settings, "zone_reclaim_mode");
    const struct {
        const char *id, *title, *needs;
        bool holds;
    } flags[] = {
        { "saves_power", "Set to save power", "governor", saves_power(settings) },
        { "huge_pages_off", "Transparent huge pages off", "transparent_huge_pages",
          !has_word(settings, "transparent_huge_pages", "always") },
        { "slow_clock", "Slow clock source", "clock_source",
          has_word(settings, "clock_source", "hpet") || has_word(settings, "clock_source", "acpi_pm") },
        { "reclaims_by_node", "Reclaims by node", "zone_reclaim_mode", g_strcmp0(reclaim, "0") != 0 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        report_add_fact(
            report, FACT_CONTEXT, (Column){ flags[i].id, flags[i].title, UNIT_FLAG, .detail = true },
            json_object_get(settings, flags[i].needs) ? cell_number(flags[i].holds) : cell_missing());
}

void survey_add_settings_table(const Survey *survey)
{
    static const Column columns[] = {
        { "setting", "Setting", UNIT_TEXT, .key = true },
        { "value", "Value", UNIT_TEXT },
        { 0 },
    };
    Table *table = report_add_table(survey->report, "settings", "Settings", VIEW_TABLE, columns);
    table->meaning = "Those that matter for speed, as they were at the start.";
    table->text_rows = G_MAXUINT;
    json_t *settings = json_object_get(survey->query->recording->session->details, "settings"), *value;
    const char *name;
    json_object_foreach(settings, name, value)
        TABLE_ADD_ROW(table, cell_text(name), cell_text(json_string_value(value)));
    add_flags(settings, survey->report);
}

static double number_of(const json_t *interrupt, const char *key)
{
    return json_number_value(json_object_get(interrupt, key));
}

static int more_first(const void *a, const void *b)
{
    return COMPARE(number_of(*(json_t *const *)b, "count"), number_of(*(json_t *const *)a, "count"));
}

void survey_add_interrupts_table(const Survey *survey)
{
    static const Column columns[] = {
        { "irq", "IRQ", UNIT_ID, .key = true },
        { "device", "Device", UNIT_TEXT, .key = true },
        { "per_s", "Rate", UNIT_PER_SECOND, METHOD_COUNTED },
        { "cpus", "Served by", UNIT_TEXT },
        { "busiest_cpu", "Most by", UNIT_ID },
        { "busiest_share", "Its share", UNIT_RATIO, METHOD_COUNTED },
        { 0 },
    };
    const Query *query = survey->query;
    const json_t *list = json_object_get(query->recording->session->details, "interrupts");
    // They are known only for the whole recording.
    if (!list || query->from_ns || query->to_ns < query->recording->elapsed_ns)
        return;
    g_autoptr(GPtrArray) interrupts = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(list); i++)
        g_ptr_array_add(interrupts, json_array_get(list, i));
    g_ptr_array_sort(interrupts, more_first);

    Table *table = report_add_table(survey->report, "interrupts", "Interrupts", VIEW_TABLE, columns);
    table->meaning = "Those of devices, and the CPUs that served them.";
    table->text_rows = 5;
    POINTERS_FOR_EACH(const json_t, interrupt, interrupts) {
        double count = number_of(interrupt, "count");
        TABLE_ADD_ROW(
            table, cell_number(number_of(interrupt, "irq")), cell_text(document_string(interrupt, "device")),
            cell_number(count / seconds_of(survey->readings->span_ns)),
            cell_text(document_string(interrupt, "cpus")), cell_number(number_of(interrupt, "busiest_cpu")),
            cell_number(number_of(interrupt, "busiest_count") / count));
    }
}
