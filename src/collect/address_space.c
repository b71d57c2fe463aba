#include "collect/address_space.h"

static guint first_ending_after(const GArray *regions, uint64_t address)
{
    guint low = 0, high = regions->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(regions, Region, middle).end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void address_space_map(GArray *regions, Region region)
{
    if (region.end <= region.start)
        return;
    guint first = first_ending_after(regions, region.start), past = first;
    while (past < regions->len && g_array_index(regions, Region, past).start < region.end)
        past++;

    Region pieces[3];
    guint count = 0;
    if (past > first && g_array_index(regions, Region, first).start < region.start) {
        pieces[count] = g_array_index(regions, Region, first);
        pieces[count++].end = region.start;
    }
    pieces[count++] = region;
    if (past > first && g_array_index(regions, Region, past - 1).end > region.end) {
        Region *rest = &pieces[count++];
        *rest = g_array_index(regions, Region, past - 1);
        rest->file_offset += region.end - rest->start;
        rest->start = region.end;
    }
    if (past > first)
        g_array_remove_range(regions, first, past - first);
    g_array_insert_vals(regions, first, pieces, count);
}

const Region *address_space_find(const GArray *regions, uint64_t address)
{
    guint index = first_ending_after(regions, address);
    if (index == regions->len || g_array_index(regions, Region, index).start > address)
        return NULL;
    return &g_array_index(regions, Region, index);
}
