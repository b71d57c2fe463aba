// Copies of ordinary instructions, and the code that counts and traces them.
#include "inject/translator/x86_64/assemble.h"

#include "inject/translator/memory.h"

#define EVERY_REGISTER (~(RegisterSet)0)

static uint8_t *put_copy(Emitter *emitter, const Instruction *instruction)
{
    memory_copy(emitter->at, (const void *)instruction->address, instruction->length);
    emitter->at += instruction->length;
    return emitter->at - instruction->length;
}

// The operand gets a base register in place of rip, in a form of the same length.
static void put_distant(Emitter *emitter, const Step *step, uint64_t address)
{
    enum { MOD_32 = 0x80, MIDDLE = 0x38 };
    const Instruction *instruction = &step->instruction;
    RegisterSet fit = (RegisterSet)(0xff & ~(1 << RSP)) << (step->machine.extends_base ? 8 : 0);
    Loan loan = borrow(emitter, 1, ~fit | instruction->read | instruction->written, EVERY_REGISTER, 0);
    put_constant(emitter, loan.registers[0], address);
    uint8_t *modrm = put_copy(emitter, instruction) + step->machine.modrm_offset;
    *modrm = MOD_32 | (*modrm & MIDDLE) | (loan.registers[0] & 7);
    *(Unaligned32 *)(modrm + 1) = 0;
    give_back(emitter, &loan);
}

void backend_emit_step(Emitter *emitter, const Step *step)
{
    const Instruction *instruction = &step->instruction;
    unsigned modrm = step->machine.modrm_offset;
    int64_t distance = modrm ? (int32_t)((const Unaligned32 *)(instruction->address + modrm + 1))[0] : 0;
    uint64_t moved = (uint64_t)distance + instruction->address - (uint64_t)emitter->at;
    if (modrm && !fits_32(moved)) {
        put_distant(emitter, step, instruction->address + instruction->length + (uint64_t)distance);
        return;
    }
    emit_copy(emitter, instruction->address);
    uint8_t *copy = put_copy(emitter, instruction);
    if (modrm)
        *(Unaligned32 *)(copy + modrm + 1) = (uint32_t)moved;
}

void backend_end_unit(uint8_t *code, size_t size)
{
    (void)code, (void)size; // x86-64 keeps its instruction cache coherent
}

unsigned backend_count_cost(RegisterSet live)
{
    return !FLAGS_ARE_LIVE(live) ? 1 : (uint16_t)~live ? 3 : 5;
}

// Adds `amount` to the counter by way of `spare`, and keeps the flags.
static void put_quiet_add(Emitter *emitter, uint32_t counter, Register spare, Sum amount)
{
    Sum place = in_thread(thread_counter_offset(counter));
    put_memory(emitter, WIDE | OP_LOAD, spare, place);
    amount.base = spare;
    put_address(emitter, spare, amount);
    put_memory(emitter, WIDE | OP_STORE, spare, place);
}

void backend_emit_count(Emitter *emitter, uint32_t counter, RegisterSet live)
{
    if (!FLAGS_ARE_LIVE(live)) {
        put_memory(emitter, WIDE | OP_GROUP, GROUP_INC, in_thread(thread_counter_offset(counter)));
        return;
    }
    Loan loan = borrow(emitter, 1, 0, live, 0);
    put_quiet_add(emitter, counter, loan.registers[0], sum_at(REGISTER_NONE, REGISTER_NONE, 1));
    give_back(emitter, &loan);
}

void backend_emit_count_rounds(Emitter *emitter, uint32_t counter, RegisterSet live)
{
    Loan loan = borrow(emitter, 1, register_set_of(RCX), live, 0);
    put_quiet_add(emitter, counter, loan.registers[0], sum_at(REGISTER_NONE, RCX, 0));
    give_back(emitter, &loan);
}

// A table counts the bits, as `popcnt` would change the flags.
void backend_emit_count_lanes(Emitter *emitter, const Step *step, uint32_t counter)
{
    Loan loan = borrow(emitter, FLAGS_ARE_LIVE(step->live) ? 2 : 1, 0, step->live, 0);
    Register active = loan.registers[0];
    put_load_mask(emitter, active, step->instruction.mask);
    put_memory(emitter, OP_LOAD_BYTE, active,
               sum_at(active, REGISTER_NONE, (int64_t)tables_active_lanes(step->instruction.lanes)));
    if (FLAGS_ARE_LIVE(step->live))
        put_quiet_add(emitter, counter, loan.registers[1], sum_at(REGISTER_NONE, active, 0));
    else
        put_memory(emitter, WIDE | OP_ADD_TO, active, in_thread(thread_counter_offset(counter)));
    give_back(emitter, &loan);
}

static size_t lines_of(uint64_t start, size_t size)
{
    return (start % LINE_BYTES + size + LINE_BYTES - 1) / LINE_BYTES;
}

