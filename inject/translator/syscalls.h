// The system calls that the dispatcher makes for the program, since they touch its code, threads or signals.
#pragma once

#include "inject/translator/backend.h"

typedef struct {
    Thread *thread;
    long number;
    uint64_t arguments[6];
    uint64_t next_pc;
} SystemCall;

// Makes the call in the thread's registers, and leaves the result there. False if the thread must go native
// and make it itself.
bool syscall_run(Thread *thread, uint64_t next_pc);

// Makes it as it is. Sonde knows this function, and gives the time to the program.
long syscall_for_program(const SystemCall *call);

// children.c
long syscall_clone(const SystemCall *call);
long syscall_execute(SystemCall call);

// signals.c
long syscall_sigaction(SystemCall call);
_Noreturn void syscall_sigreturn(Thread *thread);
// Takes over the handlers that are there already.
void signals_begin(Thread *thread);
// Gives the kernel the program's own handlers again. It needs the lock.
void signals_give_back(Thread *thread);

// labels.c: see markers.h.
long syscall_mark(Thread *thread, uint64_t label, bool starts);

// dispatch.c. Where the thread is to run the code at `pc`.
uint64_t dispatch_to(Thread *thread, uint64_t pc);
// The same for one that is to run natively from now on.
uint64_t dispatch_natively(Thread *thread, uint64_t pc);

// trace.c. Passes the thread's trace on to Sonde.
void trace_flush(Thread *thread);
