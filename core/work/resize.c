/* tonn_buffer_resize. Where a buffer cannot grow in place, it exchanges its memory with a new block
 * and is copied there. */
#include "budget/budget.h"
#include "text/text.h"
#include "trim/trim.h"
#include "work/internal.h"

#define CALLER "tonn_buffer_resize"

/* A buffer that moves gets spare room of its size divided by this, so that it seldom moves again.
 */
enum {
    SPARE_OF_SIZE = 4,
    MOST_HALVINGS = 3
};

typedef struct resize {
    tonn_demand demand; /* first, so that a pointer to it is one to this */
    tonn_pool_request request;
    tonn_buffer buffer;
    uint64_t bytes;
    tonn_site site;
    tonn_ref ref;          /* valid until the lock is released */
    tonn_block_info block; /* likewise */
    tonn_ref spare;        /* the block to move to, which has no handle */
    uint64_t grown_bytes;
} resize;

static tonn_status refuse_shared(const resize *self, const char *verb)
{
    const tonn_pool *pool = self->demand.pool;
    bool is_exported = tonn_block_is_exported(pool, self->ref);
    if (!is_exported && !tonn_block_is_in_graph(pool, self->ref))
        return TONN_OK;
    return TONN_FAIL(TONN_UNSUPPORTED, "cannot %s %s on %s: %s", verb,
                     tonn_pool_block_name(pool, self->ref).text, tonn_pool_settings_of(pool)->name,
                     is_exported ? "it is exported to another library; release that first"
                                 : "a captured graph uses it; destroy the graph and its "
                                   "executables first");
}

/* Finds the buffer once no other thread is queueing work on it, and checks the call. */
static tonn_status look_up(resize *self)
{
    tonn_pool *pool = self->demand.pool;
    tonn_status status = tonn_buffer_await(pool, self->buffer, CALLER, &self->ref);
    if (status != TONN_OK)
        return status;
    self->block = tonn_pool_describe(pool, self->ref);
    if (!self->block.max_bytes)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": the buffer has a fixed size; allocate it with max_bytes");
    if (self->bytes > self->block.max_bytes)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, CALLER ": %llu bytes pass its max_bytes of %llu",
                         (unsigned long long)self->bytes,
                         (unsigned long long)self->block.max_bytes);
    return tonn_pool_check_awake(pool, CALLER);
}

static tonn_status shrink(resize *self)
{
    tonn_stream *stream = self->demand.stream;
    tonn_pool *pool = self->demand.pool;
    tonn_status status = refuse_shared(self, "shrink");
    if (status == TONN_OK && stream->timeline.fences_every_call)
        status = tonn_fence_use(stream, pool, self->ref, "shrink a buffer on a lent stream");
    if (status != TONN_OK)
        return status;
    tonn_on_shrink_request(&stream->observed, pool, self->ref, self->bytes, self->site);
    return tonn_pool_resize(pool, &stream->timeline, self->ref, self->bytes);
}

/* For a size that fits where the buffer is. Another thread may have resized it since the call
 * began, so even a request to grow may now be one to shrink. */
static tonn_status resize_in_place(resize *self)
{
    tonn_stream *stream = self->demand.stream;
    tonn_pool *pool = self->demand.pool;
    uint64_t old_bytes = self->block.bytes;
    if (self->bytes == old_bytes)
        return TONN_OK;
    tonn_status status = self->bytes < old_bytes
                             ? shrink(self)
                             : tonn_pool_resize(pool, &stream->timeline, self->ref, self->bytes);
    if (status == TONN_OK) {
        tonn_pool_release_aliases(pool, self->ref);
        self->grown_bytes = tonn_sub_or_zero(self->bytes, old_bytes);
        tonn_on_resize(&stream->observed, pool, self->ref, old_bytes, self->site);
    }
    if (self->bytes < old_bytes)
        tonn_waiters_update(stream->device, self->block.budget);
    tonn_pool_release_retired(pool);
    return status;
}

