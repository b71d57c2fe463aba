#include "collect/rings.h"

#include "base/parse.h"
#include "collect/perf_event.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

enum {
    WORD = 8,
    CPUS_PER_READER = 16,
    SIDE_BAND_BYTES = 256 * 1024,
    SMALL_RECORD_BYTES_MAX = PATH_MAX + 256, // that of a mapping
};

// How long a reader sleeps, and how long samples wait for company before the converter is woken: a wake costs
// as much as converting several. Just after a process starts, its files must be opened before it ends.
typedef struct {
    uint64_t since_exec_ns; // the pace holds until this long after the last new program
    int poll_ms;
    uint64_t hold_ns;
} Pace;

static const Pace paces[] = {
    { 25 * NS_PER_MS, 4, 50 * NS_PER_MS },
    { 2 * NS_PER_S, 25, 50 * NS_PER_MS },
    { UINT64_MAX, 50, 100 * NS_PER_MS },
};

#define HOLD_BYTES (2 * MIB)
// A record gets its time a moment before it is written.
#define WRITE_DELAY_NS (200 * NS_PER_US)

typedef struct {
    int fd;
    struct perf_event_mmap_page *page;
    uint8_t *data;
    size_t size;
    int cpu;
    SpeRing *spe; // or NULL
} Ring;

typedef struct {
    Rings *rings;
    guint index;
    GThread *thread;
    GByteArray *batch;
    bool saw_new_code;
    bool saw_mapping;
} Reader;

struct Rings {
    GArray *all; // of Ring, in the order of the machine's CPUs
    size_t bytes;
    int64_t clock_offset_ns;
    RingsUse use;
    int stop_fd;
    Reader *readers;
};

static void ring_close(void *pointer)
{
    Ring *ring = pointer;
    g_clear_pointer(&ring->spe, spe_ring_free);
    if (ring->page)
        munmap(ring->page, (size_t)getpagesize() + ring->size);
    close_descriptor(&ring->fd);
}

// Takes `fd`.
static bool ring_map(Ring *ring, int fd, int cpu, size_t size)
{
    *ring = (Ring){ .fd = fd, .size = size, .cpu = cpu };
    size_t page_size = (size_t)getpagesize();
    void *memory =
        fd < 0 ? MAP_FAILED : mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    ring->page = memory;
    ring->data = (uint8_t *)memory + page_size;
    return true;
}

// An idle event of Sonde's own holds the ring, so that it does not end with any one of the target's threads.
static bool ring_open(Ring *ring, int cpu, size_t size)
{
    struct perf_event_attr attribute = perf_software_attribute(PERF_COUNT_SW_DUMMY);
    attribute.watermark = true;
    attribute.wakeup_watermark = (uint32_t)(size / 4);
    return ring_map(ring, perf_open(attribute, (Watch){ WATCH_TASK }, cpu), cpu, size);
}

static bool open_all(Rings *rings, const GArray *cpus, const Machine *machine)
{
    g_array_set_size(rings->all, 0);
    ARRAY_FOR_EACH(const int, cpu, machine->cpus) {
        Ring ring;
        size_t size = number_list_contains(cpus, *cpu) ? rings->bytes : MIN(rings->bytes, SIDE_BAND_BYTES);
        bool is_open = ring_open(&ring, *cpu, size);
        g_array_append_val(rings->all, ring);
        if (!is_open)
            return false;
    }
    return true;
}

Rings *rings_new(const GArray *cpus, const Machine *machine, size_t wanted_bytes, GError **error)
{
    Rings *rings = g_new0(Rings, 1);
    rings->all = g_array_new(false, false, sizeof(Ring));
    g_array_set_clear_func(rings->all, ring_close);
    rings->stop_fd = eventfd(0, EFD_CLOEXEC);
    rings->clock_offset_ns = perf_clock_offset_ns();

    bool lacks_memory = true;
    for (rings->bytes = wanted_bytes; lacks_memory && rings->bytes >= (size_t)getpagesize();
         rings->bytes /= 2) {
        if (rings->stop_fd >= 0 && open_all(rings, cpus, machine))
            return rings;
        lacks_memory = errno == EPERM || errno == ENOMEM;
    }
    if (lacks_memory)
        fail(error,
             "cannot lock a page of memory for each CPU. Raise 'ulimit -l' or kernel.perf_event_mlock_kb");
    else
        perf_fail_to_open(error, "a buffer for each CPU");
    rings_free(rings);
    return NULL;
}

void rings_free(Rings *rings)
{
    eventfd_write(rings->stop_fd, 1);
    for (guint i = 0; rings->readers && i < rings_reader_count(rings); i++)
        g_thread_join(rings->readers[i].thread);
    g_free(rings->readers);
    close_descriptor(&rings->stop_fd);
    g_array_unref(rings->all);
    g_free(rings);
}

