// What Sonde takes from the pages of a Redfish service, in both of its schemas.
#pragma once

#include "collect/power/bmc.h"

// Those from PAGE_POWER on hold readings, and the rest lead to them.
typedef enum {
    PAGE_ROOT,
    PAGE_CHASSIS_LIST,
    PAGE_CHASSIS,
    PAGE_THERMAL_SUBSYSTEM,
    PAGE_SYSTEM_LIST,
    PAGE_SYSTEM,
    PAGE_PROCESSOR_LIST,
    PAGE_PROCESSOR,
    PAGE_POWER,
    PAGE_THERMAL,
    PAGE_CHASSIS_METRICS,
    PAGE_THERMAL_METRICS,
    PAGE_PROCESSOR_METRICS,
    PAGE_KIND_COUNT,
} PageKind;

typedef struct {
    PageKind kind;
    char *path;     // below /redfish/ on the same server, in characters that need no quoting
    char *part;     // the chassis or processor that it is of, or NULL
    int rank;       // of that among its like, from 0
    bool is_server; // that chassis is a whole computer
} Page;

// An array of Page that holds the root, and owns its texts.
GArray *redfish_pages_new(void);

// Adds the pages that the one at `index` links to, but for those that `pages` has or has no room for.
void redfish_follow(GArray *pages, guint index, const json_t *body);
void redfish_take_readings(const Page *page, const json_t *body, GArray *readings);
