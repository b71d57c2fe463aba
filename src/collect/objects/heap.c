#include "collect/objects/heap.h"

#include "collect/injection/listener.h"

enum {
    SLOTS = 512,
    // The call that matters is among the innermost.
    STACK_BYTES = 8192,
    // A stack costs the program some microseconds. So many more are allowed at each reading.
    STACKS_GRANTED = 4,
    STACKS_SAVED = 400,
};

#define READ_PERIOD_NS (20 * NS_PER_MS)

struct Heap {
    Injection *injection;
    HeapTable *table;
    GThread *thread;
    GAsyncQueue *stop;

    GMutex mutex;       // of all that follows
    Listener *listener; // NULL once it has stopped
    IntMap stacks;      // by the number of their event
};

static void take_stack(const MessageHead *head, Id stack, void *context)
{
    if (stack)
        int_map_set(&((Heap *)context)->stacks, head->details[0], stack);
}

static void grant_stacks(HeapTable *table, int64_t count)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table->stacks_left); i++) {
        int64_t left = table->stacks_left[i];
        table->stacks_left[i] = (int32_t)CLAMP(left + count, 0, STACKS_SAVED);
    }
}

static void *read_until_stopped(void *context)
{
    Heap *heap = context;
    for (uint64_t swept_ns = 0; !g_async_queue_timeout_pop(heap->stop, READ_PERIOD_NS / NS_PER_US);) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&heap->mutex);
        listener_drain(heap->listener, false);
        grant_stacks(heap->table, STACKS_GRANTED);
        if (monotonic_ns() > swept_ns + NS_PER_S)
            converter_settle(listener_namer(heap->listener)->converter, swept_ns = monotonic_ns(), 0);
    }
    return NULL;
}

Heap *heap_new(Writer *writer)
{
    static const InjectedLibrary library = { "heap", "followed into its heap",
                                             "Blocks are named by a library inside it" };
    ChannelSettings settings = { .slot_count = SLOTS,
                                 .table_bytes = sizeof(HeapTable),
                                 .stack_bytes = STACK_BYTES };
    g_autoptr(GError) error = NULL;
    Injection *injection = injection_new(&library, settings, writer, &error);
    if (!injection) {
        writer_note(writer, "Heap blocks have no names: %s.", error->message);
        return NULL;
    }
    Heap *heap = g_new(Heap, 1);
    *heap = (Heap){ injection, channel_table(injection->shared, &injection->settings),
                    .stop = g_async_queue_new(), .listener = listener_new(injection, take_stack, heap) };
    g_mutex_init(&heap->mutex);
    grant_stacks(heap->table, STACKS_SAVED);
    heap->thread = g_thread_new("sonde-heap", read_until_stopped, heap);
    return heap;
}

void heap_stop(Heap *heap)
{
    if (!heap->listener)
        return;
    g_async_queue_push(heap->stop, heap);
    g_thread_join(heap->thread);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&heap->mutex);
    listener_drain(heap->listener, true);
    if (heap->table->leaves_used > HEAP_LEAVES)
        writer_note(heap->injection->writer,
                    "The heaps were too large to follow whole. Their later small blocks have no names.");
    g_clear_pointer(&heap->listener, listener_free);
}

void heap_free(Heap *heap)
{
    heap_stop(heap);
    injection_free(heap->injection);
    int_map_clear(&heap->stacks);
    g_async_queue_unref(heap->stop);
    g_mutex_clear(&heap->mutex);
    g_free(heap);
}

const char *heap_library_for(Heap *heap, const char *program)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&heap->mutex);
    return injection_path_for(heap->injection, program);
}

const HeapTable *heap_table(const Heap *heap)
{
    return heap->table;
}

Id heap_stack_of(Heap *heap, uint64_t event)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&heap->mutex);
    if (!int_map_get(&heap->stacks, event) && heap->listener)
        listener_drain(heap->listener, true);
    return (Id)int_map_get(&heap->stacks, event);
}
