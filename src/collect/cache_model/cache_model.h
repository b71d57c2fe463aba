// A model of this machine's data caches and TLB, fed with the addresses that a program was seen to touch.
//
// Addresses come in bursts, and say what part of each operand's accesses miss. Counts come for all the time,
// and say how many accesses there were. The model writes their product, as MissesRecords. One thread uses it.
#pragma once

#include "collect/objects/objects.h"
#include "recording/caches.h"

typedef struct CacheModel CacheModel;

// All threads of a process are traced at the same time.
typedef struct {
    uint64_t accesses;     // of all threads together
    uint64_t gap_accesses; // that then run untraced
} Burst;

CacheModel *cache_model_new(const CacheGeometry *geometry, const Modules *modules);
void cache_model_free(CacheModel *model);

// One access of an instruction, in one process.
typedef struct {
    Id frame;
    Id process; // the ThreadRecord of its first thread
    uint16_t bytes;
    bool writes;
} ModelledOperand;

// Returns its number, which is never 0.
uint32_t cache_model_add_operand(CacheModel *model, ModelledOperand operand);

typedef struct {
    uint64_t address;
    uint32_t operand;
    uint32_t bytes; // 0 for the operand's own; a string instruction gives all that it moved
} TracedAccess;

// How the process's next burst should go. Call it before each, the first too.
Burst cache_model_begin_burst(CacheModel *model, const Process *process);
// The same for a burst that may be the only one to meet its code, so that no other evens out its errors.
Burst cache_model_begin_lone_burst(CacheModel *model, const Process *process);

// One thread's next accesses, in order. `time_ns` is the monotonic time at which the last was made.
void cache_model_feed(CacheModel *model, Process *process, uint32_t tid, uint64_t time_ns,
                      const TracedAccess *accesses, size_t count);

// Whether a burst has shown anything of the operand.
bool cache_model_has_met(const CacheModel *model, uint32_t operand);

// The operand was used so many more times, in bursts and between them.
void cache_model_count(CacheModel *model, uint32_t operand, uint64_t executions);

// Writes what has been counted since the last call, under `time_ns` since the start of the recording. An
// operand that no burst has met yet waits for one, unless `is_last`.
void cache_model_write(CacheModel *model, uint64_t time_ns, bool is_last);
