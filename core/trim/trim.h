/* Getting cached memory and offered arenas back from others: the other pools of this process, and
 * the other processes in a shared budget. And giving ours back when they ask. */
#ifndef TONN_TRIM_TRIM_H
#define TONN_TRIM_TRIM_H

#include "pause/pause.h"

/* The `trim_others` of a pool's settings. It trims the pools that draw on the same memory: those of
 * one card in other contexts or through other backends, and all that hold the host's memory. It
 * leaves the last error alone. */
bool tonn_other_pools_trim(tonn_pool *pool, uint64_t awaited_bytes);

/* Checks that a shared budget's name and its limit are given together. */
tonn_status tonn_other_processes_check(const tonn_options *options);
/* Once the devices are set up. `limits` has budget.shared_limit for each. */
tonn_status tonn_other_processes_join(tonn_context *context, const uint64_t *limits);
/* Before the streams go. */
void tonn_other_processes_stop(tonn_context *context);
/* After the memory has gone back. */
void tonn_other_processes_leave(tonn_context *context);

/* The most that the shared budget lets the device hold now; UINT64_MAX without one. Needs the lock.
 * With `ask`, the other processes trim first, which releases it. */
uint64_t tonn_other_processes_room(tonn_device *device, bool ask);

typedef struct tonn_way_given {
    uint64_t ticket; /* for the resume's place in the queue; 0 outside a shared budget */
    uint64_t waited_us;
} tonn_way_given;

/* Call it with the lock before a resume. It waits, with the lock released, while earlier requests
 * in the shared budget need the arena's room. The arena may be paused or destroyed meanwhile. */
tonn_way_given tonn_other_processes_give_way(tonn_arena *arena, uint64_t deadline_us);
/* Call it without the lock after the resume. It gives up the place that the wait has kept. */
void tonn_other_processes_end_way(tonn_device *device, tonn_way_given given);

enum {
    TONN_TRIM_NO_WAIT = 1 /* an `until_us` for a try before the request begins to wait */
};

/* How far one request has got in asking the other processes for room. Zero is a fresh one. */
typedef struct tonn_trim_request {
    /* The deadline of a request with a timeout; else 0. Past it, the request still asks, but waits
     * for no answer, unless an arena is being paused for it. */
    uint64_t until_us;
    uint64_t ticket;     /* 0 until it needs one */
    unsigned wait_count; /* of the waits since it was last refused for good */
    bool is_on_standby;  /* so it must keep trying, whatever it lacks */

    /* The rest is private to this folder. */
    const tonn_pool *pool; /* NULL if this process's own limits may pause no arena for it */
    const tonn_pool_request *asked;
    bool has_asked_for_pause; /* during these waits */
    bool has_been_patient;
    /* What its standby shows, if it should have one. */
    bool may_stand_by;
    uint64_t standby_bytes;
    uint64_t offer_count;
    uint64_t granted_bytes; /* for the try that is under way */
    bool has_found_no_room;
    uint64_t room_bytes; /* the most that this process could have then */
    /* After a refusal, a request with a timeout backs off before it asks again, unless it comes to
     * need less. */
    uint64_t refused_bytes;
    uint64_t backoff_us;
    uint64_t backoff_until_us;
} tonn_trim_request;

bool tonn_trim_request_make(tonn_device *device, tonn_trim_request *request, tonn_status status);

/* For a request with a timeout; both need the lock. After each refusal, the second keeps its place
 * for the next offer, or gives that up. It must be given up before the request ends. */
void tonn_trim_request_begin_wait(tonn_device *device, tonn_trim_request *request,
                                  uint64_t deadline_us);
void tonn_trim_request_keep_place(tonn_device *device, tonn_trim_request *request, bool keeps);

/* Call it straight after each try, with the lock still held. If the try was refused because of what
 * other processes hold, it waits for room, with the lock released. If it returns true, this thread
 * must try again and then call this again, since room may be kept for it until then. */
static inline bool tonn_should_retry_after_trim(tonn_device *device, tonn_trim_request *request,
                                                tonn_status status)
{
    return TONN_UNLIKELY(status == TONN_OVER_BUDGET || request->wait_count) &&
           device->limits.quota && tonn_trim_request_make(device, request, status);
}

/* The same for a request that an offered arena of this process may make room for too. */
bool tonn_should_retry(const tonn_pool *pool, const tonn_pool_request *request,
                       tonn_trim_request *trim_request, tonn_status status);
/* The same instead of a try, for a request that this process's own limits would refuse. It sets no
 * error. A true result binds the thread in the same way if `wait_count` is then set. */
bool tonn_should_retry_obstructed(const tonn_pool *pool, const tonn_pool_request *request,
                                  tonn_trim_request *trim_request);

#endif
