// The program's own instructions, in the cache.
#include "inject/translator/aarch64/assemble.h"
#include "inject/translator/aarch64/glue.h"
#include "isa/aarch64.h"

enum { LINK = REGISTER_AARCH64_LINK, LOOKUP_BITS = 16 };

// x16 and x17, which a look-up and the way to the dispatcher always take.
static const Scratch pair = { { X17, X16 }, { { X16, X17, REGISTER_NONE }, -PAIR_BYTES } };

static void push_pair(Emitter *emitter)
{
    put(emitter, PUSH_PAIR | (-PAIR_BYTES / 8 & 0x7f) << 15 | X17 << 10 | X16);
    emit_pending(emitter, pair.borrowed);
}

// What the way through the dispatcher would not keep: the thread pointer, SME's modes, and the rest of
// PSTATE.
static bool changes_hidden_state(uint32_t word)
{
    bool sets_flags = matches(word, "11010101 00000000 01000000 0..11111");
    return matches(word, "11010101 00011011 11010000 010") ||                  // msr tpidr_el0
           (matches(word, "11010101 00000... 0100") && !sets_flags) ||         // msr dit, 1; smstart
           (matches(word, "11010101 00011011 01000010") && field(word, 7, 5)); // msr dit, x0
}

// A `movprfx` is unpredictable unless the SVE instruction that it is for comes next, so the two are one step.
static bool is_prefixed_pair(const uint32_t *words)
{
    return (matches(words[0], "00000100 00100000 101111") || matches(words[0], "00000100 ..01000. 001")) &&
           matches(words[1], "0..0010");
}

bool backend_decode(uint64_t pc, size_t available, Step *step)
{
    if (available < 4 || pc % 4)
        return false;
    const uint32_t *words = (const uint32_t *)pc;
    step->has_prefix = available >= 8 && is_prefixed_pair(words);
    uint32_t word = step->machine.word = words[step->has_prefix];
    if (!aarch64_describe(word, pc, sve_bytes ? sve_bytes : 16, &step->instruction) ||
        changes_hidden_state(word))
        return false;
    step->instruction.length += 4 * step->has_prefix;
    if (step->instruction.is_scalable && sve_bytes)
        saves_sve = true;
    return true;
}

// The same load from an address in a register, by the top two bits of a literal load.
static void emit_literal_load(Emitter *emitter, const Step *step)
{
    static const uint32_t general[] = { 0xb9400000, LOAD, 0xb9800000 };
    static const uint32_t vector[] = { 0xbd400000, 0xfd400000, 0x3dc00000 };
    uint32_t word = step->machine.word;
    Register data = field(word, 4, 0);
    uint64_t address = step->instruction.accesses[0].address.constant;
    if (!bit(word, 26) && data != ZERO) {
        put_constant(emitter, data, address);
        put_access(emitter, general[word >> 30], data, data, 0);
        return;
    }
    Scratch scratch = scratch_take(emitter, 1, step->live, 0);
    put_constant(emitter, scratch.registers[0], address);
    put_access(emitter, (bit(word, 26) ? vector : general)[word >> 30], data, scratch.registers[0], 0);
    scratch_finish(emitter, &scratch);
}

void backend_emit_step(Emitter *emitter, const Step *step)
{
    const Instruction *instruction = &step->instruction;
    if (instruction->access_count && instruction->accesses[0].address.is_relative) {
        emit_restart(emitter, instruction->address);
        emit_literal_load(emitter, step);
    } else if (instruction->value.is_relative) {
        emit_restart(emitter, instruction->address);
        put_constant(emitter, instruction->assigned, instruction->value.constant);
    } else { // a prefetch of a literal misses its aim, and does no harm
        emit_copy(emitter, instruction->address);
        if (step->has_prefix)
            put(emitter, *(const uint32_t *)instruction->address);
        put(emitter, step->machine.word);
    }
}

// A site that is not linked yet leads to itself.
static uint8_t *put_site(Emitter *emitter, uint32_t word, const uint8_t *target)
{
    uint8_t *site = emitter->at;
    put(emitter, word);
    if (target)
        aim(site, target);
    return site;
}

uint8_t *backend_emit_jump(Emitter *emitter, const uint8_t *target, bool is_exit)
{
    (void)is_exit;
    return put_site(emitter, JUMP, target);
}

