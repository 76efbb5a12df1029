/* Kinds of buffer, their descriptions, and finding one from a pointer. */
#include <string.h>

#include "support/fixture.h"
#include "support/handles.h"
#include "support/hold.h"
#include "support/pattern.h"

static tonn_buffer new_buffer_with(tonn_stream *stream, size_t bytes, tonn_alloc_options options)
{
    tonn_buffer buffer;
    options.struct_size = sizeof options;
    CHECK_OK(tonn_alloc_with(stream, bytes, &options, &buffer));
    return buffer;
}

/* The address that kernels use: its pointer, or else its offset in the driver's allocation. */
static uint64_t address_of(const fixture *f, tonn_buffer buffer)
{
    tonn_buffer_info info = buffer_info(f->context, buffer);
    return info.pointer ? (uintptr_t)info.pointer : info.offset;
}

/* A dedicated buffer stands in for the application's own memory. */
static tonn_buffer wrap_part_of(const fixture *f, tonn_buffer owner, size_t offset, size_t bytes)
{
    tonn_buffer wrapped;
    CHECK_OK(tonn_buffer_wrap(f->device, buffer_info(f->context, owner).memory, offset, bytes,
                              &wrapped));
    return wrapped;
}

static void check_finds(const fixture *f, const char *pointer, tonn_buffer expected, size_t at)
{
    tonn_buffer found;
    size_t offset;
    CHECK_OK(tonn_buffer_find(f->context, pointer, &found, &offset));
    CHECK_EQ(found.id, expected.id);
    CHECK_EQ(offset, at);
}

static void check_finds_nothing(const fixture *f, const void *pointer)
{
    tonn_buffer found = {1};
    size_t offset = 1;
    CHECK_FAILS(tonn_buffer_find(f->context, pointer, &found, &offset), TONN_STALE_HANDLE);
    CHECK(found.id == 0 && offset == 0);
}

FIXTURE_CASE(buffers, description_gives_the_request_and_where_it_lies)
{
    new_buffer(f.stream, 100);
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(f.stream, 1001, NULL, &buffer));
    tonn_buffer_info info = buffer_info(f.context, buffer);
    CHECK(info.device == f.device && info.memory != NULL && info.label == NULL);
    CHECK_EQ(info.bytes, 1001);
    CHECK(info.kind == TONN_MEMORY_DEVICE && !info.dedicated && !info.wrapped);
    CHECK_EQ(info.pointer != NULL, (f.info.capabilities & TONN_CAN_POINT) != 0);
    if (memory_is_a_pointer(&f.info))
        CHECK(info.pointer == (char *)info.memory + info.offset);
}

FIXTURE_CASE(buffers, every_buffer_has_the_devices_alignment)
{
    for (size_t bytes = 1; bytes < 4 * MIB; bytes = bytes * 3 + 1)
        CHECK_EQ(address_of(&f, new_buffer(f.stream, bytes)) % f.info.alignment_bytes, 0);
}

FIXTURE_CASE(buffers, alignment_is_met_without_overlap_or_loss)
{
    tonn_buffer buffers[24];
    for (unsigned i = 0; i < COUNT(buffers); i++) {
        size_t alignment = (size_t)1 << i;
        case_note("alignment %zu", alignment);
        buffers[i] = new_buffer_with(f.stream, 700, (tonn_alloc_options){.alignment = alignment});
        CHECK_EQ(address_of(&f, buffers[i]) % alignment, 0);
        CHECK_EQ(address_of(&f, buffers[i]) % f.info.alignment_bytes, 0);
        paint(f.stream, buffers[i], 700, i);
    }
    for (unsigned i = 0; i < COUNT(buffers); i++) {
        check_painted(f.stream, buffers[i], 700, i);
        CHECK_OK(tonn_free(f.stream, buffers[i]));
    }
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
}

