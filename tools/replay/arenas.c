/* Replays the calls on arenas. A replay's buffers hold nothing, so every pause discards. For the
 * same reason it leaves no arena offered to the library, which would keep the contents in host
 * memory. It notes the offers here instead, and pauses those arenas itself. */
#include <stdlib.h>

#include "internal.h"

typedef struct played_arena {
    tonn_arena *handle; /* NULL unless it exists now */
    uint64_t offer;     /* the lowest was offered first; 0 unless it is offered */
} played_arena;

void arena_table_init(arena_table *all, const trace *played)
{
    all->trace = played;
    all->items = or_exit(calloc(played->arena_count + 1, sizeof *all->items));
}

tonn_status arena_table_choose(arena_table *all, tonn_stream *stream, const trace_event *event)
{
    uint32_t *chosen = &all->of_stream[event->target];
    if (*chosen == event->arena)
        return TONN_OK;
    *chosen = event->arena;
    return tonn_stream_set_arena(stream, all->items[event->arena].handle);
}

tonn_status arena_table_pause(arena_table *all, uint32_t arena)
{
    all->items[arena].offer = 0;
    return tonn_arena_pause(all->items[arena].handle, TONN_PAUSE_DISCARD, UINT64_MAX);
}

tonn_arena_info arena_table_describe(const arena_table *all, uint32_t arena)
{
    tonn_arena_info info = {.struct_size = sizeof info};
    (void)tonn_arena_describe(all->items[arena].handle, &info);
    return info;
}

static tonn_status destroy(played_arena *arena)
{
    tonn_arena *handle = arena->handle;
    *arena = (played_arena){0};
    return tonn_arena_destroy(handle);
}

/* The library's offer, which is taken back at once, still waits for the arena's frees. */
static tonn_status offer(arena_table *all, uint32_t index)
{
    played_arena *arena = &all->items[index];
    if (arena->offer || arena_table_describe(all, index).state != TONN_ARENA_AWAKE)
        return TONN_OK;
    arena->offer = ++all->offer_count;
    tonn_status status = tonn_arena_offer(arena->handle);
    return status == TONN_OK ? tonn_arena_resume(arena->handle, 0) : status;
}

tonn_status arena_table_call(arena_table *all, tonn_device *device, const trace_event *event)
{
    played_arena *arena = &all->items[event->arena];
    switch (event->kind) {
    case TRACE_CREATE_ARENA:
        return tonn_arena_create(device,
                                 &(tonn_arena_options){.struct_size = sizeof(tonn_arena_options),
                                                       .label = event_label(event)},
                                 &arena->handle);
    case TRACE_DESTROY_ARENA:
        return destroy(arena);
    case TRACE_PAUSE:
        return arena_table_pause(all, event->arena);
    case TRACE_OFFER:
        return offer(all, event->arena);
    default:
        arena->offer = 0;
        return tonn_arena_resume(arena->handle, 0);
    }
}

uint32_t arena_table_find_offered(const arena_table *all, size_t device, uint64_t *offered_bytes)
{
    uint32_t first = 0;
    *offered_bytes = 0;
    for (uint32_t i = 1; all->offer_count && i <= all->trace->arena_count; i++) {
        uint64_t offer = all->items[i].offer;
        uint64_t bytes = offer && all->trace->arenas[i - 1].device == device
                             ? arena_table_describe(all, i).live_bytes
                             : 0;
        *offered_bytes += bytes;
        if (bytes && (!first || offer < all->items[first].offer))
            first = i;
    }
    return first;
}

/* The streams of a destroyed arena go back to the device's pool. */
tonn_status arena_table_reset(arena_table *all)
{
    tonn_status status = TONN_OK;
    for (size_t i = 1; status == TONN_OK && i <= all->trace->arena_count; i++)
        status = destroy(&all->items[i]);
    for (size_t i = 0; i < all->trace->stream_count; i++)
        all->of_stream[i] = 0;
    return status;
}
