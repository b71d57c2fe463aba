// Its twin is the same, optimised.
#include "twin.h"

int main(void)
{
    FOR_SECONDS(BRIEFLY)
        work(1000000);
    return 0;
}
