// Parallel regions and the waits in them, for either runtime.
//
// A thread of a team never leaves the last barrier: the runtime keeps it there until the next region. So the
// first thread, which does leave, tells the others' lanes when their joins ended.
#pragma once

#include "inject/mpi/lanes.h"

enum { TEAM_SIZE_MAX = 2048 };

typedef struct Team {
    uint64_t address; // one that lies just after the region's place in the program
    uint64_t caller;  // of LLVM's runtime
    uint64_t began;
    Place outer;                   // of the first thread
    Tally *before;                 // the same
    uint32_t size;                 // 0 for one thread within another region, which counts as that one's work
    uint16_t lanes[TEAM_SIZE_MAX]; // by the threads' numbers: 1 more than their lanes', or 0
} Team;

// The place of the region that GCC's code is asking LLVM's runtime for, or 0. Its call has no line of its
// own.
extern __thread uintptr_t coming_region;

// The first thread calls these two. NULL if the region is not to be measured.
Team *team_begin(uintptr_t address);
void team_end(Team *team);

// Each thread calls these two around its share; the second only if the first gave true.
bool team_enter(Team *team, uint32_t number, uint32_t size);
void team_join(void);

// NULL unless it is in a parallel region, and in no MPI call.
static inline Thread *thread_in_team(void)
{
    Thread *thread = this_thread;
    if (!thread || thread->mpi_frame)
        return NULL;
    thread_settle(thread);
    return thread->place.member ? thread : NULL;
}

// Counts an activity of a thread in a team, and has it be in that from `now` on.
void team_switch(Thread *thread, What what, uintptr_t site, uint64_t now);
