// What every preloaded library has: a channel to Sonde, which it passes on to threads and children.
// Unless a comment says otherwise, all here is async-signal-safe.
#pragma once

#include "inject/common/atomics.h"
#include "inject/common/channel.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

// Sonde takes a call through a pointer for one that is passed on, and leaves the library's frames out of the
// stack. One that the library makes for itself must be the last act of a function with this attribute.
#define OWN_CALL __attribute__((noinline))

typedef struct {
    Channel *channel; // NULL if this process is not sampled
    ChannelSettings settings;
    char path[PRELOAD_PATH_BYTES];
    long pid;
    long user;
    uint64_t capabilities;
    _Atomic bool is_introduced;
    _Atomic bool was_sampled;
    _Atomic bool is_sandboxed;
} Library;

// Both are 0 for a thread that the library did not see start.
typedef struct {
    uintptr_t low;
    uintptr_t high;
} StackBounds;

// What one library adds to that. Any may be NULL.
typedef struct {
    // Memory that a new thread is given by its creator. It has at least a page, or is NULL. A library without
    // these two has no use for it.
    void *(*new_room)(void);
    void (*free_room)(void *room);
    void (*thread_began)(void *room); // takes the room, if that is its own
    void (*thread_created)(void);     // in its creator
    void (*thread_ends)(void);
    void (*process_began)(void); // before its first thread_began()
    void (*forked)(void);        // in the child
    uint64_t (*before_exec)(void);
    void (*exec_failed)(uint64_t from_before_exec);
    void (*sandboxed)(void);
    bool is_often_silent; // most programs have nothing to tell it: see library_introduce()
} Hooks;

extern const Hooks hooks;

#define CALL_HOOK(name, ...) (hooks.name ? hooks.name(__VA_ARGS__) : (void)0)

extern Library library;
extern __thread StackBounds stack_bounds;

#define NS_PER_S 1000000000

static inline uint64_t ns_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

// Through the C library, which is quicker.
static inline uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ns_of(now);
}

static inline uint64_t raw_clock_ns(clockid_t clock)
{
    struct timespec now = { 0 };
    RAW(clock_gettime, clock, &now);
    return ns_of(now);
}

static inline size_t hash_of(uint64_t key, unsigned bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

// As raw_put(), in decimal.
static inline char *raw_put_number(char *to, unsigned number)
{
    for (unsigned unit = 1000000000; unit; unit /= 10)
        if (number >= unit || unit == 1)
            to = raw_put_some(to, &"0123456789"[number / unit % 10], 1);
    return to;
}

static inline bool library_is_active(void)
{
    return library.channel && library.channel->phase != CHANNEL_CLOSED && !library.is_sandboxed;
}

// What the library keeps count of. It needs a channel.
static inline void *library_table(void)
{
    return channel_table(library.channel, &library.settings);
}

// start.c. The first call, which is not async-signal-safe, does the work. Returns library_is_active().
bool library_start(void);

// open.c. Takes the library out of the environment, and maps its channel. It is not async-signal-safe.
bool library_open(char **environment);
// Whether a program that is about to be started is to get the library, as for preload_judge(). If it will run
// without, Sonde is told why. `has_room` is false if the stack could not hold its new environment.
bool library_passes_to(const char *program, const char *search_path, char *const *environment, bool has_room);

// send.c. NULL if there is no room.
Message *message_claim(MessageKind kind);
void message_send(Message *message);
void send_event(MessageKind kind, uint64_t value, const char *text);
void send_mappings(void);
// Tells Sonde of the program and its mappings, once. That is much of what the library costs a short process,
// so one that is often silent leaves it until it has an address to tell. A second thread, a sample and
// chroot() each see to it.
void library_introduce(void);

// stack.c. Sends a sample, with the stack from its stack pointer up.
void message_send_with_stack(Message *message);

// A place to unwind from, for as long as the function that asks has not returned.
__attribute__((always_inline)) static inline StackMark stack_mark(void)
{
    StackMark mark = { .fp = (uintptr_t)__builtin_frame_address(0) };
#ifdef __aarch64__
    __asm__ volatile("adr %0, .\n mov %1, sp" : "=r"(mark.pc), "=r"(mark.sp) : : "memory");
#else
    __asm__ volatile("lea 0(%%rip), %0\n mov %%rsp, %1" : "=r"(mark.pc), "=r"(mark.sp) : : "memory");
#endif
    return mark;
}

// Whether a system call sets a seccomp filter, which may kill the program for a call that only the library
// makes. Those that only ask what the kernel supports are sure to fail.
static inline bool installs_filter(long number, long a, long b, long c)
{
    if (number == SYS_prctl)
        return (int)a == PR_SET_SECCOMP && (b == SECCOMP_MODE_STRICT || c);
    return number == SYS_seccomp &&
           ((int)a == SECCOMP_SET_MODE_STRICT ? !b : (int)a == SECCOMP_SET_MODE_FILTER && c);
}

// guards.c. A library's own syscall() must call this first.
void guard_system_call(long number, long a, long b, long c);

// threads.c
void threads_start(uintptr_t stack_high);
