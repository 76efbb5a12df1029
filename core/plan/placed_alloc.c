/* Choosing the device for one allocation. */
#include <inttypes.h>

#include "base/structs.h"
#include "base/unwind.h"
#include "pause/pause.h"
#include "plan/internal.h"
#include "text/text.h"
#include "util/numbers.h"

#define CALLER "tonn_alloc_placed"

/* Candidates are tried by tier, then by the lowest rank, the most free memory, and the first
 * listed. */
typedef struct candidate {
    tonn_device *device;
    tonn_stream *stream; /* NULL for the default, so that a device opens only if it is chosen */
    tonn_tier tier;
    uint64_t rank;
    uint64_t available_bytes;
    size_t index;
} candidate;

static int better_first(const void *left, const void *right)
{
    const candidate *a = left;
    const candidate *b = right;
    if (a->tier != b->tier)
        return a->tier < b->tier ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->available_bytes != b->available_bytes)
        return a->available_bytes > b->available_bytes ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static size_t distance(tonn_device *from, tonn_device *to)
{
    enum {
        SAME,
        FAST_LINK,
        SLOW_LINK,
        STAGED
    };
    tonn_peer_info peer = {.struct_size = sizeof peer};
    if (from == to)
        return SAME;
    if (tonn_peer_describe(from, to, &peer) != TONN_OK || !peer.can_access)
        return STAGED;
    return peer.link == TONN_LINK_NVLINK || peer.link == TONN_LINK_XGMI ? FAST_LINK : SLOW_LINK;
}

static tonn_status check_placement(const tonn_context *context, const tonn_placement *placement)
{
    uint64_t policy = placement->policy;
    bool needs_device = policy == TONN_POLICY_NAMED || policy == TONN_POLICY_NEAR;
    if (policy > TONN_POLICY_CALLBACK)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, CALLER ": %" PRIu64 " is not a tonn_policy",
                         policy);
    if (!context->device_count)
        return TONN_FAIL(TONN_UNAVAILABLE, CALLER ": the context has no device");
    if (needs_device ? !placement->device || placement->device->context != context
                     : placement->device != NULL)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, CALLER ": %s",
                         needs_device ? "the policy needs a device of this context"
                                      : "only the named and near policies take a device");
    if ((policy == TONN_POLICY_CALLBACK) != (placement->choose != NULL))
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": `choose` and the callback policy need each other");
    for (size_t i = 0; i < placement->stream_count; i++)
        if (!placement->streams || !placement->streams[i] ||
            placement->streams[i]->device->context != context)
            return TONN_FAIL(TONN_INVALID_ARGUMENT,
                             CALLER ": stream %zu is NULL, or of another context", i);
    return TONN_OK;
}

static _Atomic uint64_t *turn_of(const candidate *place)
{
    bool is_default = !place->stream || place->stream == place->device->default_stream;
    return is_default ? &place->device->turn : &place->stream->turn;
}

static uint64_t next_turn(tonn_context *context)
{
    return atomic_fetch_add(&context->turn, 1) + 1;
}

/* False if another thread gave the candidate a turn since it was ranked. */
static bool claim_turn(tonn_context *context, const candidate *place)
{
    uint64_t seen = place->rank;
    return atomic_compare_exchange_strong(turn_of(place), &seen, next_turn(context));
}

/* Lists the candidates, best first, and returns how many of the `count` the policy and the arena
 * allow. */
static size_t rank_candidates(tonn_context *context, const tonn_placement *placement,
                              const tonn_arena *arena, size_t count, candidate *out)
{
    uint64_t policy = placement->policy;
    bool takes_turns = policy == TONN_POLICY_ROUND_ROBIN;
    bool takes_one = policy == TONN_POLICY_NAMED || policy == TONN_POLICY_CALLBACK;
    size_t kept = 0;
    size_t tier_counts[TONN_TIER_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        tonn_stream *stream = placement->stream_count ? placement->streams[i] : NULL;
        candidate next = {
            .device = stream ? stream->device : &context->devices[i], .stream = stream, .index = i};
        if (arena && next.device != arena->device)
            continue;
        /* The device that the application names comes first, whatever it is. */
        if (next.device != placement->device)
            next.tier = tonn_device_tier(next.device);
        if (takes_turns)
            next.rank = atomic_load(turn_of(&next));
        if (policy == TONN_POLICY_NEAR)
            next.rank = distance(placement->device, next.device);
        if (!takes_one || (next.device == placement->device && !kept))
            out[kept++] = next;
        tier_counts[next.tier]++;
    }
    /* Asking what is free costs a call to the driver or the kernel, so ask only where a tier has
     * several candidates. */
    for (size_t i = 0; !takes_turns && !takes_one && i < kept; i++)
        if (tier_counts[out[i].tier] > 1)
            out[i].available_bytes = tonn_device_available_bytes(out[i].device);
    qsort(out, kept, sizeof *out, better_first);
    return kept;
}

