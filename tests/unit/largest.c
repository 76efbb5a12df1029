/* A heap's largest block, which a refusal names. */
#include <criterion/criterion.h>

#include "ranges/heap.h"

static tonn_blocks blocks;
static tonn_heap heap = {.owner = TONN_OWNER_FREE};

/* In a ring of its own, so that it merges with nothing. */
static void add(uint64_t size, bool is_before_wilderness)
{
    cr_assert(tonn_blocks_ensure(&blocks, 2));
    tonn_ref anchor = tonn_blocks_start_ring(&blocks, 0, 0, size);
    if (is_before_wilderness)
        blocks.wilderness = anchor;
    tonn_heap_add(&heap, &blocks, tonn_block_at(&blocks, anchor)->next);
}

Test(largest, is_found_behind_the_head_of_its_bin_and_beside_the_last_block)
{
    cr_assert(tonn_blocks_init(&blocks, 1));
    cr_assert_eq(tonn_heap_largest(&heap, &blocks), 0);
    add(512, true);
    cr_assert_eq(tonn_heap_largest(&heap, &blocks), 512);
    add((1 << 20) + 256, false);
    add(1 << 20, false);
    add(4096, false);
    cr_assert_eq(tonn_heap_largest(&heap, &blocks), (1 << 20) + 256);
    add(2 << 20, true);
    cr_assert_eq(tonn_heap_largest(&heap, &blocks), 2 << 20);
    tonn_blocks_destroy(&blocks);
}
