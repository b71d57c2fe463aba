// What the library for MPI and OpenMP keeps in the memory that it shares with Sonde, where it outlasts a
// crash.
//
// Entries are only ever added. Each is filled before its `is_ready` is set, and has one thread that writes
// it.
#pragma once

#include "inject/common/atomics.h"
#include "inject/mpi/calls.h"
#include "inject/preload.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum {
    RANKS_MAX = 1 << 12,
    LANES_MAX = 1 << 14,
    TALLIES_MAX = 1 << 19,
    RINGS_MAX = 1 << 10,
    RING_ENTRIES = 1 << 15,
    COMMUNICATORS_MAX = 1 << 18,
    MEMBERS_MAX = 1 << 22,
    CPU_WORDS = 64,
};

#define PEER_NONE UINT32_MAX

// These four are as in src/recording/.
typedef enum { LEVEL_SUMMARY, LEVEL_DETAIL, LEVEL_GRAPHIC } Level;
typedef enum { AT_NO_MPI, AT_INITIALISING, AT_RUNNING, AT_FINALISING, AT_FINALISED, AT_ABORTED } Stage;
typedef enum { PAIR_SENT, PAIR_PUT, PAIR_GOT } Way;
typedef enum {
    ENTRY_SEND,
    ENTRY_RECEIVE,
    ENTRY_POSTED,
    ENTRY_PROBED,
    ENTRY_COLLECTIVE,
    ENTRY_PUT,
    ENTRY_GET,
    ENTRY_DONE,
    ENTRY_CANCELLED,
    ENTRY_STAY, // which is no transfer
} EntryKind;

// X(constant, name, kind of activity)
#define OPENMP_ACTIVITIES(X)                        \
    X(OMP_FORK, "omp fork", OMP_FORK)               \
    X(OMP_WORK, "omp parallel", OMP_WORK)           \
    X(OMP_TASK, "omp task", OMP_TASK)               \
    X(OMP_JOIN, "omp join", OMP_JOIN)               \
    X(OMP_BARRIER, "omp barrier", OMP_BARRIER)      \
    X(OMP_TASK_WAIT, "omp taskwait", OMP_TASK_WAIT) \
    X(OMP_CRITICAL, "omp critical", OMP_LOCK)       \
    X(OMP_ORDERED, "omp ordered", OMP_LOCK)         \
    X(OMP_LOCK, "omp lock", OMP_LOCK)

// What a tally counts.
typedef enum {
#define X(name, ...) WHAT_##name,
    MPI_CALLS(X) OPENMP_ACTIVITIES(X)
#undef X
        WHAT_SIZE, // `site` is the number of an activity's tally, and `member` the bits of the size
    WHAT_PAIR,     // `other` is the peer, and `member` a Way
} What;

enum { CALL_COUNT = WHAT_OMP_FORK, ACTIVITY_COUNT = WHAT_SIZE };

typedef struct {
    uint64_t site, region; // return addresses
    uint16_t what;
    uint16_t member;
    uint32_t other; // of an activity: a hash of its stack
} TallyKey;

// Number 0 takes what there is no room for.
typedef struct {
    _Alignas(64) TallyKey key;
    _Atomic uint64_t count, bytes, ticks;
    uint32_t lane;
    _Atomic bool is_ready;
} Tally;

// A transfer, as in src/recording/hpc_events.h, or a stay in an activity, which comes after its transfers.
typedef struct {
    uint32_t head;  // an EntryKind, and above its byte a communicator's number
    uint32_t peer;  // of a stay: the tally's number
    uint64_t tag;   // of a stay: when it began; of a collective: the bytes received
    uint64_t bytes; // of a stay: when it ended
    uint64_t request;
} Entry;

static inline uint32_t entry_head(EntryKind kind, size_t communicator)
{
    return kind | (uint32_t)communicator << 8;
}

// A thread, and the later ones of its process that take its place.
typedef struct {
    _Alignas(64) _Atomic uint64_t since; // 0 while the tallies change
    _Atomic uint32_t tally;              // what it is in, or 0
    _Atomic uint64_t until;              // the end of a join, which only the team's first thread sees
    _Atomic uint64_t written;            // entries
    _Alignas(64) _Atomic uint64_t read;
    uint32_t rank, tid;
    uint32_t ring; // from 1, or 0
    char name[16];
    _Atomic bool is_ready;
} Lane;

// A process that uses MPI or OpenMP.
typedef struct {
    uint32_t pid;
    uint32_t rank, ranks;
    _Atomic uint32_t stage;
    uint64_t began, initialised, finalising;
    _Atomic uint64_t ended;
    char library[64];
    _Atomic uint64_t cpus[CPU_WORDS];
    _Atomic bool is_ready;
} Rank;

typedef struct {
    uint64_t key;
    uint32_t rank;
    uint32_t place, size, remote_size;
    uint32_t members; // where they start: its own group, and then the remote one
    _Atomic bool is_ready;
} SharedCommunicator;

typedef enum {
    SHORT_OF_CALLS,  // MPI was loaded, and no call was seen
    SHORT_OF_ABI,    // an MPI that is neither Open MPI nor of MPICH's family
    SHORT_OF_INIT,   // calls with no MPI_Init before them
    SHORT_OF_ROOM,   // for ranks, lanes or tallies
    SHORT_OF_SITES,  // for tallies by site
    SHORT_OF_EVENTS, // no ring, or nobody read it
    SHORT_OF_COMMUNICATORS,
    SHORT_OF_TASKS,       // too many functions of tasks
    SHORT_OF_OPENMP_TOOL, // the user has one of their own
    SHORTFALL_COUNT,
} Shortfall;

typedef struct {
    uint32_t level;
    bool mpi_only, call_stacks;
    bool has_cycle_counter; // or else ticks are nanoseconds

    char job_table[PRELOAD_PATH_BYTES]; // see job.h

    // Futexes. A process rings to wake Sonde, and asks if it will wait for all to be on disk.
    _Alignas(64) _Atomic uint32_t bell;
    _Atomic uint32_t asked, answered;
    _Atomic uint32_t shortfalls;
    _Atomic uint64_t stalled_ticks;

    _Atomic uint32_t ranks_used, lanes_used, tallies_used, rings_used, communicators_used, members_used;
    Rank ranks[RANKS_MAX];
    Lane lanes[LANES_MAX];
    Tally tallies[TALLIES_MAX];
} HpcTable;

// It follows the table at LEVEL_GRAPHIC.
typedef struct {
    SharedCommunicator communicators[COMMUNICATORS_MAX]; // from 1
    uint32_t members[MEMBERS_MAX];
    Entry rings[RINGS_MAX][RING_ENTRIES];
} HpcTrace;

static inline HpcTrace *trace_of(HpcTable *table)
{
    return (HpcTrace *)(table + 1);
}

static inline uint64_t ticks_now(bool has_cycle_counter)
{
    if (__builtin_expect(has_cycle_counter, true)) {
#ifdef __aarch64__
        uint64_t ticks;
        __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
        return ticks;
#else
        return __builtin_ia32_rdtsc();
#endif
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
