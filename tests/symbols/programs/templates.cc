#include <algorithm>
#include <functional>
#include <vector>

volatile int sink;

namespace
{
struct Counter {
    __attribute__((always_inline)) void add(int n)
    {
        sink = sink + n;
    }
};
} // namespace

enum class Order { up, down };

template <Order order> __attribute__((noinline)) void arrange(std::vector<int> &numbers)
{
    std::sort(numbers.begin(), numbers.end(),
              [](int a, int b) { return order == Order::up ? a < b : a > b; });
}

int main(int argc, char **)
{
    std::vector<int> numbers(100, argc);
    arrange<Order::up>(numbers);
    arrange<Order::down>(numbers);
    std::function<void(int)> call = [](int n) { Counter().add(n); };
    std::for_each(numbers.begin(), numbers.end(), std::ref(call));
}
