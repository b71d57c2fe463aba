#include "collect/timer_channel.h"

#include "base/files.h"
#include "base/resource.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>

// Whether the kernel sends a CPU timer's signal only on the way back to user mode. Anyone may read the names.
static bool kernel_defers_timers(void)
{
    g_autoptr(FILE) symbols = fopen("/proc/kallsyms", "re");
    for (char line[1024]; symbols && fgets(line, sizeof line, symbols);)
        if (g_str_has_suffix(line, " posix_cpu_timers_work\n"))
            return true;
    return false;
}

static FileId own_loader(void)
{
    Dl_info loader;
    return raw_file_id(dladdr((void *)getauxval(AT_BASE), &loader) ? loader.dli_fname : "");
}

static int make_file(const char *name, char path[PRELOAD_PATH_BYTES])
{
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    g_snprintf(path, PRELOAD_PATH_BYTES, "/proc/%d/fd/%d", getpid(), fd);
    return fd;
}

static bool make_shared(TimerChannel *channel)
{
    size_t size = channel_bytes(channel->settings.slot_count);
    int fd = make_file("sonde-samples", channel->settings.channel_path);
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0)
        return false;
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    channel->shared = shared == MAP_FAILED ? NULL : shared;
    return channel->shared;
}

static bool make_library(TimerChannel *channel)
{
    int fd = make_file(LIBRARY_FILE_NAME, channel->library_path);
    if (fd < 0)
        return false;
    ChannelSettings *settings = &channel->settings;
    settings->interrupts_sleeps = !kernel_defers_timers();
    settings->library = raw_file_id(channel->library_path);
    settings->loader = own_loader();
    settings->pid_namespace = raw_file_id("/proc/self/ns/pid");
    const Resource *image = resource_find(LIBRARY_RESOURCE);
    return write_all(fd, image->text, image->size) && write_all(fd, settings, sizeof *settings) &&
           fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) == 0 &&
           access(channel->library_path, R_OK) == 0;
}

TimerChannel *timer_channel_new(ChannelSettings settings, GError **error)
{
    TimerChannel *channel = g_new(TimerChannel, 1);
    *channel = (TimerChannel){ .settings = settings };
    if (make_shared(channel) && make_library(channel))
        return channel;
    fail_errno(error, "cannot share memory with the workload through /proc, for timer signals");
    timer_channel_free(channel);
    return NULL;
}

void timer_channel_free(TimerChannel *channel)
{
    if (channel->shared) {
        channel->shared->phase = CHANNEL_CLOSED;
        munmap(channel->shared, channel_bytes(channel->settings.slot_count));
    }
    g_free(channel);
}

typedef struct {
    uint64_t time_ns;
    size_t slot;
} Ready;

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const Ready *)a)->time_ns, ((const Ready *)b)->time_ns);
}

// A message that is sent during the scan may follow one that the scan has missed, so it waits for the next.
static GArray *find_ready(const TimerChannel *channel)
{
    Channel *shared = channel->shared;
    GArray *found = g_array_new(false, false, sizeof(Ready));
    uint64_t began_ns = monotonic_ns();
    for (size_t slot = 0; slot < channel->settings.slot_count; slot++) {
        int32_t state = shared->states[slot];
        if (state > 0 && kill(state, 0) != 0 && errno == ESRCH)
            atomic_compare_exchange_strong(&shared->states[slot], &state, SLOT_FREE);
        if (state != SLOT_READY)
            continue;
        Ready ready = { shared->slots[slot].head.time_ns, slot };
        if (ready.time_ns < began_ns || ready.time_ns > monotonic_ns())
            g_array_append_val(found, ready);
    }
    g_array_sort(found, compare_times);
    return found;
}

void timer_channel_drain(TimerChannel *channel, MessageVisitor *visit, void *context)
{
    g_autoptr(GArray) found = find_ready(channel);
    ARRAY_FOR_EACH(const Ready, ready, found) {
        const Message *message = &channel->shared->slots[ready->slot];
        MessageHead head = message->head;
        atomic_signal_fence(memory_order_seq_cst);
        head.body_bytes = MIN(head.body_bytes, sizeof message->body);
        visit(&head, message->body, context);
        channel->shared->states[ready->slot] = SLOT_FREE;
    }
}
