// Between glue.S and the rest of the back end.
#pragma once

#include "inject/translator/thread.h"

// From the thread pointer to the word of thread-local storage that holds the current Thread.
extern uint64_t thread_slot_offset;
// 0 without SVE. A thread that changes it goes on natively.
extern unsigned sve_bytes;
// Set once an SVE instruction is translated. Until then no thread has more in its vectors than NEON's part.
extern bool saves_sve;

// The ways to the dispatcher. Both want x16 and x17 pushed, and the program's next address in x16;
// `glue_enter` takes an exit in x17 instead.
extern const uint8_t glue_missed[], glue_enter[];
// Where the state changes on that way: see backend_leave_glue().
extern const uint8_t glue_stored[], glue_reads_ffr[], glue_has_ffr[], glue_blocked[];

_Noreturn void glue_dispatch(Thread *thread);
_Noreturn void glue_return_from_signal(uint64_t sp);
long glue_clone(Thread *child, bool is_followed);

// Completes the thread's signal frame, whose return goes on at `next`.
SignalFrame *frame_to_leave(Thread *thread);
