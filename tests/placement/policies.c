/* Choosing the device for one allocation. */
#include "rig.h"

RIG_SUITE(policies);

static tonn_status try_one(uint64_t bytes, const tonn_placement *placement)
{
    tonn_buffer buffer = {1};
    tonn_stream *stream = (tonn_stream *)&buffer;
    tonn_status status = tonn_alloc_placed(context, bytes, placement, NULL, &stream, &buffer);
    cr_assert(buffer.id == 0 && stream == NULL);
    return status;
}

Test(policies, round_robin_skips_full_devices_and_stays_fair)
{
    rig_open("emu.devices=40M,10M,40M");
    const tonn_placement *turns = PLACEMENT(.policy = TONN_POLICY_ROUND_ROBIN);
    cr_assert_str_eq(devices_of(9, 10 * MIB, turns), "012020202");
    cr_assert_str_eq(tonn_last_error(), "");
    REFUSED(try_one(MIB, turns), TONN_OUT_OF_MEMORY, "all 3 devices are too full");
}

Test(policies, round_robin_rotates_within_each_of_two_lists_that_alternate)
{
    rig_open("emu.devices=4x100M");
    tonn_stream *streams[] = {stream_at(0), stream_at(1), stream_at(2), stream_at(3)};
    for (size_t i = 0; i < 8; i++) {
        const tonn_placement *pair = PLACEMENT(.policy = TONN_POLICY_ROUND_ROBIN,
                                               .streams = streams + i % 2 * 2, .stream_count = 2);
        cr_assert_eq(devices_of(1, MIB, pair)[0], "02130213"[i]);
    }
}

Test(policies, round_robin_rotates_among_streams_of_one_device)
{
    rig_open("emu.devices=100M");
    tonn_stream *streams[3] = {stream_at(0)}, *chosen;
    OK(tonn_stream_create(device_at(0), &streams[1]));
    OK(tonn_stream_create(device_at(0), &streams[2]));
    const tonn_placement *all =
        PLACEMENT(.policy = TONN_POLICY_ROUND_ROBIN, .streams = streams, .stream_count = 3);
    for (size_t i = 0; i < 6; i++) {
        tonn_buffer buffer;
        OK(tonn_alloc_placed(context, MIB, all, NULL, &chosen, &buffer));
        cr_assert_eq(chosen, streams[i % 3]);
    }
}

Test(policies, the_default_is_the_most_free_within_its_budget_counting_cache)
{
    rig_open("emu.devices=100M,60M,40M; budget=30M,60M,40M");
    tonn_buffer cached;
    OK(tonn_alloc(stream_at(1), 60 * MIB, &cached));
    OK(tonn_free(stream_at(1), cached));
    cr_assert_str_eq(devices_of(6, 10 * MIB, NULL), "111201");
}

Test(policies, an_arena_leaves_only_its_own_device)
{
    rig_open("emu.devices=100M,40M");
    tonn_alloc_options options = {.struct_size = sizeof options};
    OK(tonn_arena_create(device_at(1), NULL, &options.arena));
    const tonn_placement *turns = PLACEMENT(.policy = TONN_POLICY_ROUND_ROBIN);
    tonn_stream *chosen, *other = stream_at(0);
    tonn_buffer buffer;
    for (size_t i = 0; i < 3; i++) {
        OK(tonn_alloc_placed(context, 10 * MIB, i ? turns : NULL, &options, &chosen, &buffer));
        cr_assert_eq(chosen, stream_at(1));
    }
    options.timeout_ms = 1;
    REFUSED(tonn_alloc_placed(context, 20 * MIB, NULL, &options, NULL, &buffer), TONN_TIMEOUT,
            "20");
    turns = PLACEMENT(.policy = TONN_POLICY_ROUND_ROBIN, .streams = &other, .stream_count = 1);
    REFUSED(tonn_alloc_placed(context, MIB, turns, &options, NULL, &buffer), TONN_INVALID_ARGUMENT,
            "the arena's device is not a candidate");
}

Test(policies, a_named_device_that_is_full_refuses)
{
    rig_open("emu.devices=100M,20M");
    const tonn_placement *named = PLACEMENT(.policy = TONN_POLICY_NAMED, .device = device_at(1));
    cr_assert_str_eq(devices_of(2, 10 * MIB, named), "11");
    REFUSED(try_one(MIB, named), TONN_OUT_OF_MEMORY, "on device 1");
}

Test(policies, near_goes_to_the_device_and_then_by_the_best_link)
{
    rig_open("emu.devices=40M,20M,10M; emu.topology=" TOPOLOGY);
    const tonn_placement *near = PLACEMENT(.policy = TONN_POLICY_NEAR, .device = device_at(1));
    cr_assert_str_eq(devices_of(5, 10 * MIB, near), "11200");
}

static tonn_device *by_size(size_t bytes, void *user_data)
{
    return bytes > 8 * MIB ? NULL : tonn_device_at(user_data, bytes / MIB);
}

Test(policies, the_callback_decides_or_declines)
{
    rig_open("emu.devices=3x100M");
    const tonn_placement *own =
        PLACEMENT(.policy = TONN_POLICY_CALLBACK, .choose = by_size, .user_data = context);
    cr_assert_str_eq(devices_of(2, 2 * MIB, own), "22");
    cr_assert_str_eq(devices_of(1, MIB, own), "1");
    REFUSED(try_one(9 * MIB, own), TONN_OVER_BUDGET, "chose no device");
}

Test(policies, the_callers_streams_are_the_only_candidates)
{
    rig_open("emu.devices=3x100M");
    tonn_stream *streams[2], *chosen;
    OK(tonn_stream_create(device_at(2), &streams[0]));
    OK(tonn_stream_create(device_at(1), &streams[1]));
    tonn_placement *own =
        PLACEMENT(.policy = TONN_POLICY_ROUND_ROBIN, .streams = streams, .stream_count = 2);
    cr_assert_str_eq(devices_of(3, MIB, own), "212");
    tonn_buffer buffer;
    OK(tonn_alloc_placed(context, MIB, own, NULL, &chosen, &buffer));
    cr_assert_eq(chosen, streams[1]);
    own->policy = TONN_POLICY_NAMED;
    own->device = device_at(0);
    REFUSED(try_one(MIB, own), TONN_INVALID_ARGUMENT, "not a candidate");
}

Test(policies, bad_placements_are_refused)
{
    rig_open("emu.devices=100M");
    tonn_status invalid = TONN_INVALID_ARGUMENT;
    REFUSED(try_one(1, PLACEMENT(.policy = 5)), invalid, "not a tonn_policy");
    REFUSED(try_one(1, PLACEMENT(.policy = TONN_POLICY_NEAR)), invalid, "needs a device");
    REFUSED(try_one(1, PLACEMENT(.device = device_at(0))), invalid, "only the named and near");
    REFUSED(try_one(1, PLACEMENT(.policy = TONN_POLICY_CALLBACK)), invalid, "choose");
    REFUSED(try_one(1, PLACEMENT(.stream_count = 1)), invalid, "stream 0 is NULL");
    rig_open("backend=auto");
    REFUSED(try_one(1, NULL), TONN_UNAVAILABLE, "no device");
}
