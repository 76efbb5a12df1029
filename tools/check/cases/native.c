/* tonn_buffer_native. What it gives is checked by wrapping it again. */
#include <stdint.h>
#include <string.h>

#include "support/arenas.h"
#include "support/handles.h"
#include "support/pattern.h"

#define BYTES (256 * KIB)
#define PART (64 * KIB) /* a multiple of any device's alignment */

static void *native_range(const fixture *f, tonn_buffer buffer, size_t offset, size_t bytes)
{
    void *native;
    tonn_status status = tonn_buffer_native(f->context, buffer, offset, bytes, &native);
    if (status == TONN_UNSUPPORTED)
        case_skip("%s", tonn_last_error());
    CHECK_OK(status);
    return native;
}

static tonn_buffer wrapped(const fixture *f, void *native, size_t offset, size_t bytes)
{
    tonn_buffer buffer;
    CHECK_OK(tonn_buffer_wrap(f->device, native, offset, bytes, &buffer));
    return buffer;
}

static void check_starts_at(const fixture *f, void *native, unsigned seed, size_t offset)
{
    tonn_buffer view = wrapped(f, native, 0, PART);
    CHECK(!memcmp(read_back(f->stream, view, PART), new_pattern(BYTES, seed) + offset, PART));
    CHECK_OK(tonn_free(f->stream, view));
}

FIXTURE_CASE(native, each_buffer_and_range_starts_at_its_own_first_byte)
{
    for (unsigned seed = 1; seed <= 3; seed++) {
        tonn_buffer buffer = new_painted_buffer(f.stream, BYTES, seed);
        check_starts_at(&f, native_range(&f, buffer, 0, 0), seed, 0);
        check_starts_at(&f, native_range(&f, buffer, 2 * PART, 0), seed, 2 * PART);
        check_starts_at(&f, native_range(&f, buffer, PART, PART), seed, PART);
        if (can(f.stream, TONN_CAN_POINT))
            CHECK(native_range(&f, buffer, 3, 0) ==
                  (char *)buffer_info(f.context, buffer).pointer + 3);
    }
}

FIXTURE_CASE(native, range_of_a_wrapped_range_is_found)
{
    new_buffer(f.stream, BYTES);
    tonn_buffer buffer = new_painted_buffer(f.stream, BYTES, 1);
    tonn_buffer inner = wrapped(&f, native_range(&f, buffer, PART, 0), PART, 2 * PART);
    check_starts_at(&f, native_range(&f, inner, PART, 0), 1, 3 * PART);
    CHECK_OK(tonn_free(f.stream, inner));
}

FIXTURE_CASE(native, dedicated_buffer_gives_its_memory)
{
    tonn_buffer buffer = new_dedicated_buffer(f.stream, 1000);
    tonn_buffer_info info = buffer_info(f.context, buffer);
    CHECK(native_range(&f, buffer, 0, 0) == (info.pointer ? info.pointer : info.memory));
}

typedef struct asker {
    tonn_context *context;
    tonn_buffer buffer;
    size_t first;
    void *natives[BYTES / PART];
} asker;

static void *ask_for_each_part(void *argument)
{
    asker *self = argument;
    for (size_t i = 0; i < COUNT(self->natives); i++) {
        size_t part = (self->first + i) % COUNT(self->natives);
        (void)tonn_buffer_native(self->context, self->buffer, part * PART, PART,
                                 &self->natives[part]);
    }
    return NULL;
}

FIXTURE_CASE(native, asking_again_on_any_thread_gives_the_same)
{
    tonn_buffer buffer = new_buffer(f.stream, BYTES);
    void *whole = native_range(&f, buffer, 0, 0);
    asker askers[4];
    for (size_t i = 0; i < COUNT(askers); i++)
        askers[i] = (asker){.context = f.context, .buffer = buffer, .first = i};
    run_threads(ask_for_each_part, askers, sizeof *askers, COUNT(askers));
    for (size_t i = 0; i < COUNT(askers); i++)
        for (size_t part = 0; part < BYTES / PART; part++)
            CHECK(askers[i].natives[part] == native_range(&f, buffer, part * PART, PART));
    CHECK(native_range(&f, buffer, 0, BYTES) == whole);
}

FIXTURE_CASE(native, follows_a_buffer_that_is_resized)
{
    tonn_buffer buffer = new_growing_buffer(f.stream, BYTES, 16 * MIB);
    native_range(&f, buffer, PART, PART);
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, 8 * MIB));
    paint(f.stream, buffer, BYTES, 2);
    check_starts_at(&f, native_range(&f, buffer, PART, PART), 2, PART);
    CHECK_OK(tonn_buffer_resize(f.stream, buffer, PART));
    void *native;
    CHECK_FAILS(tonn_buffer_native(f.context, buffer, PART, PART, &native), TONN_INVALID_ARGUMENT);
}

FIXTURE_CASE(native, is_refused_during_a_pause_and_right_after_it)
{
    arena_stream in = new_arena_stream(f.device, NULL);
    tonn_buffer buffer = new_painted_buffer(in.stream, BYTES, 1);
    void *native = native_range(&f, buffer, PART, 0);
    CHECK_OK(tonn_arena_pause(in.arena, TONN_PAUSE_KEEP, FOREVER));
    CHECK_FAILS(tonn_buffer_native(f.context, buffer, PART, 0, &native), TONN_PAUSED);
    CHECK(native == NULL);
    CHECK_OK(tonn_arena_resume(in.arena, FOREVER));
    paint(in.stream, buffer, BYTES, 2);
    check_starts_at(&f, native_range(&f, buffer, PART, 0), 2, PART);
}

FIXTURE_CASE(native, empty_range_is_null_and_a_bad_one_is_refused)
{
    tonn_buffer buffer = new_buffer(f.stream, BYTES), zero = {0};
    void *native = &f;
    CHECK(!native_range(&f, zero, 0, 0) && !native_range(&f, buffer, BYTES, 0));
    CHECK_FAILS(tonn_buffer_native(f.context, buffer, BYTES + 1, 0, &native),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("pass the end");
    CHECK(native == NULL);
    CHECK_FAILS(tonn_buffer_native(f.context, buffer, PART, SIZE_MAX, &native),
                TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_native(f.context, zero, 0, 1, &native), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_native(NULL, buffer, 0, 0, &native), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_buffer_native(f.context, buffer, 0, 0, NULL), TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_FAILS(tonn_buffer_native(f.context, buffer, 0, 0, &native), TONN_STALE_HANDLE);
}
