// The standard library's locks, each held for 20 ms while the main thread waits.
#include <atomic>
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>

namespace store
{

std::mutex table_lock;
std::shared_mutex index_lock;
std::condition_variable changed;
std::atomic<int> step;

template <class Lock> void slow_update(Lock &lock)
{
    std::lock_guard<Lock> guard(lock);
    for (step = 1; step == 1;)
        std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

template <class Lock> void quick_lookup(Lock &lock)
{
    std::thread holder([&] { slow_update(lock); });
    while (step != 1)
        std::this_thread::yield();
    step = 0;
    std::lock_guard<Lock> guard(lock);
    holder.join();
}

} // namespace store

int main()
{
    store::quick_lookup(store::table_lock);
    store::quick_lookup(store::index_lock);
    store::quick_lookup(*std::make_unique<std::recursive_mutex>());
    std::unique_lock<std::mutex> guard(store::table_lock);
    store::changed.wait_for(guard, std::chrono::milliseconds(20));
    std::promise<int>().get_future().wait_for(std::chrono::milliseconds(20));
}
