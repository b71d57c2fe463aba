// Pairs the rows of two tables one to one, by keys that go from strict to lenient.
#pragma once

#include "report/report.h"

enum { BEFORE, AFTER, SIDES };

#define NO_ROW G_MAXUINT

typedef struct {
    const Table *tables[SIDES];
    guint *partners[SIDES]; // for each row, one of the other table, or NO_ROW
} Pairs;

Pairs pairs_new(const Table *before, const Table *after);
void pairs_clear(Pairs *pairs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pairs, pairs_clear)

void pairs_join(Pairs *pairs, guint before_row, guint after_row);

// Appends a row's key. A row whose key stays empty sits the round out.
typedef void KeyMaker(const Table *table, guint row, GString *key, const void *context);

// Pairs the single rows that have equal keys. Where several have, they pair in the order of the column
// `rank_id`, or else, as with NULL, in the table's order.
void pairs_match(Pairs *pairs, KeyMaker *make_key, const void *context, const char *rank_id);

// Appends a cell, so that keys are equal only if all their cells are.
void key_add(GString *key, Cell cell);
