// Stacks that are taken at a call, and so have only the program's frames: none of the kernel's, and none of a
// preloaded library's. A function that has left the stack by a tail call is put back where that can be told.
#pragma once

#include "collect/converter.h"
#include "collect/stack_walk.h"
#include "inject/common/channel.h"

typedef struct {
    MessageHead head; // for its registers
    char stack[MESSAGE_BODY_BYTES];
} BlockedCopy;

// A sample of a thread that does not run, which points into `copy`. Its stack ends at `high`, or that is 0.
PerfRecord sample_of_blocked(uint32_t pid, uint32_t tid, StackMark place, uint64_t high, BlockedCopy *copy);

typedef struct {
    Converter *converter;
    uint32_t looked_pid; // whose mappings were last read, and when
    uint64_t looked_ns;
    Walk walk;
    Id frames[2 * STACK_DEPTH_MAX];
    BlockedCopy copy;
} StackNamer;

// Free it with g_free().
StackNamer *stack_namer_new(Converter *converter);

// NULL if it is not to be recorded.
Process *stack_namer_process(StackNamer *namer, uint32_t pid, uint64_t time_ns);

// Each gives 0 if nothing is known of the stack.
Id stack_of_sample(StackNamer *namer, const PerfRecord *record, uint64_t tail_caller);
Id stack_of_blocked(StackNamer *namer, uint32_t pid, uint32_t tid, StackMark place, uint64_t high);

// As much of a stack as one return address tells. Here and below, `process` may be NULL.
Id stack_of_call(StackNamer *namer, const Process *process, uint64_t return_address);
// The frame of the call that returns there; 0 if that is in no binary.
Id frame_of_call(const Process *process, uint64_t return_address);

// For a sample of any kind. Leaves out a preloaded library's frames where they only pass on a call of the
// program's, which is what a call through a pointer does. Those under the library's own work stay.
void walk_drop_wrappers(Walk *walk);

// How many of the bytes it could read.
size_t read_process_memory(uint32_t tid, uint64_t address, void *bytes, size_t size);
