// Branches, calls, returns and system calls. None of what is added here changes the flags.
//
// An indirect branch takes the low 16 bits of its target to a table, and from there to a chain of landings,
// each of which compares the target with its own. The last in a chain leads to the dispatcher.
#include "inject/translator/x86_64/assemble.h"

#include <sys/mman.h>

enum { OP_BRANCH = 0x0f80, OP_SHORT_BRANCH = 0x70, OP_XBEGIN = 0xc7f8, OP_PUSH = 0x50, OP_POP = 0x58 };
enum { OP_PUSH_CONSTANT = 0x68, OP_FIRST_LOOP = 0xe0, OP_SYSCALL = 0x0f05, REX_B = 0x41 };
enum { JUMP_BYTES = 5, INDIRECT_JUMP_BYTES = 6, HASHES = 1 << 16 };

typedef struct {
    uint64_t landings[2][HASHES]; // for plain code, and for traced
    uint8_t is_watched[HASHES];
    uint8_t active_lanes[5][1 << MASK_LANES_MAX]; // for 1, 2, 4, 8 and 16; each is filled when first needed
} Tables;

extern const uint8_t glue_miss[] __attribute__((visibility("hidden")));

// In the first 2 GB, where an instruction can name it without a register.
static Tables *tables;
static bool is_in_use[2];

// The push of the call that was written last, whose constant follows its jump.
static uint8_t *waiting_push;
static uint64_t waiting_constant;

static const Borrowed looking_up = { { LOOKUP_REGISTER, RCX, REGISTER_NONE }, 0 };