size_t rings_bytes(const Rings *rings)
{
    return rings->bytes;
}

guint rings_reader_count(const Rings *rings)
{
    return (rings->all->len + CPUS_PER_READER - 1) / CPUS_PER_READER;
}

bool rings_connect(Rings *rings, guint index, int event_fd)
{
    return ioctl(event_fd, PERF_EVENT_IOC_SET_OUTPUT, g_array_index(rings->all, Ring, index).fd) == 0;
}

// The AUX area must be mapped through an event of its PMU, and an idle one would shut out the others.
bool rings_connect_spe(Rings *rings, guint index, int event_fd, bool is_of_task, const SpeUse *use)
{
    Ring *ring = &g_array_index(rings->all, Ring, index);
    if (!ring->spe) {
        size_t page_size = (size_t)getpagesize(), size = ring->size;
        ring_close(ring);
        if (!ring_map(ring, fcntl(event_fd, F_DUPFD_CLOEXEC, 0), ring->cpu, MAX(size / 4, page_size)) ||
            !(ring->spe = spe_ring_new(ring->page, ring->fd, MAX(size / 2, 2 * page_size), ring->cpu,
                                       is_of_task, use)))
            return false;
    } else if (!rings_connect(rings, index, event_fd)) {
        return false;
    }
    spe_ring_add_event(ring->spe, event_fd);
    return true;
}

