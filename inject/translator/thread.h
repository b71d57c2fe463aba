// What the translator keeps for each of the program's threads. Translated code reaches it through a register
// of the back end's choice, and its tally lies right after it.
#pragma once

#include "inject/translator/machine.h"

// For assembly.
#define THREAD_SPILLS 0
#define THREAD_EXIT 24
#define THREAD_PC 32
#define THREAD_NEXT 40
#define THREAD_SIGNAL_MASK 48
#define THREAD_STACK 56
#define THREAD_REGISTERS 72
#define THREAD_MACHINE 384

#ifndef __ASSEMBLER__

#include "inject/translator/shared.h"

enum {
    SIGNALS_MAX = 64,
    BLOCK_STEPS_MAX = 128,
    STEP_OPERANDS_MAX = 16, // a gather has one for each lane
    // A thread's trace is passed on when it has this many bytes, which makes the third byte of `traced` 1.
    TRACE_BYTES = 1 << 16,
    TRACE_SLACK_BYTES = BLOCK_STEPS_MAX * STEP_OPERANDS_MAX * sizeof(TraceEntry),
};

// As the kernel has it.
typedef struct {
    uint64_t handler, flags, restorer, mask;
} SignalAction;

typedef struct Thread Thread;

struct Thread {
    uint64_t spills[SPILL_SLOTS];
    uint64_t exit;        // the number of the exit that led to the dispatcher; 0 after a look-up that missed
    uint64_t pc;          // where the program is to go on, if `exit` is 0
    uint64_t next;        // where the dispatcher sends it: into the cache, or to the program's own code
    uint64_t signal_mask; // the program's, while the dispatcher has all blocked
    uint64_t stack;       // the top of the translator's own
    uint64_t traced;      // the bytes in `trace`
    uint64_t registers[REGISTER_FLAGS + 1]; // the program's, while the dispatcher runs
    _Alignas(64) MachineThread machine;     // the rest of them. A new thread starts with a copy

    uint64_t last_call[2];
    Thread *later;
    int32_t ended_tid; // 0 while in use; -1 if it is free for certain
    bool is_forked;    // it is making a copy of the process
    bool is_lent;      // to a child of vfork(), whose parent frees it
    bool is_native;
    SignalAction *actions;
    SignalAction own_actions[SIGNALS_MAX]; // for a child that shares memory but not handlers
    Label label_starts[LABELS_MAX];
    _Alignas(64) uint8_t trace[TRACE_BYTES + TRACE_SLACK_BYTES];

    _Alignas(65536) Tally tally; // the largest size of a page
};

_Static_assert(offsetof(Thread, exit) == THREAD_EXIT && offsetof(Thread, pc) == THREAD_PC &&
                   offsetof(Thread, next) == THREAD_NEXT &&
                   offsetof(Thread, signal_mask) == THREAD_SIGNAL_MASK &&
                   offsetof(Thread, stack) == THREAD_STACK &&
                   offsetof(Thread, registers) == THREAD_REGISTERS &&
                   offsetof(Thread, machine) == THREAD_MACHINE,
               "the offsets for assembly");

static inline size_t thread_counter_offset(uint32_t counter)
{
    return offsetof(Thread, tally.counters) + counter * sizeof(uint64_t);
}

#endif
