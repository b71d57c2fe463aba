// The processes and threads that samples come from, kept up to date from the kernel's records.
//
// In a live run, one that was there before the records began is read from /proc when it is first met.
#pragma once

#include "collect/modules.h"

typedef struct {
    uint32_t pid;
    uint32_t parent_pid;
    GArray *regions;       // see collect/address_space.h
    GArray *data;          // its other mappings, if the records tell of them
    uint64_t next_look_ns; // for those
    Module *jit;           // NULL until it maps anonymous code
    GHashTable *threads;   // a thread id to its Thread
    uint64_t seen_ns;      // the time of its last record
    uint64_t gone_ns;      // when it was found to have ended, or 0
    bool is_foreign;       // not of the family that is followed
    bool is_stale;         // it may have mappings that no record told of
    bool awaits_exec;      // forked by Sonde, and not yet the user's program
    bool is_starting;      // in execve(), where its registers are still those of the old program
} Process;

typedef struct Processes Processes;

// With `only_family`, the records of a process count only if it is followed, or descends from one that is.
Processes *processes_new(Modules *modules, bool only_family);
void processes_free(Processes *processes);

// `awaits_exec` is for a workload that Sonde has forked.
void processes_follow(Processes *processes, pid_t pid, bool awaits_exec);

// The process with this id, which a record of that time is of.
Process *processes_meet(Processes *processes, uint32_t pid, uint64_t time_ns);
// The process that a sample is of; NULL if it is not to be recorded.
Process *processes_of_sample(Processes *processes, const PerfRecord *record);
// The id of the sample's thread in the recording.
Id processes_thread_id(Processes *processes, Process *process, uint32_t tid);

// The mapping that holds some data, or NULL. Unless `tid` is 0, /proc is asked for that thread's now and
// then.
Region *process_data_at(Process *process, uint32_t tid, uint64_t address);

// Takes a record of a mapping, a name, a fork, an exit or a loss. Others are ignored.
void processes_update(Processes *processes, const PerfRecord *record);

// How many of their threads have ended.
uint64_t processes_ended_tasks(const Processes *processes);

// The ids, as int, of the processes that have not ended and were last seen between two times.
GArray *processes_seen_between(const Processes *processes, uint64_t from_ns, uint64_t to_ns);

// Frees the processes that ended, and the modules that none has used, for a while before `time_ns`.
void processes_sweep(Processes *processes, uint64_t time_ns);
