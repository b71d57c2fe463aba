// Sums a grid along its rows, or down its columns. The work is the same, and the misses are not:
//
//     cc -O2 -g -DBY_COLUMN grid.c -o grid && sonde miss -o columns ./grid
//     cc -O2 -g grid.c -o grid && sonde miss -o rows ./grid
//     sonde diff columns rows
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 4000 };

#ifndef PASSES
#define PASSES 10
#endif

#ifdef BY_COLUMN
#define CELL(outer, inner) grid[inner][outer]
#else
#define CELL(outer, inner) grid[outer][inner]
#endif

__attribute__((noinline)) static double sum(double (*grid)[SIDE])
{
    double total = 0;
    for (int outer = 0; outer < SIDE; outer++)
        for (int inner = 0; inner < SIDE; inner++)
            total += CELL(outer, inner);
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
