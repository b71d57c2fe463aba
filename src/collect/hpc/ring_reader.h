// Packs the events that threads put into their rings, at HPC_GRAPHIC.
#pragma once

#include "collect/hpc/roster.h"

typedef struct RingReader RingReader;

RingReader *ring_reader_new(Roster *roster);
void ring_reader_free(RingReader *reader);

// Empties the rings. True if so much has gathered that it should be written.
bool ring_reader_drain(RingReader *reader);
// Writes what has gathered; with what is under way, for a process that has gone or if it `is_last`.
void ring_reader_write(RingReader *reader, uint64_t time_ns, bool is_last);
