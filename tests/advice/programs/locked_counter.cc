#include "twin.h"

#include <mutex>
#include <thread>

static std::mutex guard;
static long total;

static void tally(long batch)
{
    take_own_cpu();
    FOR_SECONDS(BRIEFLY) {
        for (long done = 0; done < 100000; done += batch) {
            work(batch);
            std::lock_guard<std::mutex> held(guard);
            total += batch;
        }
    }
}

int main(int count, char **)
{
    std::thread other(tally, count > 1 ? 100000 : 1);
    tally(count > 1 ? 100000 : 1);
    other.join();
    return !total;
}
