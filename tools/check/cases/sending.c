/* Buffers that are sent to other processes. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/arenas.h"
#include "support/hold.h"
#include "support/pairs.h"
#include "support/partner.h"
#include "support/pattern.h"

/* Several pages, and not whole ones. */
#define BYTES (2 * MIB + 4100)

typedef struct link {
    partner *other;
    int socket;
} link_to_partner;

static link_to_partner connect_partner(const fixture *f)
{
    NEED(f->device, TONN_CAN_SEND);
    CHECK_OK(tonn_free(f->stream, new_shareable(f->stream, 1)));
    socket_pair sockets = new_sockets(SOCK_STREAM);
    partner *other = start_partner(isolated_options(""), *sockets.far, *sockets.far);
    close_early(sockets.far);
    return (link_to_partner){other, *sockets.near};
}

static tonn_buffer new_painted_shareable(tonn_stream *stream, unsigned seed)
{
    tonn_buffer buffer = new_shareable(stream, BYTES);
    paint(stream, buffer, BYTES, seed);
    return buffer;
}

FIXTURE_CASE(sending, two_processes_see_each_others_writes_and_either_may_free_first)
{
    link_to_partner link = connect_partner(&f);
    tonn_buffer buffers[3];
    for (unsigned i = 0; i < COUNT(buffers); i++) {
        buffers[i] = new_painted_shareable(f.stream, i);
        CHECK_OK(tonn_buffer_send(f.stream, buffers[i], link.socket, 0));
    }
    CHECK_OK(tonn_free(f.stream, buffers[2]));
    CHECK_OK(tonn_device_trim(f.device, 0));
    new_painted_shareable(f.stream, 9);
    for (unsigned i = 0; i < COUNT(buffers); i++) {
        partner_do(link.other, PARTNER_RECEIVE, i, LONG_WAIT_MS);
        partner_do(link.other, PARTNER_CHECK, i, i);
    }
    partner_do(link.other, PARTNER_PAINT, 0, 4);
    check_painted(f.stream, buffers[0], BYTES, 4);
    paint(f.stream, buffers[0], BYTES, 5);
    CHECK_OK(tonn_free(f.stream, buffers[0]));
    CHECK_OK(tonn_device_trim(f.device, 0));
    partner_do(link.other, PARTNER_CHECK, 0, 5);
    partner_do(link.other, PARTNER_FREE, 1, 0);
    end_partner(link.other);
    check_painted(f.stream, buffers[1], BYTES, 1);
}

FIXTURE_CASE(sending, buffer_outlives_a_sender_that_is_killed_even_before_it_is_received)
{
    link_to_partner link = connect_partner(&f);
    tonn_buffer buffers[2];
    for (unsigned i = 0; i < COUNT(buffers); i++) {
        partner_do(link.other, PARTNER_ALLOC, i, BYTES);
        partner_do(link.other, PARTNER_PAINT, i, i);
        partner_do(link.other, PARTNER_SEND, i, 0);
    }
    CHECK_OK(tonn_buffer_receive(f.stream, link.socket, LONG_WAIT_MS, &buffers[0]));
    kill_partner(link.other);
    CHECK_OK(tonn_buffer_receive(f.stream, link.socket, LONG_WAIT_MS, &buffers[1]));
    for (unsigned i = 0; i < COUNT(buffers); i++)
        check_painted(f.stream, buffers[i], BYTES, i);
    CHECK_FAILS(tonn_buffer_send(f.stream, buffers[0], link.socket, 0), TONN_CLOSED);
    CHECK_FAILS(tonn_buffer_receive(f.stream, link.socket, UINT64_MAX, &buffers[0]), TONN_CLOSED);
    CHECK_SAYS("the other end of the socket has closed");
}

FIXTURE_CASE(sending, read_only_buffer_stays_so_when_it_is_sent_on)
{
    link_to_partner link = connect_partner(&f);
    tonn_buffer original = new_painted_shareable(f.stream, 1), back;
    CHECK_OK(tonn_buffer_send(f.stream, original, link.socket, TONN_SEND_READ_ONLY));
    partner_do(link.other, PARTNER_RECEIVE, 0, LONG_WAIT_MS);
    CHECK_EQ(partner_try(link.other, PARTNER_CLEAR, 0, 0), TONN_INVALID_ARGUMENT);
    CHECK_CONTAINS(partner_error(link.other), "read-only");
    partner_do(link.other, PARTNER_SEND, 0, 0);
    CHECK_OK(tonn_buffer_receive(f.stream, link.socket, LONG_WAIT_MS, &back));
    CHECK(buffer_info(f.context, back).read_only && !buffer_info(f.context, original).read_only);
    paint(f.stream, original, BYTES, 2);
    partner_do(link.other, PARTNER_CHECK, 0, 2);
    kill_partner(link.other);
    check_painted(f.stream, back, BYTES, 2);
}

