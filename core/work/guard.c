/* The overrun guard on a real backend. It queues the work that watches a kernel's redzones, on the
 * kernel's own stream, so no stream waits for another. If that work cannot be queued, the kernel
 * runs all the same. */
#include <string.h>

#include "util/numbers.h"
#include "work/internal.h"
#include "work/redzones.h"

static const unsigned char canary = 0xA5;

/* A redzone in the application's data, whose check may not have run. Its device's lock guards it.
 * Once the timeline has passed the epoch, the redzone's memory may have been reused. */
typedef struct tonn_watch {
    tonn_redzone *zone;
    tonn_extent extent; /* work that writes in it voids the redzone */
    const tonn_timeline *timeline;
    uint64_t epoch;
    const tonn_operation *queueing; /* the kernel, until all its guard's work is queued */
    struct tonn_watch *next;
} tonn_watch;

typedef struct guard {
    const tonn_operation *kernel;
    tonn_ref ref;               /* of the redzones' pinned memory; 0 if there is none */
    tonn_driver_location start; /* of that memory */
} guard;

static bool may_write_watched(const tonn_operation *operation, const tonn_watch *watch)
{
    if (watch->timeline == &operation->stream->timeline && !watch->queueing)
        return false;
    for (size_t i = 0; i < operation->access_count; i++) {
        const tonn_extent used = tonn_extent_of_access(&operation->accesses[i]);
        if (operation->accesses[i].mode != TONN_READS && used.handle == watch->extent.handle &&
            used.start < watch->extent.end && watch->extent.start < used.end)
            return true;
    }
    return false;
}

/* Before any work is queued. Needs the lock. */
static void update_watches(const tonn_operation *operation)
{
    for (tonn_watch **link = &operation->stream->device->watches, *watch; (watch = *link);) {
        if (!watch->queueing && tonn_timeline_passed(watch->timeline, watch->epoch)) {
            *link = watch->next;
            free(watch);
            continue;
        }
        if (may_write_watched(operation, watch))
            watch->zone->is_void = true;
        link = &watch->next;
    }
}

static void add_watch(const tonn_operation *kernel, tonn_redzone *zone)
{
    tonn_device *device = kernel->stream->device;
    const tonn_extent range = tonn_extent_of_access(&kernel->accesses[zone->access]);
    uint64_t start = range.start + (uint64_t)zone->offset;
    /* A kernel on a neighbour also has a canary written beside its range. */
    uint64_t reach = zone->kind == TONN_REDZONE_NEIGHBOURS ? TONN_MARGIN_BYTES : 0;
    tonn_watch *watch = malloc(sizeof *watch);
    zone->is_void = !watch;
    if (!watch)
        return;
    *watch = (tonn_watch){
        .zone = zone,
        .extent = {range.handle, tonn_sub_or_zero(start, reach), start + zone->bytes + reach},
        .timeline = &kernel->stream->timeline,
        .queueing = kernel,
        .next = device->watches};
    device->watches = watch;
}

/* Needs the lock, and may release it. False if memory ran out. */
static bool plan(guard *self, size_t bytes)
{
    tonn_stream *stream = self->kernel->stream;
    tonn_pool *pool = stream->device->host_pool;
    const tonn_pool_request request = {.bytes = bytes, .is_uncounted = true, .is_staging = true};
    const tonn_error_message earlier = tonn_error_save();
    tonn_ref ref;
    if (tonn_pool_alloc(pool, NULL, &request, &ref) != TONN_OK) {
        tonn_error_restore(&earlier);
        return false;
    }
    if (!tonn_pool_prepare_use(pool, ref, &stream->timeline)) {
        (void)tonn_pool_free(pool, NULL, ref);
        return false;
    }
    self->ref = ref;
    self->start = tonn_pool_describe(pool, ref).start;
    tonn_redzones *zones = self->start.address;
    tonn_redzones_plan(self->kernel, zones);
    for (size_t i = 0; i < zones->count; i++)
        if (zones->items[i].kind != TONN_REDZONE_MARGIN)
            add_watch(self->kernel, &zones->items[i]);
    return true;
}

typedef enum step {
    FILL_MARGINS, /* first, since another redzone may overlap a margin */
    READ_BEFORE,
    READ_AFTER
} step;

