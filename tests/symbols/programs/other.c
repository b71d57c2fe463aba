#include "mix.h"

void other(unsigned n)
{
    while (n--)
        middle(n);
    middle(n + 1);
    middle(n + 2);
}
