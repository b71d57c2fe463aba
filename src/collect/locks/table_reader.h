// Turns what the locks library counts and sends, any of which the workload can forge, into a ledger's sums.
// Times are monotonic. One thread at a time uses it.
#pragma once

#include "collect/locks/ledger.h"
#include "inject/locks/table.h"

typedef struct TableReader TableReader;

// The arguments must outlive it.
TableReader *table_reader_new(LockTable *table, Ledger *ledger, StackNamer *namer);
void table_reader_free(TableReader *reader);

void table_reader_take_sample(TableReader *reader, const MessageHead *head, Id stack);
// Names the first so many locks.
void table_reader_meet_locks(TableReader *reader, uint32_t used);

// Takes the stacks of threads that have waited since before `known_ns`, until when all messages have been
// taken, and sees which programs have ended.
void table_reader_survey(TableReader *reader, uint64_t known_ns);

// Adds what the counts have grown by. No wait counts as older than `origin_ns`.
void table_reader_count(TableReader *reader, uint64_t origin_ns, bool is_last);