FIXTURE_CASE(buffers, dedicated_buffer_is_aligned_or_refused_where_the_driver_picks_its_pointer)
{
    tonn_alloc_options options = {.struct_size = sizeof options, .dedicated = 1};
    for (options.alignment = 1; options.alignment <= GIB; options.alignment *= 4) {
        case_note("alignment %zu", options.alignment);
        tonn_buffer buffer;
        if ((f.info.capabilities & TONN_CAN_POINT) && options.alignment > f.info.alignment_bytes) {
            CHECK_FAILS(tonn_alloc_with(f.stream, 700, &options, &buffer), TONN_UNSUPPORTED);
            CHECK_SAYS("align");
            continue;
        }
        CHECK_OK(tonn_alloc_with(f.stream, 700, &options, &buffer));
        CHECK_EQ(address_of(&f, buffer) % options.alignment, 0);
        CHECK_EQ(buffer_info(f.context, buffer).offset, 0);
        CHECK_OK(tonn_free(f.stream, buffer));
    }
    CHECK_OK(tonn_device_trim(f.device, 0));
    CHECK_EQ(stats_of(f.device).reserved_bytes, 0);
}

FIXTURE_CASE(buffers, label_is_copied_and_does_not_pass_to_the_next_buffer)
{
    char label[] = "weights";
    tonn_buffer buffer = new_buffer_with(f.stream, KIB, (tonn_alloc_options){.label = label});
    label[0] = 'h';
    CHECK_TEXT(buffer_info(f.context, buffer).label, "weights");
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK(buffer_info(f.context, new_buffer(f.stream, KIB)).label == NULL);
}

FIXTURE_CASE(buffers, longest_label_stays_in_place_while_others_come_and_go)
{
    char *longest = memset(case_memory(1024), 'x', 1023);
    tonn_buffer buffer = new_buffer_with(f.stream, KIB, (tonn_alloc_options){.label = longest});
    const char *label = buffer_info(f.context, buffer).label;
    for (size_t i = 0; i < 5000; i++) {
        tonn_buffer other = new_buffer_with(f.stream, 1, (tonn_alloc_options){.label = "other"});
        if (i % 2)
            CHECK_OK(tonn_free(f.stream, other));
    }
    CHECK_TEXT(label, longest);
}

FIXTURE_CASE(buffers, dedicated_buffer_has_a_driver_allocation_to_itself)
{
    tonn_buffer before = new_buffer(f.stream, KIB), buffer = new_dedicated_buffer(f.stream, 1001);
    tonn_buffer others[] = {before, new_buffer(f.stream, 1), new_dedicated_buffer(f.stream, 1)};
    tonn_buffer_info info = buffer_info(f.context, buffer);
    CHECK(info.dedicated && info.offset == 0 && info.bytes == 1001);
    for (size_t i = 0; i < COUNT(others); i++)
        CHECK(buffer_info(f.context, others[i]).memory != info.memory);
    CHECK_EQ(stats_of(f.device).live_bytes, KIB + 1003);
    paint(f.stream, buffer, 1001, 1);
    check_painted(f.stream, buffer, 1001, 1);
}

CASE(buffers, dedicated_and_pooled_buffers_take_turns_in_one_budget)
{
    fixture f = open_target("budget=8MiB");
    for (unsigned i = 0; i < 4; i++) {
        tonn_buffer buffer = (i % 2 ? new_dedicated_buffer : new_buffer)(f.stream, 8 * MIB), more;
        CHECK_FAILS(tonn_alloc(f.stream, 1, &more), TONN_OVER_BUDGET);
        paint(f.stream, buffer, 8 * MIB, i);
        check_painted(f.stream, buffer, 8 * MIB, i);
        CHECK_OK(tonn_free(f.stream, buffer));
    }
    CHECK_EQ(stats_of(f.device).peak_reserved_bytes, 8 * MIB);
}

