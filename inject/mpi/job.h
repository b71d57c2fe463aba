// What only MPI can do for a job on several hosts: compare the hosts' clocks, and carry the recordings of
// ranks that share no file system with rank 0. A rank and its Sonde settle it in a table that they share.
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// In the library. The first is for when MPI_Init has succeeded; `table_path` is the plan's, or empty. The
// second is for just before the real MPI_Finalize, and may end collection.
void job_began(const char *table_path);
void job_ending(void);
