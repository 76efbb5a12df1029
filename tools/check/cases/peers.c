/* The peer matrix, and access over a link. The cases pass with or without a link. */
#include "support/hold.h"
#include "support/pairs.h"
#include "support/pattern.h"

#define BYTES (64 * KIB)

static tonn_peer_info peer_info(tonn_device *from, tonn_device *to)
{
    tonn_peer_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_peer_describe(from, to, &info));
    /* These hold at any moment, so they are checked on every read. */
    CHECK_EQ(info.can_access, info.reason == NULL);
    CHECK_AT_MOST(info.enabled, info.can_access);
    CHECK_EQ(info.link == TONN_LINK_SELF, from == to);
    return info;
}

static tonn_peer_info link_of(pair p)
{
    return peer_info(tonn_stream_device(p.from), tonn_stream_device(p.to));
}

static tonn_status enable(pair p)
{
    return tonn_peer_enable(tonn_stream_device(p.from), tonn_stream_device(p.to));
}

static tonn_status disable(pair p)
{
    return tonn_peer_disable(tonn_stream_device(p.from), tonn_stream_device(p.to));
}

/* Returns whether access is now enabled. */
static bool try_to_enable(pair p)
{
    tonn_status status = enable(p);
    if (status != TONN_UNSUPPORTED)
        CHECK_OK(status);
    CHECK_EQ(link_of(p).enabled, status == TONN_OK);
    return status == TONN_OK;
}

/* Copies both ways, on the stream `p.from`. */
static void check_copies(pair p, tonn_buffer here, tonn_buffer there, size_t bytes)
{
    paint(p.from, here, bytes, 1);
    paint(p.to, there, bytes, 2);
    CHECK_OK(tonn_copy(p.from, here, 0, there, 0, bytes));
    check_painted(p.from, here, bytes, 2);
    paint(p.from, here, bytes, 3);
    CHECK_OK(tonn_copy(p.from, there, 0, here, 0, bytes));
    CHECK_OK(tonn_stream_sync(p.from));
    check_painted(p.to, there, bytes, 3);
}

FIXTURE_CASE(peers, device_always_reaches_itself)
{
    CHECK(peer_info(f.device, f.device).enabled);
    CHECK_OK(tonn_peer_disable(f.device, f.device));
    CHECK(peer_info(f.device, f.device).enabled);
    CHECK_OK(tonn_peer_enable(f.device, f.device));
    check_usable(f.stream);
}

FIXTURE_CASE(peers, missing_device_or_one_of_another_context_is_invalid)
{
    tonn_device *const wrong[] = {NULL, open_target("").device};
    for (size_t i = 0; i < 2 * COUNT(wrong); i++) {
        case_note("row %zu", i);
        tonn_device *from = i % 2 ? f.device : wrong[i / 2], *to = i % 2 ? wrong[i / 2] : f.device;
        tonn_peer_info info = {.struct_size = sizeof info, .can_access = 1};
        CHECK_FAILS(tonn_peer_describe(from, to, &info), TONN_INVALID_ARGUMENT);
        CHECK(!info.can_access);
        CHECK_FAILS(tonn_peer_enable(from, to), TONN_INVALID_ARGUMENT);
        CHECK_FAILS(tonn_peer_disable(from, to), TONN_INVALID_ARGUMENT);
    }
    CHECK_FAILS(tonn_peer_describe(f.device, f.device, NULL), TONN_INVALID_ARGUMENT);
}

EACH_PAIR_CASE(peers, access_goes_on_and_off_one_way_or_is_refused_with_the_reason, "", 0)
{
    tonn_peer_info fresh = link_of(p);
    CHECK(!fresh.enabled);
    if (!is_one_backend(p))
        CHECK(!fresh.can_access && fresh.link == TONN_LINK_NONE);
    CHECK_OK(disable(p));
    if (!try_to_enable(p)) {
        CHECK_FAILS(enable(p), TONN_UNSUPPORTED);
        CHECK(link_of(p).reason != NULL);
        CHECK_SAYS(link_of(p).reason);
        return;
    }
    CHECK(fresh.can_access);
    CHECK(!link_of((pair){p.to, p.from}).enabled);
    CHECK_OK(enable(p));
    CHECK_EQ(stats_of(tonn_stream_device(p.from)).peak_live_bytes, 0);
    CHECK_EQ(stats_of(tonn_stream_device(p.to)).allocation_count, 0);
    for (size_t i = 0; i < 2; i++) {
        CHECK_OK(disable(p));
        CHECK(link_of(p).can_access && !link_of(p).enabled);
    }
}

