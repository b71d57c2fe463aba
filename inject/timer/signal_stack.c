// A signal's frame takes several KiB, for which a small stack may have no room. So each thread has a signal
// stack: the program's, or else one of ours that the program is not told of.
#include "inject/timer/timer.h"

#include <sys/mman.h>

enum {
    GUARD_BYTES = 64 << 10, // the largest page
    // The program's handlers run on it too, if they ask for a signal stack. Only what is touched takes
    // memory.
    STACK_BYTES = 256 << 10,
    // The program's own must hold its handler's frame and ours on top.
    SHARED_BYTES_MIN = 16 << 10,
};

void *signal_stack_new(void)
{
    long start =
        RAW(mmap, NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1);
    if (start < 0)
        return NULL;
    char *stack = (char *)start + GUARD_BYTES;
    if (RAW(mprotect, stack, STACK_BYTES, PROT_READ | PROT_WRITE) == 0)
        return stack;
    signal_stack_free(stack);
    return NULL;
}

void signal_stack_free(void *stack)
{
    RAW(munmap, (char *)stack - GUARD_BYTES, GUARD_BYTES + STACK_BYTES);
}

static stack_t current_stack(void)
{
    stack_t current = { 0 };
    RAW(sigaltstack, NULL, &current);
    return current;
}

void signal_stack_adopt(char *stack)
{
    this_thread.signal_stack = stack;
    stack_t current = current_stack(), ours = { .ss_sp = stack, .ss_size = STACK_BYTES };
    if (current.ss_size >= SHARED_BYTES_MIN)
        return;
    this_thread.hidden_stack = current;
    RAW(sigaltstack, &ours);
}

void signal_stack_drop(void)
{
    char *stack = this_thread.signal_stack;
    this_thread.signal_stack = NULL;
    if (current_stack().ss_sp != stack || RAW(sigaltstack, &this_thread.hidden_stack) == 0)
        signal_stack_free(stack);
}

EXPORTED int sigaltstack(const stack_t *restrict wanted, stack_t *restrict old)
{
    int result = NEXT(sigaltstack)(wanted, old);
    if (result != 0 || !this_thread.signal_stack)
        return result;
    if (old && old->ss_sp == this_thread.signal_stack) {
        int in_use = this_thread.hidden_stack.ss_size ? old->ss_flags & SS_ONSTACK : 0;
        *old = this_thread.hidden_stack;
        old->ss_flags |= in_use;
    }
    if (wanted)
        signal_stack_adopt(this_thread.signal_stack);
    return 0;
}