static bool queue_step(const guard *self, const tonn_backend *backend, tonn_driver_stream *stream,
                       step which)
{
    tonn_redzones *zones = self->start.address;
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < zones->count; i++) {
        tonn_redzone *zone = &zones->items[i];
        tonn_driver_location at = self->kernel->accesses[zone->access].start;
        at.offset += (uint64_t)zone->offset;
        at.address = at.address ? (char *)at.address + zone->offset : NULL;
        const unsigned char *bytes = which == READ_AFTER ? zone->after : zone->before;
        const tonn_driver_location copy =
            tonn_location_after(self->start, (uint64_t)(bytes - (unsigned char *)zones));
        bool is_margin = zone->kind == TONN_REDZONE_MARGIN;
        if (which == FILL_MARGINS && is_margin) {
            memset(zone->before, canary, zone->bytes);
            status = tonn_queue_fill(backend, stream, at, zone->bytes, &canary, 1);
        } else if (which == READ_AFTER || (which == READ_BEFORE && !is_margin)) {
            status = backend->read(stream, &copy, &at, zone->bytes);
        }
    }
    return status == TONN_OK;
}

static void launch_nothing(void *unused)
{
    (void)unused;
}

/* A backend may overlap commands whose declared ranges are apart, as the kernel's and the redzones
 * are. It orders a launch with no views against everything. */
static bool queue_barrier(const tonn_backend *backend, tonn_driver_stream *stream)
{
    const tonn_driver_launch nothing = {.struct_size = sizeof nothing,
                                        .launch =
                                            &(tonn_launch){.struct_size = sizeof(tonn_launch)},
                                        .run = launch_nothing};
    return !backend->stream_launch || backend->stream_launch(stream, &nothing) == TONN_OK;
}

/* Stamps the guard's work, which stays queued even if the kernel has failed or thrown. */
static void finish(void *argument)
{
    const guard *self = argument;
    const tonn_redzones *zones = self->start.address;
    tonn_device *device = self->kernel->stream->device;
    tonn_timeline *timeline = &self->kernel->stream->timeline;
    tonn_device_lock(device);
    tonn_timeline_add_work(timeline);
    tonn_pool_stamp_use(device->host_pool, self->ref, timeline);
    for (size_t i = 0; i < zones->count; i++) {
        const tonn_access *range = &self->kernel->accesses[zones->items[i].access];
        tonn_pool_stamp_use(range->pool, range->ref, timeline);
    }
    for (tonn_watch *watch = device->watches; watch; watch = watch->next) {
        if (watch->queueing == self->kernel) {
            watch->queueing = NULL;
            watch->epoch = timeline->epoch;
        }
    }
    (void)tonn_timeline_fence_call(&device->driver, timeline);
    (void)tonn_pool_free(device->host_pool, NULL, self->ref);
    tonn_device_unlock(device);
}

static tonn_status queue_guarded(guard *self, const tonn_backend *backend,
                                 tonn_driver_stream *stream)
{
    const tonn_operation *kernel = self->kernel;
    tonn_redzones *zones = self->start.address;
    TONN_UNWIND_GUARD at_end = {finish, self};
    bool is_armed = queue_step(self, backend, stream, FILL_MARGINS) &&
                    queue_step(self, backend, stream, READ_BEFORE) &&
                    queue_barrier(backend, stream);
    tonn_status status = kernel->queue(kernel, backend, stream);
    if (status == TONN_OK && zones->count &&
        (!is_armed || !queue_barrier(backend, stream) ||
         !queue_step(self, backend, stream, READ_AFTER) ||
         tonn_operation_queue_call(kernel, stream, tonn_redzones_check,
                                   (tonn_host_call){.user_data = zones}) != TONN_OK))
        tonn_note_unchecked(zones->context, TONN_UNCHECKED_GUARD);
    return status;
}

tonn_status tonn_guard_queue(const tonn_operation *operation, const tonn_backend *backend,
                             tonn_driver_stream *stream)
{
    tonn_device *device = operation->stream->device;
    size_t bytes = operation->is_kernel ? tonn_redzones_bytes(operation) : 0;
    guard self = {.kernel = operation};
    tonn_device_lock(device);
    update_watches(operation);
    if (bytes && operation->capture.id)
        tonn_note_unchecked(device->context, TONN_UNCHECKED_CAPTURE);
    else if (bytes && !plan(&self, bytes))
        tonn_note_unchecked(device->context, TONN_UNCHECKED_GUARD);
    tonn_device_unlock(device);
    return self.ref ? queue_guarded(&self, backend, stream)
                    : operation->queue(operation, backend, stream);
}

void tonn_guard_destroy(tonn_device *device)
{
    for (tonn_watch *watch; (watch = device->watches); free(watch))
        device->watches = watch->next;
}
