/* When a request that has been refused joins a shared budget's queue. One with a timeout backs off
 * between its turns there, and keeps its ticket on standby for the next offer. */
#include "sharing/offers.h"
#include "sharing/queue.h"
#include "sharing/trim_rounds.h"
#include "trim/ask.h"

enum {
    MOST_WAITS = 64, /* this only makes sure that the loop ends */
    FIRST_BACKOFF_US = 4000,
    LONGEST_BACKOFF_US = 500000
};

static void back_off(tonn_trim_request *request)
{
    request->backoff_us = tonn_min(2 * request->backoff_us + FIRST_BACKOFF_US, LONGEST_BACKOFF_US);
    request->backoff_until_us = tonn_os_clock_us() + request->backoff_us;
}

/* Whether to join the queue. */
static bool should_wait(tonn_device *device, tonn_trim_request *request, tonn_lack what)
{
    tonn_shared_quota *quota = device->limits.quota;
    /* What this process must hold in all. Its own frees may have lowered that since the others
     * answered. */
    uint64_t wanted_bytes =
        tonn_sub_or_zero(quota->held_bytes, request->granted_bytes) + what.missing_bytes;
    if ((request->has_found_no_room && wanted_bytes > request->room_bytes) ||
        request->wait_count == MOST_WAITS) {
        request->refused_bytes = wanted_bytes;
        back_off(request);
        return false;
    }
    if (device->is_closing || tonn_quota_damage(quota))
        return false;
    if (!request->until_us || request->has_asked_for_pause)
        return true;
    uint64_t now_us = tonn_os_clock_us();
    if (request->until_us != TONN_TRIM_NO_WAIT && !request->has_been_patient) {
        request->has_been_patient = true;
        if (what.own_offer || tonn_offers_read(quota, 0).first.slot)
            request->until_us = tonn_max(request->until_us, now_us + TONN_LEAST_PATIENCE_US);
    }
    bool is_backing_off = now_us < request->backoff_until_us;
    if (now_us < request->until_us)
        return !is_backing_off || !request->refused_bytes ||
               wanted_bytes < request->refused_bytes ||
               request->offer_count != quota->account->offer_count;
    if (!is_backing_off && !what.is_own) {
        tonn_ask_watch_holders(quota, tonn_trim_round_start(quota, UINT64_MAX));
        back_off(request);
    }
    return false;
}

static tonn_lack lack_of(const tonn_device *device, const tonn_trim_request *request)
{
    const tonn_pool_request *asked = request->asked;
    uint64_t missing_bytes = device->limits.quota->missing_bytes;
    if (missing_bytes || !request->pool || !device->arenas)
        return (tonn_lack){.missing_bytes = missing_bytes};
    return (tonn_lack){.missing_bytes = tonn_budget_demand(asked->budget, asked->bytes, NULL),
                       .is_own = true,
                       .own_offer = tonn_arenas_offer_for(request->pool, asked)};
}

/* Notes what the request's standby would show. No other process can help in a named budget. */
static void note_lack(const tonn_device *device, tonn_trim_request *request, tonn_lack what)
{
    const tonn_shared_quota *quota = what.is_own ? tonn_device_shared_quota(device) : NULL;
    request->may_stand_by = what.missing_bytes || what.is_own;
    request->standby_bytes = what.is_own && tonn_pool_obstacle(request->pool, request->asked).budget
                                 ? 0
                                 : what.missing_bytes;
    if (quota && !what.own_offer)
        request->offer_count = quota->account->offer_count;
}

bool tonn_trim_request_make(tonn_device *device, tonn_trim_request *request, tonn_status status)
{
    tonn_shared_quota *quota = device->limits.quota;
    const tonn_lack what = status == TONN_OVER_BUDGET ? lack_of(device, request) : (tonn_lack){0};
    quota->missing_bytes = 0;
    note_lack(device, request, what);
    bool waits =
        (what.is_own ? what.own_offer : what.missing_bytes) && should_wait(device, request, what);
    request->has_found_no_room = false;
    request->wait_count = waits ? request->wait_count + 1 : 0;
    if (!waits) {
        request->has_asked_for_pause = false;
        tonn_ask_end_grant(quota, request);
        return false;
    }
    tonn_error_restore(what.is_own ? &device->limits.earlier_error : &quota->earlier_error);
    /* Try again even if no room was found: that sees this process's own frees, and its error names
     * the other processes. */
    tonn_ask_for_room(device, request, what);
    return true;
}

void tonn_trim_request_begin_wait(tonn_device *device, tonn_trim_request *request,
                                  uint64_t deadline_us)
{
    tonn_shared_quota *quota = tonn_device_shared_quota(device);
    request->until_us = deadline_us;
    if (quota && !request->ticket)
        request->ticket = tonn_queue_take_ticket(quota);
}

void tonn_trim_request_keep_place(tonn_device *device, tonn_trim_request *request, bool keeps)
{
    tonn_shared_quota *quota = request->ticket ? tonn_device_shared_quota(device) : NULL;
    request->is_on_standby = quota && keeps && request->may_stand_by;
    /* Only a try that has looked at the offers may renew it, or it could stay due for ever. */
    request->may_stand_by = false;
    if (request->is_on_standby)
        tonn_queue_stand_by(quota, request->ticket, request->standby_bytes, request->offer_count);
    else if (quota)
        tonn_queue_end_standby(quota, request->ticket);
}
