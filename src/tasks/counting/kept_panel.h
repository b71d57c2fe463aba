// A panel takes longer to make than a sub-report does.
#pragma once

#include "tasks/counting/counting.h"

// As counting_panel, but the recording owns it. A sub-report takes that of the report or sub-report before
// it, whose options are the same.
static inline Panel *counting_kept_panel(const Query *query, GError **error)
{
    Panel *panel = g_datalist_get_data(&query->recording->kept, "panel");
    if (panel && query->extent == EXTENT_BRIEF)
        return panel;
    panel = counting_panel(query, error);
    g_datalist_set_data_full(&query->recording->kept, "panel", panel,
                             panel ? (GDestroyNotify)panel_free : NULL);
    return panel;
}
