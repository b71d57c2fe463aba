// Its twin is the same, optimised.
#include "twin.h"

int main(void)
{
    FOR_A_WHILE work(1000000);
    return 0;
}
