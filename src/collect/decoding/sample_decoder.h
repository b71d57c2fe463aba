// Finds the access that a thread was waiting for when a timer stopped it. One thread uses it.
//
// The interrupt is taken once the oldest instruction has retired, so that is the one before the sampled
// address. Its address comes from the sample's registers.
#pragma once

#include "collect/processes.h"
#include "isa/instruction.h"

typedef struct SampleDecoder SampleDecoder;

typedef struct {
    Site *site;
    uint64_t address; // 0 if the registers no longer tell
    uint32_t bytes;
    bool reads, writes, is_atomic;
    bool chases;    // in its loop, each address comes from what the last turn loaded
    int64_t stride; // what a turn of its loop adds to the address; 0 if that is not a constant
} DecodedAccess;

// NULL if this machine's instructions cannot be decoded, and then a note says why.
SampleDecoder *sample_decoder_new(Writer *writer);
void sample_decoder_free(SampleDecoder *decoder);

// False if the sample is of the kernel or of a library of Sonde's, or follows no access.
bool sample_decoder_find(SampleDecoder *decoder, Process *process, const PerfRecord *record,
                         DecodedAccess *access);

// The same registers, by the numbers that instructions have for them.
RegisterFile register_file_of(const Registers *registers);
