#include "collect/locks/ledger.h"

#include <pthread.h>

struct Account {
    LockRecord record;
    Id id;           // 0 until it is written, by when its first stack should have come
    Id first_call;   // in place of that stack, if it has not
    guint use_place; // in `uses`, plus 1
    bool is_closed;
};

typedef struct {
    Account *account;
    LockUseRecord use;
} Use;

typedef struct {
    guint use_place;
    LockStackRecord sums;
} Part;

struct Ledger {
    Writer *writer;
    GHashTable *accounts;
    GArray *uses;          // of Use
    GArray *parts;         // of Part
    IntMap part_places[2]; // by role: (use, stack) to an index into `parts`, plus 1
};

Ledger *ledger_new(Writer *writer)
{
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){ writer, g_hash_table_new_full(NULL, NULL, g_free, NULL),
                        g_array_new(false, false, sizeof(Use)), g_array_new(false, false, sizeof(Part)) };
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    ledger_discard(ledger);
    g_array_unref(ledger->parts);
    g_array_unref(ledger->uses);
    g_hash_table_unref(ledger->accounts);
    g_free(ledger);
}

Account *ledger_open(Ledger *ledger, StackNamer *namer, LockAddress lock)
{
    Account *account = g_new(Account, 1);
    *account = (Account){ { lock.pid, lock.kind } };
    g_hash_table_add(ledger->accounts, account);
    const Process *process = lock.pid ? stack_namer_process(namer, lock.pid, monotonic_ns()) : NULL;
    if (process) {
        account->record.variable = regions_variable(process->regions, lock.address, &account->record.offset);
        account->record.made = frame_of_call(process, lock.made_by);
        account->first_call = stack_of_call(namer, process, lock.first_caller);
    }
    return account;
}

void ledger_close(Ledger *ledger, Account *account)
{
    account->is_closed = true;
    if (!account->use_place)
        g_hash_table_remove(ledger->accounts, account);
}

bool account_has_stack(const Account *account)
{
    return account->record.first;
}

LockUseRecord *ledger_use(Ledger *ledger, Account *account)
{
    if (!account->use_place)
        account->use_place = g_array_append_vals(ledger->uses, &(Use){ account }, 1)->len;
    return &g_array_index(ledger->uses, Use, account->use_place - 1).use;
}

void ledger_add_stack(Ledger *ledger, Account *account, LockStackRecord part)
{
    // One that was written with no stack at all is written again, to be named.
    if (!account->record.first && account->record.pid && part.role == ROLE_WAITER && part.stack) {
        account->record.first = part.stack;
        account->id = 0;
    }
    ledger_use(ledger, account);
    IntMap *places = &ledger->part_places[part.role];
    uint64_t key = int_map_pair(account->use_place, part.stack), place = int_map_get(places, key);
    if (!place) {
        int_map_set(places, key,
                    g_array_append_vals(ledger->parts, &(Part){ account->use_place, part }, 1)->len);
        return;
    }
    LockStackRecord *sums = &g_array_index(ledger->parts, Part, place - 1).sums;
    sums->waited_ns += part.waited_ns;
    sums->holds += part.holds;
    sums->held_ns += part.held_ns;
    sums->for_long_ns += part.for_long_ns;
}

static Id id_of(Ledger *ledger, Account *account)
{
    if (account->id)
        return account->id;
    if (!account->record.first)
        account->record.first = account->first_call;
    return account->id = writer_add(ledger->writer, RECORD_LOCK, &account->record);
}

void ledger_write(Ledger *ledger, uint64_t time_ns)
{
    ARRAY_FOR_EACH(Use, used, ledger->uses) {
        used->use.time_ns = time_ns;
        used->use.lock = id_of(ledger, used->account);
        writer_add(ledger->writer, RECORD_LOCK_USE, &used->use);
    }
    ARRAY_FOR_EACH(Part, part, ledger->parts) {
        part->sums.time_ns = time_ns;
        part->sums.lock = g_array_index(ledger->uses, Use, part->use_place - 1).use.lock;
        writer_add(ledger->writer, RECORD_LOCK_STACK, &part->sums);
    }
    ledger_discard(ledger);
}

void ledger_discard(Ledger *ledger)
{
    ARRAY_FOR_EACH(Use, used, ledger->uses) {
        used->account->use_place = 0;
        if (used->account->is_closed)
            g_hash_table_remove(ledger->accounts, used->account);
    }
    g_array_set_size(ledger->uses, 0);
    g_array_set_size(ledger->parts, 0);
    int_map_clear(&ledger->part_places[ROLE_WAITER]);
    int_map_clear(&ledger->part_places[ROLE_HOLDER]);
}

uint32_t mutex_owner(uint32_t tid, uint64_t address)
{
    pthread_mutex_t mutex = { 0 };
    read_process_memory(tid, address, &mutex, sizeof mutex);
    return (uint32_t)mutex.__data.__owner;
}