static int launch_nothing(const tonn_launch *launch)
{
    (void)launch;
    return 0;
}

FIXTURE_CASE(sending, every_write_to_a_read_only_buffer_is_refused)
{
    tonn_buffer original = new_painted_shareable(f.stream, 1), spare = new_buffer(f.stream, BYTES);
    tonn_buffer frozen = pass_buffer(f.stream, original, TONN_SEND_READ_ONLY, f.stream);
    CHECK_FAILS(tonn_write(f.stream, frozen, 0, "x", 1), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("tonn_write: the buffer was received read-only");
    CHECK_FAILS(tonn_write_async(f.stream, frozen, 0, "x", 1), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_fill(f.stream, frozen, 0, "x", 1, 1), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_copy(f.stream, frozen, 0, spare, 0, 1), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_copy_2d(f.stream, frozen, 0, 8, spare, 0, 8, 4, 2), TONN_INVALID_ARGUMENT);
    tonn_use use = {.buffer = frozen, .access = TONN_READS | TONN_WRITES};
    const tonn_kernel kernel = {f.info.backend, launch_nothing};
    const tonn_work work = {.struct_size = sizeof work,
                            .kernels = &kernel,
                            .kernel_count = 1,
                            .uses = &use,
                            .use_count = 1};
    CHECK_FAILS(tonn_submit(f.stream, &work), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("read-only");
    use.access = TONN_READS;
    CHECK_OK(tonn_submit(f.stream, &work));
    CHECK_OK(tonn_copy(f.stream, spare, 0, frozen, 0, BYTES));
    check_painted(f.stream, spare, BYTES, 1);
}

FIXTURE_CASE(sending, received_buffer_is_described_and_found_but_is_in_no_statistic)
{
    tonn_buffer original = new_painted_shareable(f.stream, 1), found;
    const tonn_stats before = stats_of(f.device);
    tonn_buffer received = pass_buffer(f.stream, original, 0, f.stream);
    const tonn_buffer_info info = buffer_info(f.context, received);
    const tonn_buffer_info own = buffer_info(f.context, original);
    CHECK(info.received && info.shareable && !info.read_only && !info.wrapped);
    CHECK(!own.received && own.shareable && own.pointer != info.pointer);
    CHECK_EQ(info.bytes, BYTES);
    size_t offset;
    CHECK_OK(tonn_buffer_find(f.context, (char *)info.pointer + BYTES - 1, &found, &offset));
    CHECK(found.id == received.id && offset == BYTES - 1);
    CHECK_FAILS(tonn_buffer_find(f.context, (char *)info.pointer + BYTES, &found, NULL),
                TONN_STALE_HANDLE);
    CHECK_FAILS(tonn_fill(f.stream, received, BYTES, "x", 1, 1), TONN_INVALID_ARGUMENT);
    CHECK_EQ(stats_of(f.device).live_bytes, before.live_bytes);
    CHECK_EQ(stats_of(f.device).reserved_bytes, before.reserved_bytes);
    CHECK_OK(tonn_free(f.stream, original));
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
    check_painted(f.stream, received, BYTES, 1);
    CHECK_OK(tonn_free(f.stream, received));
    CHECK_FAILS(tonn_free(f.stream, received), TONN_STALE_HANDLE);
}

FIXTURE_CASE(sending, send_waits_for_the_buffers_work_on_every_stream)
{
    tonn_buffer buffer = new_shareable(f.stream, BYTES);
    tonn_stream *writer = new_stream(f.device), *reader = new_stream(f.device);
    unsigned char *source = new_pinned_pattern(writer, BYTES, 1);
    CHECK_OK(tonn_stream_sync(f.stream));
    hold *held = hold_stream(writer);
    CHECK_OK(tonn_write_async(writer, buffer, 0, source, BYTES));
    hold_release_soon(held);
    tonn_buffer received = pass_buffer(f.stream, buffer, 0, f.stream);
    CHECK(hold_has_ended(held));
    /* Neither of these is a race any more. */
    memset(source, 0, BYTES);
    check_painted(reader, buffer, BYTES, 1);
    check_painted(reader, received, BYTES, 1);
    CHECK_OK(tonn_stream_sync(writer));
}

FIXTURE_CASE(sending, free_of_a_received_buffer_does_not_wait_for_its_work)
{
    tonn_buffer original = new_painted_shareable(f.stream, 1);
    tonn_buffer received = pass_buffer(f.stream, original, 0, f.stream);
    CHECK_OK(tonn_free(f.stream, original));
    CHECK_OK(tonn_device_trim(f.device, 0));
    tonn_stream *reader = new_stream(f.device);
    unsigned char *copy = new_pinned(reader, BYTES);
    hold *held = hold_stream(reader);
    CHECK_OK(tonn_read_async(reader, copy, received, 0, BYTES));
    CHECK_OK(tonn_free(f.stream, received));
    hold_release(held);
    CHECK_OK(tonn_stream_sync(reader));
    check_pattern(copy, BYTES, 1);
}

CASE(sending, pages_hold_nothing_of_earlier_buffers)
{
    fixture f = open_target("emu.hostile=off"); /* which would fill new buffers with poison */
    CHECK_OK(tonn_free(f.stream, new_painted_buffer(f.stream, 4 * MIB, 1)));
    CHECK_OK(tonn_free(f.stream, new_painted_shareable(f.stream, 2)));
    CHECK_OK(tonn_device_trim(f.device, 0));
    tonn_buffer buffer = new_shareable(f.stream, BYTES), whole;
    const uint64_t mapped_bytes = stats_of(f.device).reserved_bytes;
    tonn_buffer received = pass_buffer(f.stream, buffer, 0, f.stream);
    CHECK_OK(tonn_buffer_wrap(f.device, buffer_info(f.context, received).pointer, 0, mapped_bytes,
                              &whole));
    CHECK(mapped_bytes > BYTES);
    CHECK(all_bytes_are(read_back(f.stream, whole, mapped_bytes), mapped_bytes, 0));
}

FIXTURE_CASE(sending, arena_pauses_with_a_shareable_buffer_until_that_is_sent)
{
    arena_stream model = new_arena_stream(f.device, NULL);
    tonn_buffer buffer = new_painted_shareable(model.stream, 1);
    socket_pair sockets = new_sockets(SOCK_DGRAM), broken = new_sockets(SOCK_STREAM);
    close_early(broken.far);
    CHECK_FAILS(tonn_buffer_send(model.stream, buffer, *broken.near, 0), TONN_CLOSED);
    CHECK_OK(tonn_arena_pause(model.arena, TONN_PAUSE_KEEP, FOREVER));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
    CHECK_FAILS(tonn_buffer_send(model.stream, buffer, *sockets.near, 0), TONN_PAUSED);
    CHECK_OK(tonn_arena_resume(model.arena, 0));
    CHECK_OK(tonn_arena_offer(model.arena));
    CHECK_FAILS(tonn_buffer_send(f.stream, buffer, *sockets.near, 0), TONN_PAUSED);
    CHECK_OK(tonn_arena_resume(model.arena, 0));

    tonn_buffer received = pass_buffer(model.stream, buffer, 0, model.stream);
    CHECK_FAILS(tonn_arena_pause(model.arena, TONN_PAUSE_KEEP, FOREVER), TONN_UNSUPPORTED);
    CHECK_SAYS("if it was sent, free it");
    CHECK_FAILS(tonn_arena_offer(model.arena), TONN_UNSUPPORTED);
    CHECK_OK(tonn_free(model.stream, buffer));
    CHECK_OK(tonn_arena_pause(model.arena, TONN_PAUSE_DISCARD, FOREVER));
    check_painted(f.stream, received, BYTES, 1);
}

FIXTURE_CASE(sending, damaged_message_is_refused_and_the_next_is_received)
{
    raw_message good = intercept_message(f.stream, new_painted_shareable(f.stream, 1), 0);
    socket_pair sockets = new_sockets(SOCK_SEQPACKET);
    tonn_buffer received;
    for (size_t at = 0; at < good.length; at++) {
        case_note("byte %zu", at);
        raw_message bad = good;
        bad.bytes[at] ^= 1;
        write_raw(*sockets.near, bad.bytes, bad.length, bad.descriptor, 1);
        CHECK(tonn_buffer_receive(f.stream, *sockets.far, 0, &received) != TONN_OK && !received.id);
        write_raw(*sockets.near, good.bytes, at, good.descriptor, 1);
        CHECK_FAILS(tonn_buffer_receive(f.stream, *sockets.far, 0, &received),
                    TONN_INVALID_ARGUMENT);
        CHECK_SAYS("truncated");
    }
    write_raw(*sockets.near, good.bytes, good.length, *sockets.near, 1);
    CHECK(tonn_buffer_receive(f.stream, *sockets.far, 0, &received) != TONN_OK);
    CHECK_SAYS("descriptor");
    write_raw(*sockets.near, good.bytes, good.length, good.descriptor, 1);
    CHECK_OK(tonn_buffer_receive(f.stream, *sockets.far, 0, &received));
    check_painted(f.stream, received, BYTES, 1);
}

FIXTURE_CASE(sending, bad_arguments_are_refused)
{
    socket_pair sockets = new_sockets(SOCK_STREAM);
    tonn_buffer plain = new_buffer(f.stream, 1), received;
    if (!can(f.stream, TONN_CAN_SEND)) {
        CHECK_FAILS(tonn_buffer_send(f.stream, plain, *sockets.near, 0), TONN_UNSUPPORTED);
        CHECK_FAILS(tonn_buffer_receive(f.stream, *sockets.far, 0, &received), TONN_UNSUPPORTED);
        return;
    }
    tonn_buffer buffer = new_shareable(f.stream, 1);
    CHECK_FAILS(tonn_buffer_send(f.stream, plain, *sockets.near, 0), TONN_INVALID_ARGUMENT);
    CHECK_SAYS("not shareable");
    CHECK_FAILS(tonn_buffer_send(f.stream, (tonn_buffer){0}, *sockets.near, 0),
                TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_send(NULL, buffer, *sockets.near, 0), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_send(f.stream, buffer, *sockets.near, 2), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_send(f.stream, buffer, -1, 0), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_receive(NULL, *sockets.far, 0, &received), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_receive(f.stream, *sockets.far, 0, NULL), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_receive(f.stream, -1, 0, &received), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_FAILS(tonn_buffer_send(f.stream, buffer, *sockets.near, 0), TONN_STALE_HANDLE);
    CHECK_FAILS(tonn_buffer_receive(f.stream, *sockets.far, 0, &received), TONN_TIMEOUT);
}

EACH_PAIR_CASE(sending, buffer_is_received_only_on_its_device_and_copied_from_there, "",
               TONN_CAN_SEND)
{
    tonn_buffer original = new_painted_shareable(p.from, 1), received;
    socket_pair sockets = new_sockets(SOCK_STREAM);
    CHECK_FAILS(tonn_buffer_send(p.to, original, *sockets.near, 0), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_buffer_send(p.from, original, *sockets.near, 0));
    CHECK_FAILS(tonn_buffer_receive(p.to, *sockets.far, 0, &received),
                can(p.to, TONN_CAN_SEND) ? TONN_INVALID_ARGUMENT : TONN_UNSUPPORTED);
    if (is_one_backend(p) && can(p.to, TONN_CAN_SEND))
        CHECK_SAYS("on another device");

    /* One is mapped before the link is enabled, and the other after. */
    tonn_buffer frozen = pass_buffer(p.from, original, TONN_SEND_READ_ONLY, p.from);
    tonn_buffer there = new_buffer(p.to, BYTES);
    CHECK_OK(tonn_copy(p.to, there, 0, frozen, 0, BYTES));
    check_painted(p.to, there, BYTES, 1);
    paint(p.to, there, BYTES, 2);
    CHECK_FAILS(tonn_copy(p.to, frozen, 0, there, 0, BYTES), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_copy(p.from, frozen, 0, there, 0, BYTES), TONN_INVALID_ARGUMENT);
    received = pass_buffer(p.from, original, 0, p.from);
    CHECK_OK(tonn_copy(p.to, received, 0, there, 0, BYTES));
    /* A send waits for the other device's stream too. */
    CHECK_OK(tonn_buffer_send(p.from, received, *sockets.near, 0));
    check_painted(p.from, received, BYTES, 2);
    check_painted(p.from, frozen, BYTES, 2);
    const tonn_buffer all[] = {original, frozen, received, there};
    for (size_t i = 0; i < COUNT(all); i++)
        CHECK_OK(tonn_free(p.to, all[i]));
}
