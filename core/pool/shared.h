/* What a pool tells the other holders of its shared budget. Both calls need the device's lock. */
#ifndef TONN_POOL_SHARED_H
#define TONN_POOL_SHARED_H

#include "pool/pool.h"

/* What no trim can give back: the live bytes, the reservations and the charges. */
uint64_t tonn_pool_used_bytes(const tonn_pool *pool);

/* Whether a thread is taking or returning memory with the lock released. A trim cannot see that
 * memory, though the shared quota covers it. */
bool tonn_pool_has_memory_in_flight(const tonn_pool *pool);

#endif
