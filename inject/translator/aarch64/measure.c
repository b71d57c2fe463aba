// The code that counts and traces.
#include "inject/translator/aarch64/assemble.h"
#include "inject/translator/aarch64/glue.h"

unsigned backend_count_cost(RegisterSet live)
{
    return scratch_shortage(2, live);
}

// The first scratch register holds the Thread, and is moved near the counter. The second gets its value.
static size_t load_counter(Emitter *emitter, const Scratch *scratch, uint32_t counter)
{
    size_t offset = put_approach(emitter, scratch->registers[0], thread_counter_offset(counter));
    put_access(emitter, LOAD, scratch->registers[1], scratch->registers[0], offset);
    return offset;
}

static void store_counter(Emitter *emitter, const Scratch *scratch, size_t offset)
{
    put_access(emitter, STORE, scratch->registers[1], scratch->registers[0], offset);
    scratch_finish(emitter, scratch);
}

void backend_emit_count(Emitter *emitter, uint32_t counter, RegisterSet live)
{
    Scratch scratch = scratch_take(emitter, 2, live, 0);
    put_thread(emitter, scratch.registers[0]);
    size_t offset = load_counter(emitter, &scratch, counter);
    put_addition(emitter, scratch.registers[1], scratch.registers[1], 1);
    store_counter(emitter, &scratch, offset);
}

// No instruction that is described repeats.
void backend_emit_count_rounds(Emitter *emitter, uint32_t counter, RegisterSet live)
{
    (void)emitter, (void)counter, (void)live;
}

// Adds the number of a predicate's active lanes.
static void put_lanes(Emitter *emitter, Register to, unsigned mask, unsigned lane_bytes)
{
    put_registers(emitter, 0x252c8800 | __builtin_ctz(lane_bytes) << 22, to, mask, 0); // incp
}

void backend_emit_count_lanes(Emitter *emitter, const Step *step, uint32_t counter)
{
    Scratch scratch = scratch_take(emitter, 2, step->live, 0);
    put_thread(emitter, scratch.registers[0]);
    size_t offset = load_counter(emitter, &scratch, counter);
    put_lanes(emitter, scratch.registers[1], step->instruction.mask, step->instruction.lane_bytes);
    store_counter(emitter, &scratch, offset);
}

void backend_emit_loop_start(Emitter *emitter, const Induction *induction, uint64_t pc, size_t size,
                             RegisterSet live)
{
    (void)size;
    Scratch scratch = scratch_take(emitter, 1, live, register_set_of(induction->stepped));
    Register thread = scratch.registers[0];
    put_thread(emitter, thread);
    size_t offset = put_approach(emitter, thread, offsetof(Thread, tally.loop_start));
    put_access(emitter, STORE, induction->stepped, thread, offset);
    scratch_abandon(emitter, &scratch);
    // Instructions are fetched in aligned groups, and the loop is to need as many as it did.
    while (((uint64_t)emitter->at - pc) % 16)
        put(emitter, NOP);
}

void backend_emit_loop_end(Emitter *emitter, const Induction *induction, uint32_t counter, RegisterSet live,
                           RegisterSet busy)
{
    (void)busy;
    Scratch scratch = scratch_take(emitter, 3, live, register_set_of(induction->stepped));
    Register thread = scratch.registers[0], value = scratch.registers[1], distance = scratch.registers[2];
    size_t offset = offsetof(Thread, tally.loop_start);
    put_thread(emitter, thread);
    put_addition(emitter, distance, thread, offset & ~(size_t)0xfff);
    put_access(emitter, LOAD, distance, distance, offset & 0xfff);
    Register now = induction->stepped;
    put_registers(emitter, induction->is_32_bit ? SUB & ~IS_64_BIT : SUB, distance,
                  induction->falls ? distance : now, induction->falls ? now : distance);
    offset = load_counter(emitter, &scratch, counter);
    put_registers(emitter, ADD, value, value, distance);
    store_counter(emitter, &scratch, offset);
}

