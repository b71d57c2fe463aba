// The start and the end of MPI in a process.
#include "inject/mpi/job.h"
#include "inject/mpi/rules.h"

int rule_plain(Call *call)
{
    return call_run(call);
}

int rule_init(Call *call)
{
    Rank *rank = measured.rank;
    if (abi.is_running)
        return call_run(call);
    rank->stage = AT_INITIALISING;
    int result = call_run(call);
    if (result)
        return result;
    abi_start();
    communicators_start();
    job_began(measured.table->job_table);
    process_note_cpus();
    rank->rank = (uint32_t)abi.rank;
    rank->ranks = (uint32_t)abi.ranks;
    rank->initialised = ticks();
    rank->stage = AT_RUNNING;
    process_ring_bell();
    return 0;
}

int rule_finalize(Call *call)
{
    Rank *rank = measured.rank;
    if (rank->stage != AT_RUNNING)
        return call_run(call);
    rank->finalising = call->thread->since;
    rank->stage = AT_FINALISING;
    process_note_cpus();
    job_ending();
    int result = call_run(call);
    rank->stage = AT_FINALISED;
    return result;
}

// The launcher may kill Sonde along with the rank.
int rule_abort(Call *call)
{
    measured.rank->stage = AT_ABORTED;
    process_sync();
    return call_run(call);
}
