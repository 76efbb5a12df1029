/* emu.lose_device, emu.take_memory and emu.corrupt_link. */
#include "hostile/kernels.h"
#include "support/pattern.h"
#include "support/target.h"

static tonn_status operate(tonn_stream *stream, tonn_buffer buffer)
{
    return tonn_fill(stream, buffer, 0, "x", 1, 1);
}

static void close_lost(void *context)
{
    CHECK_FAILS(tonn_close(context), TONN_DEVICE_LOST);
}

/* A context whose close reports the loss. */
static tonn_context *open_doomed(const char *options)
{
    tonn_context *context;
    CHECK_OK(tonn_open(case_format("environment=off;%s;%s", target_options(), options), &context));
    case_defer(close_lost, context);
    return context;
}

CASE(loss, it_follows_the_nth_operation_and_spares_other_devices)
{
    tonn_context *context = open_doomed("emu.lose_device=1@3;emu.hostile=on");
    tonn_device *device = tonn_device_at(context, 1);
    tonn_stream *lost = default_stream(device), *sound = default_stream(tonn_device_at(context, 0));
    tonn_buffer buffer = new_buffer(lost, 1), kept = new_painted_buffer(sound, 100, 1);
    tonn_event *event = NULL;
    for (int i = 0; i < 3; i++) {
        CHECK_OK(tonn_free(lost, new_buffer(lost, MIB)));
        event = new_event(lost);
        CHECK_OK(tonn_stream_sync(lost));
        CHECK_OK(operate(lost, buffer));
    }
    CHECK_FAILS(tonn_stream_sync(lost), TONN_DEVICE_LOST);
    CHECK_SAYS("after 3 operations, as emu.lose_device asks");
    CHECK_FAILS(operate(lost, buffer), TONN_DEVICE_LOST);
    CHECK_FAILS(tonn_event_record(lost, &event), TONN_DEVICE_LOST);
    CHECK_FAILS(tonn_stream_create(device, &(tonn_stream *){NULL}), TONN_DEVICE_LOST);
    CHECK_FAILS(tonn_alloc(lost, 100 * MIB, &(tonn_buffer){0}), TONN_DEVICE_LOST);
    CHECK_FAILS(tonn_copy(sound, kept, 0, buffer, 0, 1), TONN_DEVICE_LOST);
    check_painted(sound, kept, 100, 1);
    check_usable(sound);
}

CASE(loss, from_the_start_it_refuses_the_first_use)
{
    fixture f = open_target("emu.lose_device=1");
    CHECK_FAILS(tonn_device_stream(second_device(&f), &(tonn_stream *){NULL}), TONN_DEVICE_LOST);
    check_usable(f.stream);
}

/* Goes on whatever fails, as a careless program would; nothing may hang or crash. */
static void check_only_losses(tonn_context *context)
{
    tonn_stream *streams[2];
    tonn_buffer buffers[2];
    for (size_t i = 0; i < 2; i++) {
        streams[i] = default_stream(tonn_device_at(context, i));
        buffers[i] = new_buffer(streams[i], 3 * MIB);
        CHECK_OK(tonn_stream_sync(streams[i]));
    }
    bool has_failed = false;
    for (size_t step = 0; step < 12; step++) {
        size_t here = step % 2, to = step / 2 % 2;
        const tonn_status statuses[] = {
            tonn_copy(streams[here], buffers[to], 0, buffers[!to], 0, 2 * MIB + 1),
            tonn_stream_wait(streams[!here], streams[here]),
            step % 3 == 2 ? tonn_stream_sync(streams[here]) : TONN_OK,
            operate(streams[1], buffers[1]), operate(streams[0], buffers[0])};
        for (size_t i = 0; i < COUNT(statuses); i++) {
            CHECK(statuses[i] == TONN_OK || statuses[i] == TONN_DEVICE_LOST);
            has_failed |= statuses[i] != TONN_OK;
        }
    }
    CHECK(has_failed);
    for (size_t i = 0; i < 2; i++)
        (void)tonn_free(streams[!i], buffers[i]);
}

