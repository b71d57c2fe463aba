// SPE gives no callers, and IBS too many samples to copy a stack for each. Their samples borrow the callers
// of the thread's last timer sample in the same function.
#pragma once

#include "collect/stack_walk.h"

// A zeroed one is empty.
typedef struct {
    IntMap loans; // (thread, symbol) to Loan *
} Lender;

void lender_clear(Lender *lender);

// Keeps the callers of a timer sample.
void lender_keep(Lender *lender, uint32_t tid, const Walk *walk);

// Writes the stack of a sample at `site`. With nothing to borrow, it is one that was cut short.
Id lender_stack(Lender *lender, Writer *writer, uint32_t tid, const Site *site);
