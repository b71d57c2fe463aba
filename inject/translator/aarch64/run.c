// The program's state outside the cache: in the Thread, and in signal frames.
#include "inject/translator/aarch64/glue.h"
#include "inject/translator/cache.h"
#include "isa/aarch64.h"

#include <linux/prctl.h>
#include <linux/sched.h>

#define FLAGS_IN_PSTATE UINT64_C(0xf0000000)
#define BYPASSES_STORES (UINT64_C(1) << 12) // SSBS
// What the C library copies to the slot of each thread that it makes.
#define FRESH_SLOT ((Thread *)UINT64_C(0x536f6e6465544c53))

// The records of the frame in a Thread. Those of SVE may not fit in a context, and so count as extra.
typedef struct {
    struct fpsimd_context neon;
    struct extra_context extra;
    _Alignas(16) struct _aarch64_ctx end;
    _Alignas(16) struct sve_context sve;
} Records;

_Static_assert(offsetof(MachineThread, frame.context.uc_mcontext.__reserved) == MACHINE_FPSIMD &&
                   MACHINE_FPSIMD + offsetof(Records, sve) == MACHINE_SVE &&
                   MACHINE_SVE + SVE_SIG_CONTEXT_SIZE(16) + 32 <= sizeof(MachineThread),
               "the offsets for assembly");

static __thread Thread *current = FRESH_SLOT;
static uint64_t first_modes;
uint64_t thread_slot_offset;
unsigned sve_bytes;
bool saves_sve;

static void note_modes(int number, siginfo_t *info, ucontext_t *context)
{
    (void)number, (void)info;
    first_modes = context->uc_mcontext.pstate & ~FLAGS_IN_PSTATE;
}

