#include "inject/mpi/job_steps.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static Job job;

// A program may start others that use MPI by themselves.
static JobTable *claim_table(const char *path)
{
    int fd = *path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    JobTable *table = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (table == MAP_FAILED)
        return NULL;
    if (table->rank == abi.rank && table->ranks == abi.ranks && !atomic_exchange(&table->is_claimed, true))
        return table;
    munmap(table, sizeof *table);
    return NULL;
}

void job_began(const char *table_path)
{
    if (!(job.table = claim_table(table_path)))
        return;
    job.table->is_needed = true;
    uint64_t copy = 0;
    if (!job.table->spans_hosts || !job_call_roll(job.table) || MPI(Comm_dup, abi.world, &copy) != 0)
        return;
    job.communicator = (long)abi_handle_at((long)&copy, 0);
    job_plan_carrying(&job);
    job_compare_clocks(&job);
}

void job_ending(void)
{
    Job ending = job;
    job = (Job){ 0 };
    if (ending.table)
        ending.table->is_needed = false;
    if (!ending.communicator)
        return;
    job_compare_clocks(&ending);
    job_carry(&ending);
    MPI(Comm_free, &ending.communicator);
}
