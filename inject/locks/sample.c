// A wait as long as the period always has its stack sent. A shorter one has that chance, and then stands for
// a whole period. So each stack's expected sum is the time that it waited.
#include "inject/locks/locks.h"

// A lock has a shorter period until it has been waited for during so many.
enum { EARLY_PERIODS = 64 };

void sample_stack(const Lock *lock, bool is_holder, Episode episode)
{
    LockTable *table = program.table;
    uint64_t period_ns = LOAD(table->period_ns), early_ns = episode.total_ns / EARLY_PERIODS;
    bool is_early = episode.waited_ns < period_ns && early_ns < period_ns && LOAD(table->early_samples) > 0;
    period_ns = is_early ? early_ns : period_ns;
    bool is_sure = episode.waited_ns >= period_ns;
    if (!is_sure && random_bits() * period_ns >> 32 >= episode.waited_ns)
        return;

    table->early_samples -= is_early;
    Message *message = message_claim(MESSAGE_SAMPLE);
    if (!message)
        return;
    MessageHead *head = &message->head;
    double scale = is_sure ? 1 : (double)period_ns / (double)episode.waited_ns;
    head->value = is_sure ? episode.waited_ns : period_ns;
    head->details[DETAIL_LOCK] = (uint64_t)(lock - table->locks);
    head->details[DETAIL_IS_HOLDER] = is_holder;
    head->details[DETAIL_HOLDS] = (uint64_t)((double)episode.holds * scale + 0.5);
    head->details[DETAIL_HELD_NS] = (uint64_t)((double)episode.held_ns * scale);
    const Taking *taking = taking_of(lock->address);
    head->tail_caller = is_holder && taking->address == lock->address ? taking->caller : 0;
    message_mark(head, stack_mark());
    message_send_with_stack(message);
    // A jump in place of that call would give up the frame that was marked.
    atomic_signal_fence(memory_order_seq_cst);
}
