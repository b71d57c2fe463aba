// Follows a target's processes and threads through /proc, and tells what each has used since the last time.
//
// Only those that have run are read. What ends between two visits is in a remainder (see Subject), so the
// processes add up to the target, and so do the threads.
#pragma once

#include "collect/source.h"
#include "collect/system/kernel_text.h"
#include "recording/statistics.h"

enum { ACCOUNT_NAME_BYTES = 64 };

typedef struct {
    Family family; // of processes or of threads
    pid_t pid;
    pid_t tid; // 0 for a remainder
    char name[ACCOUNT_NAME_BYTES];
    uint64_t figures[TASK_FIGURES]; // what totals grew by, and states; or ABSENT
    const GArray *node_bytes;       // of uint64_t by node, with DETAIL_PAGES; or NULL
    void *kept;                     // the visitor's, to be freed with g_free()
} Account;

typedef void AccountVisitor(Account *account, void *context);

typedef struct Census Census;

// `details` is of ProcessDetail.
Census *census_new(const SourceParts *parts, unsigned details);
void census_free(Census *census);

// Visits the accounts that have something to tell. At the first tick none has.
void census_take(Census *census, const Tick *tick, AccountVisitor *visit, void *context);
