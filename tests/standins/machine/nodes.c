/* Orders a graph's nodes, and finds races between its branches. */
#include "standins/machine/nodes.h"

#include <stdlib.h>

void progress_merge(progress *into, const progress *other)
{
    for (size_t i = 0; i < MOST_BRANCHES; i++)
        if (into->node_counts[i] < other->node_counts[i])
            into->node_counts[i] = other->node_counts[i];
    if (into->depth < other->depth)
        into->depth = other->depth;
}

/* A node is deeper than all that it depends on, and no two of one branch are equally deep. */
static int compare_turns(const void *left, const void *right)
{
    const node *a = left, *b = right;
    if (a->reached.depth != b->reached.depth)
        return a->reached.depth < b->reached.depth ? -1 : 1;
    return (a->branch < b->branch) - (a->branch > b->branch);
}

void nodes_schedule(node *nodes, size_t count)
{
    if (count)
        qsort(nodes, count, sizeof *nodes, compare_turns);
}

static bool depends_on(const node *later, const node *earlier)
{
    return later->reached.node_counts[earlier->branch] >=
           earlier->reached.node_counts[earlier->branch];
}

static bool overlaps(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return a && b && (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

static void check_write(const step *writer, const step *other)
{
    if (overlaps(writer->dst, writer->bytes, other->dst, other->bytes) ||
        overlaps(writer->dst, writer->bytes, other->src, other->bytes))
        misuse("parallel branches of the graph race for the %zu bytes at %p", writer->bytes,
               writer->dst);
}

void nodes_check_races(const node *nodes, size_t count)
{
    for (const node *later = nodes; later < nodes + count; later++)
        for (const node *earlier = nodes; earlier < later; earlier++)
            if (!depends_on(later, earlier)) {
                check_write(&earlier->work, &later->work);
                check_write(&later->work, &earlier->work);
            }
}
