// What /proc says of a running process.
#pragma once

#include "collect/perf_record.h"

typedef struct {
    uint64_t user_ticks, system_ticks, minor_faults, major_faults;
} ProcUsage;

typedef struct {
    char name[64];
    bool is_zombie;
    bool is_runnable; // on a CPU, or waiting for one
    int cpu;          // the last that it ran on
    bool has_ended;   // all its threads have, though it may not have been waited for
    pid_t parent;
    uint64_t user_ticks; // with those of the children that it has waited for
    uint64_t system_ticks;
    uint64_t children_ticks; // those children's part of both
    ProcUsage own, children;
    uint64_t threads, start_ticks, virtual_bytes, resident_pages, ignored_signals, io_delay_ticks;
} ProcStatus;

// From the text of a process's or a thread's stat file, which may be NULL.
bool proc_parse_status(const char *text, ProcStatus *status);
bool proc_read_status(pid_t pid, ProcStatus *status);
bool proc_is_running(pid_t pid);
// It has ended and been waited for. This is much cheaper to ask.
bool proc_is_gone(pid_t pid);

// Arrays of int, which are empty if it is gone.
GArray *proc_processes(void);
GArray *proc_threads(pid_t pid);
GArray *proc_children(pid_t pid);

// How long its present threads have waited for a CPU. Of very many, only the first are asked.
uint64_t proc_runnable_ns(pid_t pid);

typedef void MappingVisitor(const PerfMapping *mapping, void *context);

// Visits its executable mappings. False if they cannot be read. Any of its threads may stand for it.
bool proc_visit_code(pid_t tid, MappingVisitor *visit, void *context);
// The same for the text of a maps file, which it cuts into lines.
void proc_visit_code_in(char *text, MappingVisitor *visit, void *context);
// Visits its mappings of all kinds.
void proc_visit_mappings(pid_t tid, MappingVisitor *visit, void *context);
