// A third of its time in each of two overloads, and a third in throwing exceptions.
#include "burn.h"

#include <stdexcept>

namespace shapes
{
template <typename Number> struct Grid {
    KEPT static void fill(int)
    {
        BURN(150);
    }

    KEPT static void fill(const char *)
    {
        BURN(150.001);
    }
};
} // namespace shapes

KEPT void thrower(int depth)
{
    if (depth == 0)
        throw std::runtime_error("thrown");
    thrower(depth - 1);
    STAY();
}

KEPT void catcher()
{
    UNTIL_USED(150)
    for (int i = 0; i < 20; i++)
        try {
            thrower(3);
        } catch (const std::exception &) {
        }
}

int main(int argc, char **argv)
{
    shapes::Grid<double>::fill(argc);
    shapes::Grid<double>::fill(*argv);
    catcher();
}
