// The library that samples a program by timer signals where perf_event_open is forbidden.
// docs/containers.md describes it. Unless a comment says otherwise, all here is async-signal-safe.
#pragma once

#include "inject/timer/channel.h"

#include <signal.h>
#include <ucontext.h>

#define EXPORTED __attribute__((visibility("default")))

// glibc keeps this signal for setuid() among threads. So it lets no program block it, wait for it or change
// its action, and its own handler ignores a timer's.
enum { TIMER_SIGNAL = 33 };

typedef struct {
    Channel *channel; // NULL if this process is not sampled
    ChannelSettings settings;
    char path[PRELOAD_PATH_BYTES];
    long pid;
    long user;
    uint64_t capabilities;
    _Atomic bool was_sampled;
    _Atomic bool is_sandboxed;
} Library;

typedef struct {
    long tid; // 0 if it has no timer. A child of vfork() or clone() sees its parent's.
    int timer;
    uint64_t cpu_ns; // at its last sample
    uintptr_t stack_low;
    uintptr_t stack_high;
    char *signal_stack;
    stack_t hidden_stack; // what the program believes is in the place of ours
} Thread;

extern Library library;
extern __thread Thread this_thread;

#define NS_PER_S 1000000000

static inline uint64_t ns_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline bool library_is_active(void)
{
    return library.channel && library.channel->phase != CHANNEL_CLOSED && !library.is_sandboxed;
}

// start.c. The first call, which is not async-signal-safe, does the work. Returns library_is_active().
bool library_start(void);
// Whether a program that is started now could open the library.
bool library_is_in_reach(void);

// send.c. NULL if there is no room.
Message *message_claim(MessageKind kind);
void message_send(Message *message);
void send_event(MessageKind kind, uint64_t value, const char *text);
void send_mappings(void);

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
char *signal_stack_new(void);
void signal_stack_free(char *stack);
void signal_stack_adopt(char *stack);
void signal_stack_drop(void);

// threads.c
void threads_start(uintptr_t stack_high);
