/* What the core gives a plugin through backend.h, and what it does for one that lacks the optional
 * operations. */
#include <string.h>

#include "backends/fake.h"
#include "support/fixture.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

static const char *const with_handles[] = {"handles", "opaque"};

static fixture open_fake(const char *backend, const char *options)
{
    case_note("backend=%s;%s", backend, options);
    fake_register();
    return open_fixture(case_format("backend=%s;%s", backend, options));
}

static void forget_transfers(void)
{
    size_t count;
    fake_take_transfers(&count);
}

static fake_transfer only_transfer(const char *operation)
{
    size_t count;
    const fake_transfer *transfers = fake_take_transfers(&count);
    CHECK_EQ(count, 1);
    CHECK_TEXT(transfers->operation, operation);
    return *transfers;
}

CASE(minimal, fill_of_any_pattern_is_right_and_stays_in_its_range)
{
    const size_t margin = 48, filled = 2 * MIB + 80, bytes = filled + 2 * margin;
    fixture f = open_fake("minimal", "");
    tonn_buffer buffer = new_buffer(f.stream, bytes);
    const unsigned char *before = new_pattern(bytes, 1);
    for (size_t width = 1; width <= 16; width *= 2) {
        case_note("a pattern of %zu bytes", width);
        unsigned char *pattern = new_pattern(width, 2), *expected = new_pattern(bytes, 1);
        for (size_t i = 0; i < filled; i++)
            expected[margin + i] = pattern[i % width];
        CHECK_OK(tonn_write_async(f.stream, buffer, 0, before, bytes));
        CHECK_OK(tonn_fill(f.stream, buffer, margin, pattern, width, filled));
        memset(pattern, 0, width);
        CHECK(memcmp(read_back(f.stream, buffer, bytes), expected, bytes) == 0);
    }
}

static void increment(void *byte)
{
    ++*(unsigned char *)byte;
}

CASE(minimal, host_function_runs_between_the_work_around_it)
{
    fixture f = open_fake("minimal", "");
    tonn_buffer buffer = new_buffer(f.stream, 1);
    unsigned char *byte = new_pinned(f.stream, 1);
    CHECK_OK(tonn_write(f.stream, buffer, 0, "a", 1));
    CHECK_OK(tonn_read_async(f.stream, byte, buffer, 0, 1));
    CHECK_EQ(*byte, 0);
    CHECK_OK(tonn_stream_call(f.stream, increment, byte));
    CHECK_OK(tonn_write_async(f.stream, buffer, 0, byte, 1));
    CHECK_EQ(*read_back(f.stream, buffer, 1), 'b');
}

CASE(minimal, timing_is_unsupported_and_says_why)
{
    fixture f = open_fake("minimal", "");
    tonn_event *start = new_event(f.stream), *end = new_event(f.stream);
    double milliseconds;
    CHECK_FAILS(tonn_event_elapsed_ms(start, end, &milliseconds), TONN_UNSUPPORTED);
    CHECK_SAYS("clock");
}

CASE(minimal, native_stream_is_null)
{
    void *native = &native;
    CHECK_OK(tonn_stream_native(open_fake("minimal", "").stream, &native));
    CHECK(native == NULL);
}

CASE(handles, buffer_shows_the_handle_and_the_address_and_both_wrap)
{
    static const char *const modes[] = {"pool.remap=on", "pool.remap=off"};
    for (size_t i = 0; i < COUNT(modes); i++) {
        fixture f = open_fake("handles", modes[i]);
        new_buffer(f.stream, KIB);
        tonn_buffer buffer = new_painted_buffer(f.stream, KIB, 1), found, wrapped;
        tonn_buffer_info info = buffer_info(f.context, buffer);
        CHECK(info.offset != 0 && info.pointer == fake_bytes_of(info.memory) + info.offset);
        check_pattern(info.pointer, KIB, 1);
        CHECK_OK(tonn_buffer_find(f.context, info.pointer, &found, NULL));
        CHECK_EQ(found.id, buffer.id);

        CHECK_OK(tonn_buffer_wrap(f.device, info.memory, info.offset, KIB, &wrapped));
        CHECK(buffer_info(f.context, wrapped).pointer == info.pointer);
        check_painted(f.stream, wrapped, KIB, 1);

        CHECK_OK(tonn_buffer_wrap(f.device, (char *)info.pointer - 8, 8, KIB, &wrapped));
        CHECK(buffer_info(f.context, wrapped).memory == info.memory);
        CHECK_EQ(buffer_info(f.context, wrapped).offset, info.offset);
        check_painted(f.stream, wrapped, KIB, 1);
    }
}

/* The holes are too small for the large buffer, and the budget has no room for more pages. */
CASE(opaque, pages_move_in_a_range_that_has_no_address)
{
    fixture f = open_fake("opaque", "budget=64MiB");
    tonn_buffer buffers[8];
    for (unsigned i = 0; i < COUNT(buffers); i++)
        buffers[i] = new_painted_buffer(f.stream, 8 * MIB, i);
    for (size_t i = 1; i < COUNT(buffers); i += 2)
        CHECK_OK(tonn_free(f.stream, buffers[i]));
    tonn_buffer large = new_painted_buffer(f.stream, 32 * MIB, 9);
    tonn_buffer_info info = buffer_info(f.context, large);
    CHECK(info.pointer == NULL && info.memory == buffer_info(f.context, buffers[0]).memory);
    check_pattern(fake_bytes_of(info.memory) + info.offset, 32 * MIB, 9);
    for (unsigned i = 0; i < COUNT(buffers); i += 2)
        check_painted(f.stream, buffers[i], 8 * MIB, i);
}

