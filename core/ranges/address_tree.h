/* A set of address ranges, for finding the one that holds a pointer. It is a treap whose nodes are
 * embedded in their owners, so it never allocates. Ranges may overlap. */
#ifndef TONN_RANGES_ADDRESS_TREE_H
#define TONN_RANGES_ADDRESS_TREE_H

#include <stdint.h>

typedef struct tonn_address_node {
    uintptr_t start;
    uintptr_t end;
    uintptr_t farthest_end; /* in this subtree, since ranges may overlap */
    struct tonn_address_node *below;
    struct tonn_address_node *above;
} tonn_address_node;

/* Each returns the new root. The caller sets `start` and `end`. */
tonn_address_node *tonn_address_insert(tonn_address_node *root, tonn_address_node *node);
tonn_address_node *tonn_address_remove(tonn_address_node *root, tonn_address_node *node);

/* A node whose range holds `address`, or NULL. */
tonn_address_node *tonn_address_find(tonn_address_node *root, uintptr_t address);

#endif
