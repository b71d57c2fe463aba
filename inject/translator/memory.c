#include "inject/translator/memory.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum { HEAP_STEP_BYTES = 1 << 20, VECTOR_BYTES_MIN = 1 << 16 };
enum { UNLOCKED, LOCKED, CONTENDED };

void *memory_keep(size_t bytes)
{
    static uint8_t *next;
    static size_t left;
    if (bytes > left) {
        next = raw_map(HEAP_STEP_BYTES + bytes);
        left = next ? HEAP_STEP_BYTES + bytes : 0;
    }
    if (!next)
        return NULL;
    left -= bytes;
    next += bytes;
    return next - bytes;
}

bool vector_reserve(Vector *vector, size_t more, size_t item_bytes)
{
    size_t bytes = vector->room_bytes ? vector->room_bytes : VECTOR_BYTES_MIN;
    while (bytes < (vector->count + more) * item_bytes)
        bytes *= 2;
    if (bytes == vector->room_bytes)
        return true;
    long items = vector->items ? RAW(mremap, vector->items, vector->room_bytes, bytes, MREMAP_MAYMOVE)
                               : (long)raw_map(bytes);
    if (items <= 0)
        return false;
    vector->items = (void *)items;
    vector->room_bytes = bytes;
    return true;
}

void memory_copy(void *to, const void *from, size_t bytes)
{
    typedef struct {
        char bytes[16];
    } __attribute__((may_alias)) Chunk;
    size_t done = 0;
    for (; done + sizeof(Chunk) <= bytes; done += sizeof(Chunk))
        *(Chunk *)((char *)to + done) = *(const Chunk *)((const char *)from + done);
    for (; done < bytes; done++)
        ((char *)to)[done] = ((const char *)from)[done];
}

// The compiler calls these two for large structures. They are hidden, so the program's own are left alone.
void *memcpy(void *to, const void *from, size_t bytes)
{
    memory_copy(to, from, bytes);
    return to;
}

void *memset(void *to, int byte, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}

// The kernel reads the set before it finds that the request makes no sense.
static bool word_is_readable(uint64_t address)
{
    return address >= sizeof(uint64_t) && RAW(rt_sigprocmask, -1, address & ~(uint64_t)7, NULL, 8) != -EFAULT;
}

bool memory_is_readable(uint64_t address, size_t bytes)
{
    return word_is_readable(address) && (bytes == 1 || word_is_readable(address + bytes - 1));
}

static _Atomic int lock_state;

void lock(void)
{
    int expected = UNLOCKED;
    if (!atomic_compare_exchange_strong(&lock_state, &expected, LOCKED))
        while (atomic_exchange(&lock_state, CONTENDED) != UNLOCKED)
            RAW(futex, &lock_state, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void unlock(void)
{
    if (atomic_exchange(&lock_state, UNLOCKED) == CONTENDED)
        RAW(futex, &lock_state, FUTEX_WAKE_PRIVATE, 1);
}
