/* The pool's short cuts for many streams and pending frees keep the ordering and leak no memory. */
#include "support/fixture.h"
#include "support/hold.h"

static void *address_of(const fixture *f, tonn_buffer buffer)
{
    tonn_buffer_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_buffer_describe(f->context, buffer, &info));
    return info.pointer;
}

CASE(many, streams_pass_on_a_free_only_once_it_has_finished)
{
    fixture f = open_fixture("backend=emu");
    tonn_stream *streams[40];
    for (size_t i = 0; i < COUNT(streams); i++)
        streams[i] = new_stream(f.device);
    tonn_buffer buffer = new_buffer(streams[37], KIB);
    void *address = address_of(&f, buffer);
    CHECK_OK(tonn_free(streams[37], buffer));
    buffer = new_buffer(streams[38], KIB);
    CHECK(address_of(&f, buffer) == address);

    hold *held = hold_stream(streams[38]);
    CHECK_OK(tonn_free(streams[38], buffer));
    CHECK(address_of(&f, new_buffer(streams[39], KIB)) != address);
    hold_release(held);
}

CASE(many, syncs_give_back_many_pending_dedicated_buffers)
{
    enum {
        BUFFERS = 1000
    };
    fixture f = open_fixture("backend=emu");
    tonn_buffer *buffers = case_memory(BUFFERS * sizeof *buffers);
    for (size_t i = 0; i < BUFFERS; i++)
        buffers[i] = new_dedicated_buffer(f.stream, KIB);
    hold *held = hold_stream(f.stream);
    for (size_t i = 0; i < BUFFERS; i++)
        CHECK_OK(tonn_free(f.stream, buffers[i]));
    hold_release(held);
    for (int i = 0; i <= BUFFERS / 256; i++)
        CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_AT_MOST(stats_of(f.device).reserved_bytes, 0);
}

CASE(many, request_at_the_limit_takes_a_finished_free_and_waits_for_no_pending_one)
{
    enum {
        BUFFERS = 1000
    };
    fixture f = open_fixture("backend=emu; pool.remap=off; budget=4MiB");
    tonn_buffer *pending = case_memory(BUFFERS * sizeof *pending);
    for (size_t i = 0; i < BUFFERS; i++)
        pending[i] = new_dedicated_buffer(f.stream, KIB);
    tonn_stream *streams[2];
    hold *holds[2];
    for (size_t i = 0; i < COUNT(streams); i++) {
        streams[i] = new_stream(f.device);
        tonn_buffer buffer = new_dedicated_buffer(streams[i], MIB);
        holds[i] = hold_stream(streams[i]);
        CHECK_OK(tonn_free(streams[i], buffer));
    }
    hold *held = hold_stream(f.stream);
    for (size_t i = 0; i < BUFFERS; i++)
        CHECK_OK(tonn_free(f.stream, pending[i]));
    /* These syncs finish two frees, and leave all the others pending. */
    for (size_t i = 0; i < COUNT(streams); i++) {
        hold_release(holds[i]);
        CHECK_OK(tonn_stream_sync(streams[i]));
    }
    new_dedicated_buffer(streams[0], 3 * MIB);
    CHECK_OK(tonn_stream_sync(streams[0]));
    hold_release(held);
}
