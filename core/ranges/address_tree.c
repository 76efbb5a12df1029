#include "ranges/address_tree.h"

#include <stdbool.h>
#include <stddef.h>

/* NOLINTBEGIN(misc-no-recursion): the depth is logarithmic. */

/* A hash of where the node lies stands in for a random priority. */
static uint64_t priority(const tonn_address_node *node)
{
    uint64_t bits = (uint64_t)(uintptr_t)node * 0x9E3779B97F4A7C15U;
    return (bits ^ bits >> 32) * 0x9E3779B97F4A7C15U;
}

static bool precedes(const tonn_address_node *a, const tonn_address_node *b)
{
    return a->start != b->start ? a->start < b->start : (uintptr_t)a < (uintptr_t)b;
}

static tonn_address_node *refresh(tonn_address_node *node)
{
    node->farthest_end = node->end;
    if (node->below && node->below->farthest_end > node->farthest_end)
        node->farthest_end = node->below->farthest_end;
    if (node->above && node->above->farthest_end > node->farthest_end)
        node->farthest_end = node->above->farthest_end;
    return node;
}

static void split(tonn_address_node *root, const tonn_address_node *at, tonn_address_node **below,
                  tonn_address_node **above)
{
    if (!root) {
        *below = *above = NULL;
    } else if (precedes(root, at)) {
        split(root->above, at, &root->above, above);
        *below = refresh(root);
    } else {
        split(root->below, at, below, &root->below);
        *above = refresh(root);
    }
}

static tonn_address_node *join(tonn_address_node *below, tonn_address_node *above)
{
    if (!below || !above)
        return below ? below : above;
    if (priority(below) > priority(above)) {
        below->above = join(below->above, above);
        return refresh(below);
    }
    above->below = join(below, above->below);
    return refresh(above);
}

tonn_address_node *tonn_address_insert(tonn_address_node *root, tonn_address_node *node)
{
    tonn_address_node *below;
    tonn_address_node *above;
    split(root, node, &below, &above);
    node->below = node->above = NULL;
    return join(join(below, refresh(node)), above);
}

tonn_address_node *tonn_address_remove(tonn_address_node *root, tonn_address_node *node)
{
    if (root == node)
        return join(node->below, node->above);
    if (precedes(node, root))
        root->below = tonn_address_remove(root->below, node);
    else
        root->above = tonn_address_remove(root->above, node);
    return refresh(root);
}

/* NOLINTEND(misc-no-recursion) */

tonn_address_node *tonn_address_find(tonn_address_node *root, uintptr_t address)
{
    while (root && (address < root->start || address >= root->end))
        root = root->below && root->below->farthest_end > address ? root->below : root->above;
    return root;
}
