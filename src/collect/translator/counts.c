#include "collect/translator/counts.h"

_Static_assert(sizeof(WorkRecord) == WORK_COUNT * sizeof(uint64_t), "a WorkRecord has each WorkKind in turn");

static Id write_work(Writer *writer, const uint64_t *amounts)
{
    WorkRecord work;
    memcpy(&work, amounts, sizeof work);
    return writer_intern(writer, RECORD_WORK, &work);
}

static uint32_t flags_of(const Block *block)
{
    switch (block->flow) {
    case FLOW_JUMP:
        return BLOCK_BRANCHES;
    case FLOW_BRANCH:
        return BLOCK_BRANCHES | BLOCK_GOES_ON;
    case FLOW_INDIRECT_JUMP:
        return BLOCK_JUMPS_ANYWHERE;
    case FLOW_RETURN:
    case FLOW_TRAP:
        return 0;
    default:
        return block->size ? BLOCK_GOES_ON : 0;
    }
}

static Id write_block(Writer *writer, const KnownUnit *known, const Block *block)
{
    uint64_t amounts[WORK_COUNT];
    for (size_t kind = 0; kind < WORK_COUNT; kind++)
        amounts[kind] = block->work[kind];
    uint32_t flags = flags_of(block);
    BlockRecord record = {
        .frame = unit_frame(known, block->start),
        .last_frame = unit_frame(known, (int64_t)block->start + block->size - block->last_size),
        .size = block->size,
        .flags = flags | (known->unit.is_traced ? BLOCK_IS_TRACED : 0),
        .target = flags & BLOCK_BRANCHES ? (int64_t)block->target - block->start : 0,
        .work = write_work(writer, amounts),
    };
    return writer_intern(writer, RECORD_BLOCK, &record);
}

// False if it has run, and cannot be named.
static bool write_unit(const Period *period, Image *image, KnownUnit *known)
{
    const Unit *unit = &known->unit;
    const uint64_t *counts = &g_array_index(image->counts, uint64_t, unit->first_counter);
    uint64_t *written = &g_array_index(image->written, uint64_t, unit->first_counter);
    // Most of a large program is cold, and its blocks are many times the size of their counters.
    if (memcmp(counts, written, unit->block_count * sizeof *counts) == 0)
        return true;
    const Block *block = unit_blocks(unit);
    for (uint32_t i = 0, operand = 0; i < unit->block_count; operand += block->operand_count, block++, i++) {
        // What was taken from samples of an open loop may be ahead of the counter for a moment.
        int64_t growth = (int64_t)(counts[i] - written[i]);
        if (growth < block_step(block))
            continue;
        if (!known->mapping->region.module)
            return !known->mapping->is_lost;
        uint64_t runs = (uint64_t)growth / block_step(block);
        written[i] += runs * block_step(block);
        if (!known->block_ids[i])
            known->block_ids[i] = write_block(period->writer, known, block);
        writer_add(period->writer, RECORD_BLOCK_RUNS,
                   &(BlockRunsRecord){ period->time_ns, known->block_ids[i], image->first_thread, runs });
        for (uint32_t j = 0; period->bursts && j < block->operand_count; j++)
            bursts_count(period->bursts, image, known, operand + j, runs);
    }
    return true;
}

bool counts_write(const Period *period, Image *image)
{
    bool is_whole = !image->is_damaged;
    POINTERS_FOR_EACH(KnownUnit, known, image->units) {
        if (!image->first_thread || known->unit.first_counter + known->unit.block_count > image->counts->len)
            break;
        is_whole &= write_unit(period, image, known);
    }
    return is_whole;
}

static void write_label(const Period *period, const Image *image, uint32_t tid, const Label *now,
                        Label *written)
{
    uint64_t amounts[WORK_COUNT];
    for (size_t kind = 0; kind < WORK_COUNT; kind++)
        amounts[kind] = now->work[kind] - written->work[kind];
    Process *process = images_process(period->images, image->pid);
    g_autofree char *text = g_strndup(now->text, sizeof now->text);
    MarkedRecord record = {
        .time_ns = period->time_ns,
        .thread = process ? processes_thread_id(period->images->processes, process, tid) : 0,
        .label = writer_text(period->writer, text),
        .calls = now->calls - written->calls,
        .wall_ns = now->wall_ns - written->wall_ns,
        .cpu_ns = now->cpu_ns - written->cpu_ns,
        .work = write_work(period->writer, amounts),
    };
    writer_add(period->writer, RECORD_MARKED, &record);
    *written = *now;
}

static Label *grow_labels(const ImageThread *thread)
{
    guint count = thread->shared->label_count;
    return (Label *)g_array_set_size(thread->labels, CLAMP(count, thread->labels->len, LABELS_MAX))->data;
}

void counts_write_labels(const Period *period, Image *image)
{
    ARRAY_FOR_EACH(const ImageThread, thread, image->threads) {
        Label *written = grow_labels(thread);
        for (guint i = 0; image->first_thread && i < thread->labels->len; i++) {
            Label now = thread->shared->labels[i];
            if (now.calls != written[i].calls)
                write_label(period, image, thread->shared->tid, &now, &written[i]);
        }
    }
}

void counts_skip(Image *image)
{
    image_read_counters(image);
    for (guint i = 0; i < image->counts->len; i++)
        g_array_index(image->written, uint64_t, i) = g_array_index(image->counts, uint64_t, i);
    ARRAY_FOR_EACH(const ImageThread, thread, image->threads) {
        Label *written = grow_labels(thread);
        for (guint i = 0; i < thread->labels->len; i++)
            written[i] = thread->shared->labels[i];
    }
}
