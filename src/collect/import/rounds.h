// Puts the records of a perf.data into the order of their times, holding no more of them than that takes.
//
// perf copies each CPU's ring in turn, and marks the end of each such round. No record that is still to come
// is earlier than the latest of the round before the last.
#pragma once

#include "collect/record_order.h"

typedef struct Rounds Rounds;

Rounds *rounds_new(RecordVisitor *visit, void *context);
// Visits the rest first.
void rounds_free(Rounds *rounds);

// `block` is the g_rc_box that the record points into. A record with no time is visited at once.
void rounds_add(Rounds *rounds, const PerfRecord *record, uint32_t tag, void *block);
void rounds_finish_one(Rounds *rounds);
