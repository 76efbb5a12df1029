/* What a device tells the recorder. docs/traces.md has the format. */
#include "observe/internal.h"

#include <inttypes.h>

#include "util/numbers.h"

static void add_amount(tonn_trace_line *line, uint64_t bytes)
{
    if (bytes == TONN_NO_LIMIT)
        tonn_trace_line_add(line, " none");
    else
        tonn_trace_line_add(line, " %" PRIu64, bytes);
}

static void put_line(const tonn_device *device, const char *verb, const uint64_t *amounts,
                     size_t amount_count, const char *key, const char *value, bool is_version_2)
{
    tonn_trace_ring *ring = tonn_observers_of(device)->ring;
    if (!ring)
        return;
    tonn_trace_line line;
    line.length = 0;
    line.is_version_2 = is_version_2;
    tonn_trace_line_add(&line, "%s %zu", verb, device->index);
    for (size_t i = 0; i < amount_count; i++)
        add_amount(&line, amounts[i]);
    tonn_trace_line_add_field(&line, key, value);
    tonn_trace_ring_put(ring, tonn_frame_of(TONN_FRAME_LINE, 0, 0, 0), &line);
}

void tonn_on_change(const tonn_device *device, const char *verb, uint64_t bytes,
                    const tonn_budget *budget)
{
    put_line(device, verb, &bytes, 1, "budget", budget ? budget->name : NULL, false);
}

void tonn_on_budget_removal(const tonn_device *device, const tonn_budget *budget)
{
    put_line(device, "remove", NULL, 0, "budget", budget->name, false);
}

/* Limits come last, since one may have been lowered below what its budget holds. */
static void record_budgets(const tonn_device *device)
{
    const tonn_budgets *all = &device->limits.budgets;
    if (all->unnamed_charged_bytes)
        tonn_on_change(device, "charge", all->unnamed_charged_bytes, NULL);
    for (size_t i = 0; i < all->count; i++) {
        const tonn_budget *budget = all->items[i];
        if (budget->reservation_bytes || budget->charged_bytes)
            tonn_on_change(device, "aside", budget->reservation_bytes, budget);
        if (budget->charged_bytes)
            tonn_on_change(device, "charge", budget->charged_bytes, budget);
    }
    for (size_t i = 0; i < all->count; i++)
        tonn_on_change(device, "limit", all->items[i]->limit_bytes, all->items[i]);
}

tonn_status tonn_on_device_open(tonn_device *device)
{
    tonn_recorder *recorder = device->context->observers->recorder;
    tonn_trace_ring **ring = &tonn_observers_of(device)->ring;
    if (!recorder || *ring)
        return TONN_OK;
    if (!(*ring = tonn_recorder_add_ring(recorder, device->index)))
        return TONN_FAIL_HOST_MEMORY("a device's recording");
    /* A backend may report any size, but a trace needs one from 1 to INT64_MAX. */
    uint64_t total_bytes = tonn_max(tonn_min(device->entry->info.total_bytes, INT64_MAX), 1);
    const uint64_t amounts[] = {
        total_bytes, device->limits.has_budget ? device->limits.limit_bytes : TONN_NO_LIMIT,
        tonn_pool_settings_of(device->pool)->page_bytes};
    put_line(device, "device", amounts, TONN_COUNT_OF(amounts), "name", device->entry->info.name,
             false);
    record_budgets(device);
    return TONN_OK;
}

/* Arenas and growing buffers may have pages although the device's line says that its pool has none.
 */
static void record_pages(const tonn_device *device)
{
    tonn_device_observers *own = tonn_observers_of(device);
    const tonn_pool_settings *settings = tonn_pool_settings_of(device->pool);
    if (own->has_recorded_pages || settings->page_bytes || !tonn_device_keeps_addresses(device))
        return;
    own->has_recorded_pages = true;
    put_line(device, "pages", &settings->own_page_bytes, 1, NULL, NULL, true);
}

/* A pause that is still waiting for the arena's users has no line yet. */
bool tonn_is_awake_arena(tonn_pool *pool)
{
    tonn_pool_phase phase = tonn_pool_phase_of(pool);
    return tonn_pool_owner_of(pool)->arena &&
           (phase == TONN_POOL_AWAKE || phase == TONN_POOL_CLOSING);
}

