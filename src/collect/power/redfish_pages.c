#include "collect/power/redfish_pages.h"

#include "machine/sensors.h"

#include <math.h>

enum { PAGES_MAX = 512, PATH_BYTES_MAX = 512 };

static const struct {
    PageKind from;
    const char *key;
    PageKind to;
} links[] = {
    { PAGE_ROOT, "Chassis", PAGE_CHASSIS_LIST },
    { PAGE_ROOT, "Systems", PAGE_SYSTEM_LIST },
    { PAGE_CHASSIS_LIST, "Members", PAGE_CHASSIS },
    { PAGE_CHASSIS, "EnvironmentMetrics", PAGE_CHASSIS_METRICS },
    { PAGE_CHASSIS, "ThermalSubsystem", PAGE_THERMAL_SUBSYSTEM },
    { PAGE_CHASSIS, "Power", PAGE_POWER },
    { PAGE_CHASSIS, "Thermal", PAGE_THERMAL },
    { PAGE_THERMAL_SUBSYSTEM, "ThermalMetrics", PAGE_THERMAL_METRICS },
    { PAGE_SYSTEM_LIST, "Members", PAGE_SYSTEM },
    { PAGE_SYSTEM, "Processors", PAGE_PROCESSOR_LIST },
    { PAGE_PROCESSOR_LIST, "Members", PAGE_PROCESSOR },
    { PAGE_PROCESSOR, "EnvironmentMetrics", PAGE_PROCESSOR_METRICS },
};

static void page_clear(void *pointer)
{
    Page *page = pointer;
    g_free(page->path);
    g_free(page->part);
}

GArray *redfish_pages_new(void)
{
    GArray *pages = g_array_new(false, false, sizeof(Page));
    g_array_set_clear_func(pages, page_clear);
    return g_array_append_vals(pages, &(Page){ PAGE_ROOT, g_strdup("/redfish/v1/") }, 1);
}

// The server chooses these, and the password goes with each request. So a link to anywhere else is dropped.
static bool is_own_path(const char *path)
{
    static const char allowed[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/._-~%:+=,|";
    return path && g_str_has_prefix(path, "/redfish/") && !path[strspn(path, allowed)] &&
           strlen(path) < PATH_BYTES_MAX;
}

static void add_page(GArray *pages, Page page, const json_t *link)
{
    const char *path = document_string(link, "@odata.id");
    if (!is_own_path(path) || pages->len >= PAGES_MAX)
        return;
    ARRAY_FOR_EACH(const Page, known, pages)
        if (g_str_equal(known->path, path))
            return;
    page.path = g_strdup(path);
    page.part = g_strdup(page.part);
    g_array_append_val(pages, page);
}

static bool is_one_of(const char *text, const char *const *texts)
{
    return text && g_strv_contains(texts, text);
}

static int count_pages(const GArray *pages, PageKind kind)
{
    int count = 0;
    ARRAY_FOR_EACH(const Page, page, pages)
        count += page->kind == kind;
    return count;
}

void redfish_follow(GArray *pages, guint index, const json_t *body)
{
    static const char *const parts[] = { "Card",   "Cartridge",        "Component", "Enclosure", "Expansion",
                                         "Module", "StorageEnclosure", "Zone",      NULL };
    Page page = g_array_index(pages, Page, index);
    const char *type = document_string(body, "ProcessorType");
    if (page.kind == PAGE_PROCESSOR && type && !g_str_equal(type, "CPU"))
        return;
    if (page.kind == PAGE_PROCESSOR)
        page.rank = count_pages(pages, PAGE_PROCESSOR_METRICS);
    if (page.kind == PAGE_CHASSIS) {
        page.is_server = !is_one_of(document_string(body, "ChassisType"), parts);
        page.part = count_pages(pages, PAGE_CHASSIS) > 1 ? (char *)document_string(body, "Id") : NULL;
    }
    PageKind from = page.kind;
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        const json_t *link = links[i].from == from ? json_object_get(body, links[i].key) : NULL;
        page.kind = links[i].to;
        add_page(pages, page, link);
        for (size_t member = 0; member < json_array_size(link); member++)
            add_page(pages, page, json_array_get(link, member));
    }
}

// Some services quote their numbers, and some give 0 for a part that is not there. Null is NaN.
static double number_of(const json_t *sensor, const char *key)
{
    const char *state = document_string(json_object_get(sensor, "Status"), "State");
    if (is_one_of(state, (const char *const[]){ "Absent", "Disabled", "UnavailableOffline", NULL }))
        return NAN;
    const json_t *value = json_object_get(sensor, key);
    const char *text = json_string_value(value);
    if (!text)
        return json_is_number(value) ? json_number_value(value) : NAN;
    char *end;
    double number = g_ascii_strtod(text, &end);
    return end == text || *end ? NAN : number;
}

// Where readings go, and whose they are.
typedef struct {
    const Page *page;
    const char *source;
    GArray *readings;
} Harvest;

