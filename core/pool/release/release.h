/* Giving cached memory back to the driver: by the decay's rules, on the pool's own thread, or at
 * once in a trim. */
#ifndef TONN_POOL_RELEASE_RELEASE_H
#define TONN_POOL_RELEASE_RELEASE_H

#include "pool/cache/cache.h"

/* decay.c */
void tonn_decay_on_growth(tonn_pool *pool, uint64_t id, uint64_t bytes, bool is_behind_work);
void tonn_decay_on_release(tonn_pool *pool, uint64_t bytes, uint32_t last_used_tick);
/* Sets the releaser's `surplus_bytes`. */
void tonn_decay_on_sync(tonn_pool *pool);
/* Sets the decay's `idle_by` and `keep_bytes`. */
void tonn_decay_tick(tonn_pool *pool);

/* releaser.c */
void tonn_releaser_start(tonn_pool *pool);
/* Wakes the thread to give back the surplus and the retired slabs. False if there are none. */
bool tonn_releaser_wake(tonn_pool *pool);
/* Wakes it, and waits for it with the lock released. The wait ends early if the driver seems to be
 * waiting for queued work. `synced` is a timeline that is known to have none, or NULL. */
void tonn_releaser_run(tonn_pool *pool, const tonn_timeline *synced);
/* The same, for a request that makes room. If the driver frees promptly, it does the work itself.
 */
void tonn_releaser_evict(tonn_pool *pool);

/* trim.c. These may release the lock. The first two give back the retired slabs, and idle memory:
 * `bytes` of it, or until the pool holds `keep_bytes`. */
tonn_status tonn_release_idle(tonn_pool *pool, uint64_t bytes);
tonn_status tonn_trim_idle(tonn_pool *pool, uint64_t keep_bytes);
/* Waits for the memory that other threads are giving back, until `keep_bytes` are reserved. */
void tonn_trim_await_releases(tonn_pool *pool, uint64_t keep_bytes);
/* Trims a sibling, so that the pool can grow by `bytes`. With `waits`, it waits for the sibling's
 * pending frees if nothing is idle. If it sets `may_have_room`, try to grow and then call it again.
 */
tonn_status tonn_trim_siblings(tonn_pool *pool, uint64_t bytes, bool waits, bool *may_have_room);

#endif
