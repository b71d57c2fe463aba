#include "twin.h"

#include <string.h>

enum { SIDE = 1024 };
static long grid[SIDE][SIDE];

int main(int count, char **words)
{
    memset(grid, 1, sizeof grid);
    FOR_SECONDS(BRIEFLY) {
        long sum = 0;
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++) // FAULT
                sum += count > 1 ? grid[i][j] : grid[j][i];
        KEEP(sum);
    }
    return !words;
}
