// Writes what the library's tallies have grown by.
#pragma once

#include "collect/hpc/roster.h"

typedef struct {
    uint64_t count, bytes, ticks;
    bool is_under_way;
} Written;

// `written` is of Written, by the tallies' numbers, and clears what it grows by. Unless it `is_kept`, the
// growth is only passed over.
void totals_write(Roster *roster, GArray *written, bool is_kept, uint64_t time_ns);
