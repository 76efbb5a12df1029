/* Showing a device's arenas to the other processes of a shared budget. */
#include "pause/pause.h"
#include "sharing/offers.h"
#include "sharing/queue.h"

void tonn_arenas_publish(tonn_device *device)
{
    tonn_shared_quota *quota = tonn_device_shared_quota(device);
    if (!quota)
        return;
    const tonn_arena_sums sums =
        device->is_closing ? (tonn_arena_sums){0} : tonn_arenas_sum(device);
    tonn_ledger_arenas *shown = &quota->slot->arenas;
    shown->awake_count = sums.awake_count;
    shown->offered_count = sums.offered_count;
    shown->paused_count = sums.paused_count;
    shown->offered_bytes = sums.offered_bytes;
    shown->paused_bytes = sums.paused_bytes;
    shown->yieldable_bytes = sums.yieldable_bytes;
    shown->first_offer = sums.first_offer;
    shown->resumed_bytes = sums.resumed_bytes;
    shown->first_resumed_offer = sums.first_resumed_offer;
}

uint64_t tonn_arenas_next_offer(tonn_device *device)
{
    tonn_shared_quota *quota = tonn_device_shared_quota(device);
    return quota ? tonn_queue_take_ticket(quota) : ++device->offer_count;
}

void tonn_arenas_announce(tonn_device *device)
{
    tonn_shared_quota *quota = tonn_device_shared_quota(device);
    if (quota)
        tonn_offers_announce(quota);
}
