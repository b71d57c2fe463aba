// The memory that the translator shares with Sonde. It outlives a crash, and Sonde trusts none of it.
//
// One sparse file is cut into pieces. Each image (a process, between one fork or exec and the next) takes one
// for its journal, which tells what it has translated, and one for each thread's tally of counters.
#pragma once

#include "inject/preload.h"
#include "isa/work.h"

#include <stdatomic.h>

#define PIECE_BYTES ((size_t)256 << 20)

enum {
    PIECES_MAX = 16384,
    COUNTERS_MAX = (1 << 21) - (1 << 13),
    LABELS_MAX = 128,
    LABEL_BYTES = 64,
    LABEL_CHANGES = 1 << 15,
    RING_ACCESSES = 1 << 18,
    CALL_BYTES = 64, // see `call_address`
};

typedef enum { PIECE_FREE, PIECE_CLAIMED, PIECE_JOURNAL, PIECE_TALLY } PieceState;

// Why a thread went on natively, or was not counted.
typedef enum {
    LAPSE_GENERATED_CODE,
    LAPSE_LATE_CODE, // beside a native thread
    LAPSE_INSTRUCTION,
    LAPSE_NO_MEMORY,
    LAPSE_SANDBOX,
    LAPSE_LABELS, // only a marked region was lost
    LAPSE_COUNT,
} Lapse;

// The table of the channel.
typedef struct {
    char path[PRELOAD_PATH_BYTES]; // of the file of pieces
    uint32_t piece_count;
    bool traces;
    _Atomic uint32_t used_count; // no piece from here on has ever been claimed
    _Atomic uint32_t images;     // the last number that an image took
    _Atomic uint32_t lapses[LAPSE_COUNT];
    _Atomic uint8_t states[PIECES_MAX]; // each a PieceState
} Directory;

// How a loop of one block is counted with no counter inside it: by how far a register has moved.
typedef struct {
    Register stepped; // never the stack pointer; REGISTER_NONE for any other block
    bool is_32_bit;
    bool falls;
    uint32_t step; // the block's counter grows by this for each run
} Induction;

static inline uint64_t induction_distance(const Induction *induction, uint64_t start, uint64_t now)
{
    uint64_t distance = induction->falls ? start - now : now - start;
    return induction->is_32_bit ? (uint32_t)distance : distance;
}

// Instructions that run as one, and have one counter. One of size 0 counts the rounds of a string
// instruction.
typedef struct {
    int32_t start; // like all original places in a unit, from the unit's `pc`
    int32_t target;
    uint16_t size;
    uint16_t operand_count;
    uint8_t last_size; // of its last instruction
    uint8_t flow;      // of that: a Flow
    Induction induction;
    uint32_t work[WORK_COUNT];
} Block;

// An access to memory. Those of a unit are in the order of its blocks.
typedef struct {
    int32_t instruction;
    uint16_t bytes;
    uint8_t index; // among its instruction's accesses
    bool writes;
    bool repeats; // its TraceEntries have rounds
} Operand;

// What the program's state is while a stretch of the code cache runs.
typedef enum {
    MARK_COPY,    // instructions that are as long as their originals, the first of which is at `original`
    MARK_RESTART, // the program is at `original`, and the stretch may be run again from its start
    MARK_PENDING, // once the Borrowed is given back, as at the last MARK_RESTART
    MARK_DONE,    // once it is given back, as at the next MARK_COPY or MARK_RESTART
    MARK_TRANSIT, // once it is given back, the program is at the address that was in LOOKUP_REGISTER
} MarkKind;

enum { SPILL_SLOTS = 3 };

// What added code has taken of the program's state.
typedef struct {
    Register spilled[SPILL_SLOTS]; // whose value is in each of the thread's `spills`, or REGISTER_NONE
    int8_t stack;                  // what has been added to the stack pointer
} Borrowed;

typedef struct {
    uint32_t offset; // in the unit's code; it holds until the next mark's
    int32_t original;
    Borrowed borrowed;
    uint8_t kind;  // a MarkKind
    uint16_t loop; // 1 more than the index of the block whose Induction is under way, or 0
} Mark;

typedef enum { ENTRY_MAPPING, ENTRY_UNIT } EntryKind;