// Returns the scratch register, and then branches from the site that it returns unless that held 0.
static uint8_t *branch_unless_zero(Emitter *emitter, const Scratch *scratch)
{
    uint8_t *site = emitter->at;
    if (!scratch->borrowed.stack) {
        put(emitter, JUMP_UNLESS_ZERO | scratch->registers[0]);
        return site;
    }
    uint8_t *is_zero = site;
    put(emitter, JUMP_IF_ZERO | scratch->registers[0]);
    scratch_abandon(emitter, scratch);
    site = emitter->at;
    put(emitter, JUMP);
    aim(is_zero, emitter->at);
    emit_pending(emitter, scratch->borrowed);
    scratch_return(emitter, scratch);
    return site;
}

uint8_t *backend_emit_poll(Emitter *emitter, size_t offset, RegisterSet live)
{
    Scratch scratch = scratch_take(emitter, 1, live, 0);
    Register flag = scratch.registers[0];
    put_thread(emitter, flag);
    put_access(emitter, LOAD_BYTE, flag, flag, put_approach(emitter, flag, offset));
    return branch_unless_zero(emitter, &scratch);
}

// One sum tells all: the idle lanes in its top bits, and in the others how far the step is off.
uint8_t *backend_emit_guard(Emitter *emitter, const Guard *guard, RegisterSet live)
{
    enum { TO_THE_TOP = 48 << 10 };
    Scratch scratch = scratch_take(emitter, 1, live, register_set_of(guard->holder));
    Register sum = scratch.registers[0];
    int64_t lanes = 0;
    put_constant(emitter, sum, 0);
    for (unsigned mask = 0; mask < sizeof guard->lane_bytes; mask++)
        if (guard->lane_bytes[mask]) {
            put_lanes(emitter, sum, mask, guard->lane_bytes[mask]);
            lanes += sve_bytes / guard->lane_bytes[mask];
        }
    put_addition(emitter, sum, sum, -lanes);
    if (guard->holder != REGISTER_NONE) {
        put_registers(emitter, ADD | TO_THE_TOP, sum, guard->holder, sum);
        put_addition(emitter, sum, sum, -(int64_t)guard->held);
    }
    return branch_unless_zero(emitter, &scratch);
}

static void put_sum(Emitter *emitter, const Scratch *scratch, const Sum *sum, Register to)
{
    static const uint32_t additions[] = {
        [EXTEND_NONE] = ADD, [EXTEND_UNSIGNED_32] = 0x8b204000, [EXTEND_SIGNED_32] = 0x8b20c000
    };
    if (sum->base == REGISTER_NONE) {
        put_constant(emitter, to, sum->constant);
        return;
    }
    Register base = sum->base;
    if (sum->index == REGISTER_NONE || base == STACK_POINTER) {
        put_addition(emitter, to, base,
                     sum->constant - (base == STACK_POINTER ? scratch->borrowed.stack : 0));
        base = to;
    }
    if (sum->index != REGISTER_NONE)
        put_registers(emitter, additions[sum->extension] | sum->shift << 10, to, base, sum->index);
}

void backend_emit_trace(Emitter *emitter, const Step *step, const Access *access, uint32_t operand)
{
    Scratch scratch = scratch_take(emitter, 3, step->live, sum_registers(&access->address));
    Register thread = scratch.registers[0], value = scratch.registers[1], entry = scratch.registers[2];
    put_sum(emitter, &scratch, &access->address, value);
    put_thread(emitter, thread);
    put_access(emitter, LOAD, entry, thread, offsetof(Thread, traced));
    put_registers(emitter, ADD, entry, entry, thread);
    size_t offset = put_approach(emitter, entry, offsetof(Thread, trace));
    put_access(emitter, STORE, value, entry, offset + offsetof(TraceEntry, address));
    put_constant(emitter, value, operand);
    put_access(emitter, STORE_32, value, entry, offset + offsetof(TraceEntry, operand));
    put_access(emitter, LOAD, value, thread, offsetof(Thread, traced));
    put_addition(emitter, value, value, sizeof(TraceEntry));
    put_access(emitter, STORE, value, thread, offsetof(Thread, traced));
    scratch_finish(emitter, &scratch);
}
