/* Times copies between devices, for --measure. Only one pair holds memory at a time. Its copies
 * double in size until they reach the largest size or use up the pair's share of the time, so a
 * slow device takes no longer to measure than a fast one. */
#include <stdlib.h>

#include "common/progress.h"
#include "info.h"
#include "util/numbers.h"

enum {
    MAX_DEVICES = 64,
    FIRST_BYTES = 256 << 10,
    MAX_BYTES = 64 << 20,
    MIN_BYTES = 4 << 10,
    /* The first copy of a size pays for pages and staging memory. */
    REPEATS = 3,
    SHARE_MS = 100,
    ALL_SHARES_MS = 10000
};

typedef struct endpoint {
    tonn_device *device;
    tonn_stream *stream;
    tonn_buffer buffer;
} endpoint;

static bool is_out_of_memory(tonn_status status)
{
    return status == TONN_OVER_BUDGET || status == TONN_OUT_OF_MEMORY ||
           status == TONN_OUT_OF_HOST_MEMORY;
}

/* This is explicit because tonn_copy does not enable a link that an earlier pair disabled. */
static tonn_status enable_either_way(tonn_device *a, tonn_device *b)
{
    tonn_status status = tonn_peer_enable(a, b);
    if (status == TONN_UNSUPPORTED)
        status = tonn_peer_enable(b, a);
    return status == TONN_UNSUPPORTED ? TONN_OK : status;
}

static tonn_status allocate(endpoint *endpoints, size_t *bytes)
{
    for (*bytes = MAX_BYTES;; *bytes /= 2) {
        tonn_status status = tonn_alloc(endpoints[0].stream, *bytes, &endpoints[0].buffer);
        if (status == TONN_OK)
            status = tonn_alloc(endpoints[1].stream, *bytes, &endpoints[1].buffer);
        if (!is_out_of_memory(status) || *bytes == MIN_BYTES)
            return status;
        status = tonn_free(endpoints[0].stream, endpoints[0].buffer);
        if (status != TONN_OK)
            return status;
    }
}

static tonn_status time_copy(const endpoint *from, const endpoint *to, size_t bytes, uint64_t *best)
{
    uint64_t start_ns = now_ns();
    tonn_status status = tonn_copy(from->stream, to->buffer, 0, from->buffer, 0, bytes);
    if (status == TONN_OK)
        status = tonn_stream_sync(from->stream);
    uint64_t rate = (uint64_t)bytes * 1000000000 / (now_ns() - start_ns + 1);
    if (status == TONN_OK && rate > *best)
        *best = rate;
    return status;
}

static tonn_status time_copies(const endpoint *from, const endpoint *to, size_t most_bytes,
                               uint64_t share_ns, uint64_t *best)
{
    static const unsigned char pattern = 0x5A;
    tonn_status status = tonn_stream_sync(to->stream);
    uint64_t deadline_ns = now_ns() + share_ns;
    size_t bytes = tonn_min(most_bytes, FIRST_BYTES);
    for (; status == TONN_OK && bytes <= most_bytes; bytes *= 2) {
        /* Reading memory that was never written can be unrealistically fast. */
        status = tonn_fill(from->stream, from->buffer, 0, &pattern, 1, bytes);
        if (status == TONN_OK)
            status = tonn_stream_sync(from->stream);
        for (size_t i = 0; status == TONN_OK && i < REPEATS; i++) {
            status = time_copy(from, to, bytes, best);
            if (i > 0 && now_ns() > deadline_ns)
                return status;
        }
    }
    return status;
}

/* Also disables the link, since a driver may allow a device only a few peers at once. */
static tonn_status release(const endpoint *own, const endpoint *other)
{
    tonn_status status = own->buffer.id ? tonn_free(own->stream, own->buffer) : TONN_OK;
    if (status == TONN_OK)
        status = tonn_peer_disable(own->device, other->device);
    return status == TONN_OK ? tonn_device_trim(own->device, 0) : status;
}

static tonn_status measure_pair(tonn_device *from, tonn_device *to, uint64_t share_ns,
                                uint64_t *rate)
{
    endpoint endpoints[2] = {{.device = from}, {.device = to}};
    size_t bytes = 0;
    tonn_status status = enable_either_way(from, to);
    for (size_t i = 0; status == TONN_OK && i < 2; i++)
        status = tonn_device_stream(endpoints[i].device, &endpoints[i].stream);
    if (status == TONN_OK)
        status = allocate(endpoints, &bytes);
    if (status == TONN_OK)
        status = time_copies(&endpoints[0], &endpoints[1], bytes, share_ns, rate);
    for (size_t i = 0; i < 2 && (status == TONN_OK || is_out_of_memory(status)); i++) {
        tonn_status released = release(&endpoints[i], &endpoints[1 - i]);
        status = released == TONN_OK ? status : released;
    }
    return status;
}

exit_code measure_copies(tonn_context *context, uint64_t **rates)
{
    size_t count = tonn_device_count(context), pair_count = count * count;
    if (count > MAX_DEVICES)
        return complain("--measure takes up to %d devices, not %zu; choose some with -o "
                        "devices=0,1,2",
                        MAX_DEVICES, count);
    *rates = or_exit(calloc(pair_count + 1, sizeof **rates));
    uint64_t share_ns =
        tonn_min(SHARE_MS * pair_count, ALL_SHARES_MS) * 1000000 / tonn_max(pair_count, 1);
    bool has_warned = false;
    for (size_t pair = 0; pair < pair_count; pair++) {
        size_t from = pair / count, to = pair % count;
        progress_show("measuring pair %zu of %zu", pair + 1, pair_count);
        tonn_status status = measure_pair(tonn_device_at(context, from),
                                          tonn_device_at(context, to), share_ns, &(*rates)[pair]);
        if (status == TONN_OK || (is_out_of_memory(status) && (has_warned || (*rates)[pair])))
            continue;
        put_message("cannot measure from %zu to %zu: %s", from, to, tonn_last_error());
        if (!is_out_of_memory(status))
            return EXIT_ERROR;
        has_warned = true;
    }
    progress_clear();
    return EXIT_OK;
}
