// The layouts are in tools/lib/perf/include/perf/event.h and tools/perf/util/arm-spe.h in Linux.
#include "collect/import/spe_trace.h"

#include "base/files.h"
#include "recording/records.h"

#include <fcntl.h>

enum { TRACE_IS_SPE = 4, WINDOW_BYTES = 32 * 1024, QUEUES_MAX = 8192 };

typedef struct {
    uint64_t offset, size;
    uint64_t time_ns;
} Piece;

// The trace of one CPU or, with `perf record --per-thread`, of one thread.
typedef struct {
    uint32_t cpu, tid;
    GArray *pieces; // of Piece; they shrink as they are read
    guint next_piece;
    Cursor bytes; // within `window`
    bool has_sample;
    PerfRecord sample;
    uint8_t window[WINDOW_BYTES];
} Queue;

// From the generic timer's ticks to perf's time.
typedef struct {
    uint64_t shift, multiplier, zero_ns;
    uint64_t base_ticks, mask; // for a counter that wraps
} Clock;

struct SpeTrace {
    PerfFile *file;
    RecordVisitor *visit;
    void *context;
    int attribute;
    SpeSources sources;
    Clock clock;
    int spool; // holds the pieces that came through a pipe, or -1
    GPtrArray *queues;
    IntMap queue_of;      // perf's index to Queue *
    uint64_t earliest_ns; // no queue has a sample from before it
    uint64_t damaged;
};

static void queue_free(void *queue)
{
    g_array_unref(((Queue *)queue)->pieces);
    g_free(queue);
}

SpeTrace *spe_trace_new(PerfFile *file, RecordVisitor *visit, void *context)
{
    SpeTrace *trace = g_new(SpeTrace, 1);
    *trace = (SpeTrace){ file,
                         visit,
                         context,
                         .attribute = -1,
                         .spool = -1,
                         .queues = g_ptr_array_new_with_free_func(queue_free),
                         .earliest_ns = UINT64_MAX };
    return trace;
}

void spe_trace_free(SpeTrace *trace)
{
    close_descriptor(&trace->spool);
    g_ptr_array_unref(trace->queues);
    int_map_clear(&trace->queue_of);
    g_free(trace);
}

int spe_trace_attribute(const SpeTrace *trace)
{
    return trace->attribute;
}

uint64_t spe_trace_damaged(const SpeTrace *trace)
{
    return trace->damaged;
}

// The first version has two words and starts with the PMU's type. Later ones have it third.
static void take_description(SpeTrace *trace, Cursor body)
{
    if ((uint32_t)cursor_u64(&body) != TRACE_IS_SPE)
        return;
    cursor_take(&body, cursor_left(&body) > 2 * sizeof(uint64_t) ? 2 * sizeof(uint64_t) : 0);
    uint64_t type = cursor_u64(&body);
    const PerfHeader *header = &trace->file->header;
    for (guint i = 0; i < header->attributes->len && trace->attribute < 0; i++)
        if (perf_header_attribute(header, i)->type == type)
            trace->attribute = (int)i;
    uint64_t midr = header->cpu_id ? g_ascii_strtoull(header->cpu_id, NULL, 16) : 0;
    trace->sources = spe_sources_of_core(midr >> 24 & 0xff, midr >> 4 & 0xfff);
}

static void take_clock(SpeTrace *trace, Cursor body)
{
    Clock *clock = &trace->clock;
    clock->shift = cursor_u64(&body) & 63;
    clock->multiplier = cursor_u64(&body);
    clock->zero_ns = cursor_u64(&body);
    uint64_t base_ticks = cursor_u64(&body), mask = cursor_u64(&body);
    bool wraps = cursor_u16(&body) >> 8;
    clock->base_ticks = wraps ? base_ticks : 0;
    clock->mask = wraps ? mask : UINT64_MAX;
}

static uint64_t clock_ns(const Clock *clock, uint64_t ticks)
{
    ticks = clock->base_ticks + ((ticks - clock->base_ticks) & clock->mask);
    return clock->zero_ns + (uint64_t)((unsigned __int128)ticks * clock->multiplier >> clock->shift);
}

// Returns where the piece lies, and cuts its size to what could be kept.
static uint64_t spool_piece(SpeTrace *trace, uint64_t *size)
{
    if (trace->spool < 0)
        trace->spool = perf_file_make_spool();
    off_t offset = lseek(trace->spool, 0, SEEK_END);
    *size = 0;
    for (Cursor part; record_stream_payload(trace->file->records, &part);) {
        if (!write_all(trace->spool, part.at, cursor_left(&part))) {
            trace->damaged++;
            break;
        }
        *size += cursor_left(&part);
    }
    return (uint64_t)offset;
}

