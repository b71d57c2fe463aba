#include "collect/perf_event.h"

#include "base/files.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

struct perf_event_attr perf_software_attribute(uint64_t config)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
}

void perf_set_code(struct perf_event_attr *attribute, const Event *event, const EventCode *code)
{
    attribute->type = code->type;
    attribute->config = code->config[0];
    attribute->config1 = code->config[1];
    attribute->config2 = code->config[2];
    attribute->exclude_user = !event->user;
    attribute->exclude_kernel = attribute->exclude_hv = !event->kernel;
    attribute->precise_ip = (uint64_t)event->precision & 3;
}

void perf_ask_build_ids(struct perf_event_attr *attribute)
{
    enum { BUILD_ID_BIT = 34 };
    uint8_t *flags = (uint8_t *)attribute + offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t);
    flags[BUILD_ID_BIT / 8] |= 1 << BUILD_ID_BIT % 8;
}

void perf_ask_lost_count(struct perf_event_attr *attribute)
{
    attribute->read_format |= PERF_READ_LOST;
}

int perf_open(struct perf_event_attr attribute, Watch watch, int cpu)
{
    return perf_open_in_group(attribute, watch, cpu, -1);
}

int perf_open_in_group(struct perf_event_attr attribute, Watch watch, int cpu, int leader)
{
    attribute.inherit = watch.kind == WATCH_TASK && watch.id && !watch.alone;
    attribute.enable_on_exec = watch.from_exec;
    // Newer kernels refuse an ordinary user their part of a call chain, even where only user mode is sampled.
    attribute.exclude_callchain_kernel |= attribute.exclude_kernel;
    int target = watch.kind == WATCH_CPU ? -1 : watch.id;
    unsigned long flags = PERF_FLAG_FD_CLOEXEC | (watch.kind == WATCH_CGROUP ? PERF_FLAG_PID_CGROUP : 0);
    int fd = (int)syscall(SYS_perf_event_open, &attribute, target, cpu, leader, flags);

    // Before Linux 6.6, Arm's PMUs did not take their type in a generic event's config.
    bool is_generic = attribute.type == PERF_TYPE_HARDWARE || attribute.type == PERF_TYPE_HW_CACHE;
    if (fd < 0 && is_generic && attribute.config > UINT32_MAX) {
        attribute.config &= UINT32_MAX;
        fd = (int)syscall(SYS_perf_event_open, &attribute, target, cpu, leader, flags);
    }
    return fd;
}

bool perf_fail_to_open(GError **error, const char *what)
{
    struct rlimit files;
    if (errno == EMFILE && getrlimit(RLIMIT_NOFILE, &files) == 0)
        return fail(
            error,
            "cannot open %s: %s. It takes a descriptor for each CPU, event and attached thread, and the "
            "limit is %" G_GUINT64_FORMAT ": raise it with 'ulimit -Hn'",
            what, g_strerror(errno), (uint64_t)files.rlim_cur);
    if (errno == EACCES || errno == EPERM)
        return fail(error, "cannot open %s: %s. Only root may watch another user's or a privileged process",
                    what, g_strerror(errno));
    if (errno == ENOENT || errno == EOPNOTSUPP || errno == EINVAL)
        return fail(error,
                    "cannot open %s: this machine does not have it, or cannot sample it. "
                    "'sonde hotspot list' shows the events that work",
                    what);
    return fail_errno(error, "cannot open %s", what);
}

void perf_control_all(const GArray *descriptors, unsigned long request)
{
    ARRAY_FOR_EACH(const int, fd, descriptors)
        ioctl(*fd, request, 0);
}

void perf_close(void *descriptor)
{
    close_descriptor(descriptor);
}

int64_t perf_clock_offset_ns(void)
{
    g_autofree char *offsets = file_text("/proc/self/timens_offsets");
    if (!offsets || !g_str_has_prefix(offsets, "monotonic"))
        return 0;
    char *at = offsets + strlen("monotonic");
    int64_t seconds = strtoll(at, &at, 10);
    return seconds * (int64_t)NS_PER_S + strtoll(at, NULL, 10);
}
