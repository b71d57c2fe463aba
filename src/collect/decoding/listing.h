// Functions as lines of instructions, kept for the samples to come. Most of a large program's functions get
// one sample, so only the lines that are asked for are decoded in full.
#pragma once

#include "collect/module.h"
#include "isa/instruction.h"

typedef struct {
    uint64_t address;
    Instruction *decoded; // see listing_instruction()
    int target;      // the line that its jump or branch leads to; -1 if it has none, or leaves the function
    int looped_from; // the line of the last jump back to it, or 0
    bool is_target;  // control may come to it from elsewhere than the line before
} Line;

typedef struct {
    GArray *lines;    // of Line, from the function's start until it ends or cannot be decoded
    GByteArray *code; // a copy, as the binary may be closed
    uint64_t start;
    const Decoder *decoder;
} Listing;

typedef struct {
    Decoder decoder;
    GHashTable *by_symbol;
    size_t line_count;
} Listings;

// Returns NULL, or why nothing can be decoded.
const char *listings_open(Listings *listings);
void listings_clear(Listings *listings);

// It is valid until the next call, and empty if the function's code or its bounds are unknown.
const Listing *listings_get(Listings *listings, const Routine *routine);

// The line that starts at `address`; -1 if none does.
int listing_find(const Listing *listing, uint64_t address);

static inline Line *listing_line(const Listing *listing, int index)
{
    return &g_array_index(listing->lines, Line, index);
}

const Instruction *listing_instruction(const Listing *listing, int index);

// The instruction as it is in a process that has the function `bias` above its address in the file.
Instruction listing_at_run_time(const Listing *listing, int index, uint64_t bias);