/* What the application asked for. */
typedef struct request {
    size_t bytes;
    const tonn_alloc_options *options; /* whole, and never NULL */
    tonn_site site;
} request;

static tonn_status allocate_on(candidate *place, request wanted, tonn_buffer *out)
{
    tonn_status status =
        place->stream ? TONN_OK : tonn_device_stream(place->device, &place->stream);
    return status == TONN_OK ? tonn_alloc_at(place->stream, wanted.bytes, wanted.options, CALLER,
                                             wanted.site, out)
                             : status;
}

/* `last` gets the index of the last one tried. */
static tonn_status try_in_order(candidate *places, size_t count, request wanted, size_t *last,
                                tonn_buffer *out)
{
    tonn_error_message earlier = tonn_error_save();
    tonn_status first = allocate_on(&places[0], wanted, out);
    if (!tonn_is_refusal(first) || count == 1)
        return first;
    tonn_error_message refusal = tonn_error_save();
    tonn_status status = first;
    while (tonn_is_refusal(status) && *last + 1 < count)
        status = allocate_on(&places[++*last], wanted, out);
    if (status == TONN_OK)
        tonn_error_restore(&earlier);
    return tonn_is_refusal(status)
               ? TONN_FAIL(first, "all %zu devices are too full; of the first choice: %s", count,
                           refusal.text)
               : status;
}

/* It waits only once every device has refused, and then for the first choice. */
static tonn_status try_then_wait(candidate *places, size_t count, request wanted, size_t *last,
                                 tonn_buffer *out)
{
    tonn_alloc_options at_once = *wanted.options;
    if (!at_once.timeout_ms || count == 1)
        return try_in_order(places, count, wanted, last, out);
    at_once.timeout_ms = 0;
    tonn_error_message earlier = tonn_error_save();
    tonn_status status =
        try_in_order(places, count, (request){wanted.bytes, &at_once, wanted.site}, last, out);
    if (!tonn_is_refusal(status))
        return status;
    tonn_error_restore(&earlier);
    *last = 0;
    return allocate_on(&places[0], wanted, out);
}

static tonn_status place(tonn_context *context, request wanted, const tonn_placement *placement,
                         tonn_stream **stream, tonn_buffer *out)
{
    size_t count = placement->stream_count ? placement->stream_count : context->device_count;
    candidate *places = calloc(count, sizeof *places);
    if (!places)
        return TONN_FAIL_HOST_MEMORY("the list of devices");
    TONN_UNWIND_GUARD guard = {free, places};
    const tonn_arena *arena = wanted.options->arena;
    size_t kept, last = 0;
    bool takes_turns = placement->policy == TONN_POLICY_ROUND_ROBIN;
    do
        kept = rank_candidates(context, placement, arena, count, places);
    while (takes_turns && kept && !claim_turn(context, &places[0]));
    tonn_status status =
        kept ? try_then_wait(places, kept, wanted, &last, out)
             : TONN_FAIL(TONN_INVALID_ARGUMENT, CALLER ": the %s device is not a candidate",
                         arena ? "arena's" : "chosen");
    /* The full ones that were tried have had their turn too. */
    for (size_t i = 1; takes_turns && i <= last; i++)
        atomic_store(turn_of(&places[i]), next_turn(context));
    if (status == TONN_OK && stream)
        *stream = places[last].stream;
    tonn_unwind_guard_dismiss(&guard);
    free(places);
    return status;
}

tonn_status tonn_alloc_placed(tonn_context *context, size_t bytes, const tonn_placement *placement,
                              const tonn_alloc_options *options, tonn_stream **stream,
                              tonn_buffer *out)
{
    if (stream)
        *stream = NULL;
    if (!out)
        return TONN_FAIL_NULL("out");
    out->id = 0;
    tonn_placement known;
    tonn_alloc_options whole;
    tonn_status status = tonn_context_check(context, CALLER);
    if (status == TONN_OK)
        status = tonn_struct_load(&known, sizeof known, placement, CALLER);
    if (status == TONN_OK)
        status = check_placement(context, &known);
    if (status == TONN_OK)
        status = tonn_struct_load(&whole, sizeof whole, options, CALLER);
    if (status != TONN_OK)
        return status;
    whole.struct_size = sizeof whole;
    if (known.choose) {
        known.device = known.choose(bytes, known.user_data);
        if (!known.device)
            return TONN_FAIL(TONN_OVER_BUDGET, "cannot allocate %s: the callback chose no device",
                             TONN_SIZE(bytes));
    }
    return place(context, (request){bytes, &whole, TONN_SITE}, &known, stream, out);
}
