// What every task's report says of its recording: the command, the machine, the time, why it ended.
#pragma once

#include "tasks/task.h"

void context_add_facts(const Query *query, Report *report);
void context_add_notes(const Query *query, Report *report);

// `machine` is from machine_to_json().
void context_add_machine(const json_t *machine, Report *report);