// rt_sigreturn sets all of PSTATE, of which a program can read only some. A signal's frame has the rest.
static bool learn_modes(void)
{
    uint64_t urgent = UINT64_C(1) << (SIGURG - 1), others = ~urgent, mask, pending = 0;
    SignalAction action = { (uint64_t)note_modes, SA_SIGINFO }, old_action;
    if (RAW(rt_sigpending, &pending, sizeof pending) || pending & urgent ||
        RAW(rt_sigaction, SIGURG, &action, &old_action, sizeof mask))
        return false;
    RAW(rt_sigprocmask, SIG_SETMASK, &others, &mask, sizeof mask);
    long tid = RAW(gettid), failure = RAW(tkill, tid, SIGURG);
    RAW(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    RAW(rt_sigaction, SIGURG, &old_action, NULL, sizeof mask);
    return !failure;
}

// It would refuse returns to addresses that no call in the cache has pushed.
static bool has_guarded_stack(void)
{
    register uint64_t absent __asm__("x16") = 1;
    __asm__("hint 40" : "+r"(absent)); // chkfeat
    return !absent;
}

bool backend_start(void)
{
    enum { SLOT_OFFSET_MAX = 64 << 20 }; // beyond it, reaching the slot takes more code than a step may have
    thread_slot_offset = (uint64_t)&current - (uint64_t)__builtin_thread_pointer();
    long length = RAW(prctl, PR_SVE_GET_VL);
    sve_bytes = length < 0 ? 0 : length & PR_SVE_VL_LEN_MASK;
    return thread_slot_offset < SLOT_OFFSET_MAX && !has_guarded_stack() && learn_modes();
}

static Records *records_of(ucontext_t *context)
{
    return (Records *)context->uc_mcontext.__reserved;
}

// NULL if there is none.
static void *find_record(ucontext_t *context, uint32_t magic)
{
    struct _aarch64_ctx *record = &records_of(context)->neon.head;
    while (record->magic && record->magic != magic)
        record = record->magic == EXTRA_MAGIC ? (void *)((struct extra_context *)record)->datap
                                              : (void *)((uint8_t *)record + record->size);
    return record->magic ? record : NULL;
}

SignalFrame *frame_to_leave(Thread *thread)
{
    MachineThread *machine = &thread->machine;
    ucontext_t *context = &machine->frame.context;
    for (int i = 0; i <= STACK_POINTER; i++)
        *context_register(context, i) = thread->registers[i];
    *context_pc(context) = thread->next;
    context->uc_mcontext.pstate = (first_modes & ~machine->modes_left) | thread->registers[REGISTER_FLAGS];
    *(uint64_t *)&context->uc_sigmask = thread->signal_mask;
    // The kernel passes over an alternate stack that makes no sense, and so keeps the program's.
    context->uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE;

    Records *records = records_of(context);
    records->neon.head = (struct _aarch64_ctx){ FPSIMD_MAGIC, sizeof records->neon };
    records->extra = (struct extra_context){ 0 };
    if (machine->holds_sve) {
        uint32_t size = (SVE_SIG_CONTEXT_SIZE(sve_bytes / 16) + 15) & ~15U;
        records->extra = (struct extra_context){ { EXTRA_MAGIC, sizeof records->extra },
                                                 (uint64_t)&records->sve,
                                                 size + 16 };
        records->sve = (struct sve_context){ { SVE_MAGIC, size }, sve_bytes };
    }
    return &machine->frame;
}

static bool is_in_glue(uint64_t pc)
{
    return pc >= (uint64_t)glue_missed && pc < (uint64_t)glue_blocked;
}

// Native code may have thread-local storage that is not the C library's.
Thread *backend_thread(ucontext_t *context)
{
    return is_in_glue(*context_pc(context)) || cache_holds(*context_pc(context)) ? current : NULL;
}

static void pop_pair(mcontext_t *machine, Register first, size_t bytes)
{
    machine->regs[first] = ((const uint64_t *)machine->sp)[0];
    machine->regs[first + 1] = ((const uint64_t *)machine->sp)[1];
    machine->sp += bytes;
}

// The first-fault register can be read only into a predicate, so p0 is lent for a moment.
static void give_back_p0(const Thread *thread, ucontext_t *context)
{
    size_t offset = SVE_SIG_PREG_OFFSET(sve_bytes / 16, 0);
    memory_copy((uint8_t *)find_record(context, SVE_MAGIC) + offset,
                (const uint8_t *)&thread->machine + MACHINE_SVE + offset, sve_bytes / 8);
}

bool backend_leave_glue(const Thread *thread, ucontext_t *context)
{
    mcontext_t *machine = &context->uc_mcontext;
    const uint8_t *at = (const uint8_t *)machine->pc;
    if (!is_in_glue(machine->pc))
        return false;
    if (at >= glue_reads_ffr && at < glue_has_ffr)
        give_back_p0(thread, context);
    if (at >= glue_stored) {
        machine->regs[2] = thread->registers[2];
        machine->regs[3] = thread->registers[3];
        machine->regs[8] = thread->registers[8];
    }
    if (at > glue_enter)
        pop_pair(machine, 0, 16);
    uint64_t exit = at < glue_enter ? 0 : machine->regs[17];
    machine->pc = exit ? exit_code(exit) : machine->regs[16];
    pop_pair(machine, 16, PAIR_BYTES);
    return true;
}

// The kernel puts a frame record right above the frame.
static uint64_t end_of_frame(ucontext_t *context)
{
    const struct extra_context *extra = find_record(context, EXTRA_MAGIC);
    uint64_t usual = (uint64_t)(context + 1), longer = extra ? extra->datap + extra->size : 0;
    return longer > usual ? longer : usual;
}

_Noreturn void backend_run_handler(Thread *thread, int number, siginfo_t *info, ucontext_t *context,
                                   uint64_t return_address)
{
    uint64_t *registers = thread->registers;
    for (int i = 0; i < STACK_POINTER; i++)
        registers[i] = *context_register(context, i);
    registers[0] = (uint64_t)number;
    registers[1] = registers[STACK_POINTER] = (uint64_t)info;
    registers[2] = (uint64_t)context;
    registers[29] = end_of_frame(context);
    registers[REGISTER_AARCH64_LINK] = return_address;
    registers[REGISTER_FLAGS] = context->uc_mcontext.pstate & FLAGS_IN_PSTATE;
    memory_copy(&records_of(&thread->machine.frame.context)->neon, find_record(context, FPSIMD_MAGIC),
                sizeof(struct fpsimd_context));
    thread->machine.holds_sve = false;
    glue_dispatch(thread);
}

_Noreturn void backend_return_from_signal(Thread *thread)
{
    glue_return_from_signal(thread->registers[STACK_POINTER]);
}

// A task that runs beside its parent needs a slot of its own, which only the C library gives it.
bool backend_can_follow(const Thread *child)
{
    const uint64_t *registers = child->registers;
    uint64_t flags = registers[0], storage = registers[3];
    if (registers[SYSCALL_NUMBER] != SYS_clone) {
        const struct clone_args *arguments = (const struct clone_args *)registers[0];
        if (!memory_is_readable(registers[0], CLONE_ARGS_SIZE_VER0))
            return false;
        flags = arguments->flags;
        storage = arguments->tls;
    }
    if (!(flags & CLONE_SETTLS))
        return !(flags & CLONE_VM) || flags & CLONE_VFORK;
    uint64_t slot = storage + thread_slot_offset;
    return memory_is_readable(slot, sizeof slot) && *(Thread *const *)slot == FRESH_SLOT;
}

long backend_clone(Thread *child)
{
    return glue_clone(child, backend_can_follow(child));
}

void backend_end_system_call(Thread *thread, long result, uint64_t pc)
{
    (void)pc;
    uint64_t *registers = thread->registers;
    if (!result && registers[SYSCALL_NUMBER] == SYS_prctl && (int)registers[0] == PR_SET_SPECULATION_CTRL &&
        registers[1] == PR_SPEC_STORE_BYPASS)
        thread->machine.modes_left = registers[2] == PR_SPEC_ENABLE ? 0 : BYPASSES_STORES;
    registers[SYSCALL_RESULT] = (uint64_t)result;
}

// GCC's and libffi's load two registers from words beside them, and jump to one.
bool backend_follow_trampoline(Thread *thread)
{
    enum { STEPS_MAX = 4 };
    RegisterFile file = { .known = ~(RegisterSet)0 };
    memory_copy(file.values, thread->registers, sizeof thread->registers);
    for (uint64_t pc = thread->pc; pc < thread->pc + 4 * STEPS_MAX && !(pc % 4) && memory_is_readable(pc, 4);
         pc += 4) {
        uint32_t word = *(const uint32_t *)pc;
        Register data = or_zero(word, RD);
        Instruction instruction;
        if (!aarch64_describe(word, pc, 16, &instruction))
            return false;
        uint64_t literal = instruction.accesses[0].address.constant;
        if (matches(word, "11010110 00011111 000000") && or_zero(word, RN) != REGISTER_NONE) { // br
            memory_copy(thread->registers, file.values, sizeof thread->registers);
            thread->pc = file.values[or_zero(word, RN)];
            return true;
        }
        if (matches(word, "01011000") && data != REGISTER_NONE && memory_is_readable(literal, sizeof literal))
            memory_copy(&file.values[data], (const void *)literal, sizeof literal);
        else if (matches(word, "...10000")) // adr
            registers_advance(&file, &instruction);
        else if (!matches(word, "11010101 00000011 00100100 ..011111")) // bti
            return false;
    }
    return false;
}