typedef struct {
    uint32_t kind; // an EntryKind
    uint32_t size; // with all that follows it; a multiple of 8
} EntryHead;

// Code that was mapped at that time. They are numbered from 0, and come before their units.
typedef struct {
    EntryHead head;
    uint64_t time_ns;
    uint64_t address; // any in it
} MappingEntry;

// What was translated in one go. Its blocks, marks and operands follow it.
typedef struct {
    EntryHead head;
    uint64_t pc;
    uint64_t code;
    uint32_t code_size;
    uint32_t mapping;
    uint32_t first_counter, first_operand; // the image's are numbered from 0, with no gaps
    uint32_t block_count, mark_count, operand_count;
    bool is_traced;
} Unit;

static inline const Block *unit_blocks(const Unit *unit)
{
    return (const Block *)(unit + 1);
}

static inline const Mark *unit_marks(const Unit *unit)
{
    return (const Mark *)(unit_blocks(unit) + unit->block_count);
}

static inline const Operand *unit_operands(const Unit *unit)
{
    return (const Operand *)(unit_marks(unit) + unit->mark_count);
}

static inline size_t unit_bytes(const Unit *unit)
{
    size_t bytes = sizeof *unit + unit->block_count * sizeof(Block) + unit->mark_count * sizeof(Mark) +
                   unit->operand_count * sizeof(Operand);
    return (bytes + 7) & ~(size_t)7;
}

// The mark that holds at an address in the unit's code. A unit has at least one.
static inline const Mark *unit_mark_at(const Unit *unit, uint64_t address)
{
    const Mark *mark = unit_marks(unit), *last = mark + unit->mark_count - 1;
    while (mark < last && unit->code + mark[1].offset <= address)
        mark++;
    return mark;
}

// The MARK_COPY or MARK_RESTART that a mark leads to, which may be itself.
static inline const Mark *unit_settle(const Unit *unit, const Mark *mark)
{
    const Mark *first = unit_marks(unit), *last = first + unit->mark_count - 1;
    if (mark->kind == MARK_PENDING)
        while (mark > first && mark->kind != MARK_RESTART)
            mark--;
    while (mark < last && mark->kind == MARK_DONE)
        mark++;
    return mark;
}

typedef struct {
    uint32_t image;
    uint32_t pid;
    uint64_t time_ns;
    uint32_t parent;       // the image that it was forked from, or 0
    uint64_t parent_bytes; // it starts with so much of that one's entries
    uint64_t own_address;  // one in the translator's code
    uint64_t call_address; // of the function that makes watched system calls for the program
    _Atomic uint64_t bytes;
    _Atomic bool wants_trace; // Sonde's to set, for the threads to come
    _Alignas(4096) uint8_t entries[];
} Journal;

// The totals of a region that the program has marked.
typedef struct {
    char text[LABEL_BYTES];
    uint64_t calls, wall_ns, cpu_ns;
    uint64_t work[WORK_COUNT];
} Label;

typedef struct {
    uint64_t time_ns;
    uint64_t label; // 1 more than the index of the one that the thread is in from then on, or 0
} LabelChange;

typedef struct {
    uint64_t address;
    uint32_t operand;
    uint32_t rounds; // of a string instruction; not set for any other
} TraceEntry;

// A thread that ends leaves its tally to the next that starts.
typedef struct {
    uint32_t image;
    _Atomic uint32_t tid;
    uint64_t stack_low, stack_high; // of the translator's own stack
    _Atomic uint64_t native_ns;     // when its thread went native, or 0
    _Atomic uint8_t wants_trace;    // Sonde's to set
    uint64_t loop_start;            // the stepped register at the start of the last loop with an Induction
    _Alignas(64) _Atomic uint64_t ring_written;
    _Alignas(64) _Atomic uint64_t ring_read;
    _Atomic uint32_t label_count;
    Label labels[LABELS_MAX];
    _Atomic uint64_t change_count;
    LabelChange changes[LABEL_CHANGES]; // the latest, in a ring
    _Alignas(4096) uint64_t counters[COUNTERS_MAX];
    TraceEntry ring[RING_ACCESSES];
} Tally;
