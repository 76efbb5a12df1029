#include "ranges/heap.h"

static void inherit_epoch(tonn_block *block, const tonn_block *neighbour, uint32_t owner)
{
    if (neighbour->owner == owner && neighbour->epoch > block->epoch)
        block->epoch = neighbour->epoch;
}

void tonn_heap_add(tonn_heap *heap, tonn_blocks *blocks, tonn_ref ref)
{
    tonn_block *block = tonn_block_at(blocks, ref);
    inherit_epoch(block, tonn_block_at(blocks, block->prev), heap->owner);
    inherit_epoch(block, tonn_block_at(blocks, block->next), heap->owner);
    tonn_heap_add_newest(heap, blocks, ref);
}

void tonn_heap_remove(tonn_heap *heap, tonn_blocks *blocks, tonn_ref ref)
{
    tonn_block *block = tonn_block_at(blocks, ref);
    tonn_heap_unlink(heap, blocks->table, block);
    block->owner = TONN_OWNER_NONE;
}

tonn_ref tonn_heap_extract(tonn_heap *heap, tonn_blocks *blocks, tonn_ref ref, uint64_t offset,
                           uint64_t size)
{
    uint64_t lead = offset - tonn_block_at(blocks, ref)->offset;
    tonn_ref before = lead ? tonn_heap_carve(heap, blocks, ref, lead) : 0;
    tonn_ref taken = tonn_heap_carve(heap, blocks, ref, size);
    tonn_block_at(blocks, taken)->owner = TONN_OWNER_NONE;
    if (before)
        tonn_heap_add(heap, blocks, before);
    return taken;
}

tonn_ref tonn_heap_first(const tonn_heap *heap, uint64_t size)
{
    return tonn_heap_from_bin(heap, size >> TONN_HEAP_LEAST_SHIFT ? tonn_heap_bin(size) : 0);
}

tonn_ref tonn_heap_next(const tonn_heap *heap, const tonn_blocks *blocks, tonn_ref ref)
{
    const tonn_block *block = tonn_block_at(blocks, ref);
    if (block->next_free || block->bin == TONN_HEAP_LAST_BIN)
        return block->next_free;
    return tonn_heap_from_bin(heap, block->bin + 1);
}

tonn_ref tonn_heap_search(const tonn_heap *heap, const tonn_blocks *blocks, uint64_t size)
{
    tonn_ref ref = tonn_heap_first(heap, size);
    while (ref && tonn_block_at(blocks, ref)->size < size)
        ref = tonn_heap_next(heap, blocks, ref);
    return ref;
}

/* The last bin is left out, since its block may be of any size. */
static tonn_ref top_bin_head(const tonn_heap *heap)
{
    for (uint32_t words = heap->summary; words;) {
        uint64_t word = tonn_highest_bit(words);
        uint64_t bins = heap->words[word];
        if (word == TONN_HEAP_LAST_BIN / 64)
            bins &= ~((uint64_t)1 << (TONN_HEAP_LAST_BIN % 64));
        if (bins)
            return heap->heads[word * 64 + tonn_highest_bit(bins)];
        words &= ~(1U << word);
    }
    return 0;
}

uint64_t tonn_heap_largest(const tonn_heap *heap, const tonn_blocks *blocks)
{
    enum {
        MOST_LOOKS = 64
    };
    if (!heap->summary)
        return 0;
    uint64_t largest = tonn_block_at(blocks, heap->heads[TONN_HEAP_LAST_BIN])->size;
    tonn_ref ref = top_bin_head(heap);
    for (unsigned looks = 0; ref && looks < MOST_LOOKS; looks++) {
        const tonn_block *block = tonn_block_at(blocks, ref);
        if (block->size > largest)
            largest = block->size;
        ref = block->next_free;
    }
    return largest;
}
