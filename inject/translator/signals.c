// The kernel calls on_signal() for every handler of the program's. That turns the frame into what it would
// have been without the translator, and runs the handler from the cache.
#include "inject/translator/cache.h"
#include "inject/translator/image.h"
#include "inject/translator/syscalls.h"

#include <errno.h>

#define BIT_OF(signal) ((uint64_t)1 << ((signal)-1))
#define ALL_SIGNALS (~(BIT_OF(SIGKILL) | BIT_OF(SIGSTOP)))

enum { SYSCALL_EPOLL_PWAIT2 = 441 };

// What the return from a handler needs in order to go on in the middle of a block, and so count it only once.
typedef struct {
    uint64_t pc;
    uint64_t code;
    uint64_t loop_start;
    uint64_t check; // the program may have made the frame itself
} Resume;

static SignalAction process_actions[SIGNALS_MAX];

static uint64_t check_of(const Resume *resume)
{
    return ~(resume->pc ^ resume->code ^ resume->loop_start) + cache.listing;
}

static void give_back(const Thread *thread, const Borrowed *borrowed, ucontext_t *context)
{
    for (unsigned slot = 0; slot < SPILL_SLOTS; slot++)
        if (borrowed->spilled[slot] != REGISTER_NONE)
            *context_register(context, borrowed->spilled[slot]) = context_spill(thread, context, slot);
    *context_register(context, STACK_POINTER) -= (uint64_t)(int64_t)borrowed->stack;
}

// Counts the rounds so far, as the handler may never return.
static void interrupt_loop(Thread *thread, const Unit *unit, size_t index, ucontext_t *context)
{
    const Induction *induction = &unit_blocks(unit)[index].induction;
    uint64_t now = *context_register(context, induction->stepped);
    thread->tally.counters[unit->first_counter + index] +=
        induction_distance(induction, thread->tally.loop_start, now);
    thread->tally.loop_start = now;
}

static bool follows_system_call(const Unit *unit, uint64_t pc)
{
    for (const Block *block = unit_blocks(unit); block < unit_blocks(unit) + unit->block_count; block++)
        if (block->flow == FLOW_SYSTEM_CALL && unit->pc + (uint64_t)(block->start + block->size) == pc)
            return true;
    return false;
}

// Puts a context that is in the cache at the program's own address. Returns where to go on; 0 for afresh.
static uint64_t leave_cache(Thread *thread, ucontext_t *context, bool *was_waiting)
{
    uint64_t *pc = context_pc(context), code = *pc, looked_up = *context_register(context, LOOKUP_REGISTER);
    lock();
    const Unit *unit = cache_unit_at(code);
    unlock();
    const Mark *mark = unit_mark_at(unit, code), *settled = unit_settle(unit, mark);
    give_back(thread, &mark->borrowed, context);
    if (mark->kind == MARK_TRANSIT) {
        *pc = looked_up;
        return 0;
    }
    uint64_t start = unit->code + settled->offset;
    code = mark->kind == MARK_COPY ? code : start;
    *pc = unit->pc + (uint64_t)(int64_t)settled->original + (code - start);
    if (settled->loop)
        interrupt_loop(thread, unit, settled->loop - 1U, context);
    *was_waiting =
        (long)*context_register(context, SYSCALL_RESULT) == -EINTR && follows_system_call(unit, *pc);
    return code;
}

// Some calls wait under a mask of their own. The handler's is built on that, though the frame has the old
// one.
static uint64_t mask_at_delivery(const Thread *thread, ucontext_t *context, bool was_waiting)
{
    static const Register arguments[] = SYSCALL_ARGUMENTS;
    uint64_t mask = 0;
    if (was_waiting) {
        // The first argument may share its register with the result.
        uint64_t number = thread->last_call[0];
        if (number == SYS_rt_sigsuspend)
            mask = thread->last_call[1];
        else if (number == SYS_ppoll)
            mask = *context_register(context, arguments[3]);
        else if (number == SYS_epoll_pwait || number == SYSCALL_EPOLL_PWAIT2)
            mask = *context_register(context, arguments[4]);
        else if (number == SYS_pselect6 && memory_is_readable(*context_register(context, arguments[5]), 8))
            mask = *(const uint64_t *)*context_register(context, arguments[5]);
    }
    return *(const uint64_t *)(mask && memory_is_readable(mask, sizeof mask) ? (void *)mask
                                                                             : &context->uc_sigmask);
}

static uint64_t handler_mask(const SignalAction *action, int number, uint64_t before)
{
    return before | action->mask | (action->flags & SA_NODEFER ? 0 : BIT_OF(number));
}

