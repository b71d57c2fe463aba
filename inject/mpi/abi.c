// The numbers are those of each library's mpi.h, which its binary interface fixes.
#include "inject/mpi/abi.h"

#include "inject/mpi/lookup.h"

#include <string.h>

Abi abi;

static long address_of(const char *name)
{
    return (long)lookup_variable(name, abi.code);
}

bool abi_learn(uintptr_t function)
{
    abi.code = function;
    if (address_of("ompi_mpi_comm_world"))
        abi = (Abi){
            .is_open_mpi = true,
            .handle_bytes = sizeof(void *),
            .status_bytes = 24,
            .world = address_of("ompi_mpi_comm_world"),
            .byte = address_of("ompi_mpi_byte"),
            .null_communicator = address_of("ompi_mpi_comm_null"),
            .no_operation = address_of("ompi_mpi_op_no_op"),
            .ended_request = address_of("ompi_request_empty"),
            .in_place = 1,
            .ignored_status = 0,
            .no_process = -2,
            .any_source = -1,
            .own_root = -4,
            .cartesian = 1,
            .graph = 2,
            .code = function,
        };
    else if (address_of("MPIR_Dup_fn"))
        abi = (Abi){
            .handle_bytes = sizeof(int32_t),
            .status_bytes = 20,
            .world = 0x44000000,
            .byte = 0x4c00010d,
            .null_communicator = 0x04000000,
            .no_operation = 0x5800000e,
            .in_place = -1,
            .ignored_status = 1,
            .no_process = -1,
            .any_source = -2,
            .own_root = -3,
            .cartesian = 2,
            .graph = 1,
            .code = function,
        };
    return abi.world;
}

// Its first clause, with one space for each run of blanks.
static void name_library(char *name, size_t size)
{
    enum { VERSION_BYTES_MAX = 8192 };
    char version[VERSION_BYTES_MAX];
    int length = 0;
    *version = '\0';
    MPI(Get_library_version, version, &length);
    const char *number = raw_after(version, "MPICH Version:");
    char *end = number ? raw_put(name, "MPICH") : name;
    for (const char *at = number ? number : version; !strchr(",\n", *at) && end < name + size - 1; at++)
        if (!strchr(" \t", *at) || (end > name && end[-1] != ' '))
            *end++ = *at == '\t' ? ' ' : *at;
}

void abi_start(void)
{
    enum { THREAD_MULTIPLE = 3 };
    int level = 0;
    MPI(Query_thread, &level);
    MPI(Comm_rank, abi.world, &abi.rank);
    MPI(Comm_size, abi.world, &abi.ranks);
    name_library(measured.rank->library, sizeof measured.rank->library);
    abi.has_threads = level == THREAD_MULTIPLE;
    abi.is_running = true;
}

bool abi_was_bypassed(void)
{
    return !abi.code &&
           (lookup_is_loaded("/libmpi.") || lookup_is_loaded("/libmpich") || lookup_is_loaded("/libmpi_"));
}

int abi_fail(void)
{
    return 1;
}

MpiFunction *abi_function(const char *name)
{
    void *function = lookup_function(name, abi.code);
    return function ? function : (void *)abi_fail;
}

OWN_CALL int abi_call(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k,
                      long l, MpiFunction *function)
{
    return function(a, b, c, d, e, f, g, h, i, j, k, l, 0);
}