uint8_t *backend_emit_branch(Emitter *emitter, const Step *step, const uint8_t *target, bool is_exit)
{
    (void)is_exit;
    enum { BIT_TEST_REACH = 1 << 15, INVERTED = 1 << 24, OVER_ONE = 2 << 5 };
    uint32_t word = step->machine.word;
    if (!matches(word, ".011011"))
        return put_site(emitter, word & ~(0x7ffffU << 5), target);
    word &= ~(0x3fffU << 5);
    if (target && target <= emitter->at && emitter->at - target < BIT_TEST_REACH)
        return put_site(emitter, word, target);
    put(emitter, (word ^ INVERTED) | OVER_ONE);
    emit_restart(emitter, step->instruction.target);
    return put_site(emitter, JUMP, target);
}

void backend_emit_branch_if_full(Emitter *emitter, const uint8_t *target)
{
    put_site(emitter, 0x54000003, target); // b.last
}

void backend_emit_call(Emitter *emitter, const Step *step)
{
    put_constant(emitter, LINK, step->instruction.address + 4);
}

// Of all branches, the architecture lets only plain jumps change while another CPU runs them.
bool backend_link(uint8_t *site, const uint8_t *target)
{
    uint32_t word = *(const uint32_t *)site;
    if (matches(word, "000101")) {
        if (!aim(site, target))
            return false;
        __builtin___clear_cache((char *)site, (char *)site + 4);
        return true;
    }
    return !field(word, 23, 5) && aim(site, target);
}

void backend_end_unit(uint8_t *code, size_t size)
{
    __builtin___clear_cache((char *)code, (char *)code + size);
}

uint8_t *backend_emit_exit(Emitter *emitter, uint32_t exit)
{
    uint8_t *site = put_site(emitter, JUMP, emitter->at + 4);
    push_pair(emitter);
    put_constant(emitter, X17, exit);
    put_constant(emitter, X16, (uint64_t)glue_enter);
    put_registers(emitter, JUMP_TO_REGISTER, 0, X16, 0);
    return site;
}

// For each value of an address's low bits, the first of a chain of landings. A chain ends at glue_missed.
typedef struct {
    const uint8_t *first[1 << LOOKUP_BITS];
} Landings;

static Landings *lists[2];

static void empty(Landings *list)
{
    for (size_t i = 0; list && i < 1 << LOOKUP_BITS; i++)
        __atomic_store_n(&list->first[i], glue_missed, __ATOMIC_RELAXED);
}

// A list is aligned to its size, so that a look-up needs no second register to add the index.
static Landings *list_of(bool is_traced)
{
    static uint8_t room[3 * sizeof(Landings)];
    if (!lists[is_traced]) {
        lists[is_traced] = (Landings *)(room + -(uintptr_t)room % sizeof(Landings)) + is_traced;
        empty(lists[is_traced]);
    }
    return lists[is_traced];
}

// Checks and strips the signature in x16, as the branch would have.
static void emit_authentication(Emitter *emitter, uint32_t word)
{
    enum { AUTIA = 0xdac11000, WITH_KEY_B = 1 << 10, WITH_ZERO = 0x23e0 };
    bool is_return = bit(word, 22);
    Register modifier = is_return ? STACK_POINTER : or_sp(word, RD);
    uint32_t encoding = AUTIA | (word & WITH_KEY_B) | X16;
    if (!is_return && !bit(word, 24)) {
        put(emitter, encoding | WITH_ZERO);
        return;
    }
    if (modifier == STACK_POINTER)
        put_addition(emitter, X17, STACK_POINTER, -pair.borrowed.stack);
    else if (modifier == X16)
        put_access(emitter, LOAD, X17, STACK_POINTER, 0);
    else
        put_move(emitter, X17, modifier);
    put_registers(emitter, encoding, 0, X17, 0);
}

