/* Invalid calls. Each returns its status and a message, clears its outputs, changes no statistics
 * and no data, and leaves the context usable. */
#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"
#include "support/pattern.h"
#include "support/target.h"

enum {
    BYTES = 1000
};

/* A context with buffers whose contents are checked when the case ends. */
typedef struct scene {
    fixture f;
    tonn_buffer a, b;
    unsigned char *host; /* 2 * BYTES of zeros */
    tonn_stats before;
} scene;

static void check_unharmed(void *argument)
{
    const scene *s = argument;
    check_painted(s->f.stream, s->a, BYTES, 1);
    check_painted(s->f.stream, s->b, BYTES, 2);
    CHECK(all_bytes_are(s->host, 2 * BYTES, 0));
    check_usable(s->f.stream);
}

static scene *open_scene(void)
{
    scene *s = case_memory(sizeof *s);
    s->f = open_target("");
    s->a = new_painted_buffer(s->f.stream, BYTES, 1);
    s->b = new_painted_buffer(s->f.stream, BYTES, 2);
    s->host = case_memory(2 * BYTES);
    case_defer(check_unharmed, s);
    return s;
}

/* Defines a case whose body gets `scene *s`. */
#define SCENE_CASE(name) CASE_TAKING(bad_input, name, false, scene *, s, body(open_scene()))

static bool counts_are_unchanged(const scene *s)
{
    tonn_stats now = stats_of(s->f.device);
    return memcmp(&now, &s->before, sizeof now) == 0;
}

#define REFUSED(s, call, status)                                                                   \
    ((s)->before = stats_of((s)->f.device), CHECK_FAILS(call, status),                             \
     CHECK(counts_are_unchanged(s)))
#define INVALID(s, call) REFUSED(s, call, TONN_INVALID_ARGUMENT)

/* The same for a call with an output, which it must clear. */
#define REFUSED_CLEARING(s, out, call, status)                                                     \
    (memset(&(out), 0xff, sizeof(__typeof__(out))), REFUSED(s, call, status),                      \
     CHECK(all_bytes_are(&(out), sizeof(__typeof__(out)), 0)))
#define INVALID_CLEARING(s, out, call) REFUSED_CLEARING(s, out, call, TONN_INVALID_ARGUMENT)

/* And for one with a struct, which keeps its struct_size. */
#define REFUSED_CLEARING_STRUCT(s, out, call, status)                                              \
    (memset(&(out), 0xff, sizeof(out)), (out).struct_size = sizeof(out), REFUSED(s, call, status), \
     CHECK((out).struct_size == sizeof(out) &&                                                     \
           all_bytes_are((char *)&(out) + sizeof(size_t), sizeof(out) - sizeof(size_t), 0)))
#define INVALID_CLEARING_STRUCT(s, out, call)                                                      \
    REFUSED_CLEARING_STRUCT(s, out, call, TONN_INVALID_ARGUMENT)

static void check_transfers_refused(scene *s, tonn_buffer buffer, size_t offset, size_t bytes,
                                    tonn_status status)
{
    tonn_stream *stream = s->f.stream;
    REFUSED(s, tonn_write(stream, buffer, offset, s->host, bytes), status);
    REFUSED(s, tonn_write_async(stream, buffer, offset, s->host, bytes), status);
    REFUSED(s, tonn_read(stream, s->host, buffer, offset, bytes), status);
    REFUSED(s, tonn_read_async(stream, s->host, buffer, offset, bytes), status);
    REFUSED(s, tonn_fill(stream, buffer, offset, s->host, 1, bytes), status);
    REFUSED(s, tonn_copy(stream, buffer, offset, s->b, 0, bytes), status);
    REFUSED(s, tonn_copy(stream, s->b, 0, buffer, offset, bytes), status);
}

static void check_stale(scene *s, tonn_buffer buffer)
{
    tonn_buffer_info info;
    check_transfers_refused(s, buffer, 0, 1, TONN_STALE_HANDLE);
    REFUSED(s, tonn_free(s->f.stream, buffer), TONN_STALE_HANDLE);
    REFUSED(s, tonn_buffer_use(s->f.stream, buffer), TONN_STALE_HANDLE);
    REFUSED_CLEARING_STRUCT(s, info, tonn_buffer_describe(s->f.context, buffer, &info),
                            TONN_STALE_HANDLE);
}