FIXTURE_CASE(buffers, freed_dedicated_buffer_is_kept_for_its_queued_work)
{
    tonn_buffer buffer = new_dedicated_buffer(f.stream, MIB);
    paint(f.stream, buffer, MIB, 1);
    unsigned char *seen = new_pinned(f.stream, MIB);
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_read_async(f.stream, seen, buffer, 0, MIB));
    hold_release_soon(held);
    CHECK_OK(tonn_free(f.stream, buffer));
    tonn_stream *other = new_stream(f.device);
    paint(other, new_dedicated_buffer(other, MIB), MIB, 2);
    CHECK_OK(tonn_stream_sync(f.stream));
    check_pattern(seen, MIB, 1);
}

FIXTURE_CASE(buffers, managed_memory_is_shared_with_the_host_or_unsupported)
{
    tonn_alloc_options options = {.struct_size = sizeof options, .kind = TONN_MEMORY_MANAGED};
    if (!(f.info.capabilities & TONN_CAN_MANAGE)) {
        tonn_buffer buffer = {1};
        CHECK_FAILS(tonn_alloc_with(f.stream, KIB, &options, &buffer), TONN_UNSUPPORTED);
        CHECK(buffer.id == 0 && stats_of(f.device).reserved_bytes == 0);
        return;
    }
    tonn_buffer buffer = new_buffer_with(f.stream, KIB, options);
    tonn_buffer_info info = buffer_info(f.context, buffer);
    CHECK(info.kind == TONN_MEMORY_MANAGED && info.dedicated && info.pointer);
    CHECK_EQ(stats_of(f.device).live_bytes, KIB);
    paint(f.stream, buffer, KIB, 1);
    check_pattern(info.pointer, KIB, 1);
    pattern_store(info.pointer, KIB, 2);
    check_painted(f.stream, buffer, KIB, 2);

    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_EQ(buffer_info(f.context, new_dedicated_buffer(f.stream, KIB)).kind, TONN_MEMORY_DEVICE);
}

FIXTURE_CASE(buffers, wrapped_buffer_is_a_window_on_the_applications_memory)
{
    tonn_buffer owner = new_dedicated_buffer(f.stream, 4 * KIB);
    paint(f.stream, owner, 4 * KIB, 1);
    tonn_buffer wrapped = wrap_part_of(&f, owner, 1024, 2000);
    tonn_buffer_info info = buffer_info(f.context, wrapped);
    CHECK(info.wrapped && info.device == f.device && info.bytes == 2000);
    CHECK_EQ(address_of(&f, wrapped), address_of(&f, owner) + 1024);

    unsigned char *expected = new_pattern(4 * KIB, 1);
    pattern_store(expected + 1024, 2000, 2);
    CHECK_OK(tonn_copy(f.stream, wrapped, 0, new_painted_buffer(f.stream, 2000, 2), 0, 2000));
    CHECK_FAILS(tonn_write(f.stream, wrapped, 2000, "x", 1), TONN_INVALID_ARGUMENT);
    check_painted(f.stream, wrapped, 2000, 2);
    CHECK(memcmp(read_back(f.stream, owner, 4 * KIB), expected, 4 * KIB) == 0);
}

CASE(buffers, wrapped_buffer_counts_nowhere_and_its_free_leaves_the_memory)
{
    fixture f = open_target("budget=2MiB");
    tonn_buffer owner = new_dedicated_buffer(f.stream, 2 * MIB);
    paint(f.stream, owner, 2 * MIB, 1);
    tonn_stats before = stats_of(f.device);
    tonn_buffer wrapped = wrap_part_of(&f, owner, 0, 2 * MIB);
    tonn_stats during = stats_of(f.device);
    CHECK_OK(tonn_free(f.stream, wrapped));
    tonn_stats after = stats_of(f.device);
    CHECK(memcmp(&before, &during, sizeof before) == 0);
    CHECK(memcmp(&before, &after, sizeof before) == 0);

    CHECK_FAILS(tonn_free(f.stream, wrapped), TONN_STALE_HANDLE);
    CHECK_OK(tonn_device_trim(f.device, 0));
    check_painted(f.stream, owner, 2 * MIB, 1);
}