static void check_is_pinned_at(tonn_driver_location at, const void *address)
{
    CHECK(at.on_host && at.address == address && at.handle != NULL);
    CHECK(fake_bytes_of(at.handle) + at.offset == address);
}

static void check_is_plain_at(tonn_driver_location at, const void *address)
{
    CHECK(at.on_host && at.address == address && at.handle == NULL);
}

static void check_transfers_of(const fixture *f, unsigned char *host,
                               void (*check)(tonn_driver_location, const void *))
{
    tonn_buffer buffer = new_buffer(f->stream, KIB);
    forget_transfers();
    CHECK_OK(tonn_write(f->stream, buffer, 0, host, KIB));
    check(only_transfer("write").src, host);
    CHECK_OK(tonn_read_async(f->stream, host, buffer, 0, KIB));
    check(only_transfer("read").dst, host);
}

CASE(locations, pinned_memory_has_a_handle_and_an_offset)
{
    fixture f = open_fake("opaque", "");
    new_pinned(f.stream, KIB);
    check_transfers_of(&f, new_pinned(f.stream, 2 * KIB) + KIB, check_is_pinned_at);
}

CASE(locations, plain_memory_and_memory_that_another_device_pinned_have_no_handle)
{
    fixture f = open_fake("opaque", "");
    check_transfers_of(&f, case_memory(KIB), check_is_plain_at);
    check_transfers_of(&f, new_host_memory(second_device(&f), KIB), check_is_plain_at);
}

/* The rows pass through a pinned ring, whose handle only one of the two devices knows. */
CASE(locations, staged_rows_have_a_handle_on_the_device_that_pinned_them)
{
    fixture f = open_fake("opaque", "");
    tonn_stream *far = default_stream(second_device(&f));
    tonn_buffer src = new_painted_buffer(f.stream, 4 * KIB, 1), dst = new_buffer(far, 4 * KIB);
    CHECK_OK(tonn_copy_2d(f.stream, dst, 0, KIB, src, 0, KIB, 100, 4));
    CHECK_OK(tonn_stream_sync(f.stream));
    new_pinned(f.stream, KIB); /* takes the start of the pinned slab */
    forget_transfers();
    CHECK_OK(tonn_copy_2d(f.stream, dst, 100, KIB, src, 100, KIB, KIB - 100, 4));
    CHECK_OK(tonn_stream_sync(f.stream));

    size_t count;
    const fake_transfer *legs = fake_take_transfers(&count);
    CHECK_EQ(count, 2);
    CHECK_TEXT(legs[0].operation, "copy_rows");
    CHECK_TEXT(legs[1].operation, "copy_rows");
    check_is_pinned_at(legs[0].dst, legs[1].src.address);
    check_is_plain_at(legs[1].src, legs[0].dst.address);
    check_painted(far, dst, 4 * KIB, 1);
}

typedef struct launch_seen {
    void *native_stream;
    uint64_t accesses[3];
    tonn_view views[3];
} launch_seen;

static int look_at_launch(const tonn_launch *launch)
{
    launch_seen *seen = (launch_seen *)launch->arguments;
    const fake_command_buffer *commands = launch->native_stream;
    seen->native_stream = commands->native_stream;
    memcpy(seen->accesses, commands->accesses, sizeof seen->accesses);
    memcpy(seen->views, launch->views, sizeof seen->views);
    return 0;
}

CASE(launches, plugin_replaces_the_native_stream_and_sees_each_access)
{
    for (size_t i = 0; i < COUNT(with_handles); i++) {
        fixture f = open_fake(with_handles[i], "");
        const tonn_use uses[] = {{new_buffer(f.stream, KIB), TONN_WRITES, 16, 32},
                                 {new_buffer(f.stream, KIB), TONN_READS, 0, 0},
                                 {new_buffer(f.stream, KIB), TONN_READS | TONN_WRITES, 64, 0}};
        launch_seen seen = {0};
        CHECK_OK(tonn_submit(
            f.stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                   .kernels = &(tonn_kernel){with_handles[i], look_at_launch},
                                   .kernel_count = 1,
                                   .uses = uses,
                                   .use_count = COUNT(uses),
                                   .arguments = &seen}));
        void *native;
        CHECK_OK(tonn_stream_native(f.stream, &native));
        CHECK(seen.native_stream == native);
        for (size_t k = 0; k < COUNT(uses); k++) {
            tonn_buffer_info info = buffer_info(f.context, uses[k].buffer);
            CHECK_EQ(seen.accesses[k], uses[k].access);
            CHECK(seen.views[k].memory == info.memory);
            CHECK_EQ(seen.views[k].offset, info.offset + uses[k].offset);
            CHECK(seen.views[k].pointer ==
                  (info.pointer ? (char *)info.pointer + uses[k].offset : NULL));
        }
    }
}

CASE(versions, abi_1_is_refused_with_the_upgrade_step)
{
    static const char step[] = "docs/backends.md#upgrading-from-abi-1";
    const char *folder = new_folder();
    shim *old = install_shim(folder, "old");
    old->table.abi_version = 1;
    check_open_fails(case_format("backend=old;backend.path=%s", folder), TONN_UNAVAILABLE);
    CHECK_SAYS(step);
    CHECK_FAILS(tonn_backend_register("old", &old->table), TONN_INVALID_ARGUMENT);
    CHECK_SAYS(step);
}
