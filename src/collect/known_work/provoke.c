#include "collect/known_work/known_work.h"

#include "base/common.h"

#include <sys/mman.h>

// Writes the line back and drops it from every cache, however large.
static void evict(const volatile void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("clflush (%0); mfence" : : "r"(address) : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("dc civac, %0; dsb ish" : : "r"(address) : "memory");
#endif
}

// No TLB knows a new mapping.
static void miss_caches_and_tlbs(void)
{
    enum { PAGES = 16, ROUNDS = 8 };
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    volatile char *bytes = memory;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t at = 0; at < PAGES * page; at += page) {
            bytes[at]++;
            evict(bytes + at);
        }
    }
    munmap(memory, PAGES * page);
}

// The seed changes, or a predictor would learn the sequence over several calls.
static void mispredict_and_calculate(void)
{
    enum { BRANCHES = 2000 };
    volatile double wide = 1;
    volatile float narrow = 1;
    uint64_t random = monotonic_ns();
    for (int i = 0; i < BRANCHES; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        if (random >> 63)
            wide = wide * 0.5 + 1;
        else
            narrow = narrow / 3 + 1;
    }
}

void known_work_provoke(void)
{
    miss_caches_and_tlbs();
    mispredict_and_calculate();
}
