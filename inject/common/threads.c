// Learns where each thread's stack is, and tells the library when the thread starts and ends.
#include "inject/common/next.h"

#include <pthread.h>
#include <sys/resource.h>
#include <threads.h>

// It waits for its thread at the start of the thread's room.
typedef struct {
    void *(*routine)(void *);
    void *argument;
    size_t stack_bytes;
} Launch;

static pthread_key_t end_key;

static void *new_room(void)
{
    return hooks.new_room ? hooks.new_room() : raw_map(sizeof(Launch));
}

static void free_room(void *room)
{
    if (hooks.free_room)
        hooks.free_room(room);
    else
        RAW(munmap, room, sizeof(Launch));
}

static void end_thread(void *unused)
{
    (void)unused;
    CALL_HOOK(thread_ends);
    send_event(MESSAGE_THREAD_END, 0, "");
}

static void begin_thread(void *room, uintptr_t stack_high, size_t stack_bytes)
{
    // What lies above `stack_high` is part of the size.
    enum { MARGIN_BYTES = 4096 };
    stack_bounds = (StackBounds){ stack_high - stack_bytes + MARGIN_BYTES, stack_high };
    pthread_setspecific(end_key, &end_key);
    CALL_HOOK(thread_began, room);
}

void threads_start(uintptr_t stack_high)
{
    enum { STACK_BYTES_MAX = 1 << 30 };
    struct rlimit limit = { 0 };
    RAW(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    void *room = hooks.new_room ? hooks.new_room() : NULL;
    if ((room || !hooks.new_room) && pthread_key_create(&end_key, end_thread) == 0)
        begin_thread(room, stack_high, limit.rlim_cur < STACK_BYTES_MAX ? limit.rlim_cur : STACK_BYTES_MAX);
    else
        library.channel = NULL;
}

// glibc keeps a thread's descriptor at the top of its stack.
static void *run_thread(void *room)
{
    Launch launch = *(Launch *)room;
    if (!hooks.new_room)
        free_room(room);
    begin_thread(room, (uintptr_t)pthread_self(), launch.stack_bytes);
    return launch.routine(launch.argument);
}

// NULL if the thread is not to be sampled.
static Launch *launch_new(void *(*routine)(void *), void *argument, const pthread_attr_t *attributes)
{
    Launch *launch = library_start() ? new_room() : NULL;
    if (!launch)
        return NULL;
    library_introduce();
    *launch = (Launch){ routine, argument };
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &launch->stack_bytes);
    pthread_attr_destroy(&defaults);
    return launch;
}

static int conclude(Launch *launch, int result)
{
    if (result != 0)
        free_room(launch);
    CALL_HOOK(thread_created);
    return result;
}

EXPORTED int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                            void *(*routine)(void *), void *restrict argument)
{
    Launch *launch = launch_new(routine, argument, attributes);
    return launch ? conclude(launch, NEXT(pthread_create)(thread, attributes, run_thread, launch))
                  : NEXT(pthread_create)(thread, attributes, routine, argument);
}

// The two kinds of routine return their results in the same register.
EXPORTED int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    Launch *launch = launch_new((void *)routine, argument, NULL);
    return launch ? conclude(launch, NEXT(thrd_create)(thread, (void *)run_thread, launch))
                  : NEXT(thrd_create)(thread, routine, argument);
}
