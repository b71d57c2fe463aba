// Sonde's copy of who and what is in the library's table, as records. The workload can change the table at
// any time, so each entry is checked and copied once.
#pragma once

#include "collect/hpc/clock.h"
#include "collect/injection/listener.h"
#include "inject/mpi/table.h"
#include "recording/hpc_records.h"

typedef struct {
    RankRecord record; // its `pid` is 0 until it is met
    uint64_t end;      // in ticks, once its process has gone
    bool is_done;      // that has been written
} KnownRank;

typedef struct {
    Id thread; // 0 until it is met
    uint32_t rank;
} KnownLane;

typedef struct {
    bool is_met, is_poll;
    TallyKey key;
    uint32_t lane;
    Id activity; // 0 for a tally of sizes or of a pair
    Id stack;
} KnownTally;

typedef struct {
    HpcTable *table;
    Writer *writer;
    Injection *injection;
    Listener *listener; // NULL at HPC_SUMMARY
    TickClock clock;
    Moment now;
    GArray *ranks, *lanes, *tallies; // as in the table
    guint first_unmet;
    IntMap communicators; // their numbers to their ids
} Roster;

Roster *roster_new(Injection *injection, HpcLevel level);
// Writes what is still to come of lines, for the caller to flush.
void roster_free(Roster *roster);

// Meets what is new, and finds which processes have gone. True if one has, or has come to another stage.
bool roster_update(Roster *roster);
// Has the lines of new sites looked up, and waits for them up to `patience_ns`.
void roster_settle(Roster *roster, uint64_t patience_ns);
void roster_write_ranks(Roster *roster, uint64_t time_ns);

// Each gives NULL or 0 if there is no such entry yet.
const KnownTally *roster_meet_tally(Roster *roster, uint64_t number);
Id roster_communicator(Roster *roster, uint32_t number);

static inline const KnownTally *roster_tally(Roster *roster, uint64_t number)
{
    const KnownTally *tallies = (const KnownTally *)(void *)roster->tallies->data;
    return number < roster->tallies->len && tallies[number].is_met ? &tallies[number]
                                                                   : roster_meet_tally(roster, number);
}

// The lane must have been met.
static inline KnownRank *roster_rank_of(const Roster *roster, uint32_t lane)
{
    return &g_array_index(roster->ranks, KnownRank, g_array_index(roster->lanes, KnownLane, lane).rank);
}

// What a lane is in, with the ticks that its tally had before that.
typedef struct {
    uint32_t tally; // 0 for nothing
    uint64_t began, ended, ticks_before;
    bool goes_on;
} Stay;

Stay roster_stay(Roster *roster, uint32_t number);