SCENE_CASE(zero_bytes_give_the_zero_buffer_which_is_fine_to_free)
{
    s->before = stats_of(s->f.device);
    tonn_buffer zero = new_buffer(s->f.stream, 0);
    CHECK_EQ(zero.id, 0);
    CHECK_EQ(new_dedicated_buffer(s->f.stream, 0).id, 0);
    CHECK_OK(tonn_free(s->f.stream, zero));
    CHECK_OK(tonn_free(s->f.stream, zero));
    tonn_buffer_info info = buffer_info(s->f.context, zero);
    CHECK(all_bytes_are(&info.device, sizeof info - offsetof(tonn_buffer_info, device), 0));
    CHECK(counts_are_unchanged(s));
}

SCENE_CASE(zero_buffer_takes_transfers_of_zero_bytes_only)
{
    tonn_buffer zero = {0};
    CHECK_OK(tonn_write(s->f.stream, zero, 0, s->host, 0));
    CHECK_OK(tonn_read(s->f.stream, s->host, zero, 0, 0));
    CHECK_OK(tonn_copy(s->f.stream, zero, 0, s->a, 0, 0));
    check_transfers_refused(s, zero, 0, 1, TONN_INVALID_ARGUMENT);
}

SCENE_CASE(size_that_overflows_is_invalid)
{
    static const size_t sizes[] = {SIZE_MAX, SIZE_MAX - 255, (size_t)PTRDIFF_MAX + 1};
    tonn_alloc_options options = {.struct_size = sizeof options, .alignment = GIB};
    tonn_alloc_options dedicated = {.struct_size = sizeof dedicated, .dedicated = 1};
    tonn_buffer buffer;
    void *host;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        case_note("%zu bytes", sizes[i]);
        INVALID_CLEARING(s, buffer, tonn_alloc(s->f.stream, sizes[i], &buffer));
        INVALID_CLEARING(s, buffer, tonn_alloc_with(s->f.stream, sizes[i], &options, &buffer));
        INVALID_CLEARING(s, buffer, tonn_alloc_with(s->f.stream, sizes[i], &dedicated, &buffer));
        INVALID_CLEARING(s, host, tonn_host_alloc(s->f.device, sizes[i], &host));
        INVALID(s, tonn_device_reserve(s->f.device, sizes[i]));
    }
}

SCENE_CASE(more_pinned_memory_than_any_host_has_is_refused)
{
    void *host = s;
    CHECK_FAILS(tonn_host_alloc(s->f.device, PTRDIFF_MAX, &host), TONN_OUT_OF_HOST_MEMORY);
    CHECK(host == NULL && stats_of(s->f.device).host_reserved_bytes == 0);
}

SCENE_CASE(range_past_the_end_is_invalid_even_within_the_padding)
{
    check_transfers_refused(s, s->a, 0, BYTES + 1, TONN_INVALID_ARGUMENT);
    check_transfers_refused(s, s->a, 1, BYTES, TONN_INVALID_ARGUMENT);
    check_transfers_refused(s, s->a, BYTES, 1, TONN_INVALID_ARGUMENT);
    check_transfers_refused(s, s->a, BYTES + 1, 0, TONN_INVALID_ARGUMENT);
}

SCENE_CASE(range_that_wraps_around_is_invalid)
{
    check_transfers_refused(s, s->a, SIZE_MAX, 2, TONN_INVALID_ARGUMENT);
    check_transfers_refused(s, s->a, 2, SIZE_MAX, TONN_INVALID_ARGUMENT);
    check_transfers_refused(s, s->a, SIZE_MAX / 2 + 1, SIZE_MAX / 2 + 1, TONN_INVALID_ARGUMENT);
}

SCENE_CASE(overlapping_copy_is_invalid)
{
    INVALID(s, tonn_copy(s->f.stream, s->a, 0, s->a, 0, BYTES));
    INVALID(s, tonn_copy(s->f.stream, s->a, 99, s->a, 0, 100));
    INVALID(s, tonn_copy(s->f.stream, s->a, 0, s->a, 99, 100));
}

