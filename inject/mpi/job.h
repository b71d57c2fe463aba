// What only MPI can do for a job on several hosts: compare the hosts' clocks, and carry the recordings of
// ranks that share no file system with rank 0. A rank and its Sonde settle it in a table that they share.
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { JOB_NAME_BYTES = 48 };

typedef struct {
    uint64_t at_ns;    // by this host's CLOCK_MONOTONIC
    uint64_t ahead_ns; // what rank 0's time of day then was ahead of that
    uint64_t error_ns;
} ClockComparison;

typedef struct {
    // From Sonde.
    char job[JOB_NAME_BYTES];
    char job_folder[PATH_MAX], session_path[PATH_MAX], data_path[PATH_MAX];
    int sonde, rank, ranks;
    bool spans_hosts;
    bool all_have_sonde;    // or else that is not known
    uint64_t clock;         // the same for ranks that share CLOCK_MONOTONIC
    int64_t epoch_ns;       // what the time of day is ahead of that
    _Atomic bool is_sealed; // the two files are whole

    // From the rank.
    _Atomic bool is_claimed;
    _Atomic bool is_needed;         // by the other ranks: from MPI_Init to MPI_Finalize
    ClockComparison comparisons[2]; // at MPI_Init and at MPI_Finalize
    _Atomic uint32_t comparison_count;
    _Atomic bool will_carry; // its own recording or, if it is rank 0, any
    _Atomic bool wants_end;
    _Atomic bool was_carried;
} JobTable;

// In the library. The first is for when MPI_Init has succeeded; `table_path` is the plan's, or empty. The
// second is for just before the real MPI_Finalize, and may end collection.
void job_began(const char *table_path);
void job_ending(void);
