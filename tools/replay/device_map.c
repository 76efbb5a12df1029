/* Devices keep their indexes if the context has that many, and otherwise keep their order. */
#include "internal.h"

size_t recorded_device_count(const trace *played)
{
    size_t count = 0;
    for (size_t i = 0; i < played->device_count; i++)
        count = tonn_max(count, played->devices[i].index + 1);
    return count;
}

/* The device with the last recorded refusal, or else the fullest. */
static size_t most_interesting(const trace *played)
{
    size_t best = 0;
    for (size_t i = 1; i < played->device_count; i++) {
        const trace_device *device = &played->devices[i], *rival = &played->devices[best];
        if (device->last_refused_line != rival->last_refused_line
                ? device->last_refused_line > rival->last_refused_line
                : device->peak_live_bytes > rival->peak_live_bytes)
            best = i;
    }
    return best;
}

size_t mapped_index(const trace *played, size_t device, bool keeps_indexes)
{
    if (keeps_indexes)
        return played->devices[device].index;
    size_t rank = 0;
    for (size_t i = 0; i < played->device_count; i++)
        rank += played->devices[i].index < played->devices[device].index;
    return rank;
}

#define REFUSE(out, ...) (snprintf((out)->error, sizeof(out)->error, __VA_ARGS__), false)

/* A trace of one device moves to the device that --device names. */
bool map_devices(const replay_setup *setup, tonn_context *context, device_map *out)
{
    const trace *played = &setup->trace;
    const char *selector = setup->request.device;
    size_t count = tonn_device_count(context);
    if (count == 0)
        return REFUSE(out, "there is no device to replay on: tonnage info says why, and -o "
                           "backend=emu emulates one");
    if (count < played->device_count)
        return REFUSE(out, "the trace uses %zu devices, but the options give only %zu",
                      played->device_count, count);
    bool keeps_indexes = recorded_device_count(played) <= count;
    for (size_t i = 0; i < played->device_count; i++)
        out->devices[i] = tonn_device_at(context, mapped_index(played, i, keeps_indexes));
    out->reported = most_interesting(played);
    if (!selector)
        return true;
    tonn_device *named;
    if (tonn_device_find(context, selector, &named) != TONN_OK)
        return REFUSE(out, "%s", tonn_last_error());
    if (played->device_count == 1)
        out->devices[0] = named;
    for (out->reported = 0; out->reported < played->device_count; out->reported++)
        if (out->devices[out->reported] == named)
            return true;
    return REFUSE(out, "the trace uses several devices, and %.200s is none of them", selector);
}
