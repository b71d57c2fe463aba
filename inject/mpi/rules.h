// What a call's arguments tell: its bytes, its peers, and what it does to requests and communicators.
#pragma once

#include "inject/mpi/abi.h"

// The place after a call's arguments, where the role that none of them has reads as 0.
enum { NO_ARGUMENT = ARGUMENTS_MAX };

typedef struct {
    long arguments[ARGUMENTS_MAX + 1];
    const uint8_t *places; // of the arguments, by their letters in calls.h
    MpiFunction *function;
    bool has_large_counts;
    Thread *thread;
    Tally *tally;
    Status status; // in place of one that is ignored
} Call;

// It runs the call, and returns its result. The arguments of one that has failed may be anything.
typedef int Rule(Call *call);

Rule rule_plain, rule_init, rule_finalize, rule_abort;      // lifetime.c
Rule rule_message, rule_partitioned, rule_probe, rule_file; // messages.c
Rule rule_put, rule_get, rule_fetch;                        // messages.c too
Rule rule_start, rule_complete, rule_forget, rule_matched;  // requests.c
Rule rule_make, rule_copy, rule_free;                       // communicators.c
Rule rule_meeting, rule_broadcast, rule_reduce, rule_gather, rule_scatter, rule_exchange, rule_reduce_scatter,
    rule_neighbour_gather, rule_neighbour_exchange; // collectives.c

static inline int call_run(const Call *call)
{
    const long *a = call->arguments;
    return call->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

static inline bool call_has(const Call *call, char role)
{
    return call->places[(int)role] != NO_ARGUMENT;
}

static inline long call_word(const Call *call, char role)
{
    return call->arguments[call->places[(int)role]];
}

static inline int call_int(const Call *call, char role)
{
    return (int)call_word(call, role);
}

static inline uint64_t call_handle(const Call *call, char role)
{
    return abi_handle(call_word(call, role));
}

// What the call has put where an argument points.
static inline int call_result(const Call *call, char role)
{
    return *(const int *)call_word(call, role);
}

// 0 for a null pointer, which it is the library's to complain of.
static inline uint64_t call_handle_at(const Call *call, char role)
{
    return call_word(call, role) ? abi_handle_at(call_word(call, role), 0) : 0;
}

static inline uint64_t call_bytes(const Call *call, char count, char type)
{
    return abi_bytes(call->has_large_counts ? call_word(call, count) : call_int(call, count),
                     call_handle(call, type));
}

// Has the call fill a status, if it takes one.
static inline void call_want_status(Call *call)
{
    if (call_has(call, 'S') && call_word(call, 'S') == abi.ignored_status)
        call->arguments[call->places['S']] = (long)&call->status;
}

// The processes of a communicator. Equal groups are one, which is never freed.
typedef struct {
    uint32_t place, size, remote_size;
    uint32_t shared_at;
    uint32_t communicators; // that were made of it with no parent
    uint64_t hash;          // the same on both sides of an inter-communicator
    uint32_t members[];     // world ranks, from LEVEL_DETAIL on: its own, and then the remote ones
} Group;

typedef struct {
    const Group *group; // NULL if it is not known
    size_t number;      // among the shared ones, or 0
} Communicator;

// communicators.c
void communicators_start(void);
// That of a call that has succeeded, or its window.
Communicator communicator_of(const Call *call);

// The world rank of one that a call names.
static inline uint32_t communicator_peer(Communicator communicator, int rank)
{
    const Group *group = communicator.group;
    if (!group || measured.level == LEVEL_SUMMARY || rank < 0 ||
        (uint32_t)rank >= (group->remote_size ? group->remote_size : group->size))
        return PEER_NONE;
    return group->members[(group->remote_size ? group->size : 0) + (uint32_t)rank];
}

enum { SENDS = 1, RECEIVES = 2, MEETS = 4, USES_FILE = 8 };

// What a call does, or what a request does each time that it is started.
typedef struct {
    Communicator communicator;
    unsigned does;
    int source, receive_tag; // as posted
    uint32_t peer;           // the destination, or the root
    uint64_t tag;            // of a collective: the bytes received
    uint64_t bytes;
} Operation;

// requests.c. Counts the operation of a call that has succeeded, and follows its request if it has one.
void operation_begin(Call *call, const Operation *operation);
// A matched probe posts a receive, which a later call takes over.
void operation_await_message(Call *call, const Operation *operation);

static inline void count_pair(Thread *thread, Way way, uint32_t peer, uint64_t bytes)
{
    Tally *pair = tally_of(thread, (TallyKey){ .what = WHAT_PAIR, way, peer });
    tally_add(&pair->count, 1);
    tally_add(&pair->bytes, bytes);
}
