// The innermost loop around an access, and what its turns do to the address.
#pragma once

#include "collect/decoding/listing.h"

enum { LOOP_LINES_MAX = 128 };

typedef struct {
    const Listing *listing;
    int head, tail;
    bool is_optional[LOOP_LINES_MAX]; // from `head` on: a turn may run the line any number of times
} Loop;

// False if the line is in no loop, or only in a longer one.
bool loop_around(const Listing *listing, int line, Loop *loop);

// From the registers before the line `from` to those before the next run of `to`. If the two are the same,
// that is a whole turn.
void loop_advance(const Loop *loop, int from, int to, uint64_t bias, RegisterFile *registers);

// Whether the address, as the line has it, comes from a load that the same registers led to a turn before.
bool loop_chases(const Loop *loop, int line, const Sum *address);

// The bytes that a turn touches through these registers. In an unrolled loop, many accesses share them.
uint64_t loop_bytes_through(const Loop *loop, const Sum *address);