static const char *selector_of(tonn_stream *stream)
{
    tonn_device_info info = device_info(tonn_stream_device(stream));
    return case_format("%s:%u", info.backend, info.native_ordinal);
}

EACH_PAIR_CASE(peers, link_passes_its_proof_if_the_driver_offers_one, "", 0)
{
    bool is_offered = link_of(p).can_access, is_enabled = try_to_enable(p);
    /* The library copes with a bad link, so it is not a failure, but the report should show it. */
    if (is_offered && !is_enabled && !is_private(tonn_stream_device(p.from)))
        case_skip("copies avoid the link from %s to %s: %s", selector_of(p.from), selector_of(p.to),
                  link_of(p).reason);
    CHECK_EQ(is_enabled, is_offered);
}

EACH_PAIR_CASE(peers, copy_is_right_with_access_either_way_both_or_neither, "", 0)
{
    pair back = {p.to, p.from};
    tonn_buffer here = new_buffer(p.from, BYTES), there = new_buffer(p.to, BYTES);
    for (unsigned state = 0; state < 4; state++) {
        CHECK_OK(disable(p));
        CHECK_OK(disable(back));
        bool forth = (state & 1) && try_to_enable(p), backward = (state & 2) && try_to_enable(back);
        check_copies(p, here, there, BYTES);
        CHECK_EQ(link_of(p).enabled, forth);
        CHECK_EQ(link_of(back).enabled, backward);
    }
}

EACH_PAIR_CASE(peers, access_covers_buffers_from_before_and_after_it_and_moved_pages,
               "budget=18MiB", 0)
{
    const size_t bytes = 4 * MIB;
    tonn_device *far = tonn_stream_device(p.to);
    CHECK_OK(tonn_device_trim(tonn_stream_device(p.from), 0));
    tonn_buffer here = new_buffer(p.from, 2 * bytes);
    tonn_buffer there[4] = {new_buffer(p.to, bytes), new_dedicated_buffer(p.to, bytes)};
    try_to_enable(p);
    there[2] = new_buffer(p.to, bytes);
    there[3] = new_dedicated_buffer(p.to, bytes);
    for (size_t i = 0; i < COUNT(there); i++)
        check_copies(p, here, there[i], bytes);

    /* The budget is nearly full, so a pool that can remap must remap the freed pages. */
    for (size_t i = 0; i < 2; i++)
        CHECK_OK(tonn_free(p.to, there[i]));
    there[0] = new_buffer(p.to, 2 * bytes);
    there[1] = (tonn_buffer){0};
    check_copies(p, here, there[0], 2 * bytes);
    for (size_t i = 0; i < COUNT(there); i++)
        CHECK_OK(tonn_free(p.to, there[i]));
    CHECK_OK(tonn_free(p.from, here));
    CHECK_OK(tonn_device_trim(far, 0));
    CHECK_EQ(stats_of(far).reserved_bytes, 0);
}

EACH_PAIR_CASE(peers, copy_over_a_link_is_only_queued_and_disable_waits_for_it, "", TONN_CAN_DEFER)
{
    tonn_buffer here = new_painted_buffer(p.from, BYTES, 1),
                there = new_painted_buffer(p.to, BYTES, 2);
    bool is_direct = try_to_enable(p);
    /* A driver may wait for the device as it sets up its first copy. */
    CHECK_OK(tonn_copy(p.from, here, 0, there, 0, BYTES));
    paint(p.from, here, BYTES, 3);
    hold *held = hold_stream(p.from);
    if (!is_direct)
        hold_release_soon(held);
    CHECK_OK(tonn_copy(p.from, there, 0, here, 0, BYTES));
    if (is_direct)
        hold_release_soon(held);
    CHECK_OK(disable(p));
    CHECK(hold_has_ended(held) || !is_direct);
    CHECK_OK(tonn_stream_sync(p.from));
    check_painted(p.to, there, BYTES, 3);
}
