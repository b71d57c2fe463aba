// Kernels whose work is fixed by their source. `flops MILLISECONDS KERNEL...` repeats each for so much CPU
// time, and prints its name and how often it ran. Build it with -fno-tree-vectorize -ffp-contract=off.
#include "inject/regions/roofline_events.h"

#include <immintrin.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KERNEL __attribute__((noinline, noipa)) static

enum { LENGTH = 1024, LINE_DOUBLES = 8, BATCH = 200 };

static __thread double x[LENGTH] __attribute__((aligned(64))), y[LENGTH] __attribute__((aligned(64)));
static double *large;
static size_t large_length;
static volatile double sink;
static double limit_s;

KERNEL void scalar(const double *from, double *to)
{
    for (size_t i = 0; i < LENGTH; i++) { // one at a time
        double product = 3 * from[i];
        to[i] += product; // its last line
    }
}

KERNEL void singles(const double *from, double *to)
{
    for (size_t i = 0; i < LENGTH / 2; i++) // four floats at a time
        ((__m128 *)to)[i] += 3 * ((const __m128 *)from)[i];
}

__attribute__((target("avx2,fma"))) KERNEL void fused(const double *from, double *to)
{
    for (size_t i = 0; i < LENGTH / 4; i++) // four doubles at a time
        ((__m256d *)to)[i] =
            _mm256_fmadd_pd(_mm256_set1_pd(3), ((const __m256d *)from)[i], ((__m256d *)to)[i]);
}

KERNEL double polynomial(double at)
{
    double square = at * at;
    return ((((((square + at) * at + square) * at + square) * at + square) * at + square) * at + square) * at;
}

KERNEL void calls(const double *from, double *to)
{
    for (size_t i = 0; i < LENGTH; i++)
        to[0] = polynomial(to[0] * from[i]);
}

KERNEL void stream(const double *from, double *to)
{
    double sum = *from;
    for (size_t i = 0; i < large_length; i++) // through all of it
        sum += large[i];
    *to = sum;
}

KERNEL void stride(const double *from, double *to)
{
    double sum = *from;
    for (size_t i = 0; i < large_length; i += LINE_DOUBLES) // one number of each line
        sum += large[i];
    *to = sum;
}

static const struct {
    const char *name;
    void (*run)(const double *, double *);
    int batch;
} kernels[] = { { "scalar", scalar, BATCH },    { "singles", singles, BATCH }, { "fused", fused, BATCH },
                { "calls", calls, BATCH / 20 }, { "stream", stream, 1 },       { "stride", stride, 1 } };

static double cpu_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// As in "scalar", or "scalar=50" for so many batches whatever they take.
static void *repeat(void *word)
{
    const char *count = strchr(word, '=');
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        if (strncmp(word, kernels[i].name, strlen(kernels[i].name)) != 0)
            continue;
        long batches = 0;
        for (double end_s = cpu_s() + limit_s; count ? batches < atol(count + 1) : cpu_s() < end_s;
             batches++) {
            ROOFLINE_EVENTS_START_REGION(kernels[i].name);
            for (int turn = 0; turn < kernels[i].batch; turn++)
                kernels[i].run(x, y);
            ROOFLINE_EVENTS_STOP_REGION(kernels[i].name);
        }
        sink = y[0];
        dprintf(STDOUT_FILENO, "%s %ld\n", kernels[i].name, batches * kernels[i].batch);
    }
    return NULL;
}

// A kernel's name may follow "thread:" or "child:". LARGE_BYTES is what `stream` and `stride` go through.
int main(int count, char **words)
{
    const char *bytes = getenv("LARGE_BYTES");
    large_length = bytes ? strtoul(bytes, NULL, 10) / sizeof *large : 1;
    large = malloc(large_length * sizeof *large);
    memset(large, 0x3f, large_length * sizeof *large);
    limit_s = atof(words[1]) / 1000;
    ROOFLINE_EVENTS_INIT;
    for (int i = 2; i < count; i++) {
        pthread_t thread;
        if (strncmp(words[i], "thread:", 7) == 0) {
            pthread_create(&thread, NULL, repeat, words[i] + 7);
            pthread_join(thread, NULL);
        } else if (strncmp(words[i], "child:", 6) != 0) {
            repeat(words[i]);
        } else if (fork() == 0) {
            _exit(repeat(words[i] + 6) != NULL);
        } else {
            wait(NULL);
        }
    }
    ROOFLINE_EVENTS_FINALIZE;
    return 0;
}
