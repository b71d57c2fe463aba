// Puts samples of a translated program where they would have been without the translator.
#pragma once

#include "collect/translator/images.h"

typedef struct {
    PerfRecord record; // it may point into `registers`
    uint64_t registers[MESSAGE_REGISTERS_MAX];
    TimeKind kind;
    Id frame;
    char label[LABEL_BYTES + 1]; // empty if the thread is in no marked region
} MappedSample;

// One of the translator's own time gets no registers, and an address in its library. With `is_from_signal`,
// the sample was taken by a handler in the program, which saw the original addresses. `images` may be NULL.
void sample_map_back(const Images *images, Processes *processes, const PerfRecord *record,
                     bool is_from_signal, MappedSample *sample);
