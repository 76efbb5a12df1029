/* Creating, describing and destroying arenas, and choosing one for a stream. */
#include <stdio.h>
#include <string.h>

#include "arena/internal.h"
#include "base/structs.h"

/* This many destroyed arenas are kept from reuse, so that a stale handle is noticed. */
enum {
    QUARANTINED_ARENAS = 64
};

static tonn_arena **link_to(tonn_arena **list, const tonn_arena *arena)
{
    while (*list != arena)
        list = &(*list)->next;
    return list;
}

static void move(tonn_arena *arena, tonn_arena **from, tonn_arena **to)
{
    *link_to(from, arena) = arena->next;
    arena->next = NULL;
    *link_to(to, NULL) = arena;
}

void tonn_arena_move_to_back(tonn_arena *arena)
{
    move(arena, &arena->device->arenas, &arena->device->arenas);
}

tonn_status tonn_arena_lock(tonn_arena *arena, const char *caller)
{
    if (!arena)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the arena is NULL", caller);
    tonn_status status = tonn_device_check(arena->device, caller);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(arena->device);
    if ((status = tonn_arena_check(arena, arena->device, caller)) != TONN_OK)
        tonn_device_unlock(arena->device);
    return status;
}

tonn_status tonn_arena_begin_change(tonn_arena *arena, uint64_t deadline_us, const char *caller)
{
    tonn_status status = tonn_arena_lock(arena, caller);
    if (status != TONN_OK)
        return status;
    tonn_driver_link *driver = &arena->device->driver;
    while (status == TONN_OK && arena->is_changing) {
        uint64_t left_us =
            arena->is_yielding ? UINT64_MAX : tonn_sub_or_zero(deadline_us, tonn_os_clock_us());
        if (left_us)
            tonn_signal_wait(&driver->changed, &driver->lock,
                             (unsigned)tonn_min(left_us, INT32_MAX));
        status = left_us
                     ? tonn_arena_check(arena, arena->device, caller)
                     : TONN_FAIL(TONN_TIMEOUT,
                                 "%s: another thread is still pausing or resuming %s of %s", caller,
                                 tonn_pool_arena_name(arena->pool).text, arena->device->name);
    }
    if (status == TONN_OK)
        arena->is_changing = true;
    else
        tonn_device_unlock(arena->device);
    return status;
}

/* The pool of a destroyed arena, if one has emptied. */
static tonn_pool *find_vacant_pool(const tonn_device *device)
{
    tonn_pool *pool = device->pool;
    while ((pool = tonn_pool_next(pool)) && !tonn_pool_reuse(pool))
        continue;
    return pool;
}

/* Releases the lock meanwhile. */
static tonn_status add_pool(tonn_device *device, tonn_pool **out)
{
    tonn_pool_settings settings = *tonn_pool_settings_of(device->pool);
    settings.is_arena = true;
    uint64_t page_bytes = tonn_device_keeps_addresses(device) ? settings.own_page_bytes : 0;
    settings.page_bytes = settings.largest_range_bytes ? 0 : page_bytes;
    settings.slab_page_bytes = settings.largest_range_bytes ? page_bytes : 0;
    settings.frees_promptly &= !settings.slab_page_bytes;
    if (settings.slab_page_bytes)
        settings.largest_allocation_bytes = tonn_round_down(
            tonn_min(settings.largest_allocation_bytes, settings.largest_range_bytes), page_bytes);
    tonn_device_unlock(device);
    tonn_contents_limit_set_up(device->context);
    tonn_status status = tonn_device_add_pool(device, settings, out);
    tonn_device_lock(device);
    return status;
}

/* Adds it to the destroyed arenas, unless enough of those have been kept from reuse. */
static bool make_vacant_arena(tonn_device *device)
{
    size_t count = 0;
    for (const tonn_arena *each = device->destroyed_arenas; each; each = each->next)
        count++;
    if (count > QUARANTINED_ARENAS)
        return true;
    tonn_arena *arena = malloc(sizeof *arena);
    if (arena) {
        *arena = (tonn_arena){.device = device, .next = device->destroyed_arenas};
        device->destroyed_arenas = arena;
    }
    return arena != NULL;
}

static tonn_status create(tonn_device *device, const char *label, tonn_arena **out)
{
    tonn_device_try_pages(device);
    tonn_graphs_collect(device);
    tonn_pool *pool = find_vacant_pool(device);
    tonn_status status = pool ? TONN_OK : add_pool(device, &pool);
    if (status != TONN_OK)
        return status;
    if (!tonn_pool_prepare_arena(pool) || !make_vacant_arena(device)) {
        tonn_pool_retire(pool);
        return TONN_FAIL_HOST_MEMORY("an arena");
    }
    tonn_arena *arena = device->destroyed_arenas;
    move(arena, &device->destroyed_arenas, &device->arenas);
    arena->pool = pool;
    arena->pause_count = arena->offer = 0;
    tonn_pool_owner *owner = tonn_pool_owner_of(pool);
    *owner = (tonn_pool_owner){.arena = arena, .number = ++device->arena_count};
    snprintf(owner->label, sizeof owner->label, "%s", label ? label : "");
    tonn_on_arena(pool, TONN_ON_ARENA_CREATE);
    tonn_arenas_publish(device);
    *out = arena;
    return TONN_OK;
}