// A short loop's speed depends on how many lines of code it lies in, so the copy gets no more than the
// original.
void backend_emit_loop_start(Emitter *emitter, const Induction *induction, uint64_t pc, size_t size,
                             RegisterSet live)
{
    (void)live;
    put_memory(emitter, WIDE | OP_STORE, induction->stepped, in_thread(offsetof(Thread, tally.loop_start)));
    if (size <= 2 * LINE_BYTES && lines_of((uint64_t)emitter->at, size) > lines_of(pc, size))
        put_nops(emitter, -(uint64_t)emitter->at % LINE_BYTES);
}

void backend_emit_loop_end(Emitter *emitter, const Induction *induction, uint32_t counter, RegisterSet live,
                           RegisterSet busy)
{
    Register stepped = induction->stepped;
    Sum start = in_thread(offsetof(Thread, tally.loop_start));
    unsigned width = induction->is_32_bit ? 0 : WIDE;
    Loan loan = borrow(emitter, FLAGS_ARE_LIVE(live) ? 2 : 1, register_set_of(stepped), live, busy);
    Register distance = loan.registers[0], spare = loan.registers[1];
    if (FLAGS_ARE_LIVE(live)) {
        // a - b is a + ~b + 1, and neither of those touches the flags.
        put_memory(emitter, WIDE | OP_LOAD, induction->falls ? spare : distance, start);
        if (induction->falls)
            put_registers(emitter, WIDE | OP_LOAD, distance, stepped);
        put_registers(emitter, WIDE | OP_UNARY_GROUP, GROUP_NOT, distance);
        put_memory(emitter, width | OP_LEA, distance,
                   sum_at(distance, induction->falls ? spare : stepped, 1));
        put_quiet_add(emitter, counter, spare, sum_at(REGISTER_NONE, distance, 0));
    } else {
        if (induction->falls) {
            put_memory(emitter, width | OP_LOAD, distance, start);
            put_registers(emitter, width | OP_SUB, distance, stepped);
        } else {
            put_registers(emitter, width | OP_LOAD, distance, stepped);
            put_memory(emitter, width | OP_SUB, distance, start);
        }
        put_memory(emitter, WIDE | OP_ADD_TO, distance, in_thread(thread_counter_offset(counter)));
    }
    give_back(emitter, &loan);
}

static Sum in_trace(Register traced, unsigned entry, size_t field)
{
    size_t offset = offsetof(Thread, trace) + entry * sizeof(TraceEntry) + field;
    return (Sum){ (int64_t)offset, REGISTER_GS, traced, REGISTER_NONE };
}

static void put_lane_address(Emitter *emitter, const Step *step, const Access *access, unsigned lane,
                             Register to, Register spare)
{
    Sum address = access->address;
    if (access->form == ACCESS_SCATTERED) {
        unsigned bytes = step->machine.indices.bytes;
        put_memory(emitter, WIDE | (bytes == sizeof(uint64_t) ? OP_LOAD : OP_LOAD_SIGNED), to,
                   in_thread(offsetof(Thread, machine.indices) + lane * bytes));
        address.index = to;
    }
    put_address(emitter, to, address);
    // The first word of a thread's TLS holds its address.
    if (address.segment == REGISTER_FS) {
        put_memory(emitter, WIDE | OP_LOAD, spare, (Sum){ 0, REGISTER_FS, REGISTER_NONE, REGISTER_NONE });
        put_address(emitter, to, sum_at(to, spare, 0));
    }
}

void backend_emit_trace(Emitter *emitter, const Step *step, const Access *access, uint32_t operand)
{
    const Instruction *instruction = &step->instruction;
    Loan loan = borrow(emitter, 2, instruction->read, step->live, instruction->written);
    Register address = loan.registers[0], traced = loan.registers[1];
    unsigned lanes = access->form == ACCESS_SCATTERED ? instruction->lanes : 1;
    if (access->form == ACCESS_SCATTERED)
        put_store_vector(emitter, step->machine.indices.vector, step->machine.indices.is_evex,
                         offsetof(Thread, machine.indices));
    for (unsigned lane = 0; lane < lanes; lane++) {
        put_lane_address(emitter, step, access, lane, address, traced);
        put_memory(emitter, WIDE | OP_LOAD, traced, in_thread(offsetof(Thread, traced)));
        put_memory(emitter, WIDE | OP_STORE, address, in_trace(traced, lane, offsetof(TraceEntry, address)));
        put_memory(emitter, OP_STORE_CONSTANT, 0, in_trace(traced, lane, offsetof(TraceEntry, operand)));
        put_32(emitter, operand + lane);
    }
    if (access->form == ACCESS_REPEATED)
        put_memory(emitter, OP_STORE, RCX, in_trace(traced, 0, offsetof(TraceEntry, rounds)));
    put_address(emitter, traced, sum_at(traced, REGISTER_NONE, (int64_t)(lanes * sizeof(TraceEntry))));
    put_memory(emitter, WIDE | OP_STORE, traced, in_thread(offsetof(Thread, traced)));
    give_back(emitter, &loan);
}
