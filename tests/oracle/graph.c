#include "graph.h"

#include <string.h>

int graph_add(graph *order, graph_node node)
{
    order->nodes[order->count] = node;
    return order->count++;
}

void graph_search(const graph *order, graph_node node, int only, node_set *out)
{
    memset(out->has, 0, (size_t)order->count * sizeof *out->has);
    const graph_node *pending[MOST_NODES + 1];
    size_t count = 0;
    pending[count++] = &node;
    while (count > 0) {
        const graph_node *at = pending[--count];
        for (size_t i = 0; i < COUNT(at->before); i++) {
            int next = at->before[i];
            if (next == NONE || out->has[next])
                continue;
            int owner = order->nodes[next].owner;
            if (only != NONE && owner != only && owner != node.owner && owner != HOST)
                continue;
            out->has[next] = true;
            pending[count++] = &order->nodes[next];
        }
    }
}
