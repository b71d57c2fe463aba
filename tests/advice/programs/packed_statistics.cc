#include "twin.h"

#include <atomic>
#include <thread>

struct alignas(128) Statistics {
    std::atomic<long> hits, misses;
    alignas(128) std::atomic<long> misses_apart;
} statistics;

static void tally(std::atomic<long> *counter)
{
    take_own_cpu();
    FOR_SECONDS(BRIEFLY)
        for (int i = 0; i < 10000; i++)
            ++*counter;
}

int main(int count, char **)
{
    std::thread other(tally, count > 1 ? &statistics.misses_apart : &statistics.misses);
    tally(&statistics.hits);
    other.join();
}
