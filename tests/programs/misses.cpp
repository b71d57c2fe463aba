// Data that C++'s containers and operator new allocate.
#include <ctime>
#include <vector>

struct Node {
    Node *next;
    long padding[6];
};

int main()
{
    const unsigned long count = 1 << 18;
    std::vector<Node *> nodes(count);
    for (Node *&node : nodes)
        node = new Node; // a node
    for (unsigned long i = 0; i < count; i++)
        nodes[i]->next = nodes[(i * 100005 + 7) % count];
    std::vector<unsigned long> indexes;
    for (unsigned long i = 0; i < 4 * count; i++)
        indexes.push_back((i * 100005 + 7) % (4 * count)); // the vector

    Node *node = nodes[0];
    unsigned long index = 0;
    while (std::clock() < CLOCKS_PER_SEC * 3 / 10) {
        for (int i = 0; i < 50000; i++)
            node = node->next;
        for (int i = 0; i < 100000; i++)
            index = indexes[index];
    }
    return !node && !index;
}
