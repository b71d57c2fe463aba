#include "twin.h"

#include <vector>

constexpr size_t side = 512;

int main(int count, char **)
{
    std::vector<double> a(side * side, 1), b = a, c = a;
    size_t i = 0;
    FOR_SECONDS(BRIEFLY) {
        for (size_t outer = 0; outer < side; outer++) {
            double sum = 0, scale = a[i * side + outer];
            if (count > 1)
                for (size_t j = 0; j < side; j++)
                    c[i * side + j] += scale * b[outer * side + j];
            else
                for (size_t k = 0; k < side; k++) // FAULT
                    sum += a[i * side + k] * b[k * side + outer];
            c[i * side + outer] += sum;
        }
        KEEP(c.data());
        i = (i + 1) % side;
    }
}
