#include "collect/translator/bursts.h"

enum { BATCH_ACCESSES = 4096 };

// In an image's `operands`: the model's number, with this for a string instruction's; or one that is left
// out.
#define OPERAND_REPEATS (UINT32_C(1) << 31)
#define OPERAND_LEFT_OUT UINT32_MAX

// A gap's length is known only from all the counters, which may take a twentieth of the time to add up.
#define LOOK_PERIOD_NS (10 * NS_PER_MS)
#define WATCH_PERIOD_NS NS_PER_MS
enum { LOOK_RARITY = 20 };

// New code is worth a burst if it makes so many accesses between two looks, and such a part of all.
enum { UNMET_MIN = 100000, UNMET_PARTS = 10 };

// A phase of a few milliseconds is over before a burst can start, so an early burst first seeks it: it passes
// over code that was met, for at most such a part of the accesses so far.
enum { SEEK_PARTS = 2, PROBES = 8 };

// Patience grows with each sparing burst, as some code may escape them all.
#define PATIENCE_NS (20 * NS_PER_MS)
#define PATIENCE_GROWTH 1.3
enum { SPARING_RARITY = 40 };

struct Bursts {
    Images *images;
    CacheModel *model;
    bool is_sparing;
    TracedAccess batch[BATCH_ACCESSES];
};