CASE(loss, at_any_step_of_copies_between_devices_nothing_hangs)
{
    for (unsigned moment = 1; moment <= 12; moment++) {
        const char *links = moment % 3 ? "off" : "0>1,1>0";
        const char *options =
            case_format("emu.check=off;emu.hostile=delay;emu.seed=%u;emu.corrupt_link=%s;"
                        "emu.lose_device=%u@%u",
                        moment, links, moment % 2, moment);
        case_note("%s", options);
        check_only_losses(open_doomed(options));
    }
}

CASE(taking, another_program_holds_memory_from_the_start_and_takes_more_later)
{
    fixture f = open_target("emu.take_memory=0=25%,0=512MiB@2,0=1GiB@3");
    CHECK_EQ(f.info.free_bytes, 768 * MIB);
    CHECK_EQ(device_info(second_device(&f)).free_bytes, 512 * MIB);
    tonn_buffer buffer = new_buffer(f.stream, 128 * MIB), more;
    CHECK_FAILS(tonn_alloc(f.stream, 642 * MIB, &more), TONN_OUT_OF_MEMORY);
    CHECK_OK(operate(f.stream, buffer));
    CHECK_EQ(device_info(f.device).free_bytes, 640 * MIB);
    CHECK_OK(operate(f.stream, buffer));
    CHECK_EQ(device_info(f.device).free_bytes, 128 * MIB);
    CHECK_FAILS(tonn_alloc(f.stream, 130 * MIB, &more), TONN_OUT_OF_MEMORY);
    CHECK_OK(tonn_alloc(f.stream, 64 * MIB, &more));

    /* The other program wants more than there is, so it takes what this one gives back. */
    CHECK_OK(operate(f.stream, buffer));
    CHECK_OK(tonn_free(f.stream, more));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(device_info(f.device).free_bytes, 0);
    CHECK_EQ(*read_back(f.stream, buffer, 1), 'x');
}

static bool has_access(tonn_device *from, tonn_device *to)
{
    tonn_peer_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_peer_describe(from, to, &info));
    if (!info.can_access)
        CHECK_CONTAINS(info.reason, "wrong bytes");
    return info.can_access;
}

CASE(corruption, the_link_test_finds_it_and_copies_go_another_way)
{
    for (int both_ways = 0; both_ways < 2; both_ways++) {
        fixture f = open_target(both_ways ? "emu.corrupt_link=0>1,1>0;emu.hostile=on"
                                          : "emu.corrupt_link=0>1");
        tonn_device *other = second_device(&f);
        tonn_stream *there = default_stream(other);
        CHECK(has_access(f.device, other));
        tonn_buffer copy = new_buffer(there, MIB), source = new_painted_buffer(f.stream, MIB, 1);
        CHECK_OK(tonn_stream_sync(there));
        CHECK_OK(tonn_copy(f.stream, copy, 0, source, 0, MIB));
        CHECK_OK(tonn_stream_sync(f.stream));
        check_painted(there, copy, MIB, 1);
        CHECK(!has_access(f.device, other));
        CHECK_EQ(has_access(other, f.device), !both_ways);
    }
}

CASE(faults, one_that_the_machine_cannot_have_is_refused)
{
    static const char *const cases[][2] = {
        {"emu.lose_device=2@5", "names device 2, but the last emulated device is 1"},
        {"emu.corrupt_link=0>7", "names device 7"},
        {"emu.take_memory=1=2GiB", "more memory than the device has"},
        {"emu.corrupt_link=0>1;emu.topology=" SAMPLES "/no-access.txt", "does not have"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        check_open_fails(case_format("backend=emu;emu.devices=2x1GiB;%s", cases[i][0]),
                         TONN_BAD_CONFIG);
        CHECK_SAYS(cases[i][1]);
    }
}
