// The records of Arm's Statistical Profiling Extension: see its chapter in the Arm Architecture Reference
// Manual.
#pragma once

#include "collect/perf_record.h"

// Which of its packets a record had.
typedef enum {
    SPE_HAS_PC = 1,
    SPE_HAS_CONTEXT = 2,
    SPE_HAS_SOURCE = 4,
    SPE_HAS_TIME = 8,
} SpeParts;

typedef enum { SPE_OTHER, SPE_LOAD_OR_STORE, SPE_BRANCH } SpeClass;

// One sampled operation. Addresses are whole, and have no tags.
typedef struct {
    uint64_t pc;
    uint64_t address;
    uint64_t physical_address;
    uint64_t events;
    uint64_t ticks;   // of the generic timer
    uint32_t context; // Linux keeps the thread's id there
    uint16_t latency; // from dispatch to completion
    uint16_t source;
    uint8_t parts; // of SpeParts
    uint8_t exception_level;
    uint8_t class; // a SpeClass
    uint8_t operation;
} SpeRecord;

// Reads the next record. False if `bytes` end before it does, and they are then left at its start. A record
// with a byte that starts no packet is passed over, and counted in `damaged`.
bool spe_next(Cursor *bytes, SpeRecord *record, uint64_t *damaged);

// What the values of the data source mean, which each design of core decides.
typedef enum { SPE_SOURCES_UNKNOWN, SPE_SOURCES_NEOVERSE, SPE_SOURCES_AMPERE, SPE_SOURCES_HIP12 } SpeSources;

SpeSources spe_sources_of_core(uint32_t implementer, uint32_t part);

// Sets the mode, the instruction and the access of a sample, and its thread to the context or TASK_ID_NONE.
// False if the record is of no load or store.
bool spe_to_sample(const SpeRecord *record, SpeSources sources, PerfRecord *sample);