void backend_emit_indirect(Emitter *emitter, const Step *step)
{
    enum { INSERT_INDEX = 0xb3420000 | (LOOKUP_BITS + 1) << 10, TIMES_8 = 0xd37df000 }; // bfxil, lsl
    uint32_t word = step->machine.word;
    bool is_signed = bit(word, 11);
    push_pair(emitter);
    put_move(emitter, X16, is_signed && step->instruction.flow == FLOW_RETURN ? LINK : field(word, 9, 5));
    if (is_signed)
        emit_authentication(emitter, word);
    if (step->instruction.flow == FLOW_INDIRECT_CALL) {
        // If it reads the link register, that must change at a stroke.
        Register in_parts = step->instruction.read & register_set_of(LINK) ? X17 : LINK;
        put_constant(emitter, in_parts, step->instruction.address + 4);
        put_move(emitter, LINK, in_parts);
    }
    emit_transit(emitter, pair.borrowed);
    put_constant(emitter, X17, (uint64_t)list_of(emitter->is_traced) / 8);
    put_registers(emitter, INSERT_INDEX, X17, X16, 0);
    put_registers(emitter, TIMES_8, X17, X17, 0);
    put_access(emitter, LOAD, X17, X17, 0);
    put_registers(emitter, JUMP_TO_REGISTER, 0, X17, 0);
}

// What comes before a landing's entry.
typedef struct {
    const uint8_t *next; // of the chain
    uint64_t pc;
    uint32_t go_to_next[2];
} LandingHead;

uint8_t *backend_emit_landing(Emitter *emitter, uint64_t pc, RegisterSet live)
{
    (void)live;
    emit_transit(emitter, pair.borrowed);
    if ((uintptr_t)emitter->at % 8)
        put(emitter, NOP);
    LandingHead *head = (LandingHead *)emitter->at;
    *head = (LandingHead){ glue_missed, pc };
    emitter->at = (uint8_t *)head->go_to_next;
    put_site(emitter, LOAD_LITERAL | X17, (uint8_t *)&head->next);
    put_registers(emitter, JUMP_TO_REGISTER, 0, X17, 0);

    uint8_t *entry = put_site(emitter, LOAD_LITERAL | X17, (uint8_t *)&head->pc);
    put_registers(emitter, EOR, X17, X17, X16);
    put_site(emitter, JUMP_UNLESS_ZERO | X17, (uint8_t *)head->go_to_next);
    scratch_return(emitter, &pair);
    return entry;
}

void backend_list(uint8_t *landing, uint64_t pc, bool is_traced)
{
    const uint8_t **first = &list_of(is_traced)->first[pc / 4 % (1 << LOOKUP_BITS)];
    __atomic_store_n(&((LandingHead *)landing - 1)->next, *first, __ATOMIC_RELAXED);
    __atomic_store_n(first, landing, __ATOMIC_RELEASE);
}

void backend_unlist_all(void)
{
    empty(lists[false]);
    empty(lists[true]);
}

uint8_t *backend_emit_system_call(Emitter *emitter, const Step *step)
{
    enum { HIGH_BITS = 0x53097c00, LOAD_BYTE_AT_INDEX = 0x38604800 }; // lsr w, w, 9; ldrb w, [x, w, uxtw]
    _Static_assert(SYSCALL_NUMBER_LIMIT == 1 << 9, "HIGH_BITS shifts by that");
    static bool watched[SYSCALL_NUMBER_LIMIT];
    for (unsigned number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
        watched[number] = syscall_is_watched(number);

    Scratch scratch = scratch_take(emitter, 1, step->live, step->instruction.read);
    Register flag = scratch.registers[0];
    put_registers(emitter, HIGH_BITS, flag, SYSCALL_NUMBER, 0);
    uint8_t *too_high = put_site(emitter, JUMP_UNLESS_ZERO | flag, NULL);
    put_constant(emitter, flag, (uint64_t)watched);
    put_registers(emitter, LOAD_BYTE_AT_INDEX, flag, flag, SYSCALL_NUMBER);
    uint8_t *unwatched = put_site(emitter, JUMP_IF_ZERO | flag, NULL);
    scratch_abandon(emitter, &scratch);
    uint8_t *site = put_site(emitter, JUMP, NULL);

    aim(too_high, emitter->at);
    aim(unwatched, emitter->at);
    emit_pending(emitter, scratch.borrowed);
    put_thread(emitter, flag);
    put_access(emitter, STORE, SYSCALL_NUMBER, flag, offsetof(Thread, last_call[0]));
    put_access(emitter, STORE, 0, flag, offsetof(Thread, last_call[1]));
    scratch_return(emitter, &scratch);
    emit_copy(emitter, step->instruction.address);
    put(emitter, step->machine.word);
    emit_restart(emitter, step->instruction.address + 4);
    return site;
}
