#include "twin.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

struct Node {
    Node *next;
    long value, rest[6];
};

int main(int count, char **)
{
    std::vector<Node> nodes(1 << 17);
    std::vector<unsigned> order(nodes.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::minstd_rand());
    for (size_t i = 1; i < order.size(); i++)
        nodes[order[i - 1]].next = &nodes[order[i]];
    std::vector<long> values(nodes.size());
    FOR_SECONDS(0.8) {
        long sum = 0;
        if (count > 1)
            sum = std::accumulate(values.begin(), values.end(), 0L);
        else
            for (const Node *node = &nodes[order[0]]; node; node = node->next) // FAULT
                sum += node->value;
        KEEP(sum);
    }
}
