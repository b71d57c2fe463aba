// A collective call would hang on a rank that runs without Sonde, and a message could be taken for one of the
// program's. So the roll is called through MPI's name service, which only the launcher sees.
//
// Rank 0 opens it. A rank that sees that, and whose two children in a binary tree have answered, answers, and
// is then bound to wait for rank 0's verdict. So the verdict is yes only if all are waiting for it.
#include "inject/mpi/job_steps.h"
#include "inject/mpi/lookup.h"

#include <stdio.h>

// MPI_Init returns in all ranks at about the same time.
#define ANSWER_PATIENCE_NS UINT64_C(3000000000)
#define VERDICT_PATIENCE_NS UINT64_C(120000000000)

enum { NAME_BYTES = 128, PORT_BYTES = 1024 + 1, PAUSE_MIN_NS = 200000, PAUSE_MAX_NS = 100000000 };

typedef struct {
    const JobTable *table;
    long no_info;
} Roll;

static long constant(const char *of_open_mpi, long of_mpich)
{
    return abi.is_open_mpi ? (long)lookup_variable(of_open_mpi, abi.code) : of_mpich;
}

static void write_name(const Roll *roll, const char *what, int rank, char name[NAME_BYTES])
{
    snprintf(name, NAME_BYTES, "sonde-%.*s-%s-%d", JOB_NAME_BYTES, roll->table->job, what, rank);
}

static bool publish(const Roll *roll, const char *what, const char *value)
{
    char name[NAME_BYTES];
    write_name(roll, what, abi.rank, name);
    return MPI(Publish_name, name, roll->no_info, value) == 0;
}

// Whether it is published in time, and as "yes".
static bool await(const Roll *roll, const char *what, int rank, uint64_t until_ns)
{
    char name[NAME_BYTES], value[PORT_BYTES] = "";
    write_name(roll, what, rank, name);
    for (long pause_ns = PAUSE_MIN_NS; MPI(Lookup_name, name, roll->no_info, value) != 0;) {
        if (clock_ns() > until_ns)
            return false;
        nanosleep(&(struct timespec){ .tv_nsec = pause_ns }, NULL);
        pause_ns += pause_ns < PAUSE_MAX_NS ? pause_ns / 2 : 0;
    }
    return *value == 'y';
}

static bool call_roll(const Roll *roll)
{
    // Some launchers have no name service.
    if (!publish(roll, "open", "yes"))
        return roll->table->all_have_sonde;
    uint64_t until_ns = clock_ns() + ANSWER_PATIENCE_NS;
    bool is_whole = abi.rank == 0 || await(roll, "open", 0, until_ns);
    for (int child = 2 * abi.rank + 1; child <= 2 * abi.rank + 2 && child < abi.ranks; child++)
        is_whole = is_whole && await(roll, "answer", child, until_ns);
    return publish(roll, "answer", is_whole ? "yes" : "no") && is_whole &&
           (abi.rank == 0 || await(roll, "answer", 0, clock_ns() + VERDICT_PATIENCE_NS));
}

// A name that is not there yet is an error, and by default a fatal one.
bool job_call_roll(const JobTable *table)
{
    const long communicators[] = { abi.world, constant("ompi_mpi_comm_self", 0x44000001) };
    uint64_t handlers[2] = { 0 };
    for (int i = 0; i < 2; i++) {
        MPI(Comm_get_errhandler, communicators[i], &handlers[i]);
        MPI(Comm_set_errhandler, communicators[i], constant("ompi_mpi_errors_return", 0x54000001));
    }
    bool is_whole = call_roll(&(Roll){ table, constant("ompi_mpi_info_null", 0x1c000000) });
    for (int i = 0; i < 2; i++) {
        MPI(Comm_set_errhandler, communicators[i], abi_handle_at((long)&handlers[i], 0));
        MPI(Errhandler_free, &handlers[i]);
    }
    return is_whole;
}
