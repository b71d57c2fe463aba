// Each is of the locks in `groups`, which is of LockGroup *.
#pragma once

#include "tasks/locks/waits.h"

void add_locks_table(const Waits *waits, const GPtrArray *groups, Report *report);
void add_idle_table(const Waits *waits, const GPtrArray *groups, Report *report);
void add_lock_sites_table(const Waits *waits, const GPtrArray *groups, Report *report);
void add_lock_paths_table(Waits *waits, const GPtrArray *groups, Report *report);
void add_lock_flame_graphs(const Waits *waits, const GPtrArray *groups, Report *report);
bool add_lock_time_table(const Waits *waits, const GPtrArray *groups, Report *report, GError **error);
