// Between the translator's common part and a machine's back end.
//
// The common part finds the code that can be reached from an address without a call (a unit), cuts it into
// blocks, finds what registers are live, places the counters and lays it all out. The back end decodes,
// writes code for each thing that it is asked for, and switches between the program and the dispatcher.
//
// The program's stack, link register and signal frames only ever hold original addresses. So exceptions,
// longjmp() and pointer authentication need no help, and a thread goes native by a plain jump.
#pragma once

#include "inject/translator/thread.h"

#include <signal.h>

typedef struct {
    Instruction instruction; // its bytes are at its `address`
    RegisterSet live;        // before it. Added code may overwrite any other register
    // Nothing may be added before it, as after an exclusive load. The common part sets it for the steps up to
    // the store, counts their blocks later or with the block before, and does not trace them.
    bool is_sealed;
    bool has_prefix;    // it starts with an instruction that nothing may part it from, as SVE's `movprfx`
    bool has_full_mask; // its loop's Guard makes sure of that
    MachineStep machine;
} Step;

// What must hold for a loop to run with no counter inside. Only SVE's loops need one.
typedef struct {
    Register holder; // of the Induction's step, if that is no constant; or REGISTER_NONE
    uint32_t held;
    uint8_t lane_bytes[8]; // for each mask that must be full; 0 for the others
    bool is_renewed;       // the loop sets one of them for its next round, and branches by that
} Guard;

enum { MASK_LANES_MAX = 16 }; // of AVX-512, if they are to be counted

// ---- What the common part offers

// A unit that is being written, in its final place.
typedef struct {
    uint8_t *at;
    bool is_traced;
} Emitter;

#define NOTHING_BORROWED ((Borrowed){ { REGISTER_NONE, REGISTER_NONE, REGISTER_NONE }, 0 })

// A signal may come at any instruction, and its handler must see the program's own state. These say what that
// is from `at` on: see MarkKind. The common part calls emit_restart() before each backend_emit_*(), so code
// that only stores to the thread, or that has its whole effect in its last instruction, needs none of them.
void emit_restart(Emitter *emitter, uint64_t pc);
void emit_copy(Emitter *emitter, uint64_t pc);
void emit_pending(Emitter *emitter, Borrowed borrowed);
void emit_done(Emitter *emitter, Borrowed borrowed);
void emit_transit(Emitter *emitter, Borrowed borrowed);

// Called on the thread's own stack, with every signal blocked and the program's state saved. They set `next`.
void dispatch(Thread *thread);
void dispatch_child(Thread *thread);

// The code of an exit that the thread has taken: the program's state is as it was at the start of that.
uint64_t exit_code(uint64_t exit);

// A system call for which this is false runs in the cache. No number from SYSCALL_NUMBER_LIMIT on is watched.
enum { SYSCALL_NUMBER_LIMIT = 512 };
bool syscall_is_watched(uint64_t number);

// ---- Running. All but the first are called with every signal blocked.

// Once in a process. False if it cannot work here.
bool backend_start(void);

// The way from the program to the dispatcher, which exits and look-ups that miss take: it saves the
// registers, blocks signals, changes stacks and calls dispatch(). Then it undoes all that, and jumps to
// `next`.

// The library's constructor. It calls translator_start() with its own arguments. Unless that gives NULL, it
// makes the thread current and takes the way to the dispatcher, with its return address in `pc`.
void backend_take_over(int count, char **arguments, char **environment);
Thread *translator_start(int count, char **arguments, char **environment);

// In a signal handler: the thread whose translated code, or way to or from the dispatcher, was interrupted.
// It may be anything if native code was.
Thread *backend_thread(ucontext_t *context);

// If the context is on the way to or from the dispatcher, puts it at an address in the cache or, with the
// program's state whole, at an original one; and returns true.
bool backend_leave_glue(const Thread *thread, ucontext_t *context);

// Gives the thread the registers that the kernel gives a handler, saves the vectors as they are now, and goes
// on from the call of dispatch(). `pc`, `exit` and `signal_mask` are set.
_Noreturn void backend_run_handler(Thread *thread, int number, siginfo_t *info, ucontext_t *context,
                                   uint64_t return_address);

// Makes rt_sigreturn with the program's stack pointer.
_Noreturn void backend_return_from_signal(Thread *thread);

// Makes the system call in the registers of `child`, with its stack pointer, and returns the result to the
// parent. The new task makes `child` current, stores its stack pointer there, calls dispatch_child() on that
// thread's own stack, and leaves as from dispatch().
long backend_clone(Thread *child);

