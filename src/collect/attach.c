#include "collect/attach.h"

#include "base/files.h"
#include "base/int_map.h"
#include "base/parse.h"
#include "collect/proc.h"

#include <stdlib.h>

// A program that never stops making threads never gives two equal lists. Its threads' creators are
// long-lived.
enum { SCANS_MAX = 4 };

bool attach_check_processes(const GArray *pids, GError **error)
{
    ARRAY_FOR_EACH(const int, pid, pids) {
        g_autofree char *status = file_text("/proc/%d/status", *pid);
        g_autofree char *group = status ? text_field(status, "Tgid") : NULL;
        if (!group || !proc_is_running(*pid))
            return fail(error, "there is no running process %d", *pid);
        if (strtol(group, NULL, 10) != *pid)
            return fail_usage(error,
                              "%d is a thread of process %s: record that, and then report with --tid %d",
                              *pid, group, *pid);
    }
    return true;
}

void attach_note_children(const GArray *pids, Writer *writer)
{
    enum { NAMED_MAX = 16 };
    g_autoptr(GString) list = g_string_new(NULL);
    guint count = 0;
    ARRAY_FOR_EACH(const int, pid, pids) {
        g_autoptr(GArray) children = proc_children(*pid);
        ARRAY_FOR_EACH(const int, child, children)
            if (*child != getpid() && !number_list_contains(pids, *child) && count++ < NAMED_MAX)
                g_string_append_printf(list, "%s%d", list->len ? "," : "", *child);
    }
    if (count)
        writer_note(writer, "Children that were running already are left out. Add them to --pid: %s%s",
                    list->str, count > NAMED_MAX ? " and more" : "");
}

// A thread found by a later scan may have inherited its creator's events. A repeated sample can be told and
// dropped, but a repeated count cannot, so such a thread gets no counter.
static bool scan(pid_t pid, Sampler *sampler, CpuMeter *meter, IntMap *known, GError **error)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    ARRAY_FOR_EACH(const int, tid, tids) {
        if (int_map_get(known, (uint64_t)*tid))
            continue;
        int_map_set(known, (uint64_t)*tid, true);
        Watch watch = { WATCH_TASK, *tid };
        if ((sampler && !sampler->watch(sampler, watch, error)) ||
            (meter && !cpu_meter_watch(meter, watch, error)))
            return false;
    }
    return true;
}

bool attach_to_processes(const GArray *pids, Sampler *sampler, CpuMeter *meter, bool *may_repeat,
                         GError **error)
{
    g_auto(IntMap) known = { 0 };
    for (int round = 0; round < (sampler ? SCANS_MAX : 1); round++) {
        size_t before = known.count;
        ARRAY_FOR_EACH(const int, pid, pids)
            if (!scan(*pid, sampler, round ? NULL : meter, &known, error))
                return false;
        if (known.count == before)
            break;
        *may_repeat |= round > 0;
    }
    return true;
}
