// The functions that a recording's frames are in, inlined ones included. They are made as frames are asked
// for.
//
// Inlined and outlined copies of a function are one function. Two with the same name stay apart.
#pragma once

#include "recording/recording.h"

typedef struct {
    guint index;
    char *name;         // without parameters
    const char *module; // NULL for a row that stands for no code
    char *variant;      // tells it from others of that name in its module; NULL if there are none
    const char *linkage_name;
    Id file; // where it is declared
    uint32_t line;
    uint64_t start; // of its symbol, if it has no declaration

    // These are for profile/profile.h.
    double self;
    double total;
    uint64_t samples;
    double inlined; // the part of `total` in which it was inlined
    guint on_path;
} Function;

// One function's part in a frame.
typedef struct {
    Function *function;
    Id file;
    uint32_t line;
    Id module;
} Level;

typedef struct {
    const Level *levels; // outermost first; valid until the next call
    guint count;
} Levels;

typedef struct Functions Functions;

// Without `inlines`, a frame has only its outermost level.
Functions *functions_new(const Recording *recording, bool inlines);
void functions_free(Functions *functions);

// Of Function *, by index.
GPtrArray *functions_all(const Functions *functions);

// Frames of one site have the same levels. Without lines, a whole function is one site.
static inline uint64_t site_of_frame(const Recording *recording, Id frame)
{
    Id symbol = recording_frame(recording, frame)->symbol;
    return frame ? int_map_pair(symbol, recording_place_of(recording, frame)->location) : UINT64_MAX;
}

// There is at least one level. Frame 0 is the root of stacks that were cut short.
Levels functions_of_frame(Functions *functions, Id frame);

static inline Level levels_innermost(Levels levels)
{
    return levels.levels[levels.count - 1];
}

// Numbers the distinct lines of functions from 0, as they are asked for; and gives a number's line.
guint functions_number_line(Functions *functions, Level level);
Level functions_line(const Functions *functions, uint64_t number);

// A row that stands for no code, such as time that was not sampled.
Function *functions_stand_in(Functions *functions, const char *name);

// Call it once all frames have been asked for.
void functions_name_variants(Functions *functions);

// Those that a user means by `name`, as Function *: by their whole name or else its last parts.
GPtrArray *functions_named(const Functions *functions, const char *name, GError **error);