// With no `quantity`, the name tells.
static void add(const Harvest *harvest, const char *name, const char *context, const char *quantity,
                bool is_power, double value)
{
    const Page *page = harvest->page;
    BmcReading *reading = bmc_add_reading(harvest->readings, harvest->source, name ? name : "Unnamed",
                                          context, is_power, value);
    bool is_unclear = g_str_has_prefix(reading->quantity, "other_");
    if (quantity && is_unclear)
        reading->quantity = quantity;
    if (!page->is_server && g_str_equal(reading->quantity, SERVER_POWER))
        reading->quantity = OTHER_POWER;
    if (page->part) {
        g_autofree char *own = reading->name;
        reading->name = g_strdup_printf("%.40s: %s", page->part, own);
    }
}

static void add_each(const Harvest *harvest, const json_t *sensors, const char *name_key,
                     const char *value_key, bool is_power)
{
    for (size_t i = 0; i < json_array_size(sensors); i++) {
        const json_t *sensor = json_array_get(sensors, i);
        add(harvest, document_string(sensor, name_key), document_string(sensor, "PhysicalContext"), NULL,
            is_power, number_of(sensor, value_key));
    }
}

// Huawei's iBMC and its kin give the power of the CPUs and of memory under their makers' names.
static void add_vendor_power(const Harvest *harvest, json_t *control)
{
    json_t *vendors = json_object_get(control, "Oem");
    for (void *at = json_object_iter(vendors); at; at = json_object_iter_next(vendors, at)) {
        const json_t *own = json_object_iter_value(at),
                     *extended = json_object_get(own, "PowerMetricsExtended");
        add(harvest, "CPU Power", NULL, NULL, true,
            number_of(extended ? extended : own, "CurrentCPUPowerWatts"));
        add(harvest, "Memory Power", NULL, NULL, true,
            number_of(extended ? extended : own, "CurrentMemoryPowerWatts"));
    }
}

static void take_power(const Harvest *harvest, const json_t *body)
{
    json_t *controls = json_object_get(body, "PowerControl");
    for (size_t i = 0; i < MAX(json_array_size(controls), json_is_object(controls)); i++) {
        json_t *control = json_is_object(controls) ? controls : json_array_get(controls, i);
        add(harvest, document_string(control, "Name"), document_string(control, "PhysicalContext"),
            i == 0 ? SERVER_POWER : NULL, true, number_of(control, "PowerConsumedWatts"));
        add_vendor_power(harvest, control);
    }
    add_each(harvest, json_object_get(body, "PowerSupplies"), "Name", "PowerInputWatts", true);
}

static double excerpt(const json_t *body, const char *key)
{
    return number_of(json_object_get(body, key), "Reading");
}

static void take_thermal_metrics(const Harvest *harvest, const json_t *body)
{
    const json_t *summary = json_object_get(body, "TemperatureSummaryCelsius");
    const json_t *sensors = json_object_get(body, "TemperatureReadingsCelsius");
    add_each(harvest, sensors, "DeviceName", "Reading", false);
    static const char *const airs[] = { "Intake", "Exhaust", "Ambient" };
    for (size_t i = 0; i < G_N_ELEMENTS(airs); i++) {
        bool is_listed = false;
        for (size_t j = 0; j < json_array_size(sensors); j++)
            is_listed |= g_strcmp0(document_string(json_array_get(sensors, j), "DeviceName"), airs[i]) == 0;
        if (!is_listed)
            add(harvest, airs[i], NULL, NULL, false, excerpt(summary, airs[i]));
    }
}

void redfish_take_readings(const Page *page, const json_t *body, GArray *readings)
{
    bool is_older = page->kind == PAGE_POWER || page->kind == PAGE_THERMAL;
    Harvest harvest = { page, is_older ? FROM_OLDER_REDFISH : FROM_REDFISH, readings };
    g_autofree char *power = g_strdup_printf("CPU%d Power", page->rank + 1);
    g_autofree char *temperature = g_strdup_printf("CPU%d Temp", page->rank + 1);
    switch (page->kind) {
    case PAGE_POWER:
        take_power(&harvest, body);
        break;
    case PAGE_THERMAL:
        add_each(&harvest, json_object_get(body, "Temperatures"), "Name", "ReadingCelsius", false);
        break;
    case PAGE_CHASSIS_METRICS:
        add(&harvest, "Total Power", NULL, NULL, true, excerpt(body, "PowerWatts"));
        break;
    case PAGE_THERMAL_METRICS:
        take_thermal_metrics(&harvest, body);
        break;
    case PAGE_PROCESSOR_METRICS:
        add(&harvest, power, NULL, NULL, true, excerpt(body, "PowerWatts"));
        add(&harvest, temperature, NULL, NULL, false, excerpt(body, "TemperatureCelsius"));
        break;
    default:
        break;
    }
}
