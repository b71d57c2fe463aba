// The parts of a census: a process that it follows, and that one's threads and pages.
#pragma once

#include "collect/proc.h"
#include "collect/system/census.h"
#include "collect/system/kernel_file.h"

enum {
    TASK_TOTALS = TASK_RESIDENT,
    // The kernel keeps these of a process's ended threads and children.
    TASK_INHERITED = TASK_READ_BYTES,
    // And adds these of ended children to their parent's own.
    TASK_HANDED_UP = TASK_RUNNABLE,
};

// One taking of a census.
typedef struct {
    const Tick *tick;
    unsigned details;
    bool has_io_delays;
    uint64_t boot_ns; // now, on the clock of a task's start
    GString *buffer;
    AccountVisitor *visit;
    void *context;
} Round;

typedef struct Member Member;

struct Member {
    Account own, ended_children, ended_threads;
    Member *parent;    // or NULL
    bool is_bystander; // it is no part of the target, but its parent will be handed its totals
    bool has_ended;
    bool was_read;
    bool has_reaped; // it waited for a child in this round
    bool is_stale;   // it must be read
    bool has_run;    // since collection started
    bool is_blank;   // its accounts have no growth
    bool is_news;    // its accounts are of this round
    clockid_t clock;
    ProcStatus status;
    KernelFile stat, io;
    uint64_t clock_ns;
    // How much of its own totals, and of its ended children's, has been told in any account.
    uint64_t told[TASK_HANDED_UP], children_told[TASK_INHERITED];

    GPtrArray *threads;
    guint active_count;                  // those that had run when they were last read come first
    int64_t unexplained[TASK_HANDED_UP]; // what it has used beyond what its threads were seen to

    GArray *node_bytes;
    bool wants_pages;
    uint64_t pages_read_ns, pages_clock_ns; // when its pages were last read, and `clock_ns` then
};

// The totals up to TASK_INHERITED but TASK_CPU.
void task_totals(const ProcUsage *usage, uint64_t *totals);
// Those of TASK_READ_BYTES and TASK_WRITTEN_BYTES, from the text of a file `io`.
void task_io_totals(const char *text, uint64_t *totals);
// Sets what each of `count` totals has grown by since it was `told`, and raises that.
void tell_growth(uint64_t *told, const uint64_t *now, uint64_t *growth, int count);
void account_reset(Account *account);
// Unless it has nothing to tell.
void account_visit(Account *account, const Round *round);

// Visits the threads, once the process's own figures are set, and adds theirs. With `is_thorough`, all are
// read.
void member_take_threads(Member *member, const Round *round, bool is_thorough);

// The kernel walks the page tables for this, which takes milliseconds for each gigabyte.
void member_read_pages(Member *member, guint node_count);
