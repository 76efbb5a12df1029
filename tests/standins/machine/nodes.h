/* The work of a graph, and its dependencies. Each stream of a capture is one branch of the graph.
 */
#ifndef MACHINE_NODES_H
#define MACHINE_NODES_H

#include "standins/machine/queue.h"

enum {
    MOST_BRANCHES = 64
};

/* What is known to have run at some point of a graph: so many nodes of each branch. */
typedef struct progress {
    uint32_t node_counts[MOST_BRANCHES];
    uint32_t depth; /* the length of the longest chain of nodes up to that point */
} progress;

typedef struct node {
    step work;
    size_t branch;
    progress reached; /* once it has run */
} node;

void progress_merge(progress *into, const progress *other);

/* Puts the nodes in the order in which a launch runs them. Parallel branches take turns, and the
 * branch that joined last goes first, so that code which relies on the order of capture fails. */
void nodes_schedule(node *nodes, size_t count);
/* Aborts if two scheduled nodes use the same memory, one writes it, and neither depends on the
 * other. One schedule cannot show every such race as wrong data. */
void nodes_check_races(const node *nodes, size_t count);

#endif
