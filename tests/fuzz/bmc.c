#include "fuzz.h"

#include "collect/power/redfish_pages.h"

// The input is taken as all that a BMC may send: ipmitool's output, and each kind of Redfish page.
void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)bytes : "", size);
    g_autoptr(GArray) readings = bmc_readings_new(), pages = redfish_pages_new();
    ipmi_parse_sensors(text, readings);
    ipmi_parse_power(text, readings);
    g_autoptr(json_t) body = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    for (PageKind kind = 0; body && kind < PAGE_KIND_COUNT; kind++) {
        g_array_index(pages, Page, 0).kind = kind;
        redfish_follow(pages, 0, body);
        redfish_take_readings(&g_array_index(pages, Page, 0), body, readings);
    }
    ARRAY_FOR_EACH(const Page, page, pages)
        g_assert_true(g_str_has_prefix(page->path, "/redfish/") && !strpbrk(page->path, "\"\\\n @?"));
    ARRAY_FOR_EACH(const BmcReading, reading, readings)
        fuzz_use_text(reading->name);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("Temp | 0Eh | ok | 3.1 | 45 degrees C\nCPU2 Power | 02h | ok | 7.1 | 96 Watts\n"
                   "    Instantaneous power reading:   372 Watts\n");
    fuzz_seed_text(
        "{\"Id\":\"1\",\"ChassisType\":\"Card\",\"Power\":{\"@odata.id\":\"/redfish/v1/P\"},"
        "\"Members\":[{\"@odata.id\":\"/redfish/v1/C\"}],\"PowerWatts\":{\"Reading\":\"9\"},"
        "\"PowerControl\":[{\"PowerConsumedWatts\":3,\"Oem\":{\"A\":{\"CurrentCPUPowerWatts\":2}}}],"
        "\"Temperatures\":[{\"Name\":\"CPU0\",\"ReadingCelsius\":40,\"Status\":{\"State\":\"Absent\"}}],"
        "\"TemperatureReadingsCelsius\":[{\"DeviceName\":\"Intake\",\"Reading\":20}]}");
}
