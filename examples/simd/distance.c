// Finds the closest of many vectors, as a search engine does: with a plain loop, and with AVX2 or NEON.
// README.md compares the two.
//
//     cc -O2 -g -march=native distance.c -o plain
//     cc -O2 -g -march=native -DSIMD distance.c -o simd
#include <stdio.h>

enum { DIMENSIONS = 256, VECTORS = 400, QUERIES = 20000 };

#ifndef SIMD

// Each addition waits for the last. The compiler must keep their order, as another would round differently.
static float distance(const float *a, const float *b)
{
    float sum = 0;
    for (int i = 0; i < DIMENSIONS; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
}

#elif defined(__aarch64__)
#include <arm_neon.h>

static inline float32x4_t add_squares(float32x4_t sum, const float *a, const float *b)
{
    float32x4_t difference = vsubq_f32(vld1q_f32(a), vld1q_f32(b));
    return vfmaq_f32(sum, difference, difference);
}

// Four sums of four lanes each, which do not wait for one another.
static float distance(const float *a, const float *b)
{
    float32x4_t s0 = vdupq_n_f32(0), s1 = s0, s2 = s0, s3 = s0;
    for (int i = 0; i < DIMENSIONS; i += 16) {
        s0 = add_squares(s0, a + i, b + i);
        s1 = add_squares(s1, a + i + 4, b + i + 4);
        s2 = add_squares(s2, a + i + 8, b + i + 8);
        s3 = add_squares(s3, a + i + 12, b + i + 12);
    }
    return vaddvq_f32(vaddq_f32(vaddq_f32(s0, s1), vaddq_f32(s2, s3)));
}

#else
#include <immintrin.h>

static inline __m256 add_squares(__m256 sum, const float *a, const float *b)
{
    __m256 difference = _mm256_sub_ps(_mm256_loadu_ps(a), _mm256_loadu_ps(b));
    return _mm256_fmadd_ps(difference, difference, sum);
}

// Four sums of eight lanes each, which do not wait for one another.
static float distance(const float *a, const float *b)
{
    __m256 s0 = _mm256_setzero_ps(), s1 = s0, s2 = s0, s3 = s0;
    for (int i = 0; i < DIMENSIONS; i += 32) {
        s0 = add_squares(s0, a + i, b + i);
        s1 = add_squares(s1, a + i + 8, b + i + 8);
        s2 = add_squares(s2, a + i + 16, b + i + 16);
        s3 = add_squares(s3, a + i + 24, b + i + 24);
    }
    __m256 eight = _mm256_add_ps(_mm256_add_ps(s0, s1), _mm256_add_ps(s2, s3));
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

#endif

static _Alignas(64) float vectors[VECTORS][DIMENSIONS], query[DIMENSIONS];

static int closest(void)
{
    int best = 0;
    float least = 1e30F;
    for (int i = 0; i < VECTORS; i++) {
        float found = distance(vectors[i], query);
        best = found < least ? i : best;
        least = found < least ? found : least;
    }
    return best;
}

// Small whole numbers, so that both versions give the same sums.
static float next_number(void)
{
    static unsigned state = 1;
    state = state * 1664525 + 1013904223;
    return (float)(state >> 28);
}

int main(void)
{
    for (int i = 0; i < VECTORS; i++)
        for (int j = 0; j < DIMENSIONS; j++)
            vectors[i][j] = next_number();
    long checksum = 0;
    for (int i = 0; i < QUERIES; i++) {
        query[i % DIMENSIONS] = next_number();
        checksum += closest();
    }
    printf("checksum %ld\n", checksum);
    return 0;
}
