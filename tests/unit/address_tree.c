/* The address tree, against a search of every node. */
#include <criterion/criterion.h>

#include "ranges/address_tree.h"
#include "stress/random.h"

enum {
    NODES = 100,
    SPACE = 2000
};

static bool holds(const tonn_address_node *node, uintptr_t address)
{
    return node->start <= address && address < node->end;
}

Test(address_tree, finds_a_holder_exactly_when_there_is_one_among_overlapping_ranges)
{
    static tonn_address_node nodes[NODES];
    tonn_address_node *root = NULL;
    rng random = {3};
    for (int i = 0; i < 5000; i++) {
        tonn_address_node *node = &nodes[random_below(&random, NODES)];
        if (node->end) {
            root = tonn_address_remove(root, node);
            node->start = node->end = 0;
        } else {
            node->start = random_below(&random, SPACE / 10) * 10;
            node->end = node->start + random_size(&random, SPACE / 10);
            root = tonn_address_insert(root, node);
        }
        uintptr_t address = random_below(&random, SPACE);
        bool held = false;
        for (size_t n = 0; n < NODES; n++)
            held |= holds(&nodes[n], address);
        const tonn_address_node *found = tonn_address_find(root, address);
        cr_assert(found ? holds(found, address) : !held);
    }
}