static void plan_move(resize *self)
{
    tonn_device *device = self->demand.stream->device;
    tonn_pool_request *request = &self->request;
    request->is_supply = false;
    request->max_bytes = self->block.max_bytes;
    request->dedicated = self->block.dedicated;
    /* As much spare room as fits beside the old memory. With none, each resize would copy. */
    const tonn_limits *limits = &device->limits;
    uint64_t limit_bytes = tonn_min(limits->limit_bytes, tonn_other_processes_room(device, false));
    uint64_t most_bytes =
        tonn_min(tonn_sub_or_zero(limit_bytes, tonn_limits_used_bytes(limits)),
                 tonn_pool_settings_of(self->demand.pool)->largest_allocation_bytes);
    most_bytes = tonn_max(tonn_min(most_bytes, request->max_bytes), self->bytes);
    request->move_bytes = tonn_min(self->bytes + self->bytes / SPARE_OF_SIZE, most_bytes);
}

/* The room beyond the new size must never cause a refusal, nor make anyone give memory up. So after
 * a refusal it is halved a few times, and then left out. */
static tonn_status allocate_spare(resize *self)
{
    tonn_pool *pool = self->demand.pool;
    tonn_timeline *timeline = &self->demand.stream->timeline;
    const tonn_error_message earlier = tonn_error_save();
    for (unsigned halvings = 0;; halvings++) {
        tonn_status status = tonn_pool_alloc(pool, timeline, &self->request, &self->spare);
        uint64_t spare_bytes = self->request.move_bytes - self->bytes;
        if (!tonn_is_refusal(status) || !spare_bytes)
            return status;
        tonn_error_restore(&earlier);
        self->request.move_bytes = self->bytes + (halvings < MOST_HALVINGS ? spare_bytes / 2 : 0);
        if ((status = tonn_pool_check_awake(pool, CALLER)) != TONN_OK)
            return status;
    }
}

static tonn_status try_to_grow(tonn_demand *demand)
{
    resize *self = (resize *)demand;
    tonn_status status = look_up(self);
    if (status != TONN_OK)
        return status;
    if (tonn_pool_fits_in_place(demand->pool, self->ref, self->bytes))
        return resize_in_place(self);
    /* Each try plans the move anew, since an arena may have yielded meanwhile. A replay of a trace
     * makes only the last try, and must choose the same size. */
    plan_move(self);
    status = allocate_spare(self);
    if (status == TONN_OK)
        tonn_pool_set_has_handle(demand->pool, self->spare, false);
    return status;
}

typedef struct old_contents {
    tonn_driver_location start;
    uint64_t bytes;
} old_contents;

/* With the lock released, and both blocks kept by the resize. */
static tonn_status copy_contents(tonn_stream *stream, tonn_driver_location to, old_contents from)
{
    const tonn_backend *backend = stream->device->driver.backend;
    return from.bytes ? backend->copy(stream->timeline.stream, &to, &from.start, from.bytes)
                      : TONN_OK;
}

/* The stream first waits for all the work on the old memory. Its one use of the spare block then
 * covers that work, after the two have exchanged their memory. */
static tonn_status move(resize *self)
{
    tonn_stream *stream = self->demand.stream;
    tonn_device *device = stream->device;
    tonn_pool *pool = self->demand.pool;
    tonn_timeline *timeline = &stream->timeline;
    tonn_status status = look_up(self);
    if (status != TONN_OK || tonn_pool_fits_in_place(pool, self->ref, self->bytes))
        return status == TONN_OK ? resize_in_place(self) : status;
    if ((status = refuse_shared(self, "move")) != TONN_OK)
        return status;
    if (!tonn_pool_prepare_use(pool, self->ref, timeline))
        return TONN_FAIL_HOST_MEMORY("the record of a resize");
    if ((status = tonn_pool_follow_uses(pool, timeline, self->ref)) != TONN_OK)
        return tonn_device_explain(device, status, "move a buffer");
    const old_contents from = {self->block.start, self->block.bytes};
    const tonn_driver_location to = tonn_pool_describe(pool, self->spare).start;
    tonn_pool_begin_move(pool, self->ref, self->spare, self->bytes);
    tonn_on_move(&stream->observed, pool, self->ref, self->site);
    tonn_device_unlock(device);
    status = copy_contents(stream, to, from);
    tonn_device_lock(device);
    tonn_timeline_add_work(timeline);
    tonn_pool_stamp_use(pool, self->ref, timeline);
    tonn_pool_stamp_use(pool, self->spare, timeline);
    (void)tonn_timeline_fence_call(&device->driver, timeline);
    tonn_pool_release_aliases(pool, self->ref);
    self->grown_bytes = self->bytes - from.bytes;
    tonn_pool_end_move(pool, self->ref, self->spare, from.bytes, status == TONN_OK);
    if (status == TONN_OK)
        tonn_on_resize(&stream->observed, pool, self->ref, from.bytes, self->site);
    return tonn_device_explain(device, status, "move a buffer");
}

