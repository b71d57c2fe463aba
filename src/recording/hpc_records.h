// The records of MPI and OpenMP programs. A process goes by its id, and a rank by its place in
// MPI_COMM_WORLD.
//
// A thread is in at most one activity at a time, so its activities' times add up with no overlap. The rest of
// its time is serial work, or idleness between parallel regions.
#pragma once

#include "recording/records.h"

// How a note starts that says why MPI was called and not measured.
#define MPI_UNMEASURED_NOTE "MPI was not measured: "

// No rank: of a process that has not returned from MPI_Init, or of a peer outside MPI_COMM_WORLD.
#define RANK_NONE UINT32_MAX

typedef enum {
    STAGE_NO_MPI, // it has used only OpenMP
    STAGE_INITIALISING,
    STAGE_RUNNING,
    STAGE_FINALISING,
    STAGE_FINALISED,
    STAGE_ABORTED, // it called MPI_Abort
} RankStage;

// A process that uses MPI or OpenMP, as it stands. Each of these replaces the one before it for its process.
typedef struct {
    uint64_t time_ns;
    uint32_t pid;
    uint32_t rank;
    uint32_t ranks;          // the size of MPI_COMM_WORLD, or 0
    uint32_t stage;          // a RankStage
    Id library;              // a text, as in "Open MPI v4.1.4", or 0
    Id cpus;                 // a text, as in "0-3,8": where any of its threads may run
    uint64_t began_ns;       // when its program started
    uint64_t initialised_ns; // when MPI_Init returned, from STAGE_RUNNING on
    uint64_t finalising_ns;  // when MPI_Finalize was called; 0 if it was not
    uint64_t seen_ns;        // when it ended, or was last seen to run
    uint64_t peak_bytes;     // resident; 0 if unknown
} RankRecord;

// These numbers are on disk, and inject/mpi/table.h has them too.
typedef enum {
    ACTIVITY_INIT,
    ACTIVITY_FINALIZE, // and MPI_Abort
    ACTIVITY_SETUP,    // makes or frees a communicator, a window or a persistent request
    // Point to point.
    ACTIVITY_SEND, // these three block
    ACTIVITY_RECEIVE,
    ACTIVITY_EXCHANGE,
    ACTIVITY_POST,  // MPI_Isend, MPI_Irecv, MPI_Start, MPI_Cancel
    ACTIVITY_PROBE, // that blocks
    ACTIVITY_WAIT,  // MPI_Wait and its kin, for requests of any sort
    ACTIVITY_POLL,  // MPI_Test and its kin, MPI_Iprobe
    // Collectives, blocking or not, by who needs whom.
    ACTIVITY_BARRIER,
    ACTIVITY_ONE_TO_ALL,
    ACTIVITY_ALL_TO_ONE,
    ACTIVITY_ALL_TO_ALL,
    ACTIVITY_SOME_TO_SOME, // scans, and those among neighbours
    ACTIVITY_ONE_SIDED,
    ACTIVITY_WINDOW_SYNC, // MPI_Win_fence, MPI_Win_lock and so on
    ACTIVITY_FILE,
    // OpenMP. For each thread, a region is a fork, then work among other activities, then a join.
    ACTIVITY_OMP_FORK,      // until the thread starts to work
    ACTIVITY_OMP_WORK,      // counts the times that it entered the region
    ACTIVITY_OMP_TASK,      // work too, in explicit tasks
    ACTIVITY_OMP_JOIN,      // the wait at the region's end
    ACTIVITY_OMP_BARRIER,   // explicit, or at the end of a loop, of sections or of a single
    ACTIVITY_OMP_TASK_WAIT, // taskwait, taskgroup
    ACTIVITY_OMP_LOCK,      // the wait for a critical section, a lock or an ordered turn
    ACTIVITY_KIND_COUNT,
} ActivityKind;

// Something that one thread does. At HPC_SUMMARY it has no frames.
typedef struct {
    Id thread;       // the main thread is the one whose id is its process's
    Id name;         // a text: an MPI function as in C, or as in "omp barrier"
    uint32_t kind;   // an ActivityKind
    Id site;         // a frame: the call
    Id stack;        // the call's, if the plan asks for that
    Id region;       // a frame: the innermost parallel region that it is in
    uint32_t member; // 0 outside parallel regions, or 1 more than the thread's number in its team
} ActivityRecord;

// What an activity's totals grew by since they were last written.
typedef struct {
    uint64_t time_ns;
    Id activity;
    uint64_t count; // that began
    // What the calls sent or wrote; of a call that sent nothing, what it received or read. What a request
    // receives goes to the call that posted it.
    uint64_t bytes;
    uint64_t spent_ns;
    uint32_t is_under_way; // its thread is in it now, or was when the process ended
} ActivityUseRecord;

// The same for the point-to-point messages of one size that an activity sent. From HPC_DETAIL on.
typedef struct {
    uint64_t time_ns;
    Id activity;
    uint32_t size_bits; // 0 for no bytes, or n for 2^(n-1) up to 2^n - 1
    uint64_t messages;
    uint64_t bytes;
} MessageSizeRecord;

typedef enum { WAY_SENT, WAY_PUT, WAY_GOT } PairWay;

// And for what a process sent to one peer, put there or got from there. Collectives are not in it. From
// HPC_DETAIL on.
typedef struct {
    uint64_t time_ns;
    uint32_t pid;
    uint32_t peer;
    uint32_t way; // a PairWay
    uint64_t messages;
    uint64_t bytes;
} PairRecord;

// A communicator, a window or a file, as one process has it. At HPC_GRAPHIC.
typedef struct {
    uint32_t pid;
    uint64_t key;    // the same in all its members, and in no other communicator of the job
    uint32_t size;   // of both groups
    uint32_t place;  // the process's own rank in it
    Id members;      // a text: see hpc_members_parse()
    Id remote_group; // the same, of an inter-communicator; or 0
} CommunicatorRecord;

// Some of one thread's events, packed: see hpc_events.h. At HPC_GRAPHIC.
typedef struct {
    uint64_t time_ns;
    TextRecord packed;
} EventsRecord;
