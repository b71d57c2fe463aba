// What each rank gives to a collective and gets from it, by the standard's account of which arguments count.
#include "inject/mpi/rules.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Call *call;
    uint32_t place, size;
    uint32_t peers; // the size of the remote group, or else of its own
    bool is_root;   // all are, where there is no root
    bool is_leaf;   // it has a part of its own, as all have but those on the root's side of two groups
} Role;

typedef struct {
    uint64_t sent, received;
} Bytes;

// The letters of one side's arguments.
typedef struct {
    char count, counts, type, types;
} Side;

static const Side sent = { 'n', 'v', 't', 'w' }, received = { 'N', 'V', 'T', 'W' };

// Of the parts for the ranks from `first` until before `past`.
static uint64_t bytes_of(const Call *call, Side side, uint32_t first, uint32_t past)
{
    if (!call_has(call, side.counts))
        return past > first ? (past - first) * call_bytes(call, side.count, side.type) : 0;
    long counts = call_word(call, side.counts);
    uint64_t bytes = 0;
    int64_t elements = 0;
    for (uint32_t rank = first; rank < past; rank++) {
        int64_t count =
            call->has_large_counts ? ((const int64_t *)counts)[rank] : ((const int *)counts)[rank];
        if (call_has(call, side.types))
            bytes += abi_bytes(count, abi_handle_at(call_word(call, side.types), rank));
        else
            elements += count;
    }
    return bytes + abi_bytes(elements, call_handle(call, side.type));
}

__attribute__((always_inline)) static inline int run(Call *call, Bytes (*measure)(const Role *role))
{
    int result = call_run(call);
    if (result)
        return result;
    Communicator communicator = communicator_of(call);
    const Group *group = communicator.group;
    if (!group)
        return 0;
    int root = call_int(call, 'o');
    bool has_root = call_has(call, 'o');
    Role role = {
        call,
        group->place,
        group->size,
        .peers = group->remote_size ? group->remote_size : group->size,
        .is_root = !has_root || root == (group->remote_size ? abi.own_root : (int)group->place),
        .is_leaf = root >= 0,
    };
    Bytes bytes = measure(&role);
    uint32_t peer = !has_root      ? PEER_NONE
                    : role.is_root ? (uint32_t)abi.rank
                                   : communicator_peer(communicator, root);
    operation_begin(
        call, &(Operation){ communicator, MEETS, .peer = peer, .bytes = bytes.sent, .tag = bytes.received });
    return 0;
}

#define COLLECTIVE(name)                                                       \
    __attribute__((always_inline)) static inline Bytes name(const Role *role); \
    int rule_##name(Call *call)                                                \
    {                                                                          \
        return run(call, name);                                                \
    }                                                                          \
    static Bytes name(const Role *role)

COLLECTIVE(meeting)
{
    (void)role;
    return (Bytes){ 0 };
}

COLLECTIVE(broadcast)
{
    uint64_t bytes = role->is_root || role->is_leaf ? call_bytes(role->call, 'n', 't') : 0;
    return role->is_root ? (Bytes){ bytes, 0 } : (Bytes){ 0, bytes };
}

COLLECTIVE(reduce)
{
    uint64_t bytes = role->is_root || role->is_leaf ? call_bytes(role->call, 'n', 't') : 0;
    return (Bytes){ role->is_leaf ? bytes : 0, role->is_root ? bytes : 0 };
}

static uint64_t own_part(const Role *role, char buffer, Side side, Side in_place)
{
    bool is_in_place = call_word(role->call, buffer) == abi.in_place;
    return role->is_leaf ? bytes_of(role->call, is_in_place ? in_place : side, role->place, role->place + 1)
                         : 0;
}

COLLECTIVE(gather)
{
    return (Bytes){ own_part(role, 'b', sent, received),
                    role->is_root ? bytes_of(role->call, received, 0, role->peers) : 0 };
}

COLLECTIVE(scatter)
{
    return (Bytes){ role->is_root ? bytes_of(role->call, sent, 0, role->peers) : 0,
                    own_part(role, 'B', received, sent) };
}

COLLECTIVE(exchange)
{
    uint64_t bytes = bytes_of(role->call, received, 0, role->peers);
    return (Bytes){ call_word(role->call, 'b') == abi.in_place ? bytes
                                                               : bytes_of(role->call, sent, 0, role->peers),
                    bytes };
}

COLLECTIVE(reduce_scatter)
{
    return (Bytes){ bytes_of(role->call, received, 0, role->size),
                    bytes_of(role->call, received, role->place, role->place + 1) };
}

// In the order of the buffers' parts. MPI_PROC_NULL has a part too, as at the edge of a grid, that never
// moves.
typedef struct {
    int sources, destinations; // how many
    int *ranks; // of the sources and then of the destinations; NULL if none can be MPI_PROC_NULL
} Neighbours;

static int *new_ranks(Neighbours neighbours)
{
    // With room for as many weights.
    int *ranks =
        calloc(2 * ((size_t)neighbours.sources + (size_t)neighbours.destinations) + 1, sizeof *ranks);
    if (!ranks)
        process_fall_short(SHORT_OF_ROOM);
    return ranks;
}

static Neighbours neighbours_in_grid(uint64_t communicator)
{
    int dimensions = 0;
    MPI(Cartdim_get, communicator, &dimensions);
    Neighbours all = { 2 * dimensions, 2 * dimensions };
    all.ranks = new_ranks(all);
    for (int at = 0; all.ranks && at < all.sources; at += 2) {
        MPI(Cart_shift, communicator, at / 2, 1, &all.ranks[at], &all.ranks[at + 1]);
        memcpy(&all.ranks[all.sources + at], &all.ranks[at], 2 * sizeof *all.ranks);
    }
    return all;
}

// The caller frees `ranks`.
static Neighbours neighbours_of(const Role *role)
{
    uint64_t communicator = call_handle(role->call, 'c');
    int topology = 0, is_weighted;
    Neighbours all = { 0 };
    MPI(Topo_test, communicator, &topology);
    if (topology == abi.cartesian)
        return neighbours_in_grid(communicator);
    if (topology == abi.graph) {
        MPI(Graph_neighbors_count, communicator, role->place, &all.sources);
        return (Neighbours){ all.sources, all.sources };
    }
    MPI(Dist_graph_neighbors_count, communicator, &all.sources, &all.destinations, &is_weighted);
    all.ranks = new_ranks(all);
    if (all.ranks) {
        int *weights = all.ranks + all.sources + all.destinations;
        MPI(Dist_graph_neighbors, communicator, all.sources, all.ranks, weights, all.destinations,
            all.ranks + all.sources, weights + all.sources);
    }
    return all;
}

// In a gather, one part goes to all destinations.
static Bytes bytes_among_neighbours(const Role *role, bool sends_one_part)
{
    Neighbours all = neighbours_of(role);
    Bytes bytes = { 0 };
    for (uint32_t at = 0, sources = (uint32_t)all.sources; at < sources + (uint32_t)all.destinations; at++) {
        if (all.ranks && all.ranks[at] == abi.no_process)
            continue;
        if (at < sources)
            bytes.received += bytes_of(role->call, received, at, at + 1);
        else if (!sends_one_part || !bytes.sent)
            bytes.sent += bytes_of(role->call, sent, at - sources, at - sources + 1);
    }
    free(all.ranks);
    return bytes;
}

COLLECTIVE(neighbour_gather)
{
    return bytes_among_neighbours(role, true);
}

COLLECTIVE(neighbour_exchange)
{
    return bytes_among_neighbours(role, false);
}
