// Havlak, "Nesting of reducible and irreducible loops" (1997), without its care for the second kind.
#include "recording/loops.h"

typedef struct {
    uint32_t first_edge, next_edge; // of those from it, and later of those to it
    uint32_t last_order;            // among its descendants in the search
    uint32_t outermost;             // a head around it that has been dealt with, or itself
} Node;

typedef struct {
    uint32_t count;
    GArray *edges;
    Node *nodes;
    Nesting *nestings;
    uint32_t *by_order, *stack;
} Search;

static int compare_sources(const void *a, const void *b)
{
    const Edge *first = a, *second = b;
    return first->from != second->from ? COMPARE(first->from, second->from) : COMPARE(first->to, second->to);
}

static void index_edges(Search *search)
{
    g_array_sort(search->edges, compare_sources);
    for (uint32_t node = 0, edge = 0; node <= search->count; node++) {
        while (edge < search->edges->len && g_array_index(search->edges, Edge, edge).from < node)
            edge++;
        search->nodes[node].first_edge = search->nodes[node].next_edge = edge;
    }
}

// NODE_NONE when it has no more.
static uint32_t next_neighbour(Search *search, uint32_t node)
{
    Node *at = &search->nodes[node];
    return at->next_edge < at[1].first_edge ? g_array_index(search->edges, Edge, at->next_edge++).to
                                            : NODE_NONE;
}

static void number_from(Search *search, uint32_t node, uint32_t *order)
{
    for (uint32_t depth = 0;; node = next_neighbour(search, search->stack[depth - 1])) {
        if (node == NODE_NONE) {
            search->nodes[search->stack[--depth]].last_order = *order - 1;
        } else if (search->nestings[node].order == NODE_NONE) {
            search->by_order[search->nestings[node].order = (*order)++] = node;
            search->stack[depth++] = node;
        }
        if (!depth)
            return;
    }
}

static bool descends(const Search *search, uint32_t node, uint32_t ancestor)
{
    uint32_t order = search->nestings[node].order;
    return order >= search->nestings[ancestor].order && order <= search->nodes[ancestor].last_order;
}

static uint32_t outermost(Node *nodes, uint32_t node)
{
    while (nodes[node].outermost != node)
        node = nodes[node].outermost = nodes[nodes[node].outermost].outermost;
    return node;
}

// Walks back from the head to the head. Inner loops are found first, and stand as one node.
static void gather_loop(Search *search, uint32_t head, const uint64_t *weights)
{
    uint32_t *latch = &search->nestings[head].latch, depth = 1;
    for (search->stack[0] = head; depth;) {
        uint32_t node = search->stack[--depth];
        search->nodes[node].next_edge = search->nodes[node].first_edge;
        for (uint32_t before; (before = next_neighbour(search, node)) != NODE_NONE;) {
            if (!descends(search, before, head))
                continue;
            if (node == head && (*latch == NODE_NONE || weights[before] > weights[*latch]))
                *latch = before;
            uint32_t member = outermost(search->nodes, before);
            if (member != head) {
                search->nestings[member].head = search->nodes[member].outermost = head;
                search->stack[depth++] = member;
            }
        }
    }
}

Nesting *loops_find(uint32_t node_count, const uint64_t *weights, GArray *edges)
{
    g_autofree Node *nodes = g_new(Node, node_count + 1);
    g_autofree uint32_t *by_order = g_new(uint32_t, node_count), *stack = g_new(uint32_t, node_count);
    Search search = { node_count, edges, nodes, g_new(Nesting, node_count), by_order, stack };
    for (uint32_t node = 0; node < node_count; node++) {
        search.nestings[node] = (Nesting){ NODE_NONE, NODE_NONE, NODE_NONE };
        nodes[node].outermost = node;
    }
    index_edges(&search);
    for (uint32_t node = 0, order = 0; node < node_count; node++)
        number_from(&search, node, &order);

    ARRAY_FOR_EACH(Edge, edge, edges)
        *edge = (Edge){ edge->to, edge->from };
    index_edges(&search);
    for (uint32_t order = node_count; order-- > 0;)
        gather_loop(&search, by_order[order], weights);
    return search.nestings;
}
