/* A context's part in a shared budget: joining it, asking its neighbours to trim, and trimming when
 * they ask. */
#ifndef TONN_RUNTIME_OTHER_PROCESSES_H
#define TONN_RUNTIME_OTHER_PROCESSES_H

#include "runtime/objects.h"

/* That the name and the limit come together. */
tonn_status tonn_other_processes_check(const tonn_options *options);
/* Once the devices are set up. `limits` is budget.shared_limit for each. */
tonn_status tonn_other_processes_join(tonn_context *context, const uint64_t *limits);
/* Before the streams go. */
void tonn_other_processes_stop(tonn_context *context);
/* After the memory has gone back. */
void tonn_other_processes_leave(tonn_context *context);

/* trim_request.c: one request's dealings with the neighbours. Zero is a fresh one. */
typedef struct tonn_trim_request {
    /* For a request with a timeout, whose caller tries again and again. Past this it still asks,
     * but waits for no answer. */
    uint64_t until_us;

    unsigned wait_count;
    uint64_t granted_bytes; /* for the try that is under way */
    bool has_found_no_room;
    uint64_t room_bytes; /* the most that this holder could have then */
    /* After a refusal with a timeout, the neighbours keep their cache for a growing while, unless
     * the request comes to need less. */
    uint64_t refused_bytes;
    uint64_t rest_us;
    uint64_t rested_at_us;
} tonn_trim_request;

bool tonn_trim_request_make(tonn_device *device, tonn_trim_request *trim_request,
                            tonn_status status);

/* Call it straight after each try, with the lock still held. If that was refused for what others
 * hold, it waits for room with the lock released. True if the same thread must try again and then
 * call this again, whatever the outcome: room may be kept for that try until then. */
static inline bool tonn_trim_request_after(tonn_device *device, tonn_trim_request *trim_request,
                                           tonn_status status)
{
    return TONN_UNLIKELY(status == TONN_OVER_BUDGET || trim_request->wait_count) &&
           device->pool.quota && tonn_trim_request_make(device, trim_request, status);
}

/* The most that the shared budget lets the device hold now; UINT64_MAX without one. With `ask`, the
 * neighbours trim first, which releases the lock. */
uint64_t tonn_other_processes_room(tonn_device *device, bool ask);

#endif
