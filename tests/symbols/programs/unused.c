#include "mix.h"

#define FOUR_TIMES(statement) statement statement statement statement

void unused(unsigned n);

// Long enough to reach over real code, once a linker has discarded it and moved its lines to address 0.
void unused(unsigned n)
{
    FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(middle(n); middle(n + 1); middle(n + 2);))))
}
