// What /proc says of a running process.
#pragma once

#include "collect/perf_record.h"

typedef struct {
    bool has_ended; // all its threads have, though it may not have been waited for
    pid_t parent;
    uint64_t user_ticks; // with those of the children that it has waited for
    uint64_t system_ticks;
    uint64_t children_ticks; // those children's part of both
} ProcStatus;

bool proc_read_status(pid_t pid, ProcStatus *status);
bool proc_is_running(pid_t pid);

// Arrays of int, which are empty if it is gone.
GArray *proc_threads(pid_t pid);
GArray *proc_children(pid_t pid);

// How long its present threads have waited for a CPU. Of very many, only the first are asked.
uint64_t proc_runnable_ns(pid_t pid);

typedef void MappingVisitor(const PerfMapping *mapping, void *context);

// Visits its executable mappings. False if they cannot be read. Any of its threads may stand for it.
bool proc_visit_code(pid_t tid, MappingVisitor *visit, void *context);
// The same for the text of a maps file, which it cuts into lines.
void proc_visit_code_in(char *text, MappingVisitor *visit, void *context);
