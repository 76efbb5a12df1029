/* Drives tonnage through a script on streams, on the metered emulator. */
#include "meter.h"
#include "pool.h"
#include "support.h"

typedef struct streams_state {
    pool_state pool; /* must be first, for pool_close and pool_address; its stream is unused */
    tonn_device *device;
    tonn_alloc_options growing;
    tonn_stream *streams[SCRIPT_MOST_STREAMS];
} streams_state;

/* The emulator's `delay` keeps work queued until the host waits for it, as a busy GPU would. */
static void *open_streams(uint64_t capacity_bytes, const char *options)
{
    meter_install();
    streams_state *self = zeroed(1, sizeof *self);
    self->pool.context = pool_open_context(1, capacity_bytes, "emu.hostile=delay;%s", options);
    self->device = tonn_device_at(self->pool.context, 0);
    return self;
}

static void *open_remapping(uint64_t capacity_bytes)
{
    return open_streams(capacity_bytes, POOL_DEFAULTS);
}

static void *open_slabs(uint64_t capacity_bytes)
{
    return open_streams(capacity_bytes, POOL_SLABS);
}

static void do_no_work(void *user_data)
{
    (void)user_data;
}

static tonn_status take_step(streams_state *self, const step *next, uint64_t *handle)
{
    tonn_stream **stream = &self->streams[next->stream];
    void *native;
    if (next->kind == STEP_ALLOCATE)
        return tonn_alloc(*stream, next->bytes, (tonn_buffer *)handle);
    if (next->kind == STEP_FREE)
        return tonn_free(*stream, (tonn_buffer){*handle});
    if (next->kind == STEP_GROW)
        return tonn_buffer_resize(*stream, (tonn_buffer){*handle}, next->bytes);
    if (next->kind == STEP_ALLOCATE_GROWING)
        return tonn_alloc_with(*stream, next->bytes, &self->growing, (tonn_buffer *)handle);
    if (next->kind == STEP_CREATE_STREAM)
        return tonn_stream_create(self->device, stream);
    if (next->kind == STEP_DESTROY_STREAM)
        return tonn_stream_destroy(*stream);
    if (next->kind == STEP_TAKE_NATIVE)
        return tonn_stream_native(*stream, &native);
    if (next->kind == STEP_QUEUE_WORK)
        return tonn_stream_call(*stream, do_no_work, NULL);
    return tonn_stream_sync(*stream);
}

static bool play(void *state, const step *first, const step *end, uint64_t *handles)
{
    for (const step *next = first; next != end; next++)
        if (take_step(state, next, &handles[next->slot]) != TONN_OK)
            die("%s", tonn_last_error());
    return true;
}

static driver_usage usage(void *state)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    must(tonn_device_stats(((streams_state *)state)->device, &stats));
    driver_usage used = meter_calls();
    used.peak_reserved_bytes = stats.peak_reserved_bytes;
    return used;
}

static void set_max_bytes(void *state, uint64_t max_bytes)
{
    ((streams_state *)state)->growing = (tonn_alloc_options){
        .struct_size = sizeof(tonn_alloc_options), .max_bytes = max_bytes, .may_move = 1};
}

const stream_allocator bench_tonnage_on_streams = {
    {"tonnage", open_remapping, pool_close, play, pool_address}, usage, set_max_bytes};
const stream_allocator bench_tonnage_slabs_on_streams = {
    {"tonnage-slabs", open_slabs, pool_close, play, pool_address}, usage, set_max_bytes};
