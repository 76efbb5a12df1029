/* Happens-before by brute force: a node for each call, and a graph search for each query. The
 * library's checker uses another algorithm, so the two are unlikely to share a bug. */
#ifndef ORACLE_GRAPH_H
#define ORACLE_GRAPH_H

#include <stdbool.h>

#include "call.h"

enum {
    HOST = -2, /* the owner of the nodes that stand for syncs */
    MOST_NODES = 2 * MOST_CALLS
};

typedef struct graph_node {
    int owner;     /* a stream, or HOST */
    int before[3]; /* nodes, or NONE */
} graph_node;

typedef struct graph {
    int count;
    graph_node nodes[MOST_NODES];
} graph;

typedef struct node_set {
    bool has[MOST_NODES];
} node_set;

int graph_add(graph *order, graph_node node);

/* The nodes that happen before `node`, which need not be in the graph. With `only` other than NONE,
 * paths may pass through no stream but that one and the node's own. */
void graph_search(const graph *order, graph_node node, int only, node_set *out);

#endif
