/* Ids are never issued twice: not when a slot's generations run out, nor by a later context. */
#include <criterion/criterion.h>

#include "pool/state.h"
#include "stream/stream.h"

static void check_slot_retires(const char *options, size_t bytes)
{
    tonn_context *context;
    tonn_stream *stream;
    tonn_open_options opening = {sizeof opening,
                                 "environment=off;backend=emu;backend.path=" PLUGINS, options};
    cr_assert_eq(tonn_open_with(&opening, &context), TONN_OK, "%s", tonn_last_error());
    cr_assert_eq(tonn_device_stream(tonn_device_at(context, 0), &stream), TONN_OK);
    tonn_buffer first, buffer;
    cr_assert_eq(tonn_alloc(stream, bytes, &first), TONN_OK);
    cr_assert_eq(tonn_free(stream, first), TONN_OK);

    /* Skips ahead to the slot's last few generations. */
    tonn_block *block = tonn_block_at(&stream->device->pool->blocks, tonn_id_ref(first.id));
    block->id = (block->id | TONN_LAST_GENERATION) - 2 * TONN_GENERATION_STEP;
    for (int i = 0; i < 6; i++) {
        cr_assert_eq(tonn_alloc(stream, bytes, &buffer), TONN_OK);
        cr_assert_eq(tonn_id_ref(buffer.id) == tonn_id_ref(first.id), i < 2);
        cr_assert_eq(tonn_free(stream, first), TONN_STALE_HANDLE);
        cr_assert_eq(tonn_free(stream, buffer), TONN_OK);
        cr_assert_eq(tonn_free(stream, buffer), TONN_STALE_HANDLE);
    }
    cr_assert_eq(tonn_device_trim(stream->device, 0), TONN_OK);
    cr_assert_eq(stream->device->pool->reserved_bytes, 0, "the retired slot kept its memory");
    cr_assert_eq(tonn_close(context), TONN_OK);
}

Test(handles, slot_retires_when_its_generations_run_out)
{
    check_slot_retires("pool.remap=on", 1000);
    check_slot_retires("pool.remap=off", 1000);
    check_slot_retires("pool.remap=off", 64 << 20);
}

Test(handles, tags_come_back_last_and_skip_those_in_use)
{
    enum {
        ALL = (1 << TONN_TAG_BITS) - 1
    };
    for (uint32_t tag = 1; tag <= 3; tag++)
        cr_assert_eq(tonn_tag_claim(), tag);
    tonn_tag_release(2);
    for (uint32_t tag = 4; tag <= ALL; tag++)
        cr_assert_eq(tonn_tag_claim(), tag);
    cr_assert_eq(tonn_tag_claim(), 2);
    cr_assert_eq(tonn_tag_claim(), 0);
    tonn_tag_release(2);
    cr_assert_eq(tonn_tag_claim(), 2);
}