// Records and their words are aligned, so neither a header nor a word wraps around.
static const void *ring_at(const Ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

static uint64_t ring_word(const Ring *ring, uint64_t position)
{
    return *(const uint64_t *)ring_at(ring, position);
}

static void ring_copy(const Ring *ring, uint64_t position, size_t size, GByteArray *to)
{
    size_t before_wrap = MIN(size, ring->size - (position & (ring->size - 1)));
    g_byte_array_append(to, ring_at(ring, position), (guint)before_wrap);
    g_byte_array_append(to, ring->data, (guint)(size - before_wrap));
}

// The bytes of those of `fields`, a word each, that the layout has.
static size_t words_of(const struct perf_event_attr *layout, uint64_t fields)
{
    return WORD * (size_t)__builtin_popcountll(layout->sample_type & fields);
}

// The kernel reserves room for the largest stack, and says at the end how much it used. Only that is copied.
static void copy_sample_with_stack(Reader *reader, const Ring *ring, uint64_t start, size_t size)
{
    const struct perf_event_attr *layout = reader->rings->use.layout;
    uint64_t at = start + WORD + words_of(layout, RING_SAMPLE_TYPE | PERF_SAMPLE_ADDR);
    size_t after = words_of(layout, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR);
    at += WORD + WORD * ring_word(ring, at); // the call chain
    if (layout->sample_type & PERF_SAMPLE_RAW)
        at += sizeof(uint32_t) + *(const uint32_t *)ring_at(ring, at);
    bool has_registers = ring_word(ring, at);
    at += WORD + has_registers * WORD * (uint64_t)__builtin_popcountll(layout->sample_regs_user);
    uint64_t used = ring_word(ring, at) ? ring_word(ring, start + size - after - WORD) / WORD * WORD : 0;

    GByteArray *batch = reader->batch;
    ring_copy(ring, start, at - start, batch);
    g_byte_array_append(batch, (const uint8_t *)&used, WORD);
    if (used) {
        ring_copy(ring, at + WORD, used, batch);
        g_byte_array_append(batch, (const uint8_t *)&used, WORD);
    }
    ring_copy(ring, start + size - after, after, batch);
}

// Looks at a record that has been copied, and returns its time.
static uint64_t adopt_record(Reader *reader, struct perf_event_header *header)
{
    reader->saw_mapping |= header->type == PERF_RECORD_MMAP2;
    reader->saw_new_code |= header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC;
    // The time follows the id, address and task of a sample, and precedes the CPU and id that end the others.
    uint64_t *words = (void *)header;
    return words[header->type == PERF_RECORD_SAMPLE ? 4 : header->size / WORD - 3] +=
           (uint64_t)reader->rings->clock_offset_ns;
}

static uint64_t ring_head(const Ring *ring)
{
    return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

// Returns the number of samples.
static guint drain_stacks(Reader *reader, Ring *ring)
{
    GByteArray *batch = reader->batch;
    guint samples = 0;
    for (uint64_t tail = ring->page->data_tail, head = ring_head(ring); tail < head;) {
        struct perf_event_header header = *(const struct perf_event_header *)ring_at(ring, tail);
        guint offset = batch->len;
        if (header.type == PERF_RECORD_SAMPLE)
            copy_sample_with_stack(reader, ring, tail, header.size);
        else
            ring_copy(ring, tail, header.size, batch);
        samples += header.type == PERF_RECORD_SAMPLE;
        tail += header.size;
        __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);

        struct perf_event_header *copy = (void *)(batch->data + offset);
        copy->size = (uint16_t)(batch->len - offset);
        adopt_record(reader, copy);
    }
    return samples;
}

// The kernel tells of a loss only once it is over, when the other CPUs' records of that time have gone on.
static void mark_gap(Reader *reader, uint64_t from_ns)
{
    struct {
        struct perf_event_header header;
        uint64_t until_ns, task, time_ns, cpu, id;
    } gap = { { RECORD_TYPE_GAP, 0, sizeof gap }, monotonic_ns(), .time_ns = from_ns };
    g_byte_array_append(reader->batch, (const uint8_t *)&gap, sizeof gap);
}

static void drain_small_records(Reader *reader, Ring *ring)
{
    GByteArray *batch = reader->batch;
    guint offset = batch->len;
    uint64_t tail = ring->page->data_tail, head = ring_head(ring), last_ns = 0;
    ring_copy(ring, tail, head - tail, batch);
    __atomic_store_n(&ring->page->data_tail, head, __ATOMIC_SEQ_CST);
    bool was_full = ring_head(ring) - tail + MIN(SMALL_RECORD_BYTES_MAX, ring->size / 4) > ring->size;
    while (offset < batch->len) {
        struct perf_event_header *header = (void *)(batch->data + offset);
        last_ns = adopt_record(reader, header);
        offset += header->size;
    }
    if (was_full && reader->rings->use.marks_gaps)
        mark_gap(reader, last_ns);
}

static void drain(Reader *reader, Ring *ring, uint64_t now_ns)
{
    const Rings *rings = reader->rings;
    if (ring->spe) {
        guint offset = reader->batch->len;
        spe_ring_flush(ring->spe);
        drain_small_records(reader, ring);
        spe_ring_drain(ring->spe, reader->batch, offset);
        return;
    }
    if (!(rings->use.layout->sample_type & PERF_SAMPLE_STACK_USER)) {
        drain_small_records(reader, ring);
        return;
    }
    guint samples = drain_stacks(reader, ring);
    if (rings->use.ration)
        ration_spend(rings->use.ration, (guint)(ring - (Ring *)(void *)rings->all->data), samples, now_ns);
}

static void *read_rings(void *context)
{
    Reader *reader = context;
    Rings *rings = reader->rings;
    Ring *first = &g_array_index(rings->all, Ring, reader->index * CPUS_PER_READER);
    guint count = MIN(CPUS_PER_READER, rings->all->len - reader->index * CPUS_PER_READER);
    struct pollfd waits[1 + CPUS_PER_READER] = { { rings->stop_fd, POLLIN } };
    for (guint i = 0; i < count; i++)
        waits[1 + i] = (struct pollfd){ first[i].fd, POLLIN };

    uint64_t now_ns = monotonic_ns(), pushed_ns = now_ns, exec_ns = now_ns;
    while (!waits[0].revents) {
        const Pace *pace = paces;
        while (now_ns - exec_ns > pace->since_exec_ns)
            pace++;
        poll(waits, 1 + count, pace->poll_ms);
        if (!reader->batch)
            reader->batch = pipeline_new_batch(rings->use.pipeline);
        reader->saw_new_code = reader->saw_mapping = false;
        now_ns = monotonic_ns();
        for (guint i = 0; i < count; i++) {
            drain(reader, &first[i], now_ns);
            // The thread whose SPE event holds the ring has ended.
            if (waits[1 + i].revents & POLLHUP)
                waits[1 + i].fd = -1;
        }

        if (reader->saw_new_code)
            exec_ns = now_ns;
        if (waits[0].revents || reader->saw_mapping || reader->batch->len >= HOLD_BYTES ||
            now_ns - pushed_ns >= pace->hold_ns) {
            pipeline_push(rings->use.pipeline, rings->use.first_source + reader->index,
                          g_steal_pointer(&reader->batch), now_ns - WRITE_DELAY_NS);
            pushed_ns = now_ns;
        }
    }
    return NULL;
}

void rings_start(Rings *rings, RingsUse use)
{
    rings->use = use;
    rings->readers = g_new0(Reader, rings_reader_count(rings));
    for (guint i = 0; i < rings_reader_count(rings); i++) {
        rings->readers[i] = (Reader){ rings, i };
        rings->readers[i].thread = g_thread_new("reader", read_rings, &rings->readers[i]);
    }
}
