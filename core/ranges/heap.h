/* A heap of free blocks: constant-time good fit with splitting and merging, after TLSF. Sizes are
 * multiples of 256. Pure logic: no driver, no lock. */
#ifndef TONN_RANGES_HEAP_H
#define TONN_RANGES_HEAP_H

#include "ranges/blocks.h"

/* Each doubling of size has 32 bins, so blocks in one bin differ by at most 3%. */
enum {
    TONN_HEAP_LEAST_SHIFT = 8,
    TONN_HEAP_MOST_SHIFT = 48,
    TONN_HEAP_SPLIT_BITS = 5,
    TONN_HEAP_WORDS =
        ((TONN_HEAP_MOST_SHIFT - TONN_HEAP_LEAST_SHIFT) << TONN_HEAP_SPLIT_BITS) / 64 + 1,
    TONN_HEAP_BINS = TONN_HEAP_WORDS * 64
};

/* Zeroed, with an owner, it is empty. No two of its blocks are neighbours. */
typedef struct tonn_heap {
    uint32_t owner;                  /* of every block in it */
    uint32_t summary;                /* a bit for each nonzero word */
    uint64_t words[TONN_HEAP_WORDS]; /* a bit for each bin that holds a block */
    tonn_ref heads[TONN_HEAP_BINS];
} tonn_heap;

TONN_INLINE uint64_t tonn_heap_bin(uint64_t size)
{
    uint64_t high = tonn_highest_bit(size);
    return ((high - TONN_HEAP_LEAST_SHIFT - 1) << TONN_HEAP_SPLIT_BITS) +
           (size >> (high - TONN_HEAP_SPLIT_BITS));
}

TONN_INLINE void tonn_heap_link(tonn_heap *heap, char *table, tonn_ref ref, uint64_t bin)
{
    tonn_block *block = tonn_block_in(table, ref);
    tonn_ref head = heap->heads[bin];
    heap->heads[bin] = ref;
    block->bin = bin;
    block->prev_free = 0;
    block->next_free = head;
    tonn_block_in(table, head)->prev_free = ref;
    heap->words[bin / 64] |= (uint64_t)1 << (bin % 64);
    heap->summary |= 1U << (bin / 64);
}

TONN_INLINE void tonn_heap_unlink(tonn_heap *heap, char *table, const tonn_block *block)
{
    assert(block->owner == heap->owner);
    tonn_ref prev = block->prev_free;
    tonn_ref next = block->next_free;
    tonn_block_in(table, next)->prev_free = prev;
    if (prev) {
        tonn_block_in(table, prev)->next_free = next;
        return;
    }
    uint64_t bin = block->bin;
    heap->heads[bin] = next;
    if (!next && !(heap->words[bin / 64] &= ~((uint64_t)1 << (bin % 64))))
        heap->summary &= ~(1U << (bin / 64));
}

/* The head of the first bin from `bin` up that holds a block, or 0. */
TONN_INLINE tonn_ref tonn_heap_from_bin(const tonn_heap *heap, uint64_t bin)
{
    uint64_t word = bin / 64;
    uint64_t bits = heap->words[word] >> (bin % 64);
    if (bits)
        return heap->heads[bin + tonn_lowest_bit(bits)];
    uint32_t later = heap->summary & (~1U << word);
    if (!later)
        return 0;
    word = tonn_lowest_bit(later);
    return heap->heads[word * 64 + tonn_lowest_bit(heap->words[word])];
}

/* A block of at least `size`, or 0. Of the request's own bin it tries only the head. */
TONN_INLINE tonn_ref tonn_heap_find(const tonn_heap *heap, const tonn_blocks *blocks, uint64_t size)
{
    uint64_t bin = tonn_heap_bin(size);
    tonn_ref ref = heap->heads[bin];
    if (tonn_block_at(blocks, ref)->size >= size)
        return ref;
    return tonn_heap_from_bin(heap, bin + 1);
}

/* Takes `size` bytes off the front of a free block. The caller sets the owner of the result. Needs
 * an unused slot. */
TONN_INLINE tonn_ref tonn_heap_carve(tonn_heap *heap, tonn_blocks *blocks, tonn_ref ref,
                                     uint64_t size)
{
    char *table = blocks->table;
    tonn_block *block = tonn_block_in(table, ref);
    assert(block->owner == heap->owner && size <= block->size);
    uint64_t rest = block->size - size;
    if (!rest) {
        tonn_heap_unlink(heap, table, block);
        return ref;
    }
    uint64_t bin = tonn_heap_bin(rest);
    if (bin != block->bin) {
        tonn_heap_unlink(heap, table, block);
        tonn_heap_link(heap, table, ref, bin);
    }
    return tonn_block_cut(blocks, ref, size);
}

/* Adds a block and merges its free neighbours into it. Its epoch must be no older than theirs. */
TONN_INLINE void tonn_heap_add_newest(tonn_heap *heap, tonn_blocks *blocks, tonn_ref ref)
{
    char *table = blocks->table;
    tonn_block *block = tonn_block_in(table, ref);
    uint32_t owner = heap->owner;
    uint64_t size = block->size;
    tonn_ref prev_ref = block->prev;
    tonn_block *prev = tonn_block_in(table, prev_ref);
    if (prev->owner == owner) {
        tonn_heap_unlink(heap, table, prev);
        size += prev->size;
        block->offset = prev->offset;
        block->prev = prev->prev;
        tonn_block_in(table, prev->prev)->next = ref;
        tonn_block_recycle(blocks, prev, prev_ref);
    }
    tonn_ref next_ref = block->next;
    tonn_block *next = tonn_block_in(table, next_ref);
    if (next->owner == owner) {
        tonn_heap_unlink(heap, table, next);
        size += next->size;
        tonn_block_recycle(blocks, next, next_ref);
        next_ref = next->next;
        block->next = next_ref;
        tonn_block_in(table, next_ref)->prev = ref;
    }
    block->size = size;
    block->owner = owner;
    tonn_heap_link(heap, table, ref, tonn_heap_bin(size));
}

/* Adds a block of any epoch: the merged block, which keeps `ref`, takes the newest. */
void tonn_heap_add(tonn_heap *heap, tonn_blocks *blocks, tonn_ref ref);

/* Takes a block out, and leaves it detached. */
void tonn_heap_remove(tonn_heap *heap, tonn_blocks *blocks, tonn_ref ref);

/* Detaches [offset, offset + size) of a free block, and leaves the rest in the heap. Needs two
 * unused slots. */
tonn_ref tonn_heap_extract(tonn_heap *heap, tonn_blocks *blocks, tonn_ref ref, uint64_t offset,
                           uint64_t size);

/* Walks the blocks bin by bin, upwards from that of `size`; 0 ends the walk. */
tonn_ref tonn_heap_first(const tonn_heap *heap, uint64_t size);
tonn_ref tonn_heap_next(const tonn_heap *heap, const tonn_blocks *blocks, tonn_ref ref);

/* The same downwards, from the largest. */
tonn_ref tonn_heap_last(const tonn_heap *heap);
tonn_ref tonn_heap_previous(const tonn_heap *heap, const tonn_blocks *blocks, tonn_ref ref);

/* As tonn_heap_find, but it never misses a block that fits, at the price of walking a bin. */
tonn_ref tonn_heap_search(const tonn_heap *heap, const tonn_blocks *blocks, uint64_t size);

#endif
