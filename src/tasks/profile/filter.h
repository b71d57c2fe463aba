// Which of a recording's samples a report is of.
#pragma once

#include "tasks/task.h"

typedef struct {
    const Recording *recording;
    const GArray *pids; // of int; NULL for all
    const GArray *tids;
    const GArray *cpus;
    enum { MODE_ALL, MODE_USER, MODE_KERNEL } mode;
    uint32_t event;
} Filter;

// While recording, --pid, --cpu and the range say what to record, and filter nothing.
Filter filter_of_query(const Query *query, uint32_t event);

// Whether it may leave out samples of its event.
static inline bool filter_is_narrow(const Filter *filter)
{
    return filter->pids || filter->tids || filter->cpus || filter->mode;
}

bool filter_takes(const Filter *filter, const SampleRecord *sample);

// For a record that has no CPU and no stack.
static inline bool filter_takes_thread(const Filter *filter, Id thread)
{
    return !filter_is_narrow(filter) ||
           filter_takes(filter, &(SampleRecord){ .thread = thread, .event = filter->event });
}

// As in "process 12, user mode"; NULL unless it is narrow.
char *filter_describe(const Filter *filter);

// The module of a stack's innermost frame.
const ModuleRecord *module_of_stack(const Recording *recording, Id stack);
