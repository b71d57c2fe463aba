#include "collect/system/member.h"

#include "base/files.h"

void task_totals(const ProcUsage *usage, uint64_t *totals)
{
    totals[TASK_USER] = ns_of_clock_ticks(usage->user_ticks);
    totals[TASK_SYSTEM] = ns_of_clock_ticks(usage->system_ticks);
    totals[TASK_MINOR_FAULTS] = usage->minor_faults;
    totals[TASK_MAJOR_FAULTS] = usage->major_faults;
}

void task_io_totals(const char *text, uint64_t *totals)
{
    static const char *const keys[] = { "read_bytes", "write_bytes" };
    kernel_keyed(text, keys, totals + TASK_READ_BYTES, G_N_ELEMENTS(keys));
}

void tell_growth(uint64_t *told, const uint64_t *now, uint64_t *growth, int count)
{
    for (int i = 0; i < count; i++) {
        growth[i] = now[i] == ABSENT ? ABSENT : now[i] - MIN(now[i], told[i]);
        told[i] += growth[i] == ABSENT ? 0 : growth[i];
    }
}

void account_reset(Account *account)
{
    for (int figure = 0; figure < TASK_TOTALS; figure++)
        if (account->figures[figure] != ABSENT)
            account->figures[figure] = 0;
}

void account_visit(Account *account, const Round *round)
{
    for (int figure = 0; figure <= TASK_RESIDENT && round->visit; figure++) {
        if (account->figures[figure] && account->figures[figure] != ABSENT) {
            round->visit(account, round->context);
            return;
        }
    }
}

void member_read_pages(Member *member, guint node_count)
{
    static const char *const keys[] = { "AnonHugePages",  "ShmemPmdMapped",  "FilePmdMapped",
                                        "Shared_Hugetlb", "Private_Hugetlb", "Swap" };
    enum { SWAP = G_N_ELEMENTS(keys) - 1 };
    uint64_t values[G_N_ELEMENTS(keys)], *figures = member->own.figures;
    g_autofree char *rollup = file_text("/proc/%d/smaps_rollup", member->own.pid);
    kernel_keyed(rollup, keys, values, G_N_ELEMENTS(keys));
    figures[TASK_SWAPPED] = values[SWAP];
    figures[TASK_HUGE] = values[0];
    for (int i = 1; i < SWAP; i++)
        figures[TASK_HUGE] = known_plus(figures[TASK_HUGE], values[i] == ABSENT ? 0 : values[i]);

    g_clear_pointer(&member->node_bytes, g_array_unref);
    g_autofree char *maps = node_count > 1 ? file_text("/proc/%d/numa_maps", member->own.pid) : NULL;
    if (node_count == 1 || (maps && *maps)) {
        member->node_bytes = g_array_set_size(g_array_new(false, true, sizeof(uint64_t)), node_count);
        kernel_node_bytes(maps, (uint64_t *)member->node_bytes->data, node_count);
    }
}
