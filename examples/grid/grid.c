// Sums a grid along its rows or, with -DBY_COLUMN, down its columns. The work is the same, and the misses
// are not.
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 4000 };

#ifndef PASSES
#define PASSES 10
#endif

__attribute__((noinline)) static double sum(double (*grid)[SIDE])
{
    double total = 0;
#ifdef BY_COLUMN
    for (int column = 0; column < SIDE; column++)
        for (int row = 0; row < SIDE; row++)
#else
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
#endif
            total += grid[row][column];
    return total;
}

int main(void)
{
    double(*grid)[SIDE] = malloc(SIDE * sizeof *grid);
    if (!grid)
        return 1;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            grid[row][column] = row + column;

    double total = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        grid[pass][pass]++;
        total += sum(grid);
    }
    printf("%.0f\n", total);
    free(grid);
    return 0;
}
