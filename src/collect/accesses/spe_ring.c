#include "collect/accesses/spe_ring.h"

#include "collect/perf_event.h"
#include "collect/system/host.h"
#include "collect/system/moment.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

struct SpeRing {
    struct perf_event_mmap_page *page;
    uint8_t *area;
    size_t size;
    const SpeUse *use;
    GArray *events; // of int: descriptors
    uint64_t id;
    uint32_t cpu;
    bool is_of_task;
    bool trusts_context;
    Moment drained;
};

static uint64_t generic_timer_ticks(void)
{
    uint64_t ticks = 0;
#ifdef __aarch64__
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    return ticks;
}

SpeRing *spe_ring_new(struct perf_event_mmap_page *page, int fd, size_t size, int cpu, bool is_of_task,
                      const SpeUse *use)
{
    page->aux_offset = page->data_offset + page->data_size;
    page->aux_size = size;
    uint64_t id;
    void *area = ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0
                     ? MAP_FAILED
                     : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)page->aux_offset);
    if (area == MAP_FAILED)
        return NULL;
    SpeRing *ring = g_new(SpeRing, 1);
    *ring = (SpeRing){
        .page = page,
        .area = area,
        .size = size,
        .use = use,
        .events = g_array_new(false, false, sizeof(int)),
        .id = id,
        .cpu = (uint32_t)cpu,
        .is_of_task = is_of_task,
        .trusts_context = host_is_first_pid_namespace(),
        .drained = moment_of(generic_timer_ticks),
    };
    return ring;
}

void spe_ring_free(SpeRing *ring)
{
    munmap(ring->area, ring->size);
    g_array_unref(ring->events);
    g_free(ring);
}

void spe_ring_add_event(SpeRing *ring, int fd)
{
    g_array_append_val(ring->events, fd);
}

// The driver tells of its records only when it has many, or when the event stops. A task's stops whenever the
// task leaves the CPU, and has a copy for each thread, which would make this costly.
void spe_ring_flush(SpeRing *ring)
{
    if (ring->is_of_task)
        return;
    perf_control_all(ring->events, PERF_EVENT_IOC_DISABLE);
    if (ring->use->is_enabled)
        perf_control_all(ring->events, PERF_EVENT_IOC_ENABLE);
}

// The monotonic clock is steered, so its rate is taken anew between each two drains.
static uint64_t time_of(const SpeRecord *record, Moment before, Moment now)
{
    if (!(record->parts & SPE_HAS_TIME) || record->ticks > now.ticks || now.ticks <= before.ticks)
        return now.ns;
    double age_ns = (double)(now.ticks - record->ticks) * (double)(now.ns - before.ns) /
                    (double)(now.ticks - before.ticks);
    return age_ns < (double)now.ns ? now.ns - (uint64_t)age_ns : now.ns;
}

static void append_samples(const SpeRing *ring, Cursor bytes, Moment now, GByteArray *batch)
{
    uint64_t damaged = 0;
    PerfRecord sample;
    for (SpeRecord record; spe_next(&bytes, &record, &damaged);) {
        if (!spe_to_sample(&record, ring->use->sources, &sample))
            continue;
        TracedSample traced = {
            .header = { RECORD_TYPE_TRACED, sample.misc, sizeof traced },
            .id = ring->id,
            .ip = sample.sample.ip,
            .time_ns = time_of(&record, ring->drained, now),
            .period = ring->use->period,
            .tid = ring->trusts_context ? sample.tid : TASK_ID_NONE,
            .cpu = ring->cpu,
            .access = sample.sample.access,
        };
        g_byte_array_append(batch, (const uint8_t *)&traced, sizeof traced);
    }
}

// Each piece is decoded by itself, as its last record may be cut off. The driver pads the end of the area, so
// no record wraps around.
static void take_until(SpeRing *ring, uint64_t end, Moment now, GByteArray *batch)
{
    uint64_t tail = ring->page->aux_tail;
    while (tail < end) {
        size_t start = tail & (ring->size - 1), size = MIN(end - tail, ring->size - start);
        append_samples(ring, cursor_over(ring->area + start, size), now, batch);
        tail += size;
    }
    __atomic_store_n(&ring->page->aux_tail, tail, __ATOMIC_SEQ_CST);
}

void spe_ring_drain(SpeRing *ring, GByteArray *batch, guint offset)
{
    Moment now = moment_of(generic_timer_ticks);
    bool was_stopped = false;
    for (guint end = batch->len; offset < end;) {
        struct {
            struct perf_event_header header;
            uint64_t offset, size, flags;
        } piece;
        memcpy(&piece.header, batch->data + offset, sizeof piece.header);
        if (piece.header.type == PERF_RECORD_AUX) {
            memcpy(&piece, batch->data + offset, sizeof piece);
            take_until(ring, piece.offset + piece.size, now, batch);
            was_stopped |= piece.flags & PERF_AUX_FLAG_TRUNCATED;
        } else if (piece.header.type == PERF_RECORD_LOST) {
            take_until(ring, __atomic_load_n(&ring->page->aux_head, __ATOMIC_ACQUIRE), now, batch);
            was_stopped = true;
        }
        offset += piece.header.size;
    }
    ring->drained = now;
    // The kernel disables an event that has filled the area.
    if (was_stopped && ring->use->is_enabled)
        perf_control_all(ring->events, PERF_EVENT_IOC_ENABLE);
}
