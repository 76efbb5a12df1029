/* A context's part in a shared budget: joining it, asking its neighbours to trim, and trimming when
 * they ask. */
#ifndef TONN_RUNTIME_NEIGHBOURS_H
#define TONN_RUNTIME_NEIGHBOURS_H

#include "runtime/objects.h"

/* That the name and the limit come together. */
tonn_status tonn_neighbours_check(const tonn_options *options);
/* Once the devices are set up. `limits` is budget.shared_limit for each. */
tonn_status tonn_neighbours_join(tonn_context *context, const uint64_t *limits);
/* Before the streams go. */
void tonn_neighbours_stop(tonn_context *context);
/* After the memory has gone back. */
void tonn_neighbours_leave(tonn_context *context);

#define TONN_APPEAL_US 2000000

/* One request's dealings with the neighbours. Zero is a fresh one, which may wait TONN_APPEAL_US in
 * all. Past `until_us` it still asks, but waits for no answer. */
typedef struct tonn_appeal {
    uint64_t until_us;
    unsigned rounds;
    /* After a trim that was not enough, the neighbours keep their cache for a growing while. */
    uint64_t rest_us;
    uint64_t rested_at_us;
} tonn_appeal;

bool tonn_appeal_make(tonn_device *device, tonn_appeal *appeal);

/* Call it straight after a try, with the lock still held. If that was refused for what others hold,
 * it asks them to trim and waits with the lock released. True if the request should try again. */
static inline bool tonn_appeal_after(tonn_device *device, tonn_appeal *appeal, tonn_status status)
{
    return TONN_UNLIKELY(status == TONN_OVER_BUDGET) && device->pool.stake &&
           tonn_appeal_make(device, appeal);
}

/* The most that the shared budget lets the device hold now; UINT64_MAX without one. With `ask`, the
 * neighbours trim first, which releases the lock. */
uint64_t tonn_neighbours_room(tonn_device *device, bool ask);

#endif
