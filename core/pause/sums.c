/* Which of a device's arenas can yield, and what they hold together. */
#include "pause/sums.h"

bool tonn_device_is_unified(const tonn_device *device)
{
    const tonn_driver_device_info *info = &device->entry->info;
    return device->accounts[TONN_MEMORY_DEVICE].is_on_host ||
           (info->unified_memory && !device->accounts[TONN_MEMORY_MANAGED].is_on_host);
}

static bool can_yield(const tonn_arena *arena, uint64_t host_room)
{
    if (arena->state != TONN_ARENA_OFFERED || tonn_device_is_unified(arena->device))
        return false;
    tonn_pool_usage usage = tonn_pool_usage_of(arena->pool);
    return arena->is_yielding || (usage.live_bytes && usage.live_bytes <= host_room &&
                                  tonn_os_clock_us() >= arena->yields_from_us);
}

uint64_t tonn_arenas_host_room(const tonn_device *device)
{
    const tonn_contents_limit *limit = &device->context->contents_limit;
    return tonn_sub_or_zero(limit->limit_bytes, limit->account.held_bytes);
}

tonn_arena *tonn_arenas_next_yieldable(const tonn_device *device, const tonn_arena *arena,
                                       const tonn_budget *budget, uint64_t *host_room)
{
    for (tonn_arena *each = arena ? arena->next : device->arenas; each; each = each->next) {
        if (!can_yield(each, *host_room) || (budget && !tonn_pool_bytes_in(each->pool, budget)))
            continue;
        if (!each->is_yielding)
            *host_room -= tonn_pool_usage_of(each->pool).live_bytes;
        return each;
    }
    return NULL;
}

bool tonn_arena_can_yield(const tonn_arena *arena)
{
    return can_yield(arena, tonn_arenas_host_room(arena->device));
}

static bool is_in_reservation(const tonn_budget *budget)
{
    while ((budget = budget->parent))
        if (budget->reservation_bytes)
            return true;
    return false;
}

/* What a pause would give back to a shared budget. Reservations keep their part of it. */
static uint64_t freed_bytes(const tonn_arena *arena)
{
    const tonn_budgets *all = &arena->device->limits.budgets;
    uint64_t kept = 0;
    for (size_t i = 0; all->reservation_count && i < all->count; i++) {
        const tonn_budget *budget = all->items[i];
        if (!budget->reservation_bytes || is_in_reservation(budget))
            continue;
        uint64_t beyond = tonn_sub_or_zero(tonn_budget_load(budget), budget->reservation_bytes);
        kept += tonn_sub_or_zero(tonn_pool_bytes_in(arena->pool, budget), beyond);
    }
    tonn_pool_usage usage = tonn_pool_usage_of(arena->pool);
    return kept && kept >= usage.live_bytes ? 0 : tonn_sub_or_zero(usage.reserved_bytes, kept);
}

static void add_to_sums(tonn_arena_sums *sums, const tonn_arena *arena)
{
    tonn_pool_usage usage = tonn_pool_usage_of(arena->pool);
    if (arena->state == TONN_ARENA_PAUSED) {
        sums->paused_count++;
        sums->paused_bytes += usage.live_bytes;
    } else if (arena->state == TONN_ARENA_OFFERED) {
        sums->offered_count++;
        sums->offered_bytes += usage.reserved_bytes;
    } else {
        sums->awake_count++;
        if (!arena->offer || tonn_device_is_unified(arena->device))
            return;
        sums->resumed_bytes += usage.reserved_bytes;
        if (!sums->first_resumed_offer)
            sums->first_resumed_offer = arena->offer;
    }
}

tonn_arena_sums tonn_arenas_sum(const tonn_device *device)
{
    tonn_arena_sums sums = {0};
    for (const tonn_arena *arena = device->arenas; arena; arena = arena->next)
        add_to_sums(&sums, arena);
    uint64_t host_room = sums.offered_count ? tonn_arenas_host_room(device) : 0;
    for (const tonn_arena *arena = NULL;
         (arena = tonn_arenas_next_yieldable(device, arena, NULL, &host_room));) {
        uint64_t bytes = freed_bytes(arena);
        sums.yieldable_bytes += bytes;
        /* One that is yielding may have freed everything already, but is still being waited for. */
        if (!sums.first_offer && (bytes || arena->is_yielding))
            sums.first_offer = arena->offer;
    }
    return sums;
}
