/* Sent buffers beside the emulator's hostile modes, the observers and DLPack. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "support/pattern.h"
#include "support/sockets.h"
#include "tensor/dlpack_abi.h"

#define BYTES (64 * KIB)

/* The kernel says whether it can write to an address, without a fault. */
static bool is_writable(void *address)
{
    return read(*own_descriptor(open("/dev/zero", O_RDONLY | O_CLOEXEC)), address, 1) == 1;
}

FIXTURE_CASE(emulated, read_only_mapping_faults_and_dlpack_says_so)
{
    tonn_buffer original = new_shareable(f.stream, BYTES);
    for (uint32_t flags = 0; flags <= TONN_SEND_READ_ONLY; flags++) {
        tonn_tensor tensor = {.struct_size = sizeof tensor};
        CHECK_OK(tonn_tensor_alloc(f.stream, TONN_UINT8, &(int64_t){BYTES}, 1, NULL, &tensor));
        tensor.buffer = pass_buffer(f.stream, original, flags, f.stream);
        struct DLManagedTensorVersioned *export;
        CHECK_OK(tonn_dlpack_export(f.stream, &tensor, 0, &export));
        CHECK_EQ(export->flags, flags ? TONN_DL_READ_ONLY : 0);
        CHECK_OK(tonn_free(f.stream, tensor.buffer));
        CHECK_EQ(is_writable(export->tensor.data), !flags);
        paint(f.stream, original, BYTES, flags);
        check_pattern(export->tensor.data, BYTES, flags);
        export->deleter(export);
    }
}

CASE(emulated, export_keeps_a_received_buffer_past_the_close)
{
    fixture f = open_target("");
    tonn_buffer original = new_shareable(f.stream, BYTES);
    paint(f.stream, original, BYTES, 1);
    tonn_context *brief;
    CHECK_OK(tonn_open(isolated_options(""), &brief));
    tonn_stream *stream = default_stream(tonn_device_at(brief, 0));
    const size_t descriptor_count = open_descriptor_count();
    tonn_tensor tensor = {.struct_size = sizeof tensor};
    CHECK_OK(tonn_tensor_alloc(stream, TONN_UINT8, &(int64_t){BYTES}, 1, NULL, &tensor));
    tensor.buffer = pass_buffer(f.stream, original, 0, stream);
    struct DLManagedTensorVersioned *export;
    CHECK_OK(tonn_dlpack_export(stream, &tensor, 0, &export));
    CHECK_OK(tonn_close(brief));
    check_pattern(export->tensor.data, BYTES, 1);
    export->deleter(export);
    CHECK_EQ(open_descriptor_count(), descriptor_count);
}

static int copy_kernel(const tonn_launch *launch)
{
    memcpy(launch->views[0].pointer, launch->views[1].pointer, launch->views[1].bytes);
    return 0;
}

CASE(emulated, hostile_modes_write_neither_poison_nor_canaries_into_shared_pages)
{
    fixture f = open_target("emu.hostile=on;emu.seed=3");
    tonn_buffer original = new_shareable(f.stream, BYTES), copy = new_buffer(f.stream, BYTES);
    paint(f.stream, original, BYTES, 1);
    tonn_buffer frozen = pass_buffer(f.stream, original, TONN_SEND_READ_ONLY, f.stream);
    CHECK_OK(tonn_free(f.stream, pass_buffer(f.stream, original, 0, f.stream)));
    CHECK_OK(tonn_free(f.stream, original));
    const tonn_kernel kernel = {"emu", copy_kernel};
    for (size_t offset = 0; offset < BYTES; offset += BYTES / 2) {
        const tonn_use uses[] = {{copy, TONN_WRITES, offset, BYTES / 2},
                                 {frozen, TONN_READS, offset, BYTES / 2}};
        CHECK_OK(tonn_submit(f.stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                                    .kernels = &kernel,
                                                    .kernel_count = 1,
                                                    .uses = uses,
                                                    .use_count = COUNT(uses)}));
    }
    check_painted(f.stream, copy, BYTES, 1);
}

FIXTURE_CASE(emulated, checker_finds_races_on_a_received_buffer_and_a_send_hides_no_other)
{
    tonn_stream *other = new_stream(f.device);
    tonn_buffer original = new_shareable(other, BYTES), unrelated = new_buffer(other, BYTES);
    CHECK_OK(tonn_fill(other, original, 0, "x", 1, BYTES));
    CHECK_OK(tonn_fill(other, unrelated, 0, "x", 1, BYTES));
    tonn_buffer received = pass_buffer(f.stream, original, 0, f.stream);
    CHECK_OK(tonn_fill(f.stream, original, 0, "y", 1, 1));
    CHECK_FAILS(tonn_fill(f.stream, unrelated, 0, "y", 1, BYTES), TONN_RACE);
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_OK(tonn_fill(other, received, 0, "x", 1, BYTES));
    CHECK_FAILS(tonn_fill(f.stream, received, 0, "y", 1, BYTES), TONN_RACE);
}

static void note_leak(const tonn_log_entry *entry, void *count)
{
    *(size_t *)count +=
        entry->kind == TONN_LOG_LEAK && entry->bytes == BYTES && strstr(entry->text, "received at");
}

FIXTURE_CASE(emulated, received_buffer_that_is_never_freed_is_reported)
{
    tonn_context *brief;
    size_t *count = case_memory(sizeof *count);
    CHECK_OK(tonn_open(isolated_options(""), &brief));
    CHECK_OK(tonn_context_set_log(brief, note_leak, count));
    tonn_stream *stream = default_stream(tonn_device_at(brief, 0));
    tonn_buffer original = new_shareable(f.stream, BYTES);
    CHECK_OK(tonn_free(stream, pass_buffer(f.stream, original, 0, stream)));
    pass_buffer(f.stream, original, 0, stream);
    CHECK_OK(tonn_close(brief));
    CHECK_EQ(*count, 1);
}
