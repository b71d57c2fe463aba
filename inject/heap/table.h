// What the heap library tells Sonde, in the channel's table. Sonde trusts none of it.
//
// Large blocks, and the first few of each call, are logged one by one, most with their stacks. The many small
// ones leave only the number of their call in a shadow of the address space, which has no history but for
// when each part last changed hands.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    HEAP_EVENTS = 1 << 17,
    HEAP_CALLS = 1 << 15,
    HEAP_LEAVES = 1 << 13,
    GRAIN_SHIFT = 4,
    CHANGE_SHIFT = 6,
    LEAF_SHIFT = 18,
    // A tick of `changed_at` is 17 ms, which is coarser than any kernel's.
    TICK_SHIFT = 24,
    // In the shadow. Any other number is an index into `calls`.
    CALL_NONE = 0,
    CALL_LOGGED = UINT16_MAX, // at the start of a block that is in the log
    // From this size on, a block has its stack out of an allowance that smaller ones cannot use up.
    HUGE_BLOCK_BYTES = 256 * 1024,
};

typedef enum {
    HEAP_STARTED, // `start` is the program that forked this one, or 0
    HEAP_ALLOCATED,
    HEAP_ALLOCATED_WITH_STACK, // a sample has this event's number as its first detail
    HEAP_FREED,
} HeapEventKind;

typedef struct {
    uint64_t time_ns;
    uint64_t start, size;
    uint64_t caller; // a return address
    uint32_t pid;
    uint32_t program; // a process gets a new number with each fork and exec
    uint32_t kind;
} HeapEvent;

typedef struct {
    _Atomic uint64_t number; // counted from 1, and 0 while the event is written
    HeapEvent event;
} HeapLogEntry;

typedef struct {
    uint16_t calls[1 << (LEAF_SHIFT - GRAIN_SHIFT)];
    uint16_t
        changed_at[1 << (LEAF_SHIFT - CHANGE_SHIFT)]; // when one call's block took the place of another's
} HeapLeaf;

typedef struct {
    _Atomic uint32_t programs;
    _Atomic uint32_t leaves_used;                // it may count on past HEAP_LEAVES
    _Alignas(64) _Atomic int32_t stacks_left[2]; // by whether the block is huge
    _Alignas(64) _Atomic uint64_t events;
    _Alignas(64) HeapLogEntry log[HEAP_EVENTS]; // a ring, which never waits for its readers
    _Atomic uint64_t calls[HEAP_CALLS];         // return addresses, each as its own process has it
    _Atomic uint64_t leaf_keys[HEAP_LEAVES];
    _Alignas(4096) HeapLeaf leaves[HEAP_LEAVES];
} HeapTable;

static inline uint64_t heap_leaf_key(uint32_t program, uint64_t address)
{
    return (uint64_t)program << (57 - LEAF_SHIFT) | address >> LEAF_SHIFT;
}

static inline uint64_t heap_leaf_offset(uint64_t address)
{
    return address % (1 << LEAF_SHIFT);
}
