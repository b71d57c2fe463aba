// A thread's timer, which runs on the thread's CPU time, and the sample that is taken when it fires.
#include "inject/timer/timer.h"

#include <time.h>

__thread Thread this_thread;

static struct timespec time_of(uint64_t ns)
{
    return (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
}

static bool has_timer(void)
{
    return this_thread.tid && this_thread.tid == RAW(gettid);
}

// Returns the time that was left.
static uint64_t set_timer(uint64_t first_ns)
{
    struct itimerspec wanted = { time_of(library.settings.period_ns), time_of(first_ns) }, old = { 0 };
    if (has_timer())
        RAW(timer_settime, this_thread.timer, 0, &wanted, &old);
    return ns_of(old.it_value);
}

void timer_start(void)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL };
    event._sigev_un._tid = (pid_t)RAW(gettid);
    if (RAW(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &this_thread.timer) != 0)
        return;
    this_thread.tid = event._sigev_un._tid;
    this_thread.cpu_ns = raw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    set_timer(library.settings.period_ns);
}

void timer_end(void)
{
    if (has_timer())
        RAW(timer_delete, this_thread.timer);
    this_thread.tid = 0;
}

uint64_t timer_pause(void)
{
    return set_timer(0);
}

// A timer that is already due would fire here and not at a tick, which would put all samples in this place.
void timer_resume(uint64_t left_ns)
{
    enum { SOONEST_NS = 50000 };
    set_timer(!left_ns ? library.settings.period_ns : left_ns < SOONEST_NS ? SOONEST_NS : left_ns);
}

// When the program's signal comes together with ours, its handler is about to start and has used no time.
// This gives what that signal interrupted; otherwise NULL.
static const ucontext_t *context_under_handler(const mcontext_t *machine)
{
#ifdef __aarch64__
    // The kernel leaves a frame record above the context, with the interrupted frame pointer and link.
    enum { FRAME_BYTES_MAX = 128 << 10 };
    const ucontext_t *outer = (const void *)(machine->sp + sizeof(siginfo_t));
    const uint64_t *record = (const void *)machine->regs[29];
    bool is_entry = machine->regs[0] < NSIG && record > (const uint64_t *)&outer->uc_mcontext.pc &&
                    machine->regs[29] - machine->sp < FRAME_BYTES_MAX &&
                    signal_handler((long)machine->regs[0]) == machine->pc &&
                    record[0] == outer->uc_mcontext.regs[29] && record[1] == outer->uc_mcontext.regs[30];
#else
    const greg_t *values = machine->gregs;
    const ucontext_t *outer = (const void *)values[REG_RDX];
    bool is_entry = values[REG_RDX] == values[REG_RSP] + (greg_t)sizeof(void *) &&
                    signal_handler(values[REG_RDI]) == (uintptr_t)values[REG_RIP];
#endif
    return is_entry ? outer : NULL;
}

static void copy_registers(const mcontext_t *machine, uint64_t *registers)
{
#ifdef __aarch64__
    for (size_t i = 0; i < MESSAGE_SP; i++)
        registers[i] = machine->regs[i];
    registers[MESSAGE_SP] = machine->sp;
    registers[MESSAGE_PC] = machine->pc;
#else
    static const uint8_t order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                     REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
                                     REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
    for (size_t i = 0; i < sizeof order; i++)
        registers[i] = (uint64_t)machine->gregs[order[i]];
#endif
}

void sample_take(const ucontext_t *context)
{
    if (!library_is_active())
        timer_end();
    if (!this_thread.tid)
        return;
    uint64_t before_ns = this_thread.cpu_ns;
    this_thread.cpu_ns = raw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    Message *message = library.channel->phase == CHANNEL_SAMPLING ? message_claim(MESSAGE_SAMPLE) : NULL;
    if (!message)
        return;
    MessageHead *head = &message->head;
    head->value = this_thread.cpu_ns - before_ns;
    for (const ucontext_t *outer; (outer = context_under_handler(&context->uc_mcontext));)
        context = outer;
    copy_registers(&context->uc_mcontext, head->registers);
    message_send_with_stack(message);
}
