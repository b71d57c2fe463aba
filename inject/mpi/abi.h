// The two binary interfaces of MPI, Open MPI's and that of MPICH's family, with no header of either. In both,
// every argument is an integer or a pointer, so a long holds any.
#pragma once

#include "inject/mpi/lanes.h"

enum { ARGUMENTS_MAX = 13 };

typedef int MpiFunction(long, long, long, long, long, long, long, long, long, long, long, long, long);

// Room for the status of either.
typedef struct {
    uint64_t words[3];
} Status;

// What a status says.
typedef struct {
    int source, tag;
    uint64_t bytes;
    bool is_cancelled;
} Arrival;

typedef struct {
    bool is_open_mpi;
    size_t handle_bytes, status_bytes;
    long world, byte, null_communicator, no_operation;
    long ended_request; // Open MPI's one handle for all that end at once
    long in_place, ignored_status;
    int no_process, any_source, own_root;
    int cartesian, graph;
    uintptr_t code; // an address in the library

    // From the return of MPI_Init on.
    bool is_running;
    bool has_threads; // that may call at the same time
    int rank, ranks;
} Abi;

extern Abi abi;

// False if the library that holds this function has another interface. One thread calls it, before any other.
bool abi_learn(uintptr_t function);
// Once MPI_Init has returned.
void abi_start(void);
// Whether an MPI library is loaded, and no call has come here.
bool abi_was_bypassed(void);
MpiFunction *abi_function(const char *name);
// Stands in for a function that the library lacks.
int abi_fail(void);
int abi_call(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l,
             MpiFunction *function);

// Calls the library, unmeasured, as in MPI(Comm_rank, abi.world, &rank).
#define MPI(name, ...) MPI_PADDED("PMPI_" #name, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
#define MPI_PADDED(name, a, b, c, d, e, f, g, h, i, j, k, l, ...)                                        \
    ({                                                                                                   \
        static MpiFunction *_Atomic known_;                                                              \
        MpiFunction *function_ = LOAD(known_);                                                           \
        if (UNLIKELY(!function_))                                                                        \
            known_ = function_ = abi_function(name);                                                     \
        abi_call((long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f), (long)(g), (long)(h), \
                 (long)(i), (long)(j), (long)(k), (long)(l), function_);                                 \
    })

// The rest of the register or stack slot of a 32-bit handle may hold anything.
static inline uint64_t abi_handle(long argument)
{
    return abi.is_open_mpi ? (uint64_t)argument : (uint32_t)argument;
}

static inline uint64_t abi_handle_at(long array, size_t index)
{
    return abi.is_open_mpi ? ((const uint64_t *)array)[index] : ((const uint32_t *)array)[index];
}

// MPICH's handles say in their top bits that they are built in.
static inline bool abi_is_built_in(uint64_t handle)
{
    return !abi.is_open_mpi && handle >> 30 == 1;
}

// Whether a request had ended when it was made, and shares its handle with all such.
static inline bool abi_request_has_ended(uint64_t request)
{
    return abi.is_open_mpi ? request == (uint64_t)abi.ended_request : abi_is_built_in(request);
}

// MPICH's basic types have their size in their handles. With no elements, the type may be none at all.
static inline uint64_t abi_bytes(int64_t count, uint64_t type)
{
    if (count <= 0)
        return 0;
    int64_t size = abi_is_built_in(type) ? type >> 8 & 0xff : 0;
    if (!size)
        MPI(Type_size_x, type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

static inline Arrival abi_arrival(long statuses, size_t index)
{
    const int32_t *words = (const int32_t *)(statuses + (long)(index * abi.status_bytes));
    if (abi.is_open_mpi)
        return (Arrival){ words[0], words[1], (uint32_t)words[4] | (uint64_t)words[5] << 32, words[3] };
    return (Arrival){ words[2], words[3], (uint32_t)words[0] | (uint64_t)((uint32_t)words[1] >> 1) << 32,
                      words[1] & 1 };
}
