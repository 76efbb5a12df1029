#include "runtime/recording.h"

#include <inttypes.h>

#include "record/recorder.h"
#include "util/numbers.h"

static void add_amount(tonn_line *line, uint64_t bytes)
{
    if (bytes == TONN_NO_LIMIT)
        tonn_line_add(line, " none");
    else
        tonn_line_add(line, " %" PRIu64, bytes);
}

static void put_line(const tonn_device *device, const char *word, const uint64_t *amounts,
                     size_t amount_count, const char *key, const char *value)
{
    if (!device->pool.ring)
        return;
    tonn_line line;
    line.length = 0;
    tonn_line_add(&line, "%s %zu", word, device->index);
    for (size_t i = 0; i < amount_count; i++)
        add_amount(&line, amounts[i]);
    tonn_line_add_field(&line, key, value);
    tonn_trace_ring_put(device->pool.ring, tonn_frame_of(TONN_FRAME_LINE, 0, 0, 0), &line);
}

void tonn_record_change(const tonn_device *device, const char *word, uint64_t bytes,
                        const tonn_budget *budget)
{
    put_line(device, word, &bytes, 1, "budget", budget ? budget->name : NULL);
}

void tonn_record_removal(const tonn_device *device, const tonn_budget *budget)
{
    put_line(device, "remove", NULL, 0, "budget", budget->name);
}

/* Limits come last, since one may have been lowered below what its budget holds. */
static void record_budgets(const tonn_device *device)
{
    const tonn_budgets *all = &device->pool.budgets;
    if (device->unnamed_charged_bytes)
        tonn_record_change(device, "charge", device->unnamed_charged_bytes, NULL);
    for (size_t i = 0; i < all->count; i++) {
        const tonn_budget *budget = all->items[i];
        if (budget->reservation_bytes || budget->charged_bytes)
            tonn_record_change(device, "aside", budget->reservation_bytes, budget);
        if (budget->charged_bytes)
            tonn_record_change(device, "charge", budget->charged_bytes, budget);
    }
    for (size_t i = 0; i < all->count; i++)
        tonn_record_change(device, "limit", all->items[i]->limit_bytes, all->items[i]);
}

tonn_status tonn_record_device(tonn_device *device)
{
    tonn_pool *pool = &device->pool;
    if (!device->context->recorder || pool->ring)
        return TONN_OK;
    if (!(pool->ring = tonn_recorder_add_ring(device->context->recorder, device->index)))
        return TONN_FAIL_HOST_MEMORY("a device's recording");
    /* A backend may claim any size, but a trace has none of zero, and none without a limit. */
    uint64_t total_bytes = tonn_max(tonn_min(device->entry->info.total_bytes, INT64_MAX), 1);
    const uint64_t amounts[] = {
        total_bytes, pool->settings.has_budget ? pool->settings.limit_bytes : TONN_NO_LIMIT,
        pool->settings.page_bytes};
    put_line(device, "device", amounts, TONN_COUNT_OF(amounts), "name", device->entry->info.name);
    record_budgets(device);
    return TONN_OK;
}

void tonn_record_request(const tonn_stream *stream, tonn_ref ref, const tonn_pool_request *request)
{
    tonn_trace_ring *ring = stream->device->pool.ring;
    if (!ring)
        return;
    tonn_line line;
    line.length = 0;
    tonn_line_add_field(&line, "label", request->label);
    tonn_line_add_field(&line, "budget", request->budget ? request->budget->name : NULL);
    if (request->alignment)
        tonn_line_add(&line, " align=%" PRIu64, request->alignment);
    if (request->dedicated)
        tonn_line_add_field(&line, "kind",
                            request->kind == TONN_MEMORY_MANAGED ? "managed" : "dedicated");
    tonn_trace_ring_put(ring,
                        tonn_frame_of(ref ? TONN_FRAME_ALLOC : TONN_FRAME_REFUSAL,
                                      stream->timeline.slot, ref, request->bytes),
                        &line);
    if (!ref)
        tonn_recorder_flush(ring->recorder);
}
