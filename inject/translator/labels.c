// Sums what a thread does between the program's markers.
#include "inject/translator/cache.h"
#include "inject/translator/image.h"
#include "inject/translator/syscalls.h"

#include <errno.h>

static void sum_work(const Thread *thread, uint64_t *work)
{
    for (size_t kind = 0; kind < WORK_COUNT; kind++)
        work[kind] = 0;
    lock();
    for (size_t i = 0; i < cache.units.count; i++) {
        const Unit *unit = ((const Unit **)cache.units.items)[i];
        for (uint32_t j = 0; j < unit->block_count; j++) {
            uint64_t runs = thread->tally.counters[unit->first_counter + j];
            if (!runs)
                continue;
            const Block *block = &unit_blocks(unit)[j];
            if (block->induction.stepped != REGISTER_NONE)
                runs /= block->induction.step;
            for (size_t kind = 0; kind < WORK_COUNT; kind++)
                work[kind] += runs * block->work[kind];
        }
    }
    unlock();
}

// The index of the label, which is added if it is new; LABELS_MAX if there is no room.
static size_t find_label(Thread *thread, const char *whole)
{
    char text[LABEL_BYTES];
    raw_put_some(text, whole, sizeof text - 1);
    Tally *tally = &thread->tally;
    size_t index = 0;
    for (const char *rest; index < tally->label_count; index++)
        if ((rest = raw_after(text, tally->labels[index].text)) && !*rest)
            return index;
    if (index < LABELS_MAX) {
        raw_put(tally->labels[index].text, text);
        thread->label_starts[index].calls = 0;
        tally->label_count++;
    }
    return index;
}

// A sample belongs to the region that was started last.
static void note_change(Thread *thread, uint64_t time_ns)
{
    Tally *tally = &thread->tally;
    const Label *starts = thread->label_starts;
    uint64_t label = 0;
    for (size_t i = 0; i < tally->label_count && i < LABELS_MAX; i++)
        if (starts[i].calls && (!label || starts[i].wall_ns > starts[label - 1].wall_ns))
            label = i + 1;
    tally->changes[tally->change_count % LABEL_CHANGES] = (LabelChange){ time_ns, label };
    tally->change_count++;
}

// The clocks are read on the region's side of the sums, which take time. A start's `calls` is how deep it is.
long syscall_mark(Thread *thread, uint64_t label, bool starts)
{
    if (!memory_is_readable(label, 1))
        return -EFAULT;
    size_t index = find_label(thread, (const char *)label);
    if (index >= LABELS_MAX) {
        image_note(LAPSE_LABELS);
        return -ENOSPC;
    }
    Label *start = &thread->label_starts[index], *total = &thread->tally.labels[index];
    if (starts && !start->calls++) {
        sum_work(thread, start->work);
        start->cpu_ns = raw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        start->wall_ns = raw_clock_ns(CLOCK_MONOTONIC);
        note_change(thread, start->wall_ns);
    } else if (!starts && start->calls && !--start->calls) {
        uint64_t wall_ns = raw_clock_ns(CLOCK_MONOTONIC), cpu_ns = raw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        uint64_t work[WORK_COUNT];
        sum_work(thread, work);
        for (size_t kind = 0; kind < WORK_COUNT; kind++)
            total->work[kind] += work[kind] - start->work[kind];
        total->wall_ns += wall_ns - start->wall_ns;
        total->cpu_ns += cpu_ns - start->cpu_ns;
        total->calls++;
        note_change(thread, wall_ns);
    }
    return 0;
}
