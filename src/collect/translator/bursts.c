#include "collect/translator/bursts.h"

enum { BATCH_ACCESSES = 4096 };

// In an image's `operands`: the model's number, with this for a string instruction's; or one that is left
// out.
#define OPERAND_REPEATS (UINT32_C(1) << 31)
#define OPERAND_LEFT_OUT UINT32_MAX

// A gap's length is known only from all the counters, which may take a twentieth of the time to add up.
#define LOOK_PERIOD_NS (10 * NS_PER_MS)
enum { LOOK_RARITY = 20 };

struct Bursts {
    Images *images;
    CacheModel *model;
    TracedAccess batch[BATCH_ACCESSES];
};

Bursts *bursts_new(Images *images, CacheModel *model)
{
    Bursts *bursts = g_new(Bursts, 1);
    bursts->images = images;
    bursts->model = model;
    return bursts;
}

void bursts_free(Bursts *bursts)
{
    g_free(bursts);
}

// All copies of an instruction share its operands.
static uint32_t define_operand(Bursts *bursts, Image *image, const KnownUnit *known, const Operand *operand)
{
    Id frame = unit_frame(known, operand->instruction);
    if (!frame)
        return OPERAND_LEFT_OUT;
    uint64_t key = int_map_pair(frame, operand->index);
    uint32_t number = (uint32_t)int_map_get(&image->operands_by_frame, key);
    if (!number) {
        number = cache_model_add_operand(
            bursts->model, (ModelledOperand){ frame, image->first_thread, operand->bytes, operand->writes });
        int_map_set(&image->operands_by_frame, key, number);
    }
    return number | (operand->repeats ? OPERAND_REPEATS : 0);
}

static uint32_t operand_of(Bursts *bursts, Image *image, const KnownUnit *known, uint32_t index)
{
    g_array_set_size(image->operands, image->operand_count);
    uint32_t *number = &g_array_index(image->operands, uint32_t, known->unit.first_operand + index);
    if (!*number)
        *number = define_operand(bursts, image, known, &unit_operands(&known->unit)[index]);
    return *number;
}

void bursts_count(Bursts *bursts, Image *image, const KnownUnit *known, uint32_t index, uint64_t times)
{
    uint32_t number = operand_of(bursts, image, known, index);
    if (number != OPERAND_LEFT_OUT)
        cache_model_count(bursts->model, number & ~OPERAND_REPEATS, times);
}

// For what is not a plain operand that was met before. False if its code cannot be named yet. An access that
// is left out gets the operand 0.
static bool convert_rare(Bursts *bursts, Image *image, TraceEntry entry, TracedAccess *access)
{
    if (entry.operand >= image->operand_count)
        images_read(bursts->images);
    const KnownUnit *known = image_unit_of_operand(image, entry.operand);
    *access = (TracedAccess){ entry.address };
    if (!known || !known->mapping->is_resolved)
        return !known;
    uint32_t index = entry.operand - known->unit.first_operand;
    uint32_t number = operand_of(bursts, image, known, index);
    if (number & OPERAND_REPEATS)
        access->bytes =
            (uint32_t)MIN((uint64_t)entry.rounds * unit_operands(&known->unit)[index].bytes, G_MAXINT32);
    if (number != OPERAND_LEFT_OUT && (access->bytes || !(number & OPERAND_REPEATS)))
        access->operand = number & ~OPERAND_REPEATS;
    return true;
}

// Returns how many it took.
static uint64_t feed(Bursts *bursts, Image *image, Process *process, Tally *tally)
{
    uint64_t first = tally->ring_read, count = MIN(tally->ring_written - first, BATCH_ACCESSES), taken = 0;
    TracedAccess *access = bursts->batch;
    for (; taken < count; taken++) {
        TraceEntry entry = *(volatile TraceEntry *)&tally->ring[(first + taken) % RING_ACCESSES];
        uint32_t number = entry.operand < image->operands->len
                              ? g_array_index(image->operands, uint32_t, entry.operand)
                              : 0;
        if ((int32_t)number > 0)
            *access++ = (TracedAccess){ entry.address, number };
        else if (convert_rare(bursts, image, entry, access))
            access += access->operand != 0;
        else
            break;
    }
    tally->ring_read = first + taken;
    if (access > bursts->batch)
        cache_model_feed(bursts->model, process, tally->tid, monotonic_ns(), bursts->batch,
                         (size_t)(access - bursts->batch));
    return taken;
}

static uint64_t count_accesses(Image *image)
{
    if (image->is_frozen)
        return 0;
    image_read_counters(image);
    uint64_t accesses = 0;
    const uint64_t *count = (const uint64_t *)image->counts->data;
    POINTERS_FOR_EACH(const KnownUnit, known, image->units) {
        const Block *blocks = unit_blocks(&known->unit);
        for (const Block *block = blocks; block < blocks + known->unit.block_count; block++, count++)
            accesses += *count ? *count / block_step(block) * block->operand_count : 0;
    }
    return accesses;
}

static bool gap_is_over(Image *image)
{
    uint64_t now_ns = monotonic_ns();
    if (now_ns < image->next_look_ns || image->ended_ns)
        return false;
    bool is_over = count_accesses(image) >= image->gap_end;
    image->next_look_ns = now_ns + MAX(LOOK_PERIOD_NS, LOOK_RARITY * (monotonic_ns() - now_ns));
    return is_over;
}

// A thread that was just starting may have missed the last change, so this is done again and again.
static void tell_threads(const Image *image)
{
    image->journal->wants_trace = image->is_in_burst;
    ARRAY_FOR_EACH(const ImageThread, thread, image->threads) {
        if (thread->shared->wants_trace != image->is_in_burst)
            thread->shared->wants_trace = image->is_in_burst;
        if (!image->is_in_burst)
            thread->shared->ring_read = thread->shared->ring_written;
    }
}

// An image is born tracing, so its first burst has no gap before it.
BurstState bursts_advance(Bursts *bursts, Image *image)
{
    if (!image->first_thread)
        return BURST_WAITING;
    bool starts = !image->is_in_burst && (!image->gap_end || gap_is_over(image)), has_traces = false;
    ARRAY_FOR_EACH(const ImageThread, thread, image->threads)
        has_traces |= image->is_in_burst && thread->shared->ring_written != thread->shared->ring_read;
    Process *process = starts || has_traces ? images_process(bursts->images, image->pid) : NULL;
    if (process && starts) {
        Burst burst = cache_model_begin_burst(bursts->model, process);
        image->is_in_burst = true;
        image->burst_left = burst.accesses;
        image->gap_accesses = burst.gap_accesses;
    }
    uint64_t taken = 0;
    // Feeding may find new threads.
    for (guint i = 0; process && i < image->threads->len; i++)
        taken += feed(bursts, image, process, g_array_index(image->threads, ImageThread, i).shared);
    image->burst_left -= MIN(taken, image->burst_left);
    if (image->is_in_burst && !image->burst_left) {
        image->is_in_burst = false;
        image->gap_end = count_accesses(image) + image->gap_accesses + 1;
    }
    tell_threads(image);
    return taken ? BURST_FLOWING : image->is_in_burst && !image->ended_ns ? BURST_WAITING : BURST_NONE;
}
