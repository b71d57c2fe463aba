// short_loops KERNEL ROUNDS: numeric kernels that a counter in each round would slow. It prints a checksum.
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noipa))

enum { SIDE = 512, TILE = 32, IN_L1 = 1000, BODIES = 2048, ROWS = 40000, CELLS = SIDE * SIDE };

static double a[CELLS], b[CELLS], c[CELLS];
static int starts[ROWS + 1], columns[CELLS];

KERNEL static void dense(void)
{
    for (int kk = 0; kk < SIDE; kk += TILE)
        for (int jj = 0; jj < SIDE; jj += TILE)
            for (int i = 0; i < SIDE; i++)
                for (int k = kk; k < kk + TILE; k++)
                    for (int j = jj; j < jj + TILE; j++)
                        c[i * SIDE + j] += a[i * SIDE + k] * b[k * SIDE + j];
}

KERNEL static void triad_once(long length, double factor)
{
    for (long i = 0; i < length; i++)
        c[i] = a[i] + factor * b[i];
}

KERNEL static void triad(void)
{
    for (int i = 0; i < 100000; i++)
        triad_once(IN_L1, i);
}

KERNEL static void stencil(void)
{
    for (int sweep = 0; sweep < 200; sweep++) {
        const double *from = sweep % 2 ? c : a;
        double *to = sweep % 2 ? a : c;
        for (int row = 1; row < SIDE - 1; row++)
            for (int i = row * SIDE + 1; i < (row + 1) * SIDE - 1; i++)
                to[i] = (from[i - SIDE] + from[i - 1] + from[i + 1] + from[i + SIDE]) / 4;
    }
}

KERNEL static void sparse(void)
{
    for (int sweep = 0; sweep < 50; sweep++)
        for (int row = 0; row < ROWS; row++)
            for (int k = starts[row]; k < starts[row + 1]; k++)
                c[row] += a[k] * b[columns[k]];
}

KERNEL static void bodies(void)
{
    for (int i = 0; i < BODIES; i++)
        for (int j = 0; j < BODIES; j++) {
            double dx = a[j] - a[i], dy = b[j] - b[i], square = dx * dx + dy * dy;
            if (square > 0)
                c[i] += dx / (square * sqrt(square));
        }
}

KERNEL static void dgemm(void)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, a, SIDE, b, SIDE, 1, c, SIDE);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kernels[] = { { "dense", dense },   { "triad", triad },   { "stencil", stencil },
                    { "sparse", sparse }, { "bodies", bodies }, { "dgemm", dgemm } };
    for (int i = 0; i < CELLS; i++) {
        a[i] = drand48();
        b[i] = drand48();
        columns[i] = (int)(lrand48() % ROWS);
    }
    for (int row = 0; row < ROWS; row++)
        starts[row + 1] = starts[row] + 1 + (int)(lrand48() % 11);
    for (size_t i = 0; count == 3 && i < sizeof kernels / sizeof *kernels; i++)
        for (long round = strtol(words[2], NULL, 10); strcmp(words[1], kernels[i].name) == 0 && round--;)
            kernels[i].run();
    double sum = 0;
    for (int i = 0; i < CELLS; i++)
        sum += c[i];
    printf("%a\n", sum);
    return 0;
}
