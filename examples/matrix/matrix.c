// One matrix multiplication, tuned in four steps. README.md follows them with `sonde roofline`.
//
//     cc -O3 -march=native -g matrix.c -o matrix
//     ./matrix [SIZE]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
typedef __m512d Vector;
#define BROADCAST _mm512_set1_pd
#define MULTIPLY_ADD(sum, a, b) _mm512_fmadd_pd(a, b, sum)
#elif defined(__FMA__)
#include <immintrin.h>
typedef __m256d Vector;
#define BROADCAST _mm256_set1_pd
#define MULTIPLY_ADD(sum, a, b) _mm256_fmadd_pd(a, b, sum)
#elif defined(__aarch64__)
#include <arm_neon.h>
typedef float64x2_t Vector;
#define BROADCAST vdupq_n_f64
#define MULTIPLY_ADD vfmaq_f64
#else
#include <emmintrin.h>
typedef __m128d Vector;
#define BROADCAST _mm_set1_pd
#define MULTIPLY_ADD(sum, a, b) _mm_add_pd(sum, _mm_mul_pd(a, b))
#endif

enum { BLOCK = 48, LANES = sizeof(Vector) / sizeof(double), TILE_ROWS = 4, TILE_VECTORS = 3 };

// Each adds a times b to c. All are n by n, and n is a multiple of BLOCK.
typedef void Multiply(size_t n, const double *a, const double *b, double *c);

// Going down a column of b, it uses 8 bytes of each cache line that it fetches.
static void naive(size_t n, const double *restrict a, const double *restrict b, double *restrict c)
{
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            double sum = c[i * n + j];
            for (size_t k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    }
}

// Along rows it uses whole lines and vectors, but goes through all of b for each row of c.
static void ordered(size_t n, const double *restrict a, const double *restrict b, double *restrict c)
{
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < n; j++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

// A block of b stays in L1 while every row of a meets it.
static void blocked(size_t n, const double *restrict a, const double *restrict b, double *restrict c)
{
    for (size_t top = 0; top < n; top += BLOCK)
        for (size_t left = 0; left < n; left += BLOCK)
            for (size_t i = 0; i < n; i++)
                for (size_t k = top; k < top + BLOCK; k++)
                    for (size_t j = left; j < left + BLOCK; j++)
                        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

// A tile of c stays in registers, so 7 loads feed 12 multiply-adds.
static inline void add_tile(size_t n, const double *a, const double *b, double *c)
{
    Vector sums[TILE_ROWS][TILE_VECTORS];
    for (size_t i = 0; i < TILE_ROWS; i++)
        for (size_t j = 0; j < TILE_VECTORS; j++)
            sums[i][j] = ((const Vector *)(c + i * n))[j];
    for (size_t k = 0; k < BLOCK; k++)
        for (size_t i = 0; i < TILE_ROWS; i++)
            for (size_t j = 0; j < TILE_VECTORS; j++)
                sums[i][j] =
                    MULTIPLY_ADD(sums[i][j], BROADCAST(a[i * n + k]), ((const Vector *)(b + k * n))[j]);
    for (size_t i = 0; i < TILE_ROWS; i++)
        for (size_t j = 0; j < TILE_VECTORS; j++)
            ((Vector *)(c + i * n))[j] = sums[i][j];
}

static void intrinsics(size_t n, const double *a, const double *b, double *c)
{
    for (size_t top = 0; top < n; top += BLOCK)
        for (size_t i = 0; i < n; i += TILE_ROWS)
            for (size_t j = 0; j < n; j += TILE_VECTORS * LANES)
                add_tile(n, a + i * n + top, b + top * n + j, c + i * n + j);
}

static double *new_matrix(size_t n, size_t period)
{
    double *matrix = aligned_alloc(64, n * n * sizeof *matrix);
    if (!matrix) {
        perror("matrix");
        exit(1);
    }
    for (size_t i = 0; i < n * n; i++)
        matrix[i] = (double)(i % period);
    return matrix;
}

// The faster steps go round more often, so that each has its share of the samples.
int main(int count, char **words)
{
    static const struct {
        const char *name;
        Multiply *multiply;
        int times;
    } steps[] = { { "naive", naive, 1 },
                  { "ordered", ordered, 4 },
                  { "blocked", blocked, 6 },
                  { "intrinsics", intrinsics, 14 } };
    size_t n = count > 1 ? strtoul(words[1], NULL, 10) : 960;
    if (!n || n % BLOCK || n > 100000) {
        fprintf(stderr, "usage: matrix [a multiple of %d]\n", BLOCK);
        return 2;
    }
    double *a = new_matrix(n, 7), *b = new_matrix(n, 5), *c = new_matrix(n, 1);
    for (size_t step = 0; step < sizeof steps / sizeof *steps; step++) {
        memset(c, 0, n * n * sizeof *c);
        for (int time = 0; time < steps[step].times; time++)
            steps[step].multiply(n, a, b, c);
        unsigned long long sum = 0;
        for (size_t i = 0; i < n * n; i++)
            sum += (unsigned long long)c[i] * (i % 3);
        printf("%-10s checksum %llu\n", steps[step].name, sum / (unsigned)steps[step].times);
    }
    free(a);
    free(b);
    free(c);
    return 0;
}
