/* Fills. */
#include "work/internal.h"

enum {
    WIDEST_PATTERN_BYTES = 16
};

typedef struct fill_pattern {
    const void *at;
    size_t bytes;
} fill_pattern;

static tonn_status check_fill(const tonn_operation *operation)
{
    const fill_pattern *pattern = operation->details;
    if (operation->accesses->start.offset % pattern->bytes)
        return TONN_DRIVER_FAIL(TONN_INVALID_ARGUMENT,
                                "the wrapped buffer is not aligned to the pattern's %zu bytes",
                                pattern->bytes);
    return TONN_OK;
}

static tonn_status queue_fill(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    const tonn_access *dst = operation->accesses;
    const fill_pattern *pattern = operation->details;
    return tonn_queue_fill(backend, stream, dst->start, dst->bytes, pattern->at, pattern->bytes);
}

tonn_status tonn_fill(tonn_stream *stream, tonn_buffer dst, size_t offset, const void *pattern,
                      size_t pattern_bytes, size_t bytes)
{
    if (!pattern)
        return TONN_FAIL_NULL("pattern");
    if (!tonn_is_power_of_two(pattern_bytes) || pattern_bytes > WIDEST_PATTERN_BYTES)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "tonn_fill: a pattern has 1, 2, 4, 8 or 16 bytes, not %zu", pattern_bytes);
    if ((offset | bytes) % pattern_bytes)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "tonn_fill: %zu bytes at offset %zu are not whole patterns of %zu bytes",
                         bytes, offset, pattern_bytes);
    tonn_access access = tonn_access_of(dst, offset, bytes, TONN_WRITES);
    tonn_operation operation = {.caller = __func__,
                                .what = "queue a fill",
                                .site = TONN_SITE,
                                .stream = stream,
                                .accesses = &access,
                                .access_count = 1,
                                .queue = queue_fill,
                                .check = check_fill,
                                .details = &(fill_pattern){pattern, pattern_bytes},
                                .is_empty = !bytes};
    return tonn_operation_pin_and_issue(&operation, tonn_operation_run);
}
