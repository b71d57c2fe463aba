// Gives each thread its timer when it starts, and takes it away when it ends.
#include "inject/timer/timer.h"

static void begin_thread(void *signal_stack)
{
    signal_stack_adopt(signal_stack);
    signal_take();
    timer_start();
}

static void end_thread(void)
{
    timer_end();
    if (!library.is_sandboxed)
        signal_stack_drop();
}

// Timers do not survive fork().
static void start_child(void)
{
    this_thread.tid = 0;
    if (library_is_active() && this_thread.signal_stack)
        timer_start();
}

const Hooks hooks = {
    .new_room = signal_stack_new,
    .free_room = signal_stack_free,
    .thread_began = begin_thread,
    .thread_created = signal_take,
    .thread_ends = end_thread,
    .forked = start_child,
    // No signal must be on its way when the handler goes.
    .before_exec = timer_pause,
    .exec_failed = timer_resume,
    .sandboxed = timer_end,
};
