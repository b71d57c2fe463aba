// A recording's waits, summed by what was waited for. Locks of one name count together: those that one call
// made, and the copies of a variable in several processes.
#pragma once

#include "tasks/locks/callers.h"
#include "tasks/profile/tally.h"
#include "tasks/task.h"

// What the waiters, or the holders, of a lock did in one function.
typedef struct {
    Level place; // of its heaviest stack
    double waited_ns;
    double holds;
    double held_ns;
} LockSite;

typedef struct {
    Tallies stacks;   // weighed in nanoseconds, heaviest first
    GArray *sites;    // of LockSite, heaviest first
    double waited_ns; // with what has no stack
} RoleSums;

typedef struct {
    char *name;
    LockKind kind;
    Id variable;
    guint instances;
    LockUseRecord sums;
    double for_long_ns; // waited for long holds, as sampled
    RoleSums roles[2];  // by LockRole
    Tallies holds;      // by the holder's stack: the time held, and how often
} LockGroup;

typedef struct {
    const Query *query;
    Callers callers;
    GPtrArray *groups; // of LockGroup *, the most waited for first
    IntMap group_of;   // a lock's id to its LockGroup *, unless the query leaves it out
} Waits;

Waits *waits_new(const Query *query, GError **error);
void waits_free(Waits *waits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Waits, waits_free)

// Whether its waiters wait because another thread holds it. All other waiting is idle.
static inline bool is_contended(const LockGroup *group)
{
    return group->kind < LOCK_FUTEX;
}

// NULL if no stack is known.
static inline const LockSite *top_site(const LockGroup *group, LockRole role)
{
    const GArray *sites = group->roles[role].sites;
    return sites->len ? &g_array_index(sites, LockSite, 0) : NULL;
}

const char *lock_kind_name(LockKind kind);
