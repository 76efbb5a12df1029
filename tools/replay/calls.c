/* Replays the events that are calls on a device, and resets its budgets between passes. */
#include <stdlib.h>
#include <strings.h>

#include "internal.h"

tonn_status given_budgets_read(tonn_device *device, given_budgets *out)
{
    out->count = tonn_budget_count(device);
    out->items = or_exit(calloc(out->count + 1, sizeof *out->items));
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < out->count; i++) {
        out->items[i].struct_size = sizeof out->items[i];
        status = tonn_budget_describe_at(device, i, &out->items[i]);
    }
    return status;
}

static tonn_status remove_budget_at(tonn_device *device, size_t index)
{
    tonn_budget_info info = {.struct_size = sizeof info};
    tonn_status status = tonn_budget_describe_at(device, index, &info);
    if (status == TONN_OK && info.charged_bytes)
        status = tonn_budget_refund(device, info.name, info.charged_bytes);
    return status == TONN_OK ? tonn_budget_remove(device, info.name) : status;
}

tonn_status given_budgets_restore(tonn_device *device, const given_budgets *given)
{
    tonn_status status = TONN_OK;
    /* Go backwards, since a child budget comes after its parent. */
    for (size_t i = tonn_budget_count(device); status == TONN_OK && i-- > 0;)
        status = remove_budget_at(device, i);
    tonn_stats stats = {.struct_size = sizeof stats};
    if (status == TONN_OK)
        status = tonn_device_stats(device, &stats);
    if (status == TONN_OK && stats.charged_bytes)
        status = tonn_budget_refund(device, NULL, stats.charged_bytes);
    for (size_t i = 0; status == TONN_OK && i < given->count; i++)
        status = tonn_budget_set(device, given->items[i].name, given->items[i].limit_bytes);
    return status;
}

static uint64_t limit_for(const given_budgets *given, const char *name, uint64_t traced_bytes)
{
    /* A budget with no limit was only created as the parent of another. */
    for (size_t i = 0; i < given->count; i++)
        if (given->items[i].limit_bytes != TONN_NO_LIMIT && !strcasecmp(given->items[i].name, name))
            return given->items[i].limit_bytes;
    return traced_bytes;
}

tonn_status call_device(tonn_device *device, const given_budgets *given, const trace_event *event)
{
    const char *budget = event->extras ? event->extras->budget : NULL;
    switch (event->kind) {
    case TRACE_TRIM:
    case TRACE_RELEASE:
        return tonn_device_trim(device, tonn_min(event->bytes, SIZE_MAX));
    case TRACE_RESERVE:
        return tonn_device_reserve(device, tonn_min(event->bytes, SIZE_MAX));
    case TRACE_LIMIT:
        return tonn_budget_set(device, budget, budget ? limit_for(given, budget, event->bytes) : 0);
    case TRACE_REMOVE:
        return tonn_budget_remove(device, budget);
    case TRACE_ASIDE:
        return tonn_budget_reserve(budget, &(tonn_reservation){device, event->bytes}, 1);
    case TRACE_CHARGE:
        return tonn_budget_charge(device, budget, event->bytes);
    default:
        return tonn_budget_refund(device, budget, event->bytes);
    }
}
