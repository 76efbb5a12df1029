/* An allocation that the fast path has left: it misses the cache, has options, or is observed. */
#include "budget/budget.h"
#include "buffer/internal.h"
#include "pause/pause.h"
#include "pool/fast.h"
#include "text/text.h"

typedef struct allocation {
    tonn_demand demand; /* first, so that a pointer to it is one to this */
    tonn_arena *arena;  /* if NULL, it goes to the stream's pool */
    const char *caller;
    tonn_capture capture;
    tonn_ref ref; /* in the demand's pool */
} allocation;

/* The pool may change, or its arena be destroyed, whenever the lock is released. */
static tonn_status find_pool(allocation *self, tonn_fast_path *out)
{
    tonn_stream *stream = self->demand.stream;
    *out = stream->fast;
    if (self->arena) {
        tonn_status status = tonn_arena_check(self->arena, stream->device, self->caller);
        if (status != TONN_OK)
            return status;
        if (!tonn_stream_path_into(stream, self->arena->pool, out))
            return TONN_FAIL_HOST_MEMORY("a stream's cache");
    }
    self->demand.pool = out->pool;
    return TONN_OK;
}

/* The same steps as in fast.c, so that observing or naming an arena does not change where blocks
 * go. */
static bool take_from_cache(allocation *self, uint64_t timeout_ms)
{
    const tonn_pool_request *request = self->demand.request;
    tonn_timeline *timeline = &self->demand.stream->timeline;
    tonn_fast_path path;
    if (!tonn_request_is_plain(request, timeout_ms) || find_pool(self, &path) != TONN_OK ||
        !tonn_fast_admits(&path, request->bytes, request->budget))
        return false;
    tonn_fast_search search = tonn_fast_search_for(&path, timeline, request->bytes);
    uint64_t id;
    if (!tonn_fast_alloc_last_freed(&path, timeline, search, request->bytes, request->budget,
                                    &id) &&
        !tonn_fast_alloc_from_heap(&path, timeline, search, request->bytes, request->budget, &id))
        return false;
    self->ref = tonn_id_ref(id);
    return true;
}

static tonn_status check_pool(allocation *self)
{
    const tonn_stream *stream = self->demand.stream;
    tonn_fast_path path;
    tonn_status status = find_pool(self, &path);
    if (status != TONN_OK)
        return status;
    const tonn_pool *pool = path.pool;
    if (pool == stream->device->pool)
        return TONN_OK;
    if (self->demand.request->kind == TONN_MEMORY_MANAGED)
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "cannot allocate managed memory in %s, which could not pause it; allocate "
                         "it outside any arena",
                         tonn_pool_arena_name(pool).text);
    const tonn_pool_settings *settings = tonn_pool_settings_of(pool);
    if (self->demand.request->alignment > settings->alignment_bytes &&
        !tonn_settings_keep_addresses(settings) && tonn_device_can(stream->device, TONN_CAN_POINT))
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "cannot align a buffer to %s in %s: a resume would move it, and the "
                         "driver of %s promises only %s; allocate it outside any arena",
                         TONN_SIZE(self->demand.request->alignment),
                         tonn_pool_arena_name(pool).text, settings->name,
                         TONN_SIZE(settings->alignment_bytes));
    return tonn_pool_check_awake(pool, self->caller);
}

/* A graph may be launched on any stream, so it gets only blocks whose work has finished. So does a
 * buffer that is to be ready. */
static tonn_status try_once(tonn_demand *demand)
{
    allocation *self = (allocation *)demand;
    tonn_status status = check_pool(self);
    if (status != TONN_OK)
        return status;
    bool is_for_any = self->capture.id || demand->request->is_ready;
    return tonn_pool_alloc(demand->pool, is_for_any ? NULL : &demand->stream->timeline,
                           demand->request, &self->ref);
}

/* The guard's margins must not be why a request is refused, so it is tried again without them. */
static tonn_status try_with_margins(tonn_demand *demand)
{
    const tonn_pool_request *request = demand->request;
    tonn_pool_request padded = *request;
    padded.wants_margins = true;
    const tonn_error_message earlier = tonn_error_save();
    demand->request = &padded;
    tonn_status status = try_once(demand);
    demand->request = request;
    if (!tonn_is_refusal(status))
        return status;
    tonn_error_restore(&earlier);
    status = try_once(demand);
    if (tonn_is_refusal(status) && !tonn_pool_obstacle(demand->pool, request).shortfall_bytes)
        tonn_error_set("%s; the guard's margins take memory too, and check=races,poison has none",
                       tonn_last_error());
    return status;
}