// As high as it can be, to leave a fixed executable its heap, but under AddressSanitizer's shadow.
bool tables_map(void)
{
    long address = RAW(mmap, 0x7fe00000, sizeof *tables, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1);
    if (address < 0 || !fits_32((uint64_t)address + sizeof *tables))
        return false;
    tables = (Tables *)address;
    for (uint64_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
        tables->is_watched[number] = syscall_is_watched(number);
    return true;
}

const uint8_t *tables_active_lanes(unsigned lanes)
{
    uint8_t *active = tables->active_lanes[__builtin_ctz(lanes)];
    for (size_t mask = 1; !active[UINT16_MAX] && mask <= UINT16_MAX; mask++)
        active[mask] = mask >> lanes ? active[mask % (1U << lanes)] : active[mask >> 1] + (mask & 1);
    return active;
}

static void empty_list(bool is_traced)
{
    for (size_t i = 0; i < HASHES; i++)
        __atomic_store_n(&tables->landings[is_traced][i], (uint64_t)glue_miss, __ATOMIC_RELAXED);
}

static uint64_t *list_of(bool is_traced)
{
    if (!is_in_use[is_traced])
        empty_list(is_traced);
    is_in_use[is_traced] = true;
    return tables->landings[is_traced];
}

void backend_unlist_all(void)
{
    for (size_t i = 0; i < sizeof is_in_use; i++)
        if (is_in_use[i])
            empty_list(i);
}

void backend_list(uint8_t *landing, uint64_t pc, bool is_traced)
{
    uint64_t *first = &list_of(is_traced)[pc % HASHES];
    __atomic_store_n((uint64_t *)landing, *first, __ATOMIC_RELAXED);
    __atomic_store_n(first, (uint64_t)landing + sizeof(uint64_t), __ATOMIC_RELEASE);
}

// It starts with the address of the next in its chain.
uint8_t *backend_emit_landing(Emitter *emitter, uint64_t pc, RegisterSet live)
{
    emitter->at += -(uint64_t)emitter->at % sizeof(uint64_t);
    uint8_t *landing = emitter->at;
    put_64(emitter, 0);
    emit_restart(emitter, pc);
    emit_transit(emitter, looking_up);
    if (fits_32(-pc)) {
        put_address(emitter, RCX, sum_at(LOOKUP_REGISTER, REGISTER_NONE, -(int64_t)pc));
    } else {
        put_constant(emitter, RCX, -pc);
        put_address(emitter, RCX, sum_at(RCX, LOOKUP_REGISTER, 0));
    }
    put_8(emitter, OP_JRCXZ);
    put_8(emitter, INDIRECT_JUMP_BYTES);
    Sum next = sum_at(REGISTER_NONE, REGISTER_NONE, (int64_t)landing);
    next.is_relative = true;
    put_memory(emitter, OP_GROUP, GROUP_JUMP, next);
    if (live & register_set_of(RCX))
        put_unspill(emitter, 1, RCX);
    if (live & register_set_of(LOOKUP_REGISTER))
        put_unspill(emitter, 0, LOOKUP_REGISTER);
    return landing;
}

static void load_target(Emitter *emitter, const Step *step)
{
    Sum address = step->instruction.accesses[0].address;
    if (step->machine.target != REGISTER_NONE) {
        put_registers(emitter, WIDE | OP_LOAD, LOOKUP_REGISTER, step->machine.target);
        return;
    }
    if (!is_in_reach(emitter, &address)) {
        put_address(emitter, LOOKUP_REGISTER, address);
        address = (Sum){ 0, address.segment, LOOKUP_REGISTER, REGISTER_NONE };
    }
    put_memory(emitter, WIDE | OP_LOAD, LOOKUP_REGISTER, address);
}

void backend_emit_indirect(Emitter *emitter, const Step *step)
{
    const Instruction *instruction = &step->instruction;
    put_spill(emitter, 0, LOOKUP_REGISTER);
    put_spill(emitter, 1, RCX);
    emit_pending(emitter, looking_up);
    if (instruction->flow != FLOW_RETURN) {
        load_target(emitter, step);
    } else if (step->machine.popped) {
        put_memory(emitter, WIDE | OP_LOAD, LOOKUP_REGISTER, sum_at(RSP, REGISTER_NONE, 0));
        put_address(emitter, RSP, sum_at(RSP, REGISTER_NONE, 8 + step->machine.popped));
    } else {
        put_8(emitter, REX_B);
        put_8(emitter, OP_POP + (LOOKUP_REGISTER & 7));
    }
    if (instruction->flow == FLOW_INDIRECT_CALL) {
        put_constant(emitter, RCX, instruction->address + instruction->length);
        put_8(emitter, OP_PUSH + RCX);
    }
    emit_transit(emitter, looking_up);
    put_registers(emitter, OP_LOAD_HALF, RCX, LOOKUP_REGISTER);
    Sum slot = sum_at(REGISTER_NONE, RCX, (int64_t)list_of(emitter->is_traced));
    slot.shift = 3;
    put_memory(emitter, OP_GROUP, GROUP_JUMP, slot);
}

// The address is pushed in one piece, or the load of it would stall.
void backend_emit_call(Emitter *emitter, const Step *step)
{
    uint64_t next = step->instruction.address + step->instruction.length;
    emit_copy(emitter, step->instruction.address);
    if (fits_32(next)) {
        put_8(emitter, OP_PUSH_CONSTANT);
        put_32(emitter, next);
        return;
    }
    waiting_push = put_branch(emitter, OP_GROUP << 8 | GROUP_PUSH << 3 | RBP, 2, NULL, false);
    waiting_constant = next;
}

// Whether a branch of two bytes that is written now reaches back to it.
static bool is_close_behind(const Emitter *emitter, const uint8_t *target)
{
    return target && target - (emitter->at + 2) >= INT8_MIN;
}

static uint8_t *put_short_branch(Emitter *emitter, unsigned opcode, const uint8_t *target)
{
    put_8(emitter, opcode);
    put_8(emitter, (unsigned)(target - (emitter->at + 1)));
    return NULL;
}

uint8_t *backend_emit_jump(Emitter *emitter, const uint8_t *target, bool is_exit)
{
    if (is_close_behind(emitter, target))
        return put_short_branch(emitter, OP_SHORT_JUMP, target);
    uint8_t *site = put_branch(emitter, OP_JUMP, 1, target, is_exit);
    if (waiting_push) {
        backend_link(waiting_push, emitter->at);
        put_64(emitter, waiting_constant);
        waiting_push = NULL;
    }
    return site;
}

// `loop` and `jrcxz` have no long form.
static uint8_t *put_counting_branch(Emitter *emitter, const Instruction *instruction, const uint8_t *target,
                                    bool is_exit)
{
    for (unsigned i = 0; i + 1 < instruction->length; i++)
        put_8(emitter, ((const uint8_t *)instruction->address)[i]);
    put_8(emitter, 2);
    emit_restart(emitter, instruction->address + instruction->length);
    put_8(emitter, OP_SHORT_JUMP);
    uint8_t *skip = emitter->at++;
    emit_restart(emitter, instruction->target);
    uint8_t *site = put_branch(emitter, OP_JUMP, 1, target, is_exit);
    *skip = (uint8_t)(emitter->at - (skip + 1));
    return site;
}

uint8_t *backend_emit_branch(Emitter *emitter, const Step *step, const uint8_t *target, bool is_exit)
{
    unsigned opcode = step->machine.opcode, condition = opcode & 15;
    if (opcode >= OP_FIRST_LOOP)
        return put_counting_branch(emitter, &step->instruction, target, is_exit);
    if (opcode == OP_XBEGIN >> 8)
        return put_branch(emitter, OP_XBEGIN, 2, target, is_exit);
    if (!is_exit)
        emit_copy(emitter, step->instruction.address);
    if (is_close_behind(emitter, target))
        return put_short_branch(emitter, OP_SHORT_BRANCH + condition, target);
    return put_branch(emitter, OP_BRANCH + condition, 2, target, is_exit);
}

uint8_t *backend_emit_exit(Emitter *emitter, uint32_t exit)
{
    put_memory(emitter, WIDE | OP_STORE_CONSTANT, 0, in_thread(THREAD_EXIT));
    put_32(emitter, exit);
    put_memory(emitter, OP_GROUP, GROUP_JUMP, in_thread(THREAD_MACHINE + MACHINE_ENTER));
    return NULL;
}

// The call overwrites rcx anyway.
uint8_t *backend_emit_system_call(Emitter *emitter, const Step *step)
{
    uint64_t next = step->instruction.address + step->instruction.length;
    put_memory(emitter, WIDE | OP_STORE, RAX, in_thread(offsetof(Thread, last_call[0])));
    put_memory(emitter, WIDE | OP_STORE, RDI, in_thread(offsetof(Thread, last_call[1])));
    put_registers(emitter, OP_LOAD_HALF, RCX, RAX);
    put_memory(emitter, OP_LOAD_BYTE, RCX, sum_at(RCX, REGISTER_NONE, (int64_t)tables->is_watched));
    put_8(emitter, OP_JRCXZ);
    put_8(emitter, JUMP_BYTES);
    uint8_t *site = put_branch(emitter, OP_JUMP, 1, NULL, false);
    emit_copy(emitter, next - 2);
    put_8(emitter, OP_SYSCALL >> 8);
    put_8(emitter, OP_SYSCALL);
    emit_restart(emitter, next);
    put_constant(emitter, RCX, next);
    return site;
}

uint8_t *backend_emit_poll(Emitter *emitter, size_t offset, RegisterSet live)
{
    if (!FLAGS_ARE_LIVE(live)) {
        put_memory(emitter, OP_BYTE_GROUP, GROUP_COMPARE, in_thread(offset));
        put_8(emitter, 0);
        return put_branch(emitter, OP_BRANCH + CONDITION_NOT_EQUAL, 2, NULL, false);
    }
    borrow(emitter, 1, ~register_set_of(RCX), register_set_of(RCX), 0);
    put_memory(emitter, OP_LOAD_BYTE, RCX, in_thread(offset));
    put_8(emitter, OP_JRCXZ);
    uint8_t *skip = emitter->at++;
    put_unspill(emitter, 0, RCX);
    uint8_t *site = put_branch(emitter, OP_JUMP, 1, NULL, false);
    *skip = (uint8_t)(emitter->at - (skip + 1));
    put_unspill(emitter, 0, RCX);
    return site;
}