SCENE_CASE(fill_needs_a_known_pattern_size_that_divides_its_range)
{
    static const size_t widths[] = {0, 3, 12, 32, SIZE_MAX};
    for (size_t i = 0; i < COUNT(widths); i++)
        INVALID(s, tonn_fill(s->f.stream, s->a, 0, s->host, widths[i], 96));
    INVALID(s, tonn_fill(s->f.stream, s->a, 2, s->host, 4, 96));
    INVALID(s, tonn_fill(s->f.stream, s->a, 0, s->host, 4, 98));
}

SCENE_CASE(allocation_options_out_of_range_are_refused)
{
    const struct {
        tonn_alloc_options options;
        tonn_status status;
    } rows[] = {
        {{.alignment = 3}, TONN_INVALID_ARGUMENT},
        {{.alignment = 768}, TONN_INVALID_ARGUMENT},
        {{.alignment = 2 * GIB}, TONN_INVALID_ARGUMENT},
        {{.kind = 77}, TONN_INVALID_ARGUMENT},
        {{.label = memset(case_memory(1025), 'x', 1024)}, TONN_INVALID_ARGUMENT},
        {{.budget = "weights"}, TONN_INVALID_ARGUMENT},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        case_note("row %zu", i);
        tonn_alloc_options options = rows[i].options;
        options.struct_size = sizeof options;
        tonn_buffer buffer;
        REFUSED_CLEARING(s, buffer, tonn_alloc_with(s->f.stream, KIB, &options, &buffer),
                         rows[i].status);
    }
}

SCENE_CASE(wrap_of_a_range_that_the_memory_lacks_is_invalid)
{
    void *memory = buffer_info(s->f.context, new_dedicated_buffer(s->f.stream, MIB)).memory;
    tonn_buffer buffer;
    INVALID_CLEARING(s, buffer, tonn_buffer_wrap(s->f.device, memory, SIZE_MAX, 2, &buffer));
    INVALID_CLEARING(s, buffer, tonn_buffer_wrap(s->f.device, memory, 2, SIZE_MAX, &buffer));
    /* A driver's handle knows its size; a pointer need not. */
    if (s->f.info.capabilities & TONN_CAN_POINT)
        return;
    if (tonn_buffer_wrap(s->f.device, memory, 0, PTRDIFF_MAX / 2, &buffer) == TONN_OK) {
        CHECK_OK(tonn_free(s->f.stream, buffer));
        case_skip("the backend does not check wrapped memory");
    }
    INVALID_CLEARING(s, buffer, tonn_buffer_wrap(s->f.device, memory, 0, 64 * MIB, &buffer));
}

SCENE_CASE(freed_buffer_is_stale)
{
    tonn_buffer buffers[] = {new_buffer(s->f.stream, BYTES), new_dedicated_buffer(s->f.stream, 1)};
    for (size_t i = 0; i < COUNT(buffers); i++) {
        CHECK_OK(tonn_free(s->f.stream, buffers[i]));
        check_stale(s, buffers[i]);
    }
}

SCENE_CASE(made_up_buffer_is_stale)
{
    check_stale(s, (tonn_buffer){1});
    check_stale(s, (tonn_buffer){UINT64_MAX});
    for (unsigned bit = 0; bit < 64; bit++) {
        case_note("bit %u of a live id flipped", bit);
        tonn_buffer near = {s->a.id ^ UINT64_C(1) << bit};
        if (near.id != s->b.id && near.id != 0)
            check_stale(s, near);
    }
}

SCENE_CASE(pinned_pointer_that_is_not_live_is_stale)
{
    char *live = new_host_memory(s->f.device, KIB), *freed = new_host_memory(s->f.device, KIB);
    CHECK_OK(tonn_host_free(s->f.device, freed));
    REFUSED(s, tonn_host_free(s->f.device, freed), TONN_STALE_HANDLE);
    REFUSED(s, tonn_host_free(s->f.device, live + 256), TONN_STALE_HANDLE);
    REFUSED(s, tonn_host_free(s->f.device, s->host), TONN_STALE_HANDLE);
    if (tonn_device_count(s->f.context) > 1)
        REFUSED(s, tonn_host_free(second_device(&s->f), live), TONN_STALE_HANDLE);
    CHECK_OK(tonn_host_free(s->f.device, live));
}

SCENE_CASE(stream_or_event_of_another_context_is_invalid)
{
    fixture other = open_target("");
    tonn_event *ours = new_event(s->f.stream), *theirs = new_event(other.stream);
    double milliseconds;
    INVALID(s, tonn_stream_wait(s->f.stream, other.stream));
    INVALID(s, tonn_stream_wait_event(s->f.stream, theirs));
    INVALID_CLEARING(s, milliseconds, tonn_event_elapsed_ms(ours, theirs, &milliseconds));
}

