// Its twin is the same, optimised.
#include "twin.h"

#include <algorithm>
#include <random>
#include <vector>

int main()
{
    std::vector<unsigned> keys(5000);
    std::minstd_rand random;
    FOR_SECONDS(BRIEFLY) {
        std::generate(keys.begin(), keys.end(), std::ref(random));
        std::sort(keys.begin(), keys.end());
    }
}