static void take_piece(SpeTrace *trace, Cursor body, uint64_t latest_ns)
{
    Piece piece = { .size = cursor_u64(&body), .time_ns = latest_ns };
    cursor_take(&body, 2 * sizeof(uint64_t));
    uint32_t index = cursor_u32(&body), tid = cursor_u32(&body), cpu = cursor_u32(&body);
    Queue *queue = (Queue *)int_map_get(&trace->queue_of, index);
    if (body.failed || (!queue && trace->queues->len == QUEUES_MAX)) {
        trace->damaged++;
        return;
    }
    if (!queue) {
        g_ptr_array_add(trace->queues, queue = g_new0(Queue, 1));
        int_map_set(&trace->queue_of, index, (uint64_t)queue);
        queue->cpu = cpu;
        queue->tid = cpu == UINT32_MAX ? tid : TASK_ID_NONE;
        queue->pieces = g_array_new(false, false, sizeof(Piece));
    }
    piece.offset =
        trace->file->is_stream ? spool_piece(trace, &piece.size) : record_stream_offset(trace->file->records);
    g_array_append_val(queue->pieces, piece);
    trace->earliest_ns = 0;
}

void spe_trace_take(SpeTrace *trace, const RawRecord *record, uint64_t latest_ns)
{
    if (record->type == PERF_TOOL_AUXTRACE_INFO)
        take_description(trace, record->body);
    else if (record->type == PERF_TOOL_TIME_CONV)
        take_clock(trace, record->body);
    else if (record->type == PERF_TOOL_AUXTRACE && trace->attribute >= 0)
        take_piece(trace, record->body, latest_ns);
}

// What is left in the window is the start of a record, which goes on only within its piece.
static bool refill(SpeTrace *trace, Queue *queue)
{
    int fd = trace->file->is_stream ? trace->spool : trace->file->fd;
    for (; queue->next_piece < queue->pieces->len; queue->next_piece++) {
        Piece *piece = &g_array_index(queue->pieces, Piece, queue->next_piece);
        size_t kept = cursor_left(&queue->bytes) % WINDOW_BYTES;
        if (kept)
            memmove(queue->window, queue->bytes.at, kept);
        ssize_t got =
            pread(fd, queue->window + kept, MIN(piece->size, WINDOW_BYTES - kept), (off_t)piece->offset);
        trace->damaged += got <= 0 && kept;
        queue->bytes = cursor_over(queue->window, got > 0 ? kept + (size_t)got : 0);
        if (got > 0) {
            piece->offset += (uint64_t)got;
            piece->size -= (uint64_t)got;
            return true;
        }
    }
    return false;
}

static bool read_sample(SpeTrace *trace, Queue *queue)
{
    PerfRecord *sample = &queue->sample;
    SpeRecord record;
    do {
        while (!spe_next(&queue->bytes, &record, &trace->damaged))
            if (!refill(trace, queue))
                return false;
    } while (!spe_to_sample(&record, trace->sources, sample));
    sample->time_ns = record.parts & SPE_HAS_TIME && trace->clock.multiplier
                          ? clock_ns(&trace->clock, record.ticks)
                          : g_array_index(queue->pieces, Piece, queue->next_piece).time_ns;
    sample->time_ns = MIN(sample->time_ns, INT64_MAX);
    sample->cpu = queue->cpu;
    sample->tid = sample->tid == TASK_ID_NONE ? queue->tid : sample->tid;
    sample->sample.period =
        perf_header_attribute(&trace->file->header, (guint)trace->attribute)->sample_period;
    return true;
}

// A recording does not tell times within a step apart, so the queues need only take turns step by step.
void spe_trace_release(SpeTrace *trace, uint64_t time_ns)
{
    while (trace->earliest_ns < time_ns) {
        uint64_t until_ns = MIN(time_ns, trace->earliest_ns + SAMPLE_TIME_STEP_NS);
        trace->earliest_ns = UINT64_MAX;
        POINTERS_FOR_EACH(Queue, queue, trace->queues) {
            while ((queue->has_sample = queue->has_sample || read_sample(trace, queue)) &&
                   queue->sample.time_ns < until_ns) {
                trace->visit(&queue->sample, (uint32_t)trace->attribute, trace->context);
                queue->has_sample = false;
            }
            if (queue->has_sample)
                trace->earliest_ns = MIN(trace->earliest_ns, queue->sample.time_ns);
        }
    }
}
