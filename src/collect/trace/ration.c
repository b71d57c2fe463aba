#include "collect/trace/ration.h"

#include "collect/perf_event.h"

#include <sys/ioctl.h>

// A stack takes the program 5 to 10 µs, so this is 1 or 2% of its time.
#define NS_PER_STACK (500 * NS_PER_US)
// What may be spent ahead, after a quiet time.
#define CREDIT_NS (500 * NS_PER_MS)

typedef struct {
    GArray *events;   // of int: descriptors
    uint64_t paid_ns; // the time by which the stacks so far are earned
    bool is_off;
} Account;

struct Ration {
    GMutex lock;
    guint count;
    Account accounts[];
};

Ration *ration_new(guint cpu_count)
{
    Ration *ration = g_malloc0(sizeof(Ration) + cpu_count * sizeof(Account));
    g_mutex_init(&ration->lock);
    ration->count = cpu_count;
    for (guint i = 0; i < cpu_count; i++)
        ration->accounts[i].events = g_array_new(false, false, sizeof(int));
    return ration;
}

void ration_free(Ration *ration)
{
    for (guint i = 0; i < ration->count; i++)
        g_array_unref(ration->accounts[i].events);
    g_mutex_clear(&ration->lock);
    g_free(ration);
}

void ration_add_event(Ration *ration, guint cpu_index, int fd)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ration->lock);
    g_array_append_val(ration->accounts[cpu_index].events, fd);
}

void ration_spend(Ration *ration, guint cpu_index, guint stacks, uint64_t now_ns)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ration->lock);
    Account *account = &ration->accounts[cpu_index];
    account->paid_ns = MAX(account->paid_ns, now_ns) + stacks * NS_PER_STACK;
    bool is_off = account->paid_ns > now_ns + CREDIT_NS;
    if (is_off != account->is_off)
        perf_control_all(account->events, is_off ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE);
    account->is_off = is_off;
}
