/* Testing a peer link before its first use, since some boards report links that corrupt data. The
 * test runs on streams of its own, so that it waits for none of the application's work. Its blocks
 * count against the budget, but in no statistic. */
#include <stdlib.h>
#include <string.h>

#include "trim/trim.h"
#include "work/internal.h"

enum {
    TEST_WORDS = 8192,
    TEST_BYTES = TEST_WORDS * sizeof(uint64_t)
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
    tonn_pool *pool = device->pool;
    const tonn_pool_request request = {.bytes = TEST_BYTES, .is_uncounted = true};
    tonn_device_lock(device);
    tonn_trim_request trim_request = {0};
    tonn_status status;
    do
        status = tonn_pool_alloc(pool, NULL, &request, &side->ref);
    while (tonn_should_retry_after_trim(device, &trim_request, status));
    if (status == TONN_OK)
        side->start = tonn_pool_describe(pool, side->ref).start;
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
        (void)tonn_pool_free(device->pool, NULL, side->ref);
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
    uint64_t *back = words + TEST_WORDS;
    for (size_t i = 0; i < TEST_WORDS; i++) {
        words[i] = (2 * i + 1 + (src == runner) * (uint64_t)TEST_BYTES) * 0x9E3779B97F4A7C15U;
        back[i] = ~words[i];
    }
    const tonn_driver_location sent = tonn_location_on_host(words),
                               got = tonn_location_on_host(back);
    tonn_status status = finish(src, backend->write(src->stream, &src->start, &sent, TEST_BYTES));
    if (status == TONN_OK)
        status = finish(dst, backend->write(dst->stream, &dst->start, &got, TEST_BYTES));
    if (status == TONN_OK)
        status =
            finish(runner, backend->copy(runner->stream, &dst->start, &src->start, TEST_BYTES));
    if (status == TONN_OK)
        status = finish(dst, backend->read(dst->stream, &got, &dst->start, TEST_BYTES));
    *is_sound = status == TONN_OK && memcmp(words, back, TEST_BYTES) == 0;
    return tonn_device_explain(runner->device, status, "test the link to a peer");
}

struct tonn_link_test {
    end near;
    end far;
    uint64_t words[2 * TEST_WORDS];
};

void tonn_link_test_end(tonn_link_test *test)
{
    if (!test)
        return;
    close_end(&test->far);
    close_end(&test->near);
    free(test);
}

tonn_status tonn_link_test_begin(tonn_device *from, tonn_device *to, tonn_link_test **out)
{
    tonn_link_test *test = malloc(sizeof *test);
    if (!test)
        return TONN_FAIL_HOST_MEMORY("the test of a link");
    test->near = (end){.device = from};
    test->far = (end){.device = to};
    tonn_status status = open_end(&test->near);
    if (status == TONN_OK)
        status = open_end(&test->far);
    if (status == TONN_OK)
        *out = test;
    else
        tonn_link_test_end(test);
    return status;
}

tonn_status tonn_link_test_run(tonn_link_test *test, bool *is_sound)
{
    const end *near = &test->near, *far = &test->far;
    tonn_status status = send(near, near, far, test->words, is_sound);
    return *is_sound ? send(near, far, near, test->words, is_sound) : status;
}
