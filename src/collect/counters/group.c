#include "collect/counters/group.h"

#include <sys/ioctl.h>

// A PMU that knows no modes refuses every `exclude` bit.
static struct perf_event_attr attribute_of(const Counter *counter, bool leads)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = counter->type,
        .config = counter->config[0],
        .config1 = counter->config[1],
        .config2 = counter->config[2],
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leads,
        .exclude_user = counter->kernel && !counter->user,
        .exclude_kernel = counter->user && !counter->kernel,
        .exclude_hv = counter->user != counter->kernel,
        .exclude_host = counter->guest_only,
        .exclude_guest = counter->host_only,
    };
}

GArray *group_open(const GArray *counters, Watch watch, int cpu)
{
    GArray *descriptors = g_array_new(false, false, sizeof(int));
    g_array_set_clear_func(descriptors, perf_close);
    ARRAY_FOR_EACH(const Counter, counter, counters) {
        int leader = descriptors->len ? g_array_index(descriptors, int, 0) : -1;
        int fd = perf_open_in_group(attribute_of(counter, leader < 0), watch, cpu, leader);
        if (fd < 0) {
            int cause = errno;
            g_array_unref(descriptors);
            errno = cause;
            return NULL;
        }
        g_array_append_val(descriptors, fd);
        watch.from_exec = false;
    }
    return descriptors;
}

void group_enable(const GArray *descriptors)
{
    ioctl(g_array_index(descriptors, int, 0), PERF_EVENT_IOC_ENABLE, 0);
}

// While a child's copy of the group is being made or taken apart, the kernel answers ECHILD.
bool group_read(const GArray *descriptors, GroupTotals *totals)
{
    enum { TRIES = 100 };
    for (int tried = 0; tried < TRIES; tried++) {
        ssize_t size = read(g_array_index(descriptors, int, 0), totals, sizeof *totals);
        if (size >= 0 || errno != ECHILD)
            return size > 0 && totals->count == descriptors->len;
        g_usleep(100);
    }
    return false;
}
