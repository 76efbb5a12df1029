/* A copy through a ring of pinned chunks: one stream reads into them while the other writes them
 * out. The host never touches the ring, so it is allocated and freed in stream order. */
#include "util/numbers.h"
#include "work/internal.h"

/* More than two, so that the time it takes to open a gate idles neither stream. */
enum {
    RING_CHUNKS = 4
};
#define CHUNK_BYTES (2 * TONN_MIB)

typedef struct pipeline {
    const tonn_copy_shape *shape;
    tonn_stream *const *streams;
    /* A chunk is whole rows, or else a part of one. */
    uint64_t rows_per_chunk;
    uint64_t chunks_per_row;
    uint64_t chunk_count;
    tonn_driver_location ring;
    int owner;                         /* the side whose device pinned the ring */
    tonn_point passed[2][RING_CHUNKS]; /* each side's last use of each chunk of the ring */
} pipeline;

typedef struct leg {
    int side;
    tonn_driver_location chunk;
    uint64_t pitch;
    uint64_t row_bytes;
    uint64_t row_count;
} leg;

static tonn_status queue_leg(const tonn_operation *operation, const tonn_backend *backend,
                             tonn_driver_stream *stream)
{
    const leg *part = operation->details;
    tonn_driver_location rows[2];
    rows[part->side] = operation->accesses->start;
    rows[part->side].pitch = part->pitch;
    rows[!part->side] = part->chunk;
    rows[!part->side].pitch = part->row_bytes;
    return tonn_queue_rows(operation, backend, stream, rows[TONN_DST], rows[TONN_SRC],
                           part->row_bytes, part->row_count);
}

/* Queues one side's part of a chunk, behind the other side's last use of its place in the ring. */
static tonn_status pass_chunk(pipeline *copy, int side, uint64_t index)
{
    const tonn_copy_shape *shape = copy->shape;
    tonn_stream *stream = copy->streams[side];
    uint64_t place = index % RING_CHUNKS;
    uint64_t row = index / copy->chunks_per_row * copy->rows_per_chunk;
    uint64_t column = index % copy->chunks_per_row * CHUNK_BYTES;
    tonn_driver_location chunk = tonn_location_after(copy->ring, place * CHUNK_BYTES);
    leg part = {.side = side,
                .chunk = side == copy->owner ? chunk : tonn_location_on_host(chunk.address),
                .pitch = shape->pitches[side],
                .row_bytes = tonn_min(shape->row_bytes - column, CHUNK_BYTES),
                .row_count = tonn_min(shape->row_count - row, copy->rows_per_chunk)};
    tonn_access access = {.buffer = shape->sides[side].buffer,
                          .offset = shape->sides[side].offset + row * part.pitch + column,
                          .bytes = (part.row_count - 1) * part.pitch + part.row_bytes};
    tonn_point *awaited = &copy->passed[!side][place];
    tonn_status status = tonn_stream_follow_point(stream, awaited);
    tonn_point_release(awaited);
    if (status == TONN_OK)
        status = tonn_operation_run(&(tonn_operation){.caller = shape->caller,
                                                      .what = "queue a staged copy",
                                                      .site = shape->site,
                                                      .stream = stream,
                                                      .accesses = &access,
                                                      .access_count = 1,
                                                      .queue = queue_leg,
                                                      .details = &part});
    bool will_be_awaited = side == TONN_SRC || index + RING_CHUNKS < copy->chunk_count;
    return status == TONN_OK && will_be_awaited
               ? tonn_point_record(stream, &copy->passed[side][place])
               : status;
}

/* The reader stays one chunk short of filling the ring. That keeps both streams busy even where a
 * wait blocks the host. */
static tonn_status pass_chunks(pipeline *copy)
{
    tonn_status status = TONN_OK;
    for (uint64_t read = 0, written = 0; status == TONN_OK && written < copy->chunk_count;) {
        if (read < copy->chunk_count && read + 1 < written + RING_CHUNKS)
            status = pass_chunk(copy, TONN_SRC, read++);
        else
            status = pass_chunk(copy, TONN_DST, written++);
    }
    for (int side = 0; side < 2; side++)
        for (size_t place = 0; place < RING_CHUNKS; place++)
            tonn_point_release(&copy->passed[side][place]);
    return status;
}

static tonn_status take_ring(pipeline *copy, tonn_stream *owner, tonn_ref *out)
{
    tonn_pool *pool = owner->device->host_pool;
    const tonn_pool_request request = {.bytes = copy->chunk_count == 1 ? copy->shape->row_bytes *
                                                                             copy->shape->row_count
                                                                       : RING_CHUNKS * CHUNK_BYTES,
                                       .is_staging = true};
    tonn_device_lock(owner->device);
    tonn_status status = tonn_pool_alloc(pool, &owner->timeline, &request, out);
    if (status == TONN_OK)
        copy->ring = tonn_pool_describe(pool, *out).start;
    tonn_device_unlock(owner->device);
    return status;
}

static void give_ring_back(tonn_stream *owner, tonn_ref ring)
{
    tonn_pool *pool = owner->device->host_pool;
    tonn_device_lock(owner->device);
    tonn_pool_stamp_use(pool, ring, &owner->timeline);
    (void)tonn_pool_free(pool, &owner->timeline, ring);
    tonn_device_unlock(owner->device);
}

/* Not tonn_stream_drain, which could replace the message of the failure that led here. */
static void drain(const tonn_stream *stream)
{
    (void)stream->device->driver.backend->stream_sync(stream->timeline.stream);
}

tonn_status tonn_copy_staged(const tonn_copy_shape *shape, tonn_stream *streams[2], int own)
{
    pipeline copy = {.shape = shape,
                     .streams = streams,
                     .rows_per_chunk = tonn_max(CHUNK_BYTES / shape->row_bytes, 1),
                     .chunks_per_row = (shape->row_bytes - 1) / CHUNK_BYTES + 1};
    copy.chunk_count = ((shape->row_count - 1) / copy.rows_per_chunk + 1) * copy.chunks_per_row;
    /* Pin the ring on the side that has no gates, if only one has: those drivers are slow with
     * memory that they did not pin. */
    int owner = tonn_device_can(streams[own]->device, TONN_CAN_GATE) &&
                        !tonn_device_can(streams[!own]->device, TONN_CAN_GATE)
                    ? !own
                    : own;
    copy.owner = owner;
    tonn_ref ring = 0;
    tonn_status status = take_ring(&copy, streams[owner], &ring);
    if (status != TONN_OK)
        return status;
    /* The source's stream starts the copy and the destination's ends it. Both the caller's stream
     * and the one that owns the ring must be ordered around all of it, so add the waits that this
     * takes. */
    if (own == TONN_DST || owner == TONN_DST)
        status = tonn_stream_follow(streams[TONN_SRC], streams[TONN_DST]);
    if (status == TONN_OK)
        status = pass_chunks(&copy);
    if (status == TONN_OK && (own == TONN_SRC || owner == TONN_SRC))
        status = tonn_stream_follow(streams[TONN_SRC], streams[TONN_DST]);
    for (int side = 0; status != TONN_OK && side < 2; side++)
        drain(streams[side]);
    give_ring_back(streams[owner], ring);
    return status;
}
