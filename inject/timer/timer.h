// The library that samples a program by timer signals where perf_event_open is forbidden.
// docs/containers.md describes it. All here is async-signal-safe.
#pragma once

#include "inject/common/next.h"

#include <signal.h>
#include <ucontext.h>

// glibc keeps this signal for setuid() among threads. So it lets no program block it, wait for it or change
// its action, and its own handler ignores a timer's.
enum { TIMER_SIGNAL = 33 };

typedef struct {
    long tid; // 0 if it has no timer. A child of vfork() or clone() sees its parent's.
    int timer;
    uint64_t cpu_ns; // at its last sample
    char *signal_stack;
    stack_t hidden_stack; // what the program believes is in the place of ours
} Thread;

extern __thread Thread this_thread;

// signal.c. Installs the handler, or puts it back in front of glibc's.
void signal_take(void);
// The handler of a signal; 0 if there is no such signal.
uintptr_t signal_handler(long number);

// sample.c: this thread's timer.
void timer_start(void);
void timer_end(void);
// Returns what timer_resume() needs.
uint64_t timer_pause(void);
void timer_resume(uint64_t left_ns);
void sample_take(const ucontext_t *context);

// signal_stack.c. A thread adopts a stack that its creator has mapped.
void *signal_stack_new(void);
void signal_stack_free(void *stack);
void signal_stack_adopt(char *stack);
void signal_stack_drop(void);