static const char *kind_of(const tonn_pool_request *request)
{
    if (request->is_shareable)
        return "shareable";
    if (request->kind == TONN_MEMORY_MANAGED)
        return "managed";
    return request->dedicated ? "dedicated" : NULL;
}

void tonn_record_request(tonn_pool *pool, uint32_t stream_slot, uint64_t id,
                         const tonn_pool_request *request)
{
    const tonn_device *device = tonn_pool_device(pool);
    tonn_trace_ring *ring = tonn_observers_of(device)->ring;
    if (!ring)
        return;
    bool is_in_arena = pool != device->pool && tonn_is_awake_arena(pool);
    tonn_trace_line line;
    line.length = 0;
    line.is_version_2 = is_in_arena || request->max_bytes || request->is_shareable;
    if (request->has_own_pages)
        record_pages(device);
    if (request->label)
        tonn_trace_line_add_field(&line, "label", request->label);
    if (request->budget)
        tonn_trace_line_add_field(&line, "budget", request->budget->name);
    if (request->alignment)
        tonn_trace_line_add(&line, " align=%" PRIu64, request->alignment);
    if (kind_of(request))
        tonn_trace_line_add_field(&line, "kind", kind_of(request));
    if (request->max_bytes)
        tonn_trace_line_add(&line, " max=%" PRIu64, request->max_bytes);
    if (is_in_arena)
        tonn_trace_line_add(&line, " arena=%" PRIu32, tonn_pool_owner_of(pool)->number);
    tonn_trace_ring_put(
        ring,
        tonn_frame_of(id ? TONN_FRAME_ALLOC : TONN_FRAME_REFUSAL, stream_slot, id, request->bytes),
        &line);
    /* A refusal is written at once, since the program may be about to end. */
    if (!id)
        tonn_recorder_flush(ring->recorder);
}

void tonn_on_block_return(const tonn_device *device, const tonn_timeline *timeline, uint64_t id)
{
    tonn_trace_ring *ring = tonn_observers_of(device)->ring;
    if (ring)
        tonn_trace_ring_put(
            ring, tonn_frame_of(TONN_FRAME_FREE, timeline ? timeline->slot : 0, id, 0), NULL);
}

/* The buffer's allocation has already made the trace one of version 2. */
void tonn_record_resize(const tonn_observed_stream *stream, uint64_t id, uint64_t bytes)
{
    tonn_trace_ring *ring = tonn_observers_of(stream->device)->ring;
    if (ring)
        tonn_trace_ring_put(
            ring, tonn_frame_of(TONN_FRAME_RESIZE, stream->timeline->slot, id, bytes), NULL);
}

void tonn_on_resize_refusal(const tonn_observed_stream *stream, uint64_t id, uint64_t bytes)
{
    tonn_trace_ring *ring = tonn_observers_of(stream->device)->ring;
    if (!ring)
        return;
    tonn_trace_ring_put(
        ring, tonn_frame_of(TONN_FRAME_RESIZE_REFUSAL, stream->timeline->slot, id, bytes), NULL);
    tonn_recorder_flush(ring->recorder);
}

void tonn_on_arena(tonn_pool *pool, tonn_arena_event event)
{
    static const char *const verbs[] = {
        [TONN_ON_ARENA_CREATE] = "arena",  [TONN_ON_ARENA_DESTROY] = "destroy",
        [TONN_ON_ARENA_PAUSE] = "pause",   [TONN_ON_ARENA_DISCARD] = "discard",
        [TONN_ON_ARENA_OFFER] = "offer",   [TONN_ON_ARENA_YIELD] = "yield",
        [TONN_ON_ARENA_RESUME] = "resume", [TONN_ON_ARENA_REFUSAL] = "refused-resume"};
    const tonn_device *device = tonn_pool_device(pool);
    tonn_trace_ring *ring = tonn_observers_of(device)->ring;
    if (!ring)
        return;
    const tonn_pool_owner *owner = tonn_pool_owner_of(pool);
    record_pages(device);
    put_line(device, verbs[event], &(uint64_t){owner->number}, 1, "label",
             event == TONN_ON_ARENA_CREATE ? owner->label : NULL, true);
    if (event == TONN_ON_ARENA_REFUSAL)
        tonn_recorder_flush(ring->recorder);
}
