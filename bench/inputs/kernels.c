// Numeric kernels with different appetites for memory: kernels ROUNDS.
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noipa))

enum { SIDE = 384, GRID = 1500, STREAM = 6 << 20, SPARSE_ROWS = 300000, PER_ROW = 12 };

KERNEL static void multiply(double (*a)[SIDE], double (*b)[SIDE], double (*c)[SIDE])
{
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            double sum = 0;
            for (int k = 0; k < SIDE; k++)
                sum += a[i][k] * b[k][j];
            c[i][j] = sum;
        }
}

KERNEL static void smooth(double (*restrict from)[GRID], double (*restrict to)[GRID])
{
    for (int i = 1; i < GRID - 1; i++)
        for (int j = 1; j < GRID - 1; j++)
            to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
}

KERNEL static void triad(double *restrict a, const double *restrict b, const double *restrict c)
{
    for (int i = 0; i < STREAM; i++)
        a[i] = b[i] + 3 * c[i];
}

KERNEL static void sparse(const int *columns, const double *values, const double *x, double *y)
{
    for (int row = 0; row < SPARSE_ROWS; row++) {
        double sum = 0;
        for (int k = row * PER_ROW; k < (row + 1) * PER_ROW; k++)
            sum += values[k] * x[columns[k]];
        y[row] = sum;
    }
}

KERNEL static void *numbers(size_t count)
{
    double *block = aligned_alloc(64, count * sizeof *block);
    for (size_t i = 0; i < count; i++)
        block[i] = (double)(int)(i & 7);
    return block;
}

int main(int count, char **words)
{
    double *a = numbers(STREAM), *b = numbers(STREAM), *c = numbers(STREAM);
    void *from = numbers((size_t)GRID * GRID), *to = numbers((size_t)GRID * GRID);
    int *columns = numbers((size_t)SPARSE_ROWS * PER_ROW / 2);
    for (unsigned i = 0, state = 1; i < SPARSE_ROWS * PER_ROW; i++)
        columns[i] = (int)(((state = state * 1664525 + 1013904223) >> 8) % SPARSE_ROWS);
    for (long round = count > 1 ? strtol(words[1], NULL, 10) : 1; round > 0; round--) {
        multiply((void *)b, (void *)c, (void *)a);
        smooth(from, to);
        smooth(to, from);
        triad(a, b, c);
        sparse(columns, b, c, a);
    }
    printf("%g\n", a[1]);
    return 0;
}