static void run_natively(int number, siginfo_t *info, ucontext_t *context)
{
    SignalAction action = process_actions[number - 1];
    uint64_t mask = handler_mask(&action, number, *(const uint64_t *)&context->uc_sigmask);
    RAW(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    ((void (*)(int, siginfo_t *, void *))action.handler)(number, info, context);
}

static void on_signal(int number, siginfo_t *info, ucontext_t *context)
{
    Thread *thread = backend_thread(context);
    uint64_t *pc = context_pc(context), interrupted = *pc;
    bool was_in_glue = backend_leave_glue(thread, context);
    if (!was_in_glue && !cache_holds(*pc)) {
        run_natively(number, info, context);
        return;
    }
    bool was_waiting = false;
    uint64_t code = cache_holds(*pc) ? leave_cache(thread, context, &was_waiting) : 0;
    if (info->si_code > 0 &&
        (number == SIGILL || number == SIGFPE || number == SIGTRAP || number == SIGSYS) &&
        (uint64_t)info->si_addr == interrupted)
        info->si_addr = (void *)*pc;
    Resume *resume = (Resume *)context_spare_words(context);
    *resume = (Resume){ *pc, code, thread->tally.loop_start };
    resume->check = check_of(resume);

    lock();
    SignalAction action = thread->actions[number - 1];
    unlock();
    thread->signal_mask = handler_mask(&action, number, mask_at_delivery(thread, context, was_waiting));
    thread->pc = action.handler;
    thread->exit = 0;
    backend_run_handler(thread, number, info, context, (uint64_t)__builtin_return_address(0));
}

_Noreturn void syscall_sigreturn(Thread *thread)
{
    ucontext_t *context = context_at(thread->registers[STACK_POINTER]);
    Resume *resume = (Resume *)context_spare_words(context);
    uint64_t *pc = context_pc(context);
    if (resume->check == check_of(resume) && resume->pc == *pc && resume->code) {
        thread->tally.loop_start = resume->loop_start;
        *pc = resume->code;
    } else {
        *pc = dispatch_to(thread, *pc);
    }
    backend_return_from_signal(thread);
}

static bool has_handler(const SignalAction *action)
{
    return action->handler != (uint64_t)SIG_DFL && action->handler != (uint64_t)SIG_IGN;
}

static SignalAction wrap(const SignalAction *action)
{
    return (SignalAction){ (uint64_t)on_signal, action->flags | SA_SIGINFO, action->restorer, ALL_SIGNALS };
}

// Turns what the kernel holds into what the program gave. SA_RESETHAND clears only the handler.
static void unwrap(SignalAction *action, const SignalAction *given)
{
    bool was_reset = action->flags & given->flags & SA_RESETHAND && action->mask == ALL_SIGNALS &&
                     action->handler == (uint64_t)SIG_DFL;
    if (action->handler != (uint64_t)on_signal && !was_reset)
        return;
    action->handler = was_reset ? action->handler : given->handler;
    action->flags &= given->flags | ~(uint64_t)SA_SIGINFO;
    action->mask = given->mask & ALL_SIGNALS;
}

long syscall_sigaction(SystemCall call)
{
    uint64_t *with = call.arguments;
    unsigned index = (unsigned)with[0] - 1;
    if (index >= SIGNALS_MAX)
        return syscall_for_program(&call);
    SignalAction given = { 0 }, wrapped;
    if (memory_is_readable(with[1], sizeof given))
        given = *(const SignalAction *)with[1];
    if (has_handler(&given)) {
        wrapped = wrap(&given);
        with[1] = (uint64_t)&wrapped;
    }
    lock();
    SignalAction *kept = &call.thread->actions[index];
    long result = syscall_for_program(&call);
    if (result == 0 && with[2])
        unwrap((SignalAction *)with[2], kept);
    if (result != -EINVAL && has_handler(&given))
        *kept = given;
    unlock();
    return result;
}

void signals_begin(Thread *thread)
{
    thread->actions = process_actions;
    for (int number = 1; number <= SIGNALS_MAX; number++) {
        SignalAction *action = &process_actions[number - 1];
        RAW(rt_sigaction, number, NULL, action, sizeof action->mask);
        SignalAction wrapped = wrap(action);
        if (has_handler(action))
            RAW(rt_sigaction, number, &wrapped, NULL, sizeof action->mask);
    }
}

void signals_give_back(Thread *thread)
{
    for (int number = 1; number <= SIGNALS_MAX; number++) {
        SignalAction action = { 0 };
        RAW(rt_sigaction, number, NULL, &action, sizeof action.mask);
        if (action.handler == (uint64_t)on_signal)
            RAW(rt_sigaction, number, &thread->actions[number - 1], NULL, sizeof action.mask);
    }
}
