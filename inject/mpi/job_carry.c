// A rank whose folder rank 0 does not see has its Sonde end collection, and sends the two files. It is told
// whether they were kept, so that nothing is removed that has no copy.
#include "inject/mpi/job_steps.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Sonde may have much debug information to read.
#define SEAL_PATIENCE_NS UINT64_C(300000000000)

enum { PIECE_BYTES = 1 << 18, PAUSE_NS = 1000000, PATH_BYTES = 2 * PATH_MAX };

static bool *is_unseen; // in rank 0: by rank
static char piece[PIECE_BYTES];

static void write_folder(const Job *job, int rank, char path[PATH_BYTES])
{
    snprintf(path, PATH_BYTES, "%s/rank-%d", job->table->job_folder, rank);
}

void job_plan_carrying(const Job *job)
{
    is_unseen = calloc(abi.rank == 0 ? (size_t)abi.ranks : 1, sizeof *is_unseen);
    for (int rank = 1; abi.rank == 0 && rank < abi.ranks; rank++) {
        char folder[PATH_BYTES];
        write_folder(job, rank, folder);
        is_unseen[rank] = access(folder, F_OK) != 0;
        is_unseen[0] |= is_unseen[rank];
    }
    bool will_carry = false;
    job_scatter(job, is_unseen, &will_carry, sizeof will_carry);
    job->table->will_carry = will_carry;
}

// An empty piece ends a file.
static bool send_file(const Job *job, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got;
    while ((got = read(fd, piece, sizeof piece)) > 0)
        job_send(job, 0, piece, (size_t)got);
    job_send(job, 0, NULL, 0);
    if (fd >= 0)
        close(fd);
    return got == 0;
}

static void send_recording(const Job *job)
{
    JobTable *table = job->table;
    table->wants_end = true;
    // That signal only wakes it.
    for (uint64_t until_ns = clock_ns() + SEAL_PATIENCE_NS;
         !table->is_sealed && kill(table->sonde, SIGCHLD) == 0 && clock_ns() < until_ns;)
        nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
    bool is_whole = table->is_sealed, is_kept = false;
    is_whole &= send_file(job, table->data_path);
    is_whole &= send_file(job, table->session_path);
    job_receive(job, 0, &is_kept, sizeof is_kept);
    table->was_carried = is_whole && is_kept;
}

// With no `folder`, it is only taken off the sender's hands.
static bool receive_file(const Job *job, int rank, const char *folder, const char *name)
{
    char path[2 * PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "", name);
    int fd = folder ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    bool is_whole = fd >= 0;
    for (size_t size; (size = job_receive(job, rank, piece, sizeof piece));)
        is_whole = is_whole && write(fd, piece, size) == (ssize_t)size;
    return fd >= 0 && close(fd) == 0 && is_whole;
}

// NFS may have hidden a folder that both hosts share after all. Then it cannot be made.
static void receive_recording(const Job *job, int rank)
{
    char folder[PATH_BYTES], session[JOB_NAME_BYTES];
    write_folder(job, rank, folder);
    snprintf(session, sizeof session, "rank-%d.ses", rank);
    const char *made = mkdir(folder, 0700) == 0 ? folder : NULL;
    bool is_kept = receive_file(job, rank, made, strrchr(job->table->data_path, '/') + 1);
    is_kept &= receive_file(job, rank, made, session);
    job_send(job, rank, &is_kept, sizeof is_kept);
}

void job_carry(const Job *job)
{
    if (abi.rank != 0 && job->table->will_carry)
        send_recording(job);
    for (int rank = 1; abi.rank == 0 && rank < abi.ranks; rank++)
        if (is_unseen[rank])
            receive_recording(job, rank);
    free(is_unseen);
}