/* Whether the resize would take away memory that a graph is not yet known to have done with. */
static bool is_kept_by_graph(const resize *self)
{
    const tonn_pool *pool = self->demand.pool;
    tonn_ref ref = tonn_pool_lookup(pool, self->buffer.id);
    return ref && tonn_block_is_in_graph(pool, ref) &&
           (self->bytes < tonn_pool_describe(pool, ref).bytes ||
            !tonn_pool_fits_in_place(pool, ref, self->bytes));
}

static tonn_status resize_locked(resize *self, tonn_pin *pin)
{
    tonn_stream *stream = self->demand.stream;
    tonn_pool *pool = self->demand.pool;
    tonn_status status = look_up(self);
    if (status != TONN_OK || self->bytes <= self->block.bytes)
        return status == TONN_OK ? resize_in_place(self) : status;
    self->request = (tonn_pool_request){
        .bytes = self->bytes - self->block.bytes, .budget = self->block.budget, .is_supply = true};
    if (!tonn_pool_fits_in_place(pool, self->ref, self->bytes)) {
        if ((status = refuse_shared(self, "move")) != TONN_OK)
            return status;
        plan_move(self);
    }
    uint64_t generation = stream->generation;
    /* A reclaim callback may destroy the stream, which would wait for the pin. */
    tonn_pin_release_locked(pin);
    status = tonn_demand_meet(&self->demand, 0, self->site);
    if (tonn_is_refusal(status))
        tonn_on_resize_refusal(&stream->observed, self->buffer.id, self->bytes);
    if (status != TONN_OK || !self->spare)
        return status;
    if ((status = tonn_stream_recheck(stream, generation, CALLER)) == TONN_OK) {
        *pin = tonn_stream_pin_locked(stream);
        status = move(self);
    }
    tonn_pool_await_thaw(pool);
    tonn_pool_set_has_handle(pool, self->spare, true);
    (void)tonn_pool_free(pool, NULL, self->spare);
    tonn_device_wake_waiters(stream->device);
    return status;
}

tonn_status tonn_buffer_resize(tonn_stream *stream, tonn_buffer buffer, size_t bytes)
{
    TONN_SCOPED_PIN pin = {0};
    tonn_status status = tonn_stream_pin(stream, CALLER, &pin);
    if (status != TONN_OK || (status = tonn_check_size(bytes, CALLER)) != TONN_OK)
        return status;
    if (!buffer.id)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": the zero buffer has a fixed size; allocate one with max_bytes");
    tonn_device *device = stream->device;
    tonn_buffer_info info;
    if ((status = tonn_buffer_inspect(device->context, buffer, CALLER, &info)) != TONN_OK)
        return status;
    if (info.device != device)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": the buffer is on %s but the stream is on %s", info.device->name,
                         device->name);
    resize self = {.demand = {.pool = tonn_buffer_pool(device->context, buffer),
                              .request = &self.request,
                              .stream = stream,
                              .try_once = try_to_grow},
                   .buffer = buffer,
                   .bytes = bytes,
                   .site = TONN_SITE};
    tonn_device_lock(device);
    tonn_graphs_collect(device);
    for (uint64_t until_us = 0; is_kept_by_graph(&self) && tonn_graphs_await(device, &until_us);)
        continue;
    status = resize_locked(&self, &pin);
    tonn_device_unlock(device);
    if (status == TONN_OK && device->poisons && self.grown_bytes)
        tonn_poison(stream, buffer, bytes - self.grown_bytes, TONN_POISON_FRESH);
    return status;
}
