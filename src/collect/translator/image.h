// What Sonde knows of one translated process between a fork or an exec and the next: a checked copy of its
// journal, and its threads' tallies. See inject/translator/shared.h.
#pragma once

#include "collect/injection/injection.h"
#include "collect/processes.h"
#include "inject/translator/shared.h"

// A child shares these two with its parent, by reference counts.
typedef struct {
    MappingEntry entry;
    uint64_t journal_end;
    bool is_resolved; // the kernel's records have caught up with it
    bool is_lost;     // and did not tell of it
    Region region;    // with no module if it is lost, or is one of Sonde's own libraries
} CodeMapping;

typedef struct {
    CodeMapping *mapping;
    uint64_t journal_end;
    Id *block_ids; // each 0 until it is written
    Unit unit;     // and what follows it
} KnownUnit;

// A loop with an Induction is counted when it ends. Until then, samples show how far it has come.
typedef struct {
    const Block *block; // NULL if no sample has been in such a loop
    uint32_t counter;
    uint64_t count, count_ns; // its counter, and a time at which it was so
    bool has_position;        // a sample from after that time gave the stepped register
    uint64_t position;
} OpenLoop;

typedef struct {
    Tally *shared;
    uint32_t piece;
    OpenLoop loop;
    GArray *labels; // of Label: what has been written
} ImageThread;

typedef struct {
    uint64_t all;
    uint64_t unmet; // by code that no burst has met
} AccessTotals;

// What decides when a sparing burst comes.
typedef struct {
    uint64_t look_ns, burst_start_ns, gap_end_ns;
    double unmet_ns, patience_ns; // the time in code that no burst has met, and how much of it starts one
} Sparing;

typedef struct {
    uint32_t number, pid, piece;
    uint64_t time_ns, own_address, call_address;
    uint64_t ended_ns; // when it was found to have ended, or 0
    Id first_thread;   // 0 until the kernel's records have caught up with it
    bool is_damaged;
    bool is_frozen;

    Journal *journal;
    uint64_t read_bytes, cleared_bytes;
    GPtrArray *mappings; // of CodeMapping
    GPtrArray *units;    // of KnownUnit
    guint inherited_mappings, inherited_units;
    uint32_t counter_count, operand_count;
    GPtrArray *arenas; // each a GPtrArray of the units whose code is in one piece
    guint indexed_units;

    GArray *threads;          // of ImageThread
    GArray *counts, *written; // of uint64_t, by counter: as last read, and as in the recording

    // These are for bursts.c.
    GArray *operands; // of uint32_t: the model's numbers
    IntMap operands_by_frame;
    bool is_in_burst;
    uint64_t burst_left, seek_left, gap_accesses, gap_end, next_look_ns;
    AccessTotals looked;   // at the last look
    uint32_t early_bursts; // that may still cut a gap short: one for each gap that was not
    Sparing sparing;
} Image;

Image *image_new(Journal *journal, uint32_t piece);
// It leaves the pieces alone.
void image_free(Image *image);

// Before its own journal is read. `parent` may be NULL, if that is gone.
void image_inherit(Image *image, const Image *parent, uint64_t parent_bytes);
// Reads the new entries, and stops for good at one that makes no sense.
void image_read_journal(Image *image);
void image_read_counters(Image *image);
// Reads them for the last time.
void image_freeze(Image *image);

// NULL if the address is not in its code cache.
const KnownUnit *image_unit_at(Image *image, uint64_t address);
const KnownUnit *image_unit_of_operand(const Image *image, uint32_t operand);

static inline uint64_t unit_address(const Unit *unit, int64_t place)
{
    return unit->pc + (uint64_t)place;
}

// The frame of an instruction of the unit; 0 if its mapping has no module.
Id unit_frame(const KnownUnit *known, int64_t place);

// How much its counter grows for each run.
static inline uint32_t block_step(const Block *block)
{
    return block->induction.stepped == REGISTER_NONE ? 1 : block->induction.step;
}
