/* Follows a trace's arenas, and checks that each line suits the state of the one that it names. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader.h"
#include "util/numbers.h"

static bool read_key(reader *in, size_t device, uint64_t number, uint64_t *out)
{
    *out = number << 16 | device;
    return (number && number <= UINT32_MAX) ||
           REFUSE(in, "arenas are numbered from 1 to %" PRIu32 ", not %" PRIu64, UINT32_MAX,
                  number);
}

static char *name_of(const char *label, uint64_t number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    return strdup(label ? label : digits);
}

static bool create(reader *in, uint64_t number, trace_event *event)
{
    trace *result = &in->result;
    uint64_t key = 0;
    if (!read_key(in, event->target, number, &key))
        return false;
    if (in->extras.label && strlen(in->extras.label) > TRACE_MAX_ARENA_LABEL_BYTES)
        return REFUSE(in, "an arena's label passes the limit of %d bytes",
                      TRACE_MAX_ARENA_LABEL_BYTES);
    if (result->arena_count == TRACE_MAX_ARENAS)
        return REFUSE(in, "the trace passes the limit of %d arenas", TRACE_MAX_ARENAS);
    uint32_t *place = id_map_place(&in->arenas, key);
    if (place && *place != ID_MAP_NEW)
        return REFUSE(in, "arena %" PRIu64 " was used on line %" PRIu64 "; each is created once",
                      number, result->arenas[*place - 1].line);
    trace_arena *arenas =
        tonn_array_grow(result->arenas, result->arena_count, &in->arena_capacity, sizeof *arenas);
    result->arenas = arenas ? arenas : result->arenas;
    char *name = place && arenas ? name_of(in->extras.label, number) : NULL;
    if (!name)
        return REFUSE_MEMORY(in);
    arenas[result->arena_count] = (trace_arena){
        .name = name, .line = event->line, .number = (uint32_t)number, .device = event->target};
    event->arena = *place = (uint32_t)++result->arena_count;
    return true;
}

bool arenas_find(reader *in, size_t device, uint64_t number, uint32_t *out)
{
    uint64_t key = 0;
    if (!read_key(in, device, number, &key))
        return false;
    if ((*out = id_map_find(&in->arenas, key)) == ID_MAP_NEW)
        return REFUSE(in, "no earlier line creates arena %" PRIu64 " on device %" PRIu32, number,
                      in->result.devices[device].index);
    const trace_arena *arena = &in->result.arenas[*out - 1];
    return !arena->is_destroyed ||
           REFUSE(in, "arena %" PRIu64 " was destroyed on line %" PRIu64, number, arena->line);
}

bool arenas_check_awake(reader *in, uint32_t index)
{
    const trace_arena *arena = index ? &in->result.arenas[index - 1] : NULL;
    return !arena || arena->state == TRACE_AWAKE ||
           REFUSE(in, "arena %" PRIu32 " is %s since line %" PRIu64 "; resume it first",
                  arena->number, arena->state == TRACE_PAUSED ? "paused" : "offered", arena->line);
}

static bool set_state(reader *in, trace_arena *arena, trace_arena_state state)
{
    uint64_t *offered_bytes = &in->offered_bytes[arena->device];
    if (arena->state == state)
        return true;
    *offered_bytes -= arena->state == TRACE_OFFERED ? arena->live_bytes : 0;
    *offered_bytes += state == TRACE_OFFERED ? arena->live_bytes : 0;
    uint64_t returning_bytes = arena->state == TRACE_PAUSED ? arena->live_bytes : 0;
    in->live_bytes[arena->device] -= state == TRACE_PAUSED ? arena->live_bytes : 0;
    arena->state = (uint8_t)state;
    arena->line = in->line_number;
    return reader_count_bytes(in, arena->device, returning_bytes, false);
}

bool arenas_read_call(reader *in, uint64_t number, trace_event *event)
{
    if (event->kind == TRACE_CREATE_ARENA)
        return create(in, number, event);
    if (!arenas_find(in, event->target, number, &event->arena))
        return false;
    trace_arena *arena = &in->result.arenas[event->arena - 1];
    bool is_paused = arena->state == TRACE_PAUSED;
    event->bytes = arena->live_bytes;
    switch (event->kind) {
    case TRACE_PAUSE:
        return set_state(in, arena, TRACE_PAUSED);
    case TRACE_OFFER:
        return is_paused || set_state(in, arena, TRACE_OFFERED);
    case TRACE_RESUME:
        return set_state(in, arena, TRACE_AWAKE);
    case TRACE_REFUSED_RESUME:
        return is_paused
                   ? reader_count_bytes(in, arena->device, arena->live_bytes, true)
                   : REFUSE(in, "arena %" PRIu64 " is not paused, so no resume of it is refused",
                            number);
    default:
        arena->is_destroyed = true;
        arena->line = event->line;
        return is_paused || set_state(in, arena, TRACE_AWAKE);
    }
}

void arenas_release_bytes(reader *in, size_t device, uint32_t index, uint64_t bytes)
{
    trace_arena in_the_pool = {.live_bytes = bytes};
    trace_arena *arena = index ? &in->result.arenas[index - 1] : &in_the_pool;
    arena->live_bytes -= bytes;
    in->offered_bytes[device] -= arena->state == TRACE_OFFERED ? bytes : 0;
    in->live_bytes[device] -= arena->state == TRACE_PAUSED ? 0 : bytes;
}

bool arenas_claim_bytes(reader *in, size_t device, uint32_t index, uint64_t bytes)
{
    if (index)
        in->result.arenas[index - 1].live_bytes += bytes;
    return reader_count_bytes(in, device, bytes, false);
}