// Whether the task that the call in its registers makes can be translated. If not, it goes on natively.
bool backend_can_follow(const Thread *child);

// Sets the registers as a system call that ends before `pc` leaves them.
void backend_end_system_call(Thread *thread, long result, uint64_t pc);

// If the generated code at `pc` only loads registers and jumps, as that of a closure or a nested function
// does, does the same to the thread and returns true.
bool backend_follow_trampoline(Thread *thread);

// ---- Translating. One thread at a time does it, while others run.

// False if the instruction cannot run from the cache. FLOW_TRAP is copied, and may go on to the next.
bool backend_decode(uint64_t pc, size_t available, Step *step);

// An instruction with FLOW_NEXT or FLOW_TRAP. This one starts with a mark of its own choice.
void backend_emit_step(Emitter *emitter, const Step *step);

// These return a site for backend_link(). `target` is NULL unless it is known already. With `is_exit`, the
// site will be linked again while other threads run it.
uint8_t *backend_emit_jump(Emitter *emitter, const uint8_t *target, bool is_exit);
uint8_t *backend_emit_branch(Emitter *emitter, const Step *step, const uint8_t *target, bool is_exit);
// What FLOW_CALL does besides its jump, which follows.
void backend_emit_call(Emitter *emitter, const Step *step);
// False if it is out of reach. It sees to the instruction cache.
bool backend_link(uint8_t *site, const uint8_t *target);

// Once a unit is written, and before anything leads to it.
void backend_end_unit(uint8_t *code, size_t size);

// Goes to the dispatcher with this in the thread's `exit`. Returns a site in it that is linked when the
// branch that leads here cannot reach, or NULL.
uint8_t *backend_emit_exit(Emitter *emitter, uint32_t exit);

// A return, or an indirect jump or call. It looks for its target's landing among those that are listed, and
// otherwise goes to the dispatcher with `exit` 0 and the target in `pc`. Traced code has a list of its own.
void backend_emit_indirect(Emitter *emitter, const Step *step);
// Takes a look-up of `pc` on to the code that follows. Returns what backend_list() takes.
uint8_t *backend_emit_landing(Emitter *emitter, uint64_t pc, RegisterSet live);
void backend_list(uint8_t *landing, uint64_t pc, bool is_traced);
// Empties both lists. Landings may then be listed again.
void backend_unlist_all(void);

// Makes the call unless it is watched; then it branches, from the site that it returns. An interrupted call
// may be started again, so the instruction needs emit_copy(), and the place after it emit_restart() of the
// next.
// Before the call, it stores its number and first argument in the thread's `last_call`.
uint8_t *backend_emit_system_call(Emitter *emitter, const Step *step);

// Adds 1 to the thread's counter. The common part picks the place in a block with the least cost.
unsigned backend_count_cost(RegisterSet live);
void backend_emit_count(Emitter *emitter, uint32_t counter, RegisterSet live);
// Before an ACCESS_REPEATED that does not stop early: adds the number of its rounds.
void backend_emit_count_rounds(Emitter *emitter, uint32_t counter, RegisterSet live);

// Before a step that has_countable_lanes(): adds the number of those that are active.
void backend_emit_count_lanes(Emitter *emitter, const Step *step, uint32_t counter);

// These two exist only where GUARDS_LOOPS. Branches, from the site that it returns, unless the guard holds.
uint8_t *backend_emit_guard(Emitter *emitter, const Guard *guard, RegisterSet live);
// Stands for the branch of a loop whose guard `is_renewed`, but is not taken unless the new mask is full.
void backend_emit_branch_if_full(Emitter *emitter, const uint8_t *target);

// Around a loop of one block, whose original is `size` bytes at `pc`. The first stores the register in the
// tally's `loop_start`, and may pad. The second adds induction_distance() to the counter, and calls
// emit_done() unless that is the last thing it does. `busy` is the registers that the loop uses.
void backend_emit_loop_start(Emitter *emitter, const Induction *induction, uint64_t pc, size_t size,
                             RegisterSet live);
void backend_emit_loop_end(Emitter *emitter, const Induction *induction, uint32_t counter, RegisterSet live,
                           RegisterSet busy);

// Branches, from the site that it returns, if the byte at this offset in the thread is not 0.
uint8_t *backend_emit_poll(Emitter *emitter, size_t offset, RegisterSet live);
// Adds a TraceEntry to the thread's `trace`, which has room. Only where TRACES_SCATTERED may the access be
// that: then it adds one for each lane, with operands from this one on.
void backend_emit_trace(Emitter *emitter, const Step *step, const Access *access, uint32_t operand);
