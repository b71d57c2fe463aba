// Turns the rows of `perf stat -x` into series and readings. It holds only the first few intervals, from
// which it learns their length and which events ran together, and after that only the current one.
#pragma once

#include "collect/perf_stat/row.h"
#include "recording/writer.h"

typedef struct Sheet Sheet;

// Both must outlive it.
Sheet *sheet_new(Writer *writer, Session *session);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

bool sheet_add(Sheet *sheet, const StatRow *row, GError **error);
// The totals that follow are of another run, as with --append.
void sheet_start_run(Sheet *sheet);

// Writes what is left, and completes the session.
bool sheet_finish(Sheet *sheet, GError **error);
