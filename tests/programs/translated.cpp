// Exceptions, in the manner of translated.c. Build it with -fnon-call-exceptions.
#include "translated.h"

#include <csignal>
#include <stdexcept>
#include <thread>
#include <vector>

extern "C" {
ADDER(in_destructor)
ADDER(in_catch)
}

static double destroyed, caught;

struct Guard {
    ~Guard()
    {
        destroyed += in_destructor(100);
    }
};

KERNEL static int descend(int depth)
{
    Guard guard;
    return depth ? descend(depth - 1) + 1 : std::vector<int>().at(0);
}

KERNEL static int load(const volatile int *address)
{
    Guard guard;
    return *address;
}

static void throw_and_catch()
{
    for (int depth = 0; depth < 20; depth++) {
        try {
            descend(depth);
        } catch (const std::out_of_range &) {
            caught += in_catch(1000);
        }
    }
}

int main()
{
    throw_and_catch();
    std::thread(throw_and_catch).join();
    std::signal(SIGSEGV, [](int) { throw std::runtime_error("thrown by a handler"); });
    try {
        load(nullptr);
    } catch (const std::runtime_error &error) {
        puts(error.what());
    }
    SAY_FLOPS(in_destructor, destroyed);
    SAY_FLOPS(in_catch, caught);
    return 3;
}
