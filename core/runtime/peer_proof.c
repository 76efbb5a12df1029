/* Some boards report links that corrupt. The proof runs on streams of its own, so that it waits for
 * none of the application's work, and in blocks that count against the budget alone. */
#include <stdlib.h>
#include <string.h>

#include "runtime/other_processes.h"
#include "runtime/peers.h"
#include "runtime/pressure.h"

enum {
    PROOF_WORDS = 8192,
    PROOF_BYTES = PROOF_WORDS * sizeof(uint64_t)
};

typedef struct end {
    tonn_device *device;
    tonn_driver_stream *stream;
    tonn_ref ref;
    tonn_driver_location start;
} end;

static tonn_status open_end(end *side)
{
    tonn_device *device = side->device;
    tonn_pool *pool = &device->pool;
    const tonn_pool_request request = {.bytes = PROOF_BYTES, .is_uncounted = true};
    tonn_device_lock(device);
    tonn_trim_request trim_request = {0};
    tonn_status status;
    do
        status = tonn_pool_alloc(pool, pool->common, &request, &side->ref);
    while (tonn_trim_request_after(device, &trim_request, status));
    if (status == TONN_OK)
        side->start = tonn_pool_location(pool, side->ref);
    tonn_device_unlock(device);
    if (status != TONN_OK)
        return TONN_FAIL(status, "cannot test the link to a peer: %s", tonn_last_error());
    tonn_driver_stream *stream = NULL;
    status = device->driver.backend->stream_create(device->driver.device, &stream);
    if (status == TONN_OK)
        side->stream = stream;
    return tonn_device_explain(device, status, "test the link to a peer");
}

static void close_end(const end *side)
{
    tonn_device *device = side->device;
    if (side->stream) {
        (void)device->driver.backend->stream_sync(side->stream);
        device->driver.backend->stream_destroy(side->stream);
    }
    tonn_device_lock(device);
    if (side->ref)
        (void)tonn_pool_free(&device->pool, device->pool.caches[0], side->ref);
    tonn_device_wake_waiters(device);
    tonn_device_unlock(device);
}

static tonn_status finish(const end *side, tonn_status queued)
{
    return queued == TONN_OK ? side->device->driver.backend->stream_sync(side->stream) : queued;
}

/* Clears `is_sound` unless a copy on the stream of `runner` brings the words of `src` to `dst`.
 * `dst` first gets their complement, so that a copy which does nothing cannot pass. */
static tonn_status send(const end *runner, const end *dst, const end *src, uint64_t *words,
                        bool *is_sound)
{
    const tonn_backend *backend = runner->device->driver.backend;
    uint64_t *back = words + PROOF_WORDS;
    for (size_t i = 0; i < PROOF_WORDS; i++) {
        words[i] = (2 * i + 1 + (src == runner) * (uint64_t)PROOF_BYTES) * 0x9E3779B97F4A7C15U;
        back[i] = ~words[i];
    }
    const tonn_driver_location sent = tonn_location_on_host(words),
                               got = tonn_location_on_host(back);
    tonn_status status = finish(src, backend->write(src->stream, &src->start, &sent, PROOF_BYTES));
    if (status == TONN_OK)
        status = finish(dst, backend->write(dst->stream, &dst->start, &got, PROOF_BYTES));
    if (status == TONN_OK)
        status =
            finish(runner, backend->copy(runner->stream, &dst->start, &src->start, PROOF_BYTES));
    if (status == TONN_OK)
        status = finish(dst, backend->read(dst->stream, &got, &dst->start, PROOF_BYTES));
    *is_sound = status == TONN_OK && memcmp(words, back, PROOF_BYTES) == 0;
    return tonn_device_explain(runner->device, status, "test the link to a peer");
}

struct tonn_proof {
    end near;
    end far;
    uint64_t words[2 * PROOF_WORDS];
};

void tonn_proof_end(tonn_proof *proof)
{
    if (!proof)
        return;
    close_end(&proof->far);
    close_end(&proof->near);
    free(proof);
}

tonn_status tonn_proof_begin(tonn_device *from, tonn_device *to, tonn_proof **out)
{
    tonn_proof *proof = malloc(sizeof *proof);
    if (!proof)
        return TONN_FAIL_HOST_MEMORY("the test of a link");
    proof->near = (end){.device = from};
    proof->far = (end){.device = to};
    tonn_status status = open_end(&proof->near);
    if (status == TONN_OK)
        status = open_end(&proof->far);
    if (status == TONN_OK)
        *out = proof;
    else
        tonn_proof_end(proof);
    return status;
}

tonn_status tonn_proof_run(tonn_proof *proof, bool *is_sound)
{
    const end *near = &proof->near, *far = &proof->far;
    tonn_status status = send(near, near, far, proof->words, is_sound);
    return *is_sound ? send(near, far, near, proof->words, is_sound) : status;
}