SCENE_CASE(default_stream_cannot_be_destroyed)
{
    INVALID(s, tonn_stream_destroy(s->f.stream));
}

SCENE_CASE(index_past_the_end_is_invalid)
{
    tonn_context *context = s->f.context;
    tonn_backend_info backend;
    tonn_option_info option;
    INVALID_CLEARING_STRUCT(s, backend,
                            tonn_backend_describe(context, tonn_backend_count(context), &backend));
    INVALID_CLEARING_STRUCT(
        s, option, tonn_option_describe(context, tonn_context_option_count(context), &option));
}

SCENE_CASE(bad_options_open_nothing)
{
    tonn_context *context;
    REFUSED_CLEARING(s, context, tonn_open(isolated_options("budgte=1GiB"), &context),
                     TONN_BAD_CONFIG);
    CHECK_SAYS("budget");
    REFUSED_CLEARING(s, context, tonn_open(isolated_options("devices=9999"), &context),
                     TONN_UNAVAILABLE);
    REFUSED_CLEARING(s, context, tonn_open(isolated_options("backend=absent"), &context),
                     TONN_UNAVAILABLE);
    CHECK_SAYS("absent");
}

CASE(bad_input, null_is_harmless_where_the_call_says_so)
{
    CHECK_OK(tonn_close(NULL));
    CHECK_OK(tonn_stream_destroy(NULL));
    CHECK_OK(tonn_event_destroy(NULL));
    CHECK(tonn_device_count(NULL) == 0 && tonn_backend_count(NULL) == 0);
    CHECK(!tonn_device_at(NULL, 0) && !tonn_device_active(NULL) && !tonn_stream_device(NULL));
}

SCENE_CASE(null_context_is_invalid)
{
    tonn_device *device;
    tonn_buffer buffer;
    size_t offset = 1;
    tonn_backend_info backend;
    tonn_buffer_info info;
    INVALID_CLEARING(s, device, tonn_device_find(NULL, "0", &device));
    INVALID_CLEARING(s, buffer, tonn_buffer_find(NULL, s->host, &buffer, &offset));
    CHECK_EQ(offset, 0);
    INVALID_CLEARING_STRUCT(s, backend, tonn_backend_describe(NULL, 0, &backend));
    INVALID_CLEARING_STRUCT(s, info, tonn_buffer_describe(NULL, s->a, &info));
}

SCENE_CASE(null_device_is_invalid)
{
    tonn_device_info info;
    tonn_stats stats;
    tonn_stream *stream;
    tonn_buffer buffer;
    void *pointers[2];
    INVALID_CLEARING_STRUCT(s, info, tonn_device_describe(NULL, &info));
    INVALID_CLEARING_STRUCT(s, stats, tonn_device_stats(NULL, &stats));
    INVALID_CLEARING(s, stream, tonn_device_stream(NULL, &stream));
    INVALID_CLEARING(s, stream, tonn_stream_create(NULL, &stream));
    INVALID_CLEARING(s, buffer, tonn_buffer_wrap(NULL, s->host, 0, 1, &buffer));
    INVALID_CLEARING(s, pointers, tonn_device_native(NULL, &pointers[0], &pointers[1]));
    INVALID_CLEARING(s, pointers[0], tonn_host_alloc(NULL, 1, &pointers[0]));
    INVALID(s, tonn_host_free(NULL, s->host));
    INVALID(s, tonn_host_free_async(NULL, s->host));
    INVALID(s, tonn_device_set_active(NULL));
    INVALID(s, tonn_device_reset_peaks(NULL));
    INVALID(s, tonn_device_reserve(NULL, 1));
    INVALID(s, tonn_device_trim(NULL, 0));
}

