#include "emu/hostile/guard.h"

#include "emu/host/clock.h"
#include "emu/hostile/redzones.h"

#include <stdlib.h>

/* Work waits this long for a kernel. A kernel that runs longer may be waiting for that work. */
enum {
    TIMEOUT_MS = 1000
};

/* `lock` guards the claims and their redzones. No armed redzone overlaps another claim. */
struct tonn_emu_guard {
    tonn_driver *driver;
    pthread_mutex_t lock;
    pthread_cond_t claim_ended;
    tonn_emu_claim *claims;
};

tonn_emu_guard *tonn_emu_guard_create(tonn_driver *driver)
{
    tonn_emu_guard *guard = malloc(sizeof *guard);
    if (!guard)
        return NULL;
    *guard = (tonn_emu_guard){.driver = driver, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (tonn_emu_condition_init(&guard->claim_ended))
        return guard;
    free(guard);
    return NULL;
}

void tonn_emu_guard_destroy(tonn_emu_guard *guard)
{
    if (!guard)
        return;
    pthread_cond_destroy(&guard->claim_ended);
    pthread_mutex_destroy(&guard->lock);
    free(guard);
}

static bool overlaps(const tonn_emu_redzone *zone, const void *start, uint64_t bytes)
{
    return zone->bytes && bytes && (uintptr_t)zone->start < (uintptr_t)start + bytes &&
           (uintptr_t)start < (uintptr_t)zone->start + zone->bytes;
}

static bool overlaps_claim(const tonn_emu_redzone *zone, const tonn_emu_claim *claim)
{
    for (size_t i = 0; i < claim->view_count; i++)
        if (overlaps(zone, claim->views[i].pointer, claim->views[i].bytes))
            return true;
    for (size_t i = 0; i < claim->zone_count; i++)
        if (overlaps(zone, claim->zones[i].start, claim->zones[i].bytes))
            return true;
    return false;
}

static bool has_overlapping_zone(const tonn_emu_claim *owner, const tonn_emu_claim *other)
{
    for (size_t i = 0; i < owner->zone_count; i++)
        if (overlaps_claim(&owner->zones[i], other))
            return true;
    return false;
}

static tonn_emu_claim *find_conflict(const tonn_emu_guard *guard, const tonn_emu_claim *claim)
{
    tonn_emu_claim *each = guard->claims;
    while (each && !has_overlapping_zone(each, claim) && !has_overlapping_zone(claim, each))
        each = each->next;
    return each;
}

/* Both claims give up the redzones that overlap the other. */
static void drop_conflicting_zones(const tonn_emu_guard *guard, tonn_emu_claim *other,
                                   tonn_emu_claim *newcomer)
{
    for (size_t i = 0; i < other->zone_count; i++)
        if (overlaps_claim(&other->zones[i], newcomer))
            tonn_emu_redzone_disarm(guard->driver, &other->zones[i]);
    for (size_t i = 0; i < newcomer->zone_count; i++)
        if (overlaps_claim(&newcomer->zones[i], other))
            newcomer->zones[i].bytes = 0;
}

/* Call with the lock held. Releases it while waiting. */
static void add_claim(tonn_emu_guard *guard, tonn_emu_claim *claim)
{
    for (tonn_emu_claim *other; (other = find_conflict(guard, claim));) {
        if (!other->deadline_ns)
            pthread_cond_wait(&guard->claim_ended, &guard->lock);
        else if (tonn_plugin_now_ns() < other->deadline_ns)
            (void)tonn_emu_wait_until(&guard->claim_ended, &guard->lock, other->deadline_ns);
        else
            drop_conflicting_zones(guard, other, claim);
    }
    claim->next = guard->claims;
    guard->claims = claim;
}

void tonn_emu_guard_enter(tonn_emu_guard *guard, const tonn_view *views, size_t view_count,
                          tonn_emu_claim *claim)
{
    if (!guard)
        return;
    *claim = (tonn_emu_claim){.views = views, .view_count = view_count};
    pthread_mutex_lock(&guard->lock);
    add_claim(guard, claim);
    pthread_mutex_unlock(&guard->lock);
}

void tonn_emu_guard_leave(tonn_emu_guard *guard, tonn_emu_claim *claim)
{
    if (!guard)
        return;
    pthread_mutex_lock(&guard->lock);
    for (size_t i = 0; i < claim->zone_count; i++)
        tonn_emu_redzone_disarm(guard->driver, &claim->zones[i]);
    tonn_emu_claim **link = &guard->claims;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    pthread_cond_broadcast(&guard->claim_ended);
    pthread_mutex_unlock(&guard->lock);
}

bool tonn_emu_guard_run(tonn_emu_guard *guard, tonn_host_function kernel, void *user_data,
                        const tonn_view *views, size_t view_count, tonn_driver_overrun *out)
{
    tonn_emu_claim claim = {.views = views, .view_count = view_count};
    claim.zones = tonn_emu_redzones_plan(guard->driver, views, view_count, &claim.zone_count);
    pthread_mutex_lock(&guard->lock);
    add_claim(guard, &claim);
    claim.deadline_ns = tonn_plugin_now_ns() + TIMEOUT_MS * TONN_EMU_MS_NS;
    tonn_emu_redzones_arm(guard->driver, claim.zones, claim.zone_count);
    pthread_mutex_unlock(&guard->lock);

    kernel(user_data);

    tonn_emu_guard_leave(guard, &claim);
    bool is_intact = tonn_emu_redzones_check(claim.zones, claim.zone_count, views, out);
    free(claim.zones);
    return is_intact;
}
