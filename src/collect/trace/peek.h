// What /proc says of a thread at this moment, for what its records cannot tell.
#pragma once

#include "collect/injection/program_stack.h"
#include "collect/trace/tracer.h"

typedef struct {
    uint32_t pid, tid;
} ThreadKey;

// The target's threads, as ThreadKey.
GArray *peek_threads(const Plan *plan, const TraceTarget *target);

// False if it has ended. A thread that waits for a CPU looks like one that runs.
bool peek_state(ThreadKey thread, bool *is_blocked, uint32_t *cpu);

// How long it has waited for a CPU since its birth. False if it has ended, or the kernel does not say.
bool peek_delay_ns(ThreadKey thread, uint64_t *delay_ns);

typedef struct {
    long number; // -1 if it is blocked outside a system call
    uint64_t arguments[6];
    StackMark place;
} BlockedCall;

// False if it runs, or may not be looked into.
bool peek_call(ThreadKey thread, BlockedCall *call);

// The stack of a blocked thread, with the one function of the kernel's that it sleeps in; 0 if that cannot be
// read. The thread is not disturbed, so only two of its registers are known, and the stack may be cut short.
Id peek_stack(ThreadKey thread, Converter *converter, Writer *writer);
