// A line of progress on a terminal. It has the bottom row to itself, outside the part that scrolls, so that
// it never mixes with what a workload prints or asks.
#pragma once

#include "collect/collector.h"
#include "tasks/args.h"

// It starts as zeros.
typedef struct {
    bool is_shown;
    int row; // 0 if the terminal's size is unknown, and the cursor's row must do
} ProgressLine;

void progress_show(ProgressLine *line, const Args *args, const Progress *progress);
void progress_hide(ProgressLine *line);
