#include "collect/accesses/lender.h"

enum { LOANS_MAX = 1 << 14, DEPTH_MAX = 256 };

typedef struct {
    size_t depth;
    bool is_whole;
    Id frames[]; // innermost first
} Loan;

void lender_clear(Lender *lender)
{
    INT_MAP_FOR_EACH(slot, &lender->loans)
        g_free((Loan *)slot->value);
    int_map_clear(&lender->loans);
}

void lender_keep(Lender *lender, uint32_t tid, const Walk *walk)
{
    // Without bounds, it is all the code of a module that has no name.
    const Routine *routine = walk->sites[0]->routine;
    if (!routine->size)
        return;
    if (lender->loans.count >= LOANS_MAX)
        lender_clear(lender);
    uint64_t key = int_map_pair(tid, routine->symbol);
    size_t depth = MIN(walk->depth, DEPTH_MAX);
    Loan *loan = g_realloc((Loan *)int_map_get(&lender->loans, key), sizeof *loan + depth * sizeof(Id));
    *loan = (Loan){ depth, walk->is_whole && depth == walk->depth };
    for (size_t i = 0; i < depth; i++)
        loan->frames[i] = walk->sites[i]->frame;
    int_map_set(&lender->loans, key, (uint64_t)loan);
}

Id lender_stack(Lender *lender, Writer *writer, uint32_t tid, const Site *site)
{
    Loan *loan = (Loan *)int_map_get(&lender->loans, int_map_pair(tid, site->routine->symbol));
    if (!loan)
        return writer_stack(writer, &site->frame, 1, false);
    loan->frames[0] = site->frame;
    return writer_stack(writer, loan->frames, loan->depth, loan->is_whole);
}
