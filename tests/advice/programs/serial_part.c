#include "twin.h"

int main(int count, char **words)
{
    FOR_SECONDS(BRIEFLY) {
        work(count > 1 ? 0 : 20000000);
#pragma omp parallel for schedule(dynamic)
        for (int piece = 0; piece < (count > 1 ? 220 : 20); piece++)
            work(100000);
    }
    return !words;
}
