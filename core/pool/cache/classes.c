/* Size classes. A pool with a tight limit uses fewer, since each leaves a page or a slab partly
 * used. */
#include "pool/cache/cache.h"

enum {
    PAGES_FOR_TWO_CLASSES = 16,
    PAGES_FOR_ALL_CLASSES = 32,
    BUDGETED_PAGES_FOR_ALL_CLASSES = 1024,
    REQUESTS_PER_SMALL_SLAB = 4,
    SMALL_SLABS_IN_DEVICE = 128,
    SMALL_SLABS_IN_BUDGET = 1024
};

/* The largest request of each size class but the last. */
static const uint64_t class_limits[] = {8 * TONN_KIB, 128 * TONN_KIB, 2 * TONN_MIB};

static unsigned class_within_limit(const tonn_pool *pool, uint64_t size)
{
    const tonn_pool_settings *settings = &pool->settings;
    unsigned size_class = 0;
    while (size_class < TONN_CLASS_LARGE && size > class_limits[size_class])
        size_class++;
    if (!settings->page_bytes)
        return size > pool->slabs.small_bytes / REQUESTS_PER_SMALL_SLAB ? TONN_CLASS_LARGE
                                                                        : size_class;
    uint64_t pages = pool->limits->limit_bytes / settings->page_bytes;
    if (pages >=
        (pool->limits->has_budget ? BUDGETED_PAGES_FOR_ALL_CLASSES : PAGES_FOR_ALL_CLASSES))
        return size_class;
    return pages >= PAGES_FOR_TWO_CLASSES && size_class <= 1 ? 1 : TONN_CLASS_LARGE;
}

void tonn_pool_configure(tonn_pool *pool)
{
    const tonn_pool_settings *settings = &pool->settings;
    uint64_t bytes = pool->limits->limit_bytes /
                     (pool->limits->has_budget ? SMALL_SLABS_IN_BUDGET : SMALL_SLABS_IN_DEVICE);
    bytes = tonn_min(tonn_max(bytes, tonn_max(64 * TONN_KIB, settings->slab_page_bytes)),
                     tonn_min(8 * TONN_MIB, settings->largest_allocation_bytes));
    /* A power of two, which requests of the usual round sizes fill without a remainder. */
    pool->slabs.small_bytes = (uint64_t)1 << tonn_highest_bit(bytes | settings->alignment_bytes);
    for (unsigned bit = 0; bit < TONN_COUNT_OF(pool->classes); bit++)
        pool->classes[bit] = (uint8_t)class_within_limit(pool, (uint64_t)2 << bit);
}
