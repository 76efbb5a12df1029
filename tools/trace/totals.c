/* Adds devices, streams and events to a trace, and tracks its peaks. Both formats use this. */
#include <inttypes.h>

#include "reader.h"
#include "util/numbers.h"

#define MAX_LIVE_BYTES ((uint64_t)INT64_MAX)

bool reader_add_device(reader *in, uint64_t index, uint16_t *out)
{
    if (index > TRACE_LAST_DEVICE_INDEX)
        return REFUSE(in, "device %" PRIu64 " passes the limit: they are numbered from 0 to %d",
                      index, TRACE_LAST_DEVICE_INDEX);
    uint32_t *place = id_map_place(&in->devices, index);
    if (!place)
        return REFUSE_MEMORY(in);
    if (*place == ID_MAP_NEW) {
        if (in->result.device_count == TRACE_MAX_DEVICES)
            return REFUSE(in, "the trace passes the limit of %d devices", TRACE_MAX_DEVICES);
        *place = (uint32_t)in->result.device_count++;
        in->result.devices[*place].index = (uint32_t)index;
    }
    *out = (uint16_t)*place;
    return true;
}

uint16_t reader_add_stream(reader *in, uint16_t device)
{
    uint16_t *latest = &in->latest_streams[device];
    if (!*latest || in->result.stream_count < TRACE_DISTINCT_STREAMS) {
        in->result.stream_devices[in->result.stream_count++] = device;
        *latest = (uint16_t)in->result.stream_count;
    }
    return *latest - 1;
}

/* A program may well have been refused an absurd size, so no refusal is past the limit. */
bool reader_count_bytes(reader *in, size_t place, uint64_t bytes, bool is_refused)
{
    trace_device *device = &in->result.devices[place];
    uint64_t room = MAX_LIVE_BYTES - in->live_bytes[place];
    uint64_t live_bytes = in->live_bytes[place] + tonn_min(bytes, room);
    if (is_refused)
        device->last_refused_line = in->line_number;
    else if (bytes > room)
        return REFUSE(in, "the size %" PRIu64 " takes the live bytes past the limit of 8 EiB",
                      bytes);
    else
        in->live_bytes[place] = live_bytes;
    device->peak_live_bytes = tonn_max(device->peak_live_bytes, live_bytes);
    device->peak_awake_bytes =
        tonn_max(device->peak_awake_bytes, live_bytes - in->offered_bytes[place]);
    return true;
}

bool reader_count_request(reader *in, const trace_event *event)
{
    return reader_count_bytes(in, trace_device_of(&in->result, event), event->bytes,
                              event->kind == TRACE_REFUSED);
}

bool reader_add_event(reader *in, const trace_event *event)
{
    event_list *events = &in->result.events;
    return event_list_add(events, event) || REFUSE(in, "%s", events->records.error);
}
