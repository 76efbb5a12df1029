/* One pair at a time holds memory. Its copies double in size until they reach the largest or use up
 * the pair's share of the time, so a slow device costs no more than a fast one. */
#include "measure.h"

#include <stdlib.h>
#include <time.h>

#include "output.h"
#include "progress.h"

enum {
    MOST_DEVICES = 64,
    FIRST_BYTES = 256 << 10,
    MOST_BYTES = 64 << 20,
    LEAST_BYTES = 4 << 10,
    /* The first copy of a size pays for pages and staging memory. */
    REPEATS = 3,
    SHARE_MS = 100,
    ALL_SHARES_MS = 10000
};

typedef struct end {
    tonn_device *device;
    tonn_stream *stream;
    tonn_buffer buffer;
} end;

static double now_s(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool is_refusal(tonn_status status)
{
    return status == TONN_OVER_BUDGET || status == TONN_OUT_OF_MEMORY ||
           status == TONN_OUT_OF_HOST_MEMORY;
}

/* Asks by name, since tonn_copy leaves alone a link that an earlier pair has disabled. */
static tonn_status enable_either_way(tonn_device *a, tonn_device *b)
{
    tonn_status status = tonn_peer_enable(a, b);
    if (status == TONN_UNSUPPORTED)
        status = tonn_peer_enable(b, a);
    return status == TONN_UNSUPPORTED ? TONN_OK : status;
}

static tonn_status allocate(end *ends, size_t *bytes)
{
    for (*bytes = MOST_BYTES;; *bytes /= 2) {
        tonn_status status = tonn_alloc(ends[0].stream, *bytes, &ends[0].buffer);
        if (status == TONN_OK)
            status = tonn_alloc(ends[1].stream, *bytes, &ends[1].buffer);
        if (!is_refusal(status) || *bytes == LEAST_BYTES)
            return status;
        status = tonn_free(ends[0].stream, ends[0].buffer);
        if (status != TONN_OK)
            return status;
    }
}

static tonn_status time_copy(const end *from, const end *to, size_t bytes, uint64_t *best)
{
    double start_s = now_s();
    tonn_status status = tonn_copy(from->stream, to->buffer, 0, from->buffer, 0, bytes);
    if (status == TONN_OK)
        status = tonn_stream_sync(from->stream);
    uint64_t rate = (uint64_t)((double)bytes / (now_s() - start_s + 1e-9));
    if (status == TONN_OK && rate > *best)
        *best = rate;
    return status;
}

static tonn_status time_copies(const end *from, const end *to, size_t most_bytes, double share_s,
                               uint64_t *best)
{
    static const unsigned char pattern = 0x5A;
    tonn_status status = tonn_stream_sync(to->stream);
    double deadline_s = now_s() + share_s;
    size_t bytes = most_bytes < FIRST_BYTES ? most_bytes : FIRST_BYTES;
    for (; status == TONN_OK && bytes <= most_bytes; bytes *= 2) {
        /* Memory that was never written may be read from nowhere, at any speed. */
        status = tonn_fill(from->stream, from->buffer, 0, &pattern, 1, bytes);
        if (status == TONN_OK)
            status = tonn_stream_sync(from->stream);
        for (size_t i = 0; status == TONN_OK && i < REPEATS; i++) {
            status = time_copy(from, to, bytes, best);
            if (i > 0 && now_s() > deadline_s)
                return status;
        }
    }
    return status;
}

/* A driver may allow a device only a few peers at once. */
static tonn_status release(const end *own, const end *other)
{
    tonn_status status = own->buffer.id ? tonn_free(own->stream, own->buffer) : TONN_OK;
    if (status == TONN_OK)
        status = tonn_peer_disable(own->device, other->device);
    return status == TONN_OK ? tonn_device_trim(own->device, 0) : status;
}

static tonn_status measure_pair(tonn_device *from, tonn_device *to, double share_s, uint64_t *rate)
{
    end ends[2] = {{.device = from}, {.device = to}};
    size_t bytes = 0;
    tonn_status status = enable_either_way(from, to);
    for (size_t i = 0; status == TONN_OK && i < 2; i++)
        status = tonn_device_stream(ends[i].device, &ends[i].stream);
    if (status == TONN_OK)
        status = allocate(ends, &bytes);
    if (status == TONN_OK)
        status = time_copies(&ends[0], &ends[1], bytes, share_s, rate);
    for (size_t i = 0; i < 2 && (status == TONN_OK || is_refusal(status)); i++) {
        tonn_status released = release(&ends[i], &ends[1 - i]);
        status = released == TONN_OK ? status : released;
    }
    return status;
}

exit_code measure_copies(tonn_context *context, uint64_t **rates)
{
    size_t count = tonn_device_count(context), pair_count = count * count;
    *rates = NULL;
    if (count > MOST_DEVICES)
        return complain("--measure takes up to %d devices, not %zu; choose some with -o "
                        "devices=0,1,2",
                        MOST_DEVICES, count);
    *rates = or_exit(calloc(pair_count + 1, sizeof **rates));
    double share_ms =
        pair_count * SHARE_MS > ALL_SHARES_MS ? ALL_SHARES_MS / (double)pair_count : SHARE_MS;
    progress line = progress_start();
    bool has_gap = false;
    for (size_t pair = 0; pair < pair_count; pair++) {
        size_t from = pair / count, to = pair % count;
        progress_show(&line, "measuring pair %zu of %zu", pair + 1, pair_count);
        tonn_status status =
            measure_pair(tonn_device_at(context, from), tonn_device_at(context, to),
                         share_ms / 1000, &(*rates)[pair]);
        if (status == TONN_OK || (is_refusal(status) && (has_gap || (*rates)[pair])))
            continue;
        progress_clear(&line);
        put_message("cannot measure from %zu to %zu: %s", from, to, tonn_last_error());
        if (!is_refusal(status))
            return EXIT_TROUBLE;
        has_gap = true;
    }
    progress_clear(&line);
    return EXIT_OK;
}
