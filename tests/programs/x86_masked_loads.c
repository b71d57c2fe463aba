// Nearly all of its bytes are those of masked loads with one lane active, and none of its arithmetic is
// masked.
#include <immintrin.h>

__attribute__((target("avx"))) int main(void)
{
    static double lanes[4];
    __m256d sum = _mm256_setzero_pd();
    for (int round = 0; round < 10000000; round++) {
        __m256i mask = _mm256_set_epi64x(0, 0, 0, -1);
        __asm__ volatile("" : "+x"(mask) : "r"(lanes) : "memory");
        sum = _mm256_add_pd(sum, _mm256_maskload_pd(lanes, mask));
    }
    return _mm256_cvtsd_f64(sum) != 0;
}
