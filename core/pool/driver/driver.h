/* What goes around every call to the driver for memory: the sums of reserved bytes, the shared
 * quota and the host's account. */
#ifndef TONN_POOL_DRIVER_DRIVER_H
#define TONN_POOL_DRIVER_DRIVER_H

#include "pool/state.h"

/* calls.c. Beginning claims room under the limit and releases the lock. Ending takes the lock
 * again, and counts the bytes that the calls gained and gave back. */
void tonn_unlocked_call_begin(tonn_pool *pool, uint64_t claim_bytes);
void tonn_unlocked_call_end(tonn_pool *pool, uint64_t claim_bytes, uint64_t gained_bytes,
                            uint64_t released_bytes, uint64_t call_count);
/* The two steps of ending, for a caller that has taken the lock to change the live bytes too. */
void tonn_pool_add_reserved(tonn_pool *pool, uint64_t claim_bytes, uint64_t gained_bytes,
                            uint64_t released_bytes);
void tonn_unlocked_call_finish(tonn_pool *pool, uint64_t call_count);
/* Calls the settings' trim_others with the lock released, and preserves the driver's message. */
bool tonn_pool_trim_others(tonn_pool *pool, uint64_t awaited_bytes);

/* memory.c. Call these with the lock released. The first two only call the plugin. */
tonn_status tonn_slab_get_memory(const tonn_pool *pool, tonn_region *region);
void tonn_slab_free_memory(const tonn_pool *pool, const tonn_region *region);
/* As tonn_host_account_claim, but memory that the kernel's driver has cached counts as free. */
tonn_status tonn_pool_claim_host_memory(const tonn_pool *pool, tonn_host_account *account,
                                        uint64_t bytes, uint64_t credit_bytes);

/* mapping.c. Call these with the lock released. They keep the host's account, and add the driver
 * calls that they make to `call_count`. */

/* Consecutive pages of a range, in groups of one size. */
typedef struct tonn_page_span {
    tonn_driver_memory range;
    uint64_t page_bytes;
    uint64_t first;
    uint64_t count;
    uint64_t group_count;
    uint64_t flags;
    uint64_t *pages;  /* the plugin's numbers for those of the span */
    bool is_imported; /* so it is not in the host's account */
} tonn_page_span;

/* The first creates the pages and maps them. The second unmaps and destroys them, in up to
 * `try_count` tries. Each does all of that or nothing. */
tonn_status tonn_span_map(const tonn_pool *pool, const tonn_page_span *span, uint64_t *call_count);
tonn_status tonn_span_release(const tonn_pool *pool, const tonn_page_span *span, unsigned try_count,
                              uint64_t *call_count);
enum {
    TONN_UNMAP_TRIES = 3 /* where there is nobody to tell of a failure */
};

tonn_page_span tonn_mapping_span(const tonn_mapping *mapping, size_t first, size_t end);
/* As the backend's pages_protect, if it has one. This one may be called under the lock. */
void tonn_mapping_protect(const tonn_pool *pool, const tonn_mapping *mapping, uint64_t start,
                          uint64_t end, bool is_accessible);
/* Makes room in `pages`. False if memory ran out. */
bool tonn_mapping_make_room(tonn_mapping *mapping, size_t count);
/* Replaces the region's `mapping`, which is only a model, with a new one that has `bytes` mapped.
 */
tonn_status tonn_mapping_create(const tonn_pool *pool, tonn_region *region, uint64_t *call_count);
void tonn_mapping_destroy(const tonn_pool *pool, tonn_mapping *mapping, uint64_t *call_count);
/* These two need the lock, release it meanwhile, and keep the sums. The first gives back the pages
 * from `first` on, or none of them. The second destroys the mapping, whatever the driver does. */
tonn_status tonn_mapping_give_back_pages(tonn_pool *pool, tonn_mapping *mapping, size_t first);
void tonn_mapping_give_back(tonn_pool *pool, tonn_mapping *mapping);

/* shared_quota.c. What rounding adds to the live blocks of all the pools with these limits. */
uint64_t tonn_pool_padding_bytes(const tonn_pool *pool);
/* Raises the shared quota to cover `claim_bytes` more from the driver, or `promise_bytes` more that
 * are live or set aside. If it fails, tonn_pool_refuse_shared sets the last error. */
tonn_status tonn_pool_raise_quota(tonn_pool *pool, uint64_t claim_bytes, uint64_t promise_bytes);
tonn_status tonn_pool_refuse_shared(tonn_pool *pool, tonn_status status, const char *verb,
                                    uint64_t bytes);

#endif
