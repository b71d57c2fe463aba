// Runs another program for its output. What is secret goes on its standard input, and never in its arguments.
#pragma once

#include "base/common.h"

enum { TOOL_MISSING = -1, TOOL_OVERDUE = -2, TOOL_STOPPED = -3, TOOL_FAILED = -4 };

typedef struct {
    const char *const *words; // ends with NULL
    const char *input;
    int passed_fd; // which it finds as TOOL_PASSED_PATH; 0 for none
    int stop_fd;   // it is killed when this becomes readable
    uint64_t patience_ns;
    bool keeps_messages; // in its output, and does not drop them
} ToolRun;

#define TOOL_PASSED_PATH "/proc/self/fd/3"

// Its exit status, or one of the above. `output` is appended to.
int tool_run(ToolRun run, GString *output);