CASE(buffers, declared_use_keeps_a_freed_buffer_from_reuse)
{
    fixture f = open_target("budget=4MiB");
    tonn_stream *user = new_stream(f.device);
    tonn_buffer buffer = new_painted_buffer(f.stream, 4 * MIB, 1);
    hold *native_work = hold_stream(user);
    CHECK_OK(tonn_buffer_use(user, buffer));
    CHECK_OK(tonn_free(f.stream, buffer));
    hold_release_soon(native_work);
    new_painted_buffer(f.stream, 4 * MIB, 2);
    CHECK(hold_has_ended(native_work));
}

static void check_finds_any_byte(const fixture *f, tonn_device *other)
{
    static const size_t sizes[] = {1, 1000, 256, 5 * MIB + 1, 70000};
    NEED(f->device, TONN_CAN_POINT);
    NEED(other, TONN_CAN_POINT);
    tonn_stream *streams[] = {f->stream, new_stream(other)};
    tonn_buffer buffers[4][COUNT(sizes)];
    for (size_t kind = 0; kind < COUNT(buffers); kind++)
        for (size_t i = 0; i < COUNT(sizes); i++)
            buffers[kind][i] =
                (kind < 2 ? new_buffer : new_dedicated_buffer)(streams[kind % 2], sizes[i]);
    for (size_t kind = 0; kind < COUNT(buffers); kind++) {
        for (size_t i = 0; i < COUNT(sizes); i++) {
            case_note("kind %zu, %zu bytes", kind, sizes[i]);
            const char *first = buffer_info(f->context, buffers[kind][i]).pointer;
            check_finds(f, first, buffers[kind][i], 0);
            check_finds(f, first + sizes[i] / 2, buffers[kind][i], sizes[i] / 2);
            check_finds(f, first + sizes[i] - 1, buffers[kind][i], sizes[i] - 1);
        }
    }
}

FIXTURE_CASE(buffers, find_takes_any_byte_of_a_buffer)
{
    check_finds_any_byte(&f, f.device);
}

PAIR_CASE(buffers, find_tells_the_buffers_of_two_devices_apart)
{
    fixture f = open_target("");
    check_finds_any_byte(&f, second_device(&f));
}

FIXTURE_CASE(buffers, find_misses_padding_freed_buffers_and_host_memory)
{
    check_finds_nothing(&f, &f);
    tonn_buffer buffer = new_buffer(f.stream, 1000), found;
    /* Where buffers have no pointers, an offset must not pass for one. */
    check_finds_nothing(&f, (void *)16);
    const char *first = buffer_info(f.context, buffer).pointer;
    if (!first)
        return;
    check_finds_nothing(&f, first + 1000);
    CHECK_OK(tonn_buffer_find(f.context, first, &found, NULL));
    CHECK_OK(tonn_free(f.stream, found));
    check_finds_nothing(&f, first);
}

FIXTURE_CASE(buffers, find_follows_buffers_as_memory_is_recycled)
{
    NEED(f.device, TONN_CAN_POINT);
    tonn_buffer buffers[50] = {{0}};
    for (size_t step = 1; step < 2000; step++) {
        size_t slot = step * 7 % COUNT(buffers), probe = step * 13 % COUNT(buffers);
        CHECK_OK(tonn_free(f.stream, buffers[slot]));
        buffers[slot] = new_buffer(f.stream, step * 7919 % (300 * KIB) + 1);
        tonn_buffer_info info = buffer_info(f.context, buffers[probe]);
        if (info.bytes)
            check_finds(&f, (char *)info.pointer + info.bytes - 1, buffers[probe], info.bytes - 1);
    }
}

FIXTURE_CASE(buffers, find_prefers_an_allocated_buffer_to_one_that_wraps_it)
{
    NEED(f.device, TONN_CAN_POINT);
    tonn_buffer owner = new_dedicated_buffer(f.stream, 4 * KIB);
    tonn_buffer wrapped = wrap_part_of(&f, owner, KIB, KIB);
    check_finds(&f, buffer_info(f.context, wrapped).pointer, owner, KIB);
}