static tonn_status allocate_for_graph(allocation *self, uint64_t timeout_ms)
{
    tonn_demand *demand = &self->demand;
    self->ref = tonn_capture_reuse(&self->capture, demand->pool, demand->request);
    tonn_status status = self->ref ? TONN_OK : tonn_demand_retry(demand, timeout_ms);
    if (status != TONN_OK || tonn_capture_adopt(&self->capture, demand->pool, self->ref))
        return status;
    (void)tonn_pool_free(demand->pool, NULL, self->ref);
    return TONN_FAIL_HOST_MEMORY("the record of a graph's buffer");
}

static tonn_status allocate(allocation *self, uint64_t timeout_ms)
{
    return self->capture.id ? allocate_for_graph(self, timeout_ms)
                            : tonn_demand_retry(&self->demand, timeout_ms);
}

static tonn_status allocate_observed(allocation *self, uint64_t timeout_ms, tonn_site site)
{
    tonn_stream *stream = self->demand.stream;
    const tonn_pool_request *request = self->demand.request;
    tonn_status status = tonn_on_request(stream->device, request, site);
    if (status != TONN_OK)
        return status;
    /* What fits a budget or a plan without the guard must fit with it. */
    bool has_margins = stream->device->guards && !stream->device->limits.has_budget &&
                       !request->is_packed && !self->capture.id;
    self->demand.try_once = has_margins ? try_with_margins : try_once;
    if (has_margins || !take_from_cache(self, timeout_ms))
        status = allocate(self, timeout_ms);
    tonn_pool *pool = self->demand.pool;
    if (tonn_is_refusal(status) || status == TONN_TIMEOUT)
        tonn_on_refusal(&stream->observed, pool, request);
    if (status == TONN_OK)
        status = tonn_on_alloc(&stream->observed, pool, self->ref, request, self->caller, site);
    /* An observer may have queued a mark on the stream. If that fails, so does its later work. */
    if (status == TONN_OK && request->is_ready)
        (void)tonn_pool_await_uses(pool, self->ref);
    return status;
}

/* What an allocation keeps from going away while the lock is released. */
typedef struct holds {
    tonn_device *device;
    tonn_budget *budget;
    bool may_block; /* it counts in the device's blocking_count, which the close waits for */
} holds;

static void release_and_unlock(const holds *held)
{
    if (held->budget)
        held->budget->holds--;
    tonn_device_unlock(held->device);
    if (held->may_block)
        held->device->blocking_count--;
}

/* For a callback that throws. */
static void release_unwound(void *held)
{
    tonn_device_lock(((const holds *)held)->device);
    release_and_unlock(held);
}

tonn_status tonn_alloc_slowly(tonn_stream *stream, tonn_arena *arena, tonn_pool_request *request,
                              uint64_t timeout_ms, const char *caller, tonn_site site,
                              tonn_buffer *out)
{
    tonn_device *device = stream->device;
    allocation self = {.demand = {.pool = stream->fast.pool,
                                  .request = request,
                                  .stream = stream,
                                  .try_once = try_once},
                       .arena = arena,
                       .caller = caller};
    bool has_handle = request->bytes || request->max_bytes;
    holds held = {device, request->budget, timeout_ms || device->reclaimers};
    if (held.may_block)
        device->blocking_count++;
    if (held.budget)
        held.budget->holds++;
    TONN_UNWIND_GUARD guard = {release_unwound, &held};
    tonn_status status = stream->is_open ? tonn_check_size(request->bytes, caller)
                                         : tonn_stream_refuse_stale(caller);
    if (status == TONN_OK && stream->timeline.fences_every_call)
        status = tonn_loan_check_capturable(stream, caller, &self.capture);
    if (status == TONN_OK && self.capture.id && request->is_ready)
        status = tonn_loan_refuse_capture(caller);
    request->is_captured = self.capture.id != 0;
    if (status == TONN_OK && has_handle && (status = check_pool(&self)) == TONN_OK) {
        if (device->is_observed)
            status = allocate_observed(&self, timeout_ms, site);
        else if (!arena || !take_from_cache(&self, timeout_ms))
            status = allocate(&self, timeout_ms);
    }
    tonn_unwind_guard_dismiss(&guard);
    tonn_stream_update_fast_path(stream);
    out->id = status == TONN_OK ? tonn_pool_id_of(self.demand.pool, self.ref) : 0;
    if (device->poisons && out->id) {
        tonn_device_unlock(device);
        device->poison(stream, *out, 0, request->is_ready ? TONN_POISON_READY : TONN_POISON_FRESH);
        tonn_device_lock(device);
    }
    release_and_unlock(&held);
    return status;
}
