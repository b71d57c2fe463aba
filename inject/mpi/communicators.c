// Knows the members of communicators and windows, and gives each a key on which its members agree with no
// message between them: all make a parent's children in the same order.
#include "inject/mpi/handles.h"
#include "inject/mpi/rules.h"

typedef struct {
    uint64_t handle;
    Communicator communicator;
    uint64_t key;
    uint64_t children;
} Known;

typedef struct {
    uint64_t hash;
    Group *group;
} KnownGroup;

// The lock of the first is that of both.
static Handles known, groups;
static Communicator world;

static void translate(uint64_t communicator, bool is_remote, uint32_t size, uint32_t *members)
{
    long group = 0, all = 0;
    int *places = malloc(size * sizeof *places);
    for (uint32_t place = 0; place < size; place++)
        members[place] = communicator == (uint64_t)abi.world ? place : PEER_NONE;
    if (places && communicator != (uint64_t)abi.world) {
        for (uint32_t place = 0; place < size; place++)
            places[place] = (int)place;
        if (is_remote)
            MPI(Comm_remote_group, communicator, &group);
        else
            MPI(Comm_group, communicator, &group);
        MPI(Comm_group, abi.world, &all);
        MPI(Group_translate_ranks, group, size, places, all, members);
        MPI(Group_free, &group);
        MPI(Group_free, &all);
    }
    for (uint32_t place = 0; place < size; place++)
        members[place] = (int32_t)members[place] < 0 ? PEER_NONE : members[place];
    free(places);
}

static uint64_t hash_members(const uint32_t *members, uint32_t size)
{
    uint64_t hash = hash_mix(1, size);
    for (uint32_t place = 0; measured.level && place < size; place++)
        hash = hash_mix(hash + 1, members[place]);
    return hash;
}

static Group *ask_for_group(uint64_t communicator)
{
    int is_inter = 0, place = 0, size = 0, remote_size = 0;
    MPI(Comm_test_inter, communicator, &is_inter);
    MPI(Comm_rank, communicator, &place);
    MPI(Comm_size, communicator, &size);
    if (is_inter)
        MPI(Comm_remote_size, communicator, &remote_size);
    size_t count = measured.level ? (size_t)size + (size_t)remote_size : 0;
    Group *group = size > 0 ? malloc(sizeof *group + count * sizeof *group->members) : NULL;
    if (!group)
        return NULL;
    *group = (Group){ (uint32_t)place, (uint32_t)size, (uint32_t)remote_size };
    if (count)
        translate(communicator, false, group->size, group->members);
    if (count && remote_size)
        translate(communicator, true, group->remote_size, group->members + size);
    group->hash =
        hash_members(group->members, group->size) + hash_members(group->members + size, group->remote_size);
    return group;
}

static void share_members(Group *group)
{
    uint32_t count = group->size + group->remote_size;
    group->shared_at = process_take(&measured.table->members_used, count, MEMBERS_MAX);
    if (group->shared_at != UINT32_MAX)
        memcpy(&trace_of(measured.table)->members[group->shared_at], group->members, count * sizeof count);
}

// Takes the group over.
static Group *intern(Group *group)
{
    uint64_t hash = group ? hash_mix(hash_mix(group->hash, group->place), group->size) | 1 : 0;
    KnownGroup *slot = group ? handles_put(&groups, hash, sizeof *slot) : NULL;
    if (!slot || slot->group) {
        free(group);
        return slot ? slot->group : NULL;
    }
    if (measured.level == LEVEL_GRAPHIC)
        share_members(group);
    return slot->group = group;
}

static uint32_t share(const Group *group, uint64_t key)
{
    HpcTable *table = measured.table;
    uint32_t number = group->shared_at == UINT32_MAX
                          ? UINT32_MAX
                          : process_take(&table->communicators_used, 1, COMMUNICATORS_MAX);
    if (number == UINT32_MAX) {
        process_fall_short(SHORT_OF_COMMUNICATORS);
        return 0;
    }
    SharedCommunicator *shared = &trace_of(table)->communicators[number];
    *shared = (SharedCommunicator){ key,
                                    (uint32_t)(measured.rank - table->ranks),
                                    group->place,
                                    group->size,
                                    group->remote_size,
                                    group->shared_at };
    shared->is_ready = true;
    return number;
}

static Communicator add(uint64_t handle, const Group *group, uint64_t seed)
{
    Known *slot = group ? handles_put(&known, handle, sizeof *slot) : NULL;
    if (!slot) {
        process_fall_short(SHORT_OF_ROOM);
        return (Communicator){ 0 };
    }
    uint64_t key = hash_mix(seed, group->hash);
    *slot = (Known){ handle, { group, measured.level == LEVEL_GRAPHIC ? share(group, key) : 0 }, key };
    return slot->communicator;
}

// A `seed` of 0 is for one with no parent that all its members share.
static Communicator learn(uint64_t handle, uint64_t seed)
{
    Group *group = ask_for_group(handle);
    handles_lock(&known);
    group = intern(group);
    Communicator communicator = add(handle, group, seed || !group ? seed : ++group->communicators);
    handles_unlock(&known);
    return communicator;
}

void communicators_start(void)
{
    world = learn((uint64_t)abi.world, 0);
}

static Communicator look_up(uint64_t handle)
{
    if (handle == (uint64_t)abi.world)
        return world;
    handles_lock(&known);
    const Known *slot = handles_find(&known, handle, sizeof *slot);
    Communicator communicator = slot ? slot->communicator : (Communicator){ 0 };
    handles_unlock(&known);
    return communicator;
}

Communicator communicator_of(const Call *call)
{
    Communicator communicator = look_up(call_handle(call, call_has(call, 'x') ? 'x' : 'c'));
    return communicator.group || call_has(call, 'x') ? communicator : learn(call_handle(call, 'c'), 0);
}

// Making it is a collective on its parent.
static uint64_t seed_from_parent(Call *call, Communicator parent)
{
    operation_begin(call, &(Operation){ parent, MEETS, .peer = PEER_NONE });
    handles_lock(&known);
    Known *slot = handles_find(&known, call_handle(call, 'c'), sizeof *slot);
    uint64_t seed = slot ? hash_mix(slot->key, ++slot->children) : 0;
    handles_unlock(&known);
    return seed;
}

int rule_make(Call *call)
{
    int result = call_run(call);
    if (result)
        return result;
    uint64_t seed = call_has(call, 'c') ? seed_from_parent(call, communicator_of(call)) : 0;
    if (call_handle_at(call, 'C') != (uint64_t)abi.null_communicator)
        learn(call_handle_at(call, 'C'), seed);
    return 0;
}

// The new one is not asked for its members: it may be a window, or not yet ready.
int rule_copy(Call *call)
{
    int result = call_run(call);
    if (result)
        return result;
    Communicator parent = communicator_of(call);
    uint64_t seed = seed_from_parent(call, parent);
    handles_lock(&known);
    add(call_handle_at(call, 'C'), parent.group, seed);
    handles_unlock(&known);
    return 0;
}

int rule_free(Call *call)
{
    handles_lock(&known);
    Known *slot = handles_find(&known, call_handle_at(call, 'C'), sizeof *slot);
    if (slot)
        handles_remove(&known, slot, sizeof *slot);
    handles_unlock(&known);
    return call_run(call);
}