tonn_status tonn_arena_create(tonn_device *device, const tonn_arena_options *options,
                              tonn_arena **out)
{
    enum {
        LABEL_BYTES = sizeof(tonn_pool_owner){0}.label
    };
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_arena_options known;
    tonn_status status = device ? tonn_struct_load(&known, sizeof known, options, __func__)
                                : TONN_FAIL_NULL("device");
    if (status == TONN_OK && known.label && strnlen(known.label, LABEL_BYTES) == LABEL_BYTES)
        status = TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the label is over %d bytes long", __func__,
                           LABEL_BYTES - 1);
    if (status != TONN_OK || (status = tonn_device_open(device)) != TONN_OK)
        return status;
    tonn_device_lock(device);
    status = create(device, known.label, out);
    tonn_device_unlock(device);
    return status;
}

tonn_status tonn_arena_destroy(tonn_arena *arena)
{
    tonn_status status = arena ? tonn_arena_begin_change(arena, UINT64_MAX, __func__) : TONN_OK;
    if (!arena || status != TONN_OK)
        return status;
    tonn_device *device = arena->device;
    tonn_pool *pool = arena->pool;
    if (arena->state == TONN_ARENA_OFFERED)
        tonn_pool_set_phase(pool, TONN_POOL_AWAKE);
    tonn_arena_set_state(arena, TONN_ARENA_AWAKE);
    tonn_streams_leave_pool(device, pool);
    tonn_on_arena(pool, TONN_ON_ARENA_DESTROY);
    tonn_pool_owner_of(pool)->arena = NULL;
    arena->pool = NULL;
    move(arena, &device->arenas, &device->destroyed_arenas);
    tonn_arena_end_change(arena);
    tonn_waiters_wake_all(device); /* one may be resuming it */
    tonn_graphs_collect(device);
    tonn_pool_discard_contents(pool);
    tonn_pool_retire(pool);
    tonn_device_unlock(device);
    return TONN_OK;
}

tonn_status tonn_stream_set_arena(tonn_stream *stream, tonn_arena *arena)
{
    tonn_status status = tonn_stream_lock_if_open(stream, __func__);
    if (status != TONN_OK)
        return status;
    tonn_device *device = stream->device;
    if (arena)
        status = tonn_arena_check(arena, device, __func__);
    if (status == TONN_OK && !tonn_stream_join_pool(stream, arena ? arena->pool : device->pool))
        status = TONN_FAIL_HOST_MEMORY("a stream's cache");
    tonn_device_unlock(device);
    return status;
}

tonn_status tonn_arena_describe(tonn_arena *arena, tonn_arena_info *out)
{
    tonn_status status = tonn_struct_clear(out, __func__);
    if (status != TONN_OK || (status = tonn_arena_lock(arena, __func__)) != TONN_OK)
        return status;
    const char *label = tonn_pool_owner_of(arena->pool)->label;
    const tonn_pool_usage usage = tonn_pool_usage_of(arena->pool);
    /* A pause or a resume releases the lock between changing the pool and the arena's state. */
    bool is_paused = tonn_pool_phase_of(arena->pool) == TONN_POOL_PAUSED;
    bool was_paused = arena->state == TONN_ARENA_PAUSED;
    tonn_arena_state state = was_paused ? TONN_ARENA_AWAKE : arena->state;
    const tonn_arena_info info = {
        .device = arena->device,
        .label = label[0] ? label : NULL,
        .live_bytes = usage.live_bytes,
        .reserved_bytes = usage.reserved_bytes,
        .host_bytes = usage.contents_bytes,
        .pause_count = arena->pause_count + (is_paused && !was_paused),
        .state = is_paused ? TONN_ARENA_PAUSED : state,
        .keeps_addresses = tonn_settings_keep_addresses(tonn_pool_settings_of(arena->pool))};
    tonn_device_unlock(arena->device);
    tonn_struct_store(out, &info, sizeof info);
    return TONN_OK;
}

void tonn_arenas_destroy(tonn_device *device)
{
    *link_to(&device->arenas, NULL) = device->destroyed_arenas;
    for (tonn_arena *arena = device->arenas, *next; arena; arena = next) {
        next = arena->next;
        free(arena);
    }
    device->arenas = device->destroyed_arenas = NULL;
    device->offered_count = 0;
}
