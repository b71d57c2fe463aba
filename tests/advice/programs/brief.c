// Works for 5 ms of CPU time, its start included.
#include <time.h>

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 200)
        continue;
    return 0;
}
