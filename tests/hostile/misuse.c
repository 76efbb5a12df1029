/* emu.hostile=guard: the host writing device memory, and kernels writing their inputs. */
#include "hostile/kernels.h"
#include "support/pattern.h"
#include "tensor/dlpack_abi.h"

static int do_nothing(const tonn_launch *launch)
{
    (void)launch;
    return 0;
}

static int flip_in_first(const tonn_launch *launch)
{
    ((char *)launch->views[0].pointer)[*(const size_t *)launch->arguments] ^= 1;
    return 0;
}

static int flip_undeclared(const tonn_launch *launch)
{
    **(char *const *)launch->arguments ^= 1;
    return 0;
}

static void flip(void *byte)
{
    *(char *)byte ^= 1;
}

static char *synced_pointer(const fixture *f, tonn_buffer buffer)
{
    CHECK_OK(tonn_stream_sync(f->stream));
    return buffer_info(f->context, buffer).pointer;
}

static tonn_status read_all(const fixture *f, tonn_buffer buffer)
{
    const size_t bytes = buffer_info(f->context, buffer).bytes;
    return tonn_read(f->stream, case_memory(bytes), buffer, 0, bytes);
}

static tonn_buffer new_managed_buffer(const fixture *f)
{
    tonn_buffer buffer;
    const tonn_alloc_options options = {.struct_size = sizeof options, .kind = TONN_MEMORY_MANAGED};
    CHECK_OK(tonn_alloc_with(f->stream, KIB, &options, &buffer));
    return buffer;
}

CASE(misuse, a_host_write_through_a_device_pointer_is_reported_once)
{
    const fixture f = open_target("emu.hostile=on");
    const tonn_buffer small = new_buffer(f.stream, 10), large = new_buffer(f.stream, 4 * MIB);
    flip(synced_pointer(&f, small) + 9);
    CHECK_FAILS(read_all(&f, small), TONN_DRIVER_ERROR);
    CHECK_SAYS(case_format("the host wrote through a device pointer, to the 10 bytes at %p",
                           buffer_info(f.context, small).pointer));
    CHECK_OK(read_all(&f, small));

    CHECK_OK(tonn_fill(f.stream, large, 0, "x", 1, 4 * MIB));
    flip(synced_pointer(&f, large) + 4 * MIB - 1);
    const tonn_use use = whole(large);
    submit(f.stream, do_nothing, NULL, &use, 1);
    CHECK_FAILS(tonn_event_sync(new_event(f.stream)), TONN_DRIVER_ERROR);

    flip(synced_pointer(&f, large));
    CHECK_OK(tonn_copy(f.stream, small, 0, large, 0, 4));
    CHECK_FAILS(tonn_stream_sync(f.stream), TONN_DRIVER_ERROR);
    CHECK_SAYS("the host wrote");
}

CASE(misuse, the_host_may_write_what_it_was_given)
{
    const fixture f = open_target("emu.hostile=on");
    const tonn_buffer managed = new_managed_buffer(&f);
    CHECK_OK(tonn_fill(f.stream, managed, 0, "x", 1, KIB));
    flip(synced_pointer(&f, managed));
    CHECK_OK(read_all(&f, managed));

    const tonn_buffer plain = new_painted_buffer(f.stream, KIB, 1);
    char **pointer = case_memory(sizeof *pointer);
    *pointer = synced_pointer(&f, plain);
    CHECK_OK(tonn_stream_call(f.stream, flip, *pointer));
    CHECK_OK(read_all(&f, plain));
    CHECK_OK(tonn_fill(f.stream, plain, 0, "x", 1, KIB));
    submit(f.stream, flip_undeclared, pointer, NULL, 0);
    CHECK_OK(read_all(&f, plain));

    /* Another context writes to it. */
    CHECK_OK(tonn_fill(f.stream, plain, 0, "x", 1, KIB));
    const fixture other = open_target("");
    tonn_buffer wrapped;
    CHECK_OK(tonn_buffer_wrap(other.device, synced_pointer(&f, plain), 0, KIB, &wrapped));
    CHECK_OK(tonn_fill(other.stream, wrapped, 0, "y", 1, KIB));
    CHECK_OK(tonn_stream_sync(other.stream));
    CHECK_OK(read_all(&f, plain));
}

CASE(misuse, the_host_may_write_an_exported_buffer_until_it_is_freed)
{
    const fixture f = open_target("emu.hostile=on");
    tonn_tensor tensor = {.struct_size = sizeof tensor};
    CHECK_OK(tonn_tensor_alloc(f.stream, TONN_FLOAT32, (int64_t[]){256}, 1, NULL, &tensor));
    struct DLManagedTensorVersioned *exported;
    CHECK_OK(tonn_dlpack_export(f.stream, &tensor, 0, &exported));
    CHECK_OK(tonn_fill(f.stream, tensor.buffer, 0, "x", 1, KIB));
    char *pointer = synced_pointer(&f, tensor.buffer);
    flip(pointer);
    exported->deleter(exported);
    CHECK_OK(read_all(&f, tensor.buffer));

    CHECK_OK(tonn_free(f.stream, tensor.buffer));
    const tonn_buffer next = new_buffer(f.stream, KIB);
    CHECK(synced_pointer(&f, next) == pointer);
    flip(pointer);
    CHECK_FAILS(read_all(&f, next), TONN_DRIVER_ERROR);
}

static tonn_status flip_input(const fixture *f, const tonn_use *uses, size_t count, size_t offset)
{
    size_t *kept = case_memory(sizeof *kept);
    *kept = offset;
    submit(f->stream, flip_in_first, kept, uses, count);
    return tonn_stream_sync(f->stream);
}

CASE(misuse, a_kernel_that_changes_what_it_only_reads_is_reported)
{
    const fixture f = open_target("emu.hostile=guard");
    const tonn_buffer buffer = new_buffer(f.stream, 20 * MIB + 1);
    const tonn_use uses[] = {{buffer, TONN_READS, 0, 0}, {buffer, TONN_WRITES, 100, 50}};
    static const size_t inputs[] = {0, 99, 150, 8 * MIB - 1, 20 * MIB}, outputs[] = {100, 149};
    for (size_t i = 0; i < COUNT(inputs); i++) {
        CHECK_FAILS(flip_input(&f, uses, 2, inputs[i]), TONN_DRIVER_ERROR);
        CHECK_SAYS("under test");
        CHECK_SAYS("changed its use 0, which it declared as only read");
    }
    for (size_t i = 0; i < COUNT(outputs); i++)
        CHECK_OK(flip_input(&f, uses, 2, outputs[i]));
    /* The host could have done this meanwhile. */
    CHECK_OK(flip_input(&f, &(tonn_use){new_managed_buffer(&f), TONN_READS, 0, 0}, 1, 0));
}
