// Opening the kernel's perf events.
#pragma once

#include "collect/perf_record.h"
#include "machine/event.h"

#ifdef __aarch64__
#define OWN_ARCHITECTURE ARCHITECTURE_AARCH64
#else
#define OWN_ARCHITECTURE ARCHITECTURE_X86_64
#endif

// Whom an event watches.
typedef struct {
    enum { WATCH_TASK, WATCH_CGROUP, WATCH_CPU } kind; // a task's event passes to the tasks that it starts
    int id;         // a thread's id, 0 for Sonde; or a cgroup's open folder
    bool from_exec; // enabled by the task's next execve()
    bool alone;     // it does not pass on
} Watch;

// Disabled, in user mode only, and on the monotonic clock.
struct perf_event_attr perf_software_attribute(uint64_t config);

void perf_set_code(struct perf_event_attr *attribute, const Event *event, const EventCode *code);

// What older headers have no names for.
void perf_ask_build_ids(struct perf_event_attr *attribute);
void perf_ask_lost_count(struct perf_event_attr *attribute);

// A descriptor, or -1 with errno. For a task, `cpu` may be -1: any.
int perf_open(struct perf_event_attr attribute, Watch watch, int cpu);

// The same, as a member of the group that the descriptor `leader` leads, unless that is -1.
int perf_open_in_group(struct perf_event_attr attribute, Watch watch, int cpu, int leader);

// Sets an error for errno after perf_open(), with what to do about it, and returns false.
bool perf_fail_to_open(GError **error, const char *what);

// Calls an ioctl that takes no argument on each of an array of descriptors.
void perf_control_all(const GArray *descriptors, unsigned long request);
// For g_array_set_clear_func().
void perf_close(void *descriptor);

// What a time namespace adds to the monotonic clock. The kernel's records do not have it.
int64_t perf_clock_offset_ns(void);
