/* A driver may offer virtual memory and then refuse it, as some restricted and virtual GPUs do. So
 * until a page has been mapped, requests go one at a time, and a refusal turns the pool to slabs.
 * A probe beforehand would have to unmap its page, which may wait for the whole device. */
#include "pool/pages/pages.h"

bool tonn_fallback_begin(tonn_pool *pool)
{
    while (TONN_UNLIKELY(pool->fallback.is_trying))
        tonn_pool_wait(pool);
    if (!pool->settings.page_bytes || pool->mapped_page_count)
        return false;
    pool->fallback.is_trying = true;
    pool->fallback.was_refused = pool->fallback.was_short = false;
    return true;
}

/* Some drivers report their refusal as a lack of memory. One that is really full would not have
 * served a whole number of pages, nor go on serving requests for long. */
void tonn_fallback_on_plain_alloc(tonn_pool *pool, uint64_t bytes)
{
    enum {
        MOST_PLAIN_REQUESTS = 64
    };
    if (pool->fallback.was_short && (bytes % pool->settings.page_bytes == 0 ||
                                     ++pool->fallback.plain_count > MOST_PLAIN_REQUESTS))
        pool->fallback.was_refused = true;
}

bool tonn_fallback_end(tonn_pool *pool, tonn_status status, const tonn_error_message *earlier_error)
{
    bool was_refused = pool->fallback.was_refused && !pool->mapped_page_count;
    bool falls_back = was_refused && pool->settings.may_use_slabs;
    if (falls_back) {
        tonn_pages_abandon(pool);
        pool->footprint.short_at_bytes = 0; /* it was pages that ran short, and not memory */
        tonn_error_restore(earlier_error);
    } else if (was_refused && status != TONN_OK) {
        tonn_error_set("%s; pool.remap=auto would use slabs", tonn_error_save().text);
    }
    pool->fallback.is_trying = false;
    tonn_signal_raise(&pool->driver->changed);
    return falls_back && status != TONN_OK;
}
