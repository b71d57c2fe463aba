// What the translator counted in a window of time: the program's blocks, the loops that they form, and where
// the time went.
#pragma once

#include "recording/recording.h"

#define LOOP_NONE UINT32_MAX

// Blocks do not overlap, unless the program jumps into the middle of an instruction.
typedef struct {
    Id frame, last_frame; // its first and last instructions, in one symbol
    uint32_t loop;        // the innermost that holds it, or LOOP_NONE
    uint64_t runs;
    WorkRecord work; // of all its runs
    uint32_t size;
    uint64_t traced_runs; // those of `runs` that were in bursts of tracing
} CountedBlock;

// Blocks of one symbol that were seen to lead back to each other. It comes after its parent.
typedef struct {
    Id head;         // the frame at which it is entered
    uint32_t parent; // or LOOP_NONE
    Id latch;        // the last frame of the most run block that leads back to the head
} CountedLoop;

// The samples of one kind at one instruction.
typedef struct {
    Id frame;      // 0 for TIME_TRANSLATOR; for TIME_KERNEL, the instruction that entered the kernel
    uint32_t kind; // a TimeKind
    uint32_t loop;
    uint64_t samples;
    uint64_t time_ns; // bursts of tracing are taken to have gone at the pace of the rest
} CountedTime;

typedef struct {
    GArray *blocks;                    // of CountedBlock, by symbol and address
    GArray *loops;                     // of CountedLoop
    GArray *times;                     // of CountedTime
    uint64_t time_ns[TIME_KIND_COUNT]; // as it was sampled
    guint *symbol_starts;              // by symbol, and for one more: the index of its first block; or NULL
} Counted;

// Counts are of whole processes: `thread` is then the first thread.
typedef bool ThreadFilter(const ThreadRecord *thread, void *context);

// `accepts` may be NULL. Counts are filed under the start of periods of about half a second.
Counted *counted_read(Recording *recording, uint64_t from_ns, uint64_t to_ns, ThreadFilter *accepts,
                      void *context, GError **error);
void counted_free(Counted *counted);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counted, counted_free)

// The block that holds the instruction of a frame, or NULL.
CountedBlock *counted_block_at(const Counted *counted, const Recording *recording, Id id);

// Adds `times` of `work` to `sum`.
void work_add(WorkRecord *sum, const WorkRecord *work, uint64_t times);