SCENE_CASE(null_stream_is_invalid)
{
    tonn_buffer buffer;
    tonn_event *event;
    void *native;
    INVALID_CLEARING(s, buffer, tonn_alloc(NULL, 1, &buffer));
    INVALID_CLEARING(s, buffer, tonn_alloc_with(NULL, 1, NULL, &buffer));
    INVALID_CLEARING(s, event, tonn_event_record(NULL, &event));
    INVALID_CLEARING(s, native, tonn_stream_native(NULL, &native));
    INVALID(s, tonn_free(NULL, s->a));
    INVALID(s, tonn_buffer_use(NULL, s->a));
    INVALID(s, tonn_stream_sync(NULL));
    INVALID(s, tonn_stream_wait(NULL, s->f.stream));
    INVALID(s, tonn_stream_wait(s->f.stream, NULL));
    INVALID(s, tonn_stream_call(NULL, free, NULL));
    event = new_event(s->f.stream);
    INVALID(s, tonn_stream_wait_event(NULL, event));
    INVALID(s, tonn_write(NULL, s->a, 0, s->host, 1));
    INVALID(s, tonn_write_async(NULL, s->a, 0, s->host, 1));
    INVALID(s, tonn_read(NULL, s->host, s->a, 0, 1));
    INVALID(s, tonn_read_async(NULL, s->host, s->a, 0, 1));
    INVALID(s, tonn_copy(NULL, s->a, 0, s->b, 0, 1));
    INVALID(s, tonn_fill(NULL, s->a, 0, s->host, 1, 1));
}

SCENE_CASE(null_event_is_invalid)
{
    tonn_event *event = new_event(s->f.stream);
    bool done = true;
    double milliseconds;
    INVALID(s, tonn_event_query(NULL, &done));
    CHECK(!done);
    INVALID(s, tonn_event_sync(NULL));
    INVALID(s, tonn_stream_wait_event(s->f.stream, NULL));
    INVALID_CLEARING(s, milliseconds, tonn_event_elapsed_ms(NULL, event, &milliseconds));
    INVALID_CLEARING(s, milliseconds, tonn_event_elapsed_ms(event, NULL, &milliseconds));
}

SCENE_CASE(null_input_is_invalid)
{
    tonn_stream *stream = s->f.stream;
    tonn_device *device;
    tonn_buffer buffer;
    INVALID(s, tonn_write(stream, s->a, 0, NULL, 1));
    INVALID(s, tonn_write_async(stream, s->a, 0, NULL, 1));
    INVALID(s, tonn_fill(stream, s->a, 0, NULL, 1, 1));
    INVALID(s, tonn_stream_call(stream, NULL, NULL));
    INVALID_CLEARING(s, device, tonn_device_find(s->f.context, NULL, &device));
    INVALID_CLEARING(s, buffer, tonn_buffer_wrap(s->f.device, NULL, 0, 1, &buffer));
}

SCENE_CASE(null_output_is_invalid)
{
    fixture f = s->f;
    tonn_event *event = new_event(f.stream);
    void *memory = buffer_info(f.context, s->a).memory;
    INVALID(s, tonn_open(target_options(), NULL));
    INVALID(s,
            tonn_open_with(&(tonn_open_options){.struct_size = sizeof(tonn_open_options)}, NULL));
    INVALID(s, tonn_default_context(NULL));
    INVALID(s, tonn_backend_describe(f.context, 0, NULL));
    INVALID(s, tonn_option_describe(f.context, 0, NULL));
    INVALID(s, tonn_device_find(f.context, "0", NULL));
    INVALID(s, tonn_device_describe(f.device, NULL));
    INVALID(s, tonn_device_stats(f.device, NULL));
    INVALID(s, tonn_device_stream(f.device, NULL));
    INVALID(s, tonn_stream_create(f.device, NULL));
    INVALID(s, tonn_stream_native(f.stream, NULL));
    INVALID(s, tonn_event_record(f.stream, NULL));
    INVALID(s, tonn_event_query(event, NULL));
    INVALID(s, tonn_event_elapsed_ms(event, event, NULL));
    INVALID(s, tonn_alloc(f.stream, 1, NULL));
    INVALID(s, tonn_alloc_with(f.stream, 1, NULL, NULL));
    INVALID(s, tonn_host_alloc(f.device, 1, NULL));
    INVALID(s, tonn_buffer_wrap(f.device, memory, 0, 1, NULL));
    INVALID(s, tonn_buffer_describe(f.context, s->a, NULL));
    INVALID(s, tonn_buffer_find(f.context, s->host, NULL, NULL));
    INVALID(s, tonn_read(f.stream, NULL, s->a, 0, 1));
    INVALID(s, tonn_read_async(f.stream, NULL, s->a, 0, 1));
}