Bursts *bursts_new(Images *images, CacheModel *model, bool is_sparing)
{
    Bursts *bursts = g_new(Bursts, 1);
    bursts->images = images;
    bursts->model = model;
    bursts->is_sparing = is_sparing;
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

// Drops batches that are mostly of code that a burst has met. Returns how many accesses it dropped.
static uint64_t seek(Bursts *bursts, Image *image, Tally *tally)
{
    uint64_t first = tally->ring_read, next = first;
    for (; image->seek_left && tally->ring_written - next >= BATCH_ACCESSES && next - first < RING_ACCESSES;
         next += BATCH_ACCESSES) {
        int unmet = 0;
        for (uint64_t probe = next; probe < next + BATCH_ACCESSES; probe += BATCH_ACCESSES / PROBES + 1) {
            uint32_t operand = ((volatile TraceEntry *)tally->ring)[probe % RING_ACCESSES].operand;
            uint32_t number =
                operand < image->operands->len ? g_array_index(image->operands, uint32_t, operand) : 0;
            unmet += !number || (number != OPERAND_LEFT_OUT &&
                                 !cache_model_has_met(bursts->model, number & ~OPERAND_REPEATS));
        }
        image->seek_left = unmet > PROBES / 2 ? 0 : image->seek_left - MIN(image->seek_left, BATCH_ACCESSES);
    }
    tally->ring_read = next;
    return next - first;
}

static bool is_met(Bursts *bursts, Image *image, const KnownUnit *known, uint32_t index)
{
    uint32_t number =
        known->mapping->is_resolved ? operand_of(bursts, image, known, index) : OPERAND_LEFT_OUT;
    return number == OPERAND_LEFT_OUT || cache_model_has_met(bursts->model, number & ~OPERAND_REPEATS);
}

static AccessTotals count_accesses(Bursts *bursts, Image *image)
{
    AccessTotals totals = { 0 };
    if (image->is_frozen)
        return totals;
    image_read_counters(image);
    const uint64_t *count = (const uint64_t *)image->counts->data;
    POINTERS_FOR_EACH(const KnownUnit, known, image->units) {
        const Block *block = unit_blocks(&known->unit), *end = block + known->unit.block_count;
        for (uint32_t operand = 0; block < end; operand += block->operand_count, block++, count++) {
            uint64_t accesses = *count ? *count / block_step(block) * block->operand_count : 0;
            totals.all += accesses;
            totals.unmet += accesses && !is_met(bursts, image, known, operand) ? accesses : 0;
        }
    }
    return totals;
}

// The time since the look `before` is shared out as the accesses were.
static bool sparing_gap_is_over(Image *image, AccessTotals before, uint64_t now_ns)
{
    Sparing *sparing = &image->sparing;
    AccessTotals now = image->looked;
    if (now.all > before.all && now.unmet > before.unmet)
        sparing->unmet_ns += (double)(now_ns - sparing->look_ns) * (double)(now.unmet - before.unmet) /
                             (double)(now.all - before.all);
    sparing->look_ns = now_ns;
    return sparing->unmet_ns >= sparing->patience_ns ||
           (now_ns >= sparing->gap_end_ns && now.all >= image->gap_end);
}

static void begin_gap(Bursts *bursts, Image *image)
{
    image->is_in_burst = false;
    image->looked = count_accesses(bursts, image);
    image->gap_end = image->looked.all + image->gap_accesses + 1;
    uint64_t now_ns = monotonic_ns();
    image->sparing = (Sparing){
        .look_ns = now_ns,
        .gap_end_ns = now_ns + SPARING_RARITY * MAX(now_ns - image->sparing.burst_start_ns, PATIENCE_NS),
        .patience_ns = MAX(PATIENCE_GROWTH * image->sparing.patience_ns, PATIENCE_NS),
    };
}

// Code that has run unmet may come again, and be gone again within a few milliseconds.
static bool is_watching(const Image *image)
{
    return image->early_bursts && image->looked.unmet > image->looked.all / 100;
}

// It ends early when the program has moved on to new code, or a phase might pass unseen.
static bool gap_is_over(Bursts *bursts, Image *image)
{
    uint64_t now_ns = monotonic_ns();
    if (now_ns < image->next_look_ns || image->ended_ns)
        return false;
    uint64_t cpu_ns = thread_cpu_ns();
    AccessTotals before = image->looked, now = image->looked = count_accesses(bursts, image);
    image->next_look_ns = now_ns + MAX(is_watching(image) ? WATCH_PERIOD_NS : LOOK_PERIOD_NS,
                                       LOOK_RARITY * (thread_cpu_ns() - cpu_ns));
    if (bursts->is_sparing)
        return sparing_gap_is_over(image, before, now_ns);
    if (now.all >= image->gap_end) {
        image->early_bursts++;
        return true;
    }
    bool is_early = image->early_bursts && now.unmet > before.unmet + UNMET_MIN &&
                    (now.unmet - before.unmet) * UNMET_PARTS > now.all - before.all;
    image->early_bursts -= is_early;
    image->seek_left = is_early ? now.all / SEEK_PARTS : 0;
    return is_early;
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

// An image is born tracing, so its first burst has no gap before it. A sparing one gives that burst up.
BurstState bursts_advance(Bursts *bursts, Image *image)
{
    if (!image->first_thread && bursts->is_sparing)
        tell_threads(image);
    if (!image->first_thread)
        return BURST_WAITING;
    bool starts = !image->is_in_burst && (!image->gap_end || gap_is_over(bursts, image)), has_traces = false;
    ARRAY_FOR_EACH(const ImageThread, thread, image->threads)
        has_traces |= image->is_in_burst && thread->shared->ring_written != thread->shared->ring_read;
    Process *process = starts || has_traces ? images_process(bursts->images, image->pid) : NULL;
    if (process && starts) {
        Burst burst = bursts->is_sparing ? cache_model_begin_lone_burst(bursts->model, process)
                                         : cache_model_begin_burst(bursts->model, process);
        image->is_in_burst = true;
        image->burst_left = bursts->is_sparing && !image->gap_end ? 0 : burst.accesses;
        image->sparing.burst_start_ns = monotonic_ns();
        image->gap_accesses = burst.gap_accesses;
    }
    uint64_t taken = 0, passed = 0;
    // Feeding may find new threads.
    for (guint i = 0; process && i < image->threads->len; i++) {
        Tally *tally = g_array_index(image->threads, ImageThread, i).shared;
        passed += seek(bursts, image, tally);
        taken += image->seek_left ? 0 : feed(bursts, image, process, tally);
    }
    image->burst_left -= MIN(taken, image->burst_left);
    if (image->is_in_burst && !image->burst_left)
        begin_gap(bursts, image);
    tell_threads(image);
    bool is_waiting = (image->is_in_burst || is_watching(image)) && !image->ended_ns;
    return taken || passed ? BURST_FLOWING : is_waiting ? BURST_WAITING : BURST_NONE;
}
