// Sums what happens to locks over a period, names them, and writes both. One thread at a time uses it.
#pragma once

#include "collect/injection/program_stack.h"

typedef struct Ledger Ledger;
typedef struct Account Account;

// A lock as its process knows it.
typedef struct {
    uint32_t pid;
    LockKind kind;
    uint64_t address;
    uint64_t made_by; // a return address, or 0
    uint64_t first_caller;
} LockAddress;

Ledger *ledger_new(Writer *writer);
void ledger_free(Ledger *ledger);

// The process must still have the mappings that it had then.
Account *ledger_open(Ledger *ledger, StackNamer *namer, LockAddress lock);
// It is freed once it has been written.
void ledger_close(Ledger *ledger, Account *account);

// Whether a waiter's stack has come, by which a lock goes that has no better name.
bool account_has_stack(const Account *account);

// The sums of this period, to add to.
LockUseRecord *ledger_use(Ledger *ledger, Account *account);
// Adds to a stack's. The time and the lock of `part` are ignored.
void ledger_add_stack(Ledger *ledger, Account *account, LockStackRecord part);

// Each starts a new period.
void ledger_write(Ledger *ledger, uint64_t time_ns);
void ledger_discard(Ledger *ledger);

// The thread that holds a glibc mutex; 0 if that cannot be told.
uint32_t mutex_owner(uint32_t tid, uint64_t address);
