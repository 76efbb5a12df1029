/* The race checker, injected faults and DLPack. */
#include "../../core/tensor/dlpack_abi.h"
#include "arenas/arenas.h"
#include "support/hold.h"

static tonn_status fill(tonn_stream *stream, tonn_buffer buffer, size_t offset, size_t bytes)
{
    return tonn_fill(stream, buffer, offset, "x", 1, bytes);
}

CASE(checker, a_pause_and_an_offer_order_earlier_work_before_any_stream)
{
    fixture f = open_target("");
    model first = load_model(f.device, NULL, MIB, 1);
    CHECK_OK(fill(first.stream, first.weights, 0, MIB));
    CHECK_FAILS(fill(f.stream, first.weights, 0, MIB), TONN_RACE);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_OK(tonn_arena_resume(first.arena, 0));
    CHECK_OK(fill(f.stream, first.weights, 0, MIB));
    CHECK_OK(tonn_arena_offer(first.arena));
    CHECK_OK(tonn_arena_resume(first.arena, 0));
    CHECK_OK(fill(first.stream, first.weights, 0, MIB));
    CHECK_FAILS(fill(f.stream, first.weights, 0, MIB), TONN_RACE);
}

CASE(checker, new_bytes_need_a_wait_for_the_stream_that_grew_them)
{
    fixture f = open_target("");
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer = new_growing(f.stream, NULL, MIB);
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 5 * MIB));
    CHECK_FAILS(fill(other, buffer, 4 * MIB, MIB), TONN_RACE);
    CHECK_SAYS("tonn_buffer_resize");
    CHECK_OK(tonn_stream_wait(other, f.stream));
    CHECK_OK(fill(other, buffer, 4 * MIB, MIB));
    CHECK_FAILS(fill(f.stream, buffer, 4 * MIB, MIB), TONN_RACE);
}

CASE(checker, old_bytes_race_with_a_move_and_not_with_growth_in_place)
{
    fixture f = open_target("");
    tonn_stream *other = new_stream(f.device);
    tonn_buffer buffer = new_growing(f.stream, NULL, MIB);
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 5 * MIB));
    CHECK_EQ(fill(other, buffer, 0, MIB),
             f.info.capabilities & TONN_CAN_KEEP_ADDRESSES ? TONN_OK : TONN_RACE);
}

CASE(checker, regrown_bytes_come_after_the_work_from_before_the_shrink)
{
    fixture f = open_target("");
    tonn_stream *reader = new_stream(f.device);
    tonn_buffer buffer = new_growing(f.stream, NULL, 6 * MIB), copy = new_buffer(reader, 6 * MIB);
    paint(f.stream, buffer, 6 * MIB, 1);
    CHECK_OK(tonn_stream_sync(f.stream));
    hold *held = hold_stream(reader);
    CHECK_OK(tonn_copy(reader, copy, 0, buffer, 0, 6 * MIB));
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 100));
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 6 * MIB));
    CHECK_OK(fill(f.stream, buffer, 100, 6 * MIB - 100));
    check_ordered_after(f.stream, held);
    check_painted(reader, copy, 6 * MIB, 1);
}

CASE(injection, a_resume_and_a_growth_count_as_allocations)
{
    fixture f = open_target("fault.allocation=2");
    model first = load_model(f.device, NULL, MIB, 1);
    CHECK_OK(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, UINT64_MAX));
    CHECK_FAILS(tonn_arena_resume(first.arena, 0), TONN_OUT_OF_MEMORY);
    CHECK_SAYS("on purpose");
    check_wakes_intact(&first);

    f = open_target("fault.allocation=2");
    tonn_buffer buffer = new_growing(f.stream, NULL, MIB);
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, 4 * MIB), TONN_OUT_OF_MEMORY);
    CHECK_EQ(buffer_info(f.context, buffer).bytes, MIB);
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 4 * MIB));
}

static tonn_status export_bytes(const fixture *f, tonn_buffer buffer,
                                struct DLManagedTensorVersioned **out)
{
    tonn_tensor tensor = {.struct_size = sizeof tensor};
    CHECK_OK(tonn_tensor_view(f->context, buffer, 0, TONN_UINT8, &(int64_t){1000}, 1, &tensor));
    return tonn_dlpack_export(f->stream, &tensor, 0, out);
}

CASE(dlpack, an_export_keeps_its_arena_awake_even_after_the_free)
{
    fixture f = open_target("");
    model first = load_model(f.device, NULL, MIB, 1);
    CHECK_OK(tonn_stream_sync(first.stream));
    struct DLManagedTensorVersioned *exported;
    CHECK_OK(export_bytes(&f, first.weights, &exported));
    CHECK_OK(tonn_free(first.stream, first.weights));
    CHECK_FAILS(tonn_arena_pause(first.arena, TONN_PAUSE_KEEP, 0), TONN_UNSUPPORTED);
    CHECK_FAILS(tonn_arena_offer(first.arena), TONN_UNSUPPORTED);
    CHECK_SAYS("exported");
    tonn_buffer second = new_buffer(first.stream, MIB);
    exported->deleter(exported);
    CHECK_OK(tonn_arena_offer(first.arena));
    CHECK_FAILS(export_bytes(&f, second, &exported), TONN_PAUSED);
}

CASE(dlpack, an_exported_buffer_neither_shrinks_nor_moves)
{
    fixture f = open_target("");
    tonn_buffer buffer = new_growing(f.stream, NULL, MIB);
    struct DLManagedTensorVersioned *exported;
    CHECK_OK(export_bytes(&f, buffer, &exported));
    CHECK_FAILS(tonn_buffer_resize(f.stream, buffer, 10), TONN_UNSUPPORTED);
    CHECK_EQ(tonn_buffer_resize(f.stream, buffer, 8 * MIB),
             f.info.capabilities & TONN_CAN_KEEP_ADDRESSES ? TONN_OK : TONN_UNSUPPORTED);
    exported->deleter(exported);
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 10));
}
