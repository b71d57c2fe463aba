// `numeric KERNEL SCALE` prints the operations that the kernel's source has it do, and its CPU seconds.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL __attribute__((noinline, noipa)) static

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
            const int *, const double *, const int *, const double *, double *, const int *);

enum { ORDER = 600, ROWS = 400000, ROW_ENTRIES = 13, SIDE = 160, BODIES = 2000, BLAS_ORDER = 1200 };
enum { NUMBERS = ROWS * ROW_ENTRIES };

static double a[NUMBERS], b[NUMBERS], c[NUMBERS];
static int columns[NUMBERS], row_starts[ROWS + 1];

// Gaussian elimination, with no pivots.
KERNEL size_t dense(void)
{
    memcpy(c, a, sizeof *c * ORDER * ORDER);
    size_t flops = 0;
    for (size_t k = 0; k < ORDER; k++) {
        for (size_t i = k + 1; i < ORDER; i++) {
            double factor = c[i * ORDER + k] / c[k * ORDER + k];
            for (size_t j = k + 1; j < ORDER; j++)
                c[i * ORDER + j] -= factor * c[k * ORDER + j];
        }
        flops += (ORDER - k - 1) * (1 + 2 * (ORDER - k - 1));
    }
    return flops;
}

// A matrix in compressed rows, times a vector.
KERNEL size_t sparse(void)
{
    for (size_t row = 0; row < ROWS; row++) {
        double sum = c[row];
        for (int entry = row_starts[row]; entry < row_starts[row + 1]; entry++)
            sum += a[entry] * b[columns[entry]];
        c[row] = sum;
    }
    return 2 * (size_t)row_starts[ROWS];
}

KERNEL size_t stencil(void)
{
    const size_t plane = (size_t)SIDE * SIDE, inner = SIDE - 2;
    for (size_t z = 1; z <= inner; z++)
        for (size_t y = 1; y <= inner; y++)
            for (size_t i = z * plane + y * SIDE + 1, end = i + inner; i < end; i++)
                c[i] = 0.4 * b[i] +
                       0.1 * (b[i - 1] + b[i + 1] + b[i - SIDE] + b[i + SIDE] + b[i - plane] + b[i + plane]);
    return 8 * inner * inner * inner;
}

KERNEL size_t n_body(void)
{
    const double *x = b, *y = x + BODIES, *z = y + BODIES;
    for (size_t i = 0; i < BODIES; i++) {
        double ax = c[3 * i], ay = c[3 * i + 1], az = c[3 * i + 2];
        for (size_t j = 0; j < BODIES; j++) {
            double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            double square = dx * dx + dy * dy + dz * dz + 0.01;
            double pull = a[j] / (square * sqrt(square));
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        c[3 * i] = ax;
        c[3 * i + 1] = ay;
        c[3 * i + 2] = az;
    }
    return 18 * (size_t)BODIES * BODIES;
}

// The library does a little more than the textbook's count.
KERNEL size_t library(void)
{
    int n = BLAS_ORDER;
    double one = 1;
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &one, c, &n);
    return 2 * (size_t)n * (size_t)n * (size_t)n;
}

static void fill(void)
{
    unsigned state = 1;
    for (int i = 0; i < NUMBERS; i++) {
        state = state * 1664525 + 1013904223;
        a[i] = (state >> 20) / 4096.0 + (i % (ORDER + 1) ? 0 : ORDER);
        b[i] = (state >> 8 & 4095) / 4096.0;
        c[i] = 1;
        columns[i] = (i / ROW_ENTRIES + (int)(state >> 18)) % ROWS;
    }
    for (int row = 0; row < ROWS; row++)
        row_starts[row + 1] = row_starts[row] + ROW_ENTRIES - row % 5;
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        size_t (*run)(void);
        int turns;
    } kernels[] = { { "dense", dense, 150 },
                    { "sparse", sparse, 500 },
                    { "stencil", stencil, 600 },
                    { "n_body", n_body, 250 },
                    { "library", library, 40 } };
    for (size_t i = 0; count == 3 && i < sizeof kernels / sizeof *kernels; i++) {
        if (strcmp(words[1], kernels[i].name) != 0)
            continue;
        fill();
        size_t flops = 0;
        clock_t start = clock();
        for (int turn = 0; turn < kernels[i].turns * strtod(words[2], NULL); turn++)
            flops += kernels[i].run();
        printf("%zu %f\n", flops, (double)(clock() - start) / CLOCKS_PER_SEC);
        return 0;
    }
    return 2;
}
