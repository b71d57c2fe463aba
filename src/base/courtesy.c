#include "base/courtesy.h"

#include <sched.h>
#include <sys/resource.h>

#define LOOK_PERIOD_NS (500 * NS_PER_US)
// A reader of rings or a kernel thread takes a CPU for less than this.
#define LOSS_LEAST_NS (500 * NS_PER_US)
#define PAUSE_LEAST_NS (20 * NS_PER_MS)
#define PAUSE_MOST_NS (320 * NS_PER_MS)

typedef struct {
    uint64_t time_ns;
    uint64_t cpu_ns;
    long preemptions;
} Look;

struct Courtesy {
    GMutex lock;
    GCond hurried;
    _Atomic bool is_hurried;

    // These belong to the thread that works.
    Look last;
    uint64_t due_ns;
    uint64_t pause_ns;
};

Courtesy *courtesy_new(void)
{
    Courtesy *courtesy = g_new0(Courtesy, 1);
    g_mutex_init(&courtesy->lock);
    g_cond_init(&courtesy->hurried);
    return courtesy;
}

void courtesy_free(Courtesy *courtesy)
{
    g_cond_clear(&courtesy->hurried);
    g_mutex_clear(&courtesy->lock);
    g_free(courtesy);
}

static Look look(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return (Look){ monotonic_ns(), thread_cpu_ns(), usage.ru_nivcsw };
}

void courtesy_begin(Courtesy *courtesy, uint64_t due_ns)
{
    courtesy->due_ns = due_ns;
    courtesy->last = look();
}

// The scheduler wakes a thread on an idle CPU if there is one, so one that has to share its own has found
// none. A wait for a disk loses time too, but is no preemption.
static bool had_to_share(Look before, Look now)
{
    return now.preemptions > before.preemptions &&
           now.time_ns - before.time_ns > now.cpu_ns - before.cpu_ns + LOSS_LEAST_NS;
}

static void sleep_until(Courtesy *courtesy, uint64_t until_ns)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&courtesy->lock);
    while (!courtesy->is_hurried &&
           g_cond_wait_until(&courtesy->hurried, &courtesy->lock, (int64_t)(until_ns / NS_PER_US)))
        continue;
}

void courtesy_give_way(Courtesy *courtesy)
{
    uint64_t now_ns = courtesy ? monotonic_ns() : 0;
    if (!courtesy || now_ns < courtesy->last.time_ns + LOOK_PERIOD_NS || now_ns >= courtesy->due_ns ||
        courtesy->is_hurried)
        return;
    sched_yield();
    Look now = look();
    if (had_to_share(courtesy->last, now)) {
        courtesy->pause_ns = CLAMP(2 * courtesy->pause_ns, PAUSE_LEAST_NS, PAUSE_MOST_NS);
        sleep_until(courtesy, MIN(now.time_ns + courtesy->pause_ns, courtesy->due_ns));
        now = look();
    } else {
        // It takes a good while alone on the CPU to forget that others wanted it.
        courtesy->pause_ns -= MIN(courtesy->pause_ns, 8 * LOOK_PERIOD_NS);
    }
    courtesy->last = now;
}

void courtesy_hurry(Courtesy *courtesy, bool is_hurried)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&courtesy->lock);
    courtesy->is_hurried = is_hurried;
    g_cond_signal(&courtesy->hurried);
}
