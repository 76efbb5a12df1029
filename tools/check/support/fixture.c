/* Opens contexts for cases, and wraps calls in checks. */
#include "support/fixture.h"

#include <pthread.h>
#include <string.h>

#include "support/handles.h"
#include "support/target.h"

static void close_context(void *context)
{
    CHECK_OK(tonn_close(context));
}

tonn_context *open_context(const char *options)
{
    tonn_context *context;
    CHECK_OK(tonn_open(options, &context));
    case_defer(close_context, context);
    return context;
}

fixture open_fixture(const char *options)
{
    fixture f = {.context = open_context(case_format("environment=off;%s", options))};
    f.device = tonn_device_at(f.context, 0);
    CHECK(f.device != NULL);
    f.stream = default_stream(f.device);
    f.info = device_info(f.device);
    return f;
}

const char *isolated_options(const char *options)
{
    return case_format("environment=off;%s;%s", target_options(), options);
}

fixture open_target(const char *options)
{
    fixture f = open_fixture(case_format("%s;%s", target_options(), options));
    target_check(f.context);
    for (size_t i = 0; i < tonn_device_count(f.context); i++) {
        tonn_device *device = tonn_device_at(f.context, i);
        tonn_device_info info = device_info(device);
        uint64_t budget_bytes = stats_of(device).budget_bytes;
        if (info.page_bytes > 2 * MIB && budget_bytes < info.total_bytes)
            need_pages_to_divide(device, budget_bytes);
    }
    return f;
}

void check_open_fails(const char *options, tonn_status status)
{
    tonn_context *context = case_memory(1);
    CHECK_FAILS(tonn_open(case_format("environment=off;%s", options), &context), status);
    CHECK(context == NULL);
}

tonn_device *second_device(const fixture *f)
{
    if (tonn_device_count(f->context) < 2)
        case_skip("the target has only one device");
    return tonn_device_at(f->context, 1);
}

void need_capability(tonn_device *device, uint32_t capability, const char *name)
{
    tonn_device_info info = device_info(device);
    if (!(info.capabilities & capability))
        case_skip("%s lacks %s", info.name, name);
}

void need_pages_to_divide(tonn_device *device, uint64_t bytes)
{
    tonn_device_info info = device_info(device);
    if (info.page_bytes && bytes % info.page_bytes)
        case_skip("the pages of %s are too large for the sizes in the case", info.name);
}

bool can(tonn_stream *stream, uint32_t capability)
{
    return device_info(tonn_stream_device(stream)).capabilities & capability;
}

bool is_private(tonn_device *device)
{
    return target_is_private() || device_info(device).type == TONN_DEVICE_EMULATED;
}

tonn_device_info device_info(tonn_device *device)
{
    tonn_device_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_device_describe(device, &info));
    return info;
}

tonn_backend_info backend_named(const tonn_context *context, const char *name)
{
    for (size_t i = 0; i < tonn_backend_count(context); i++) {
        tonn_backend_info info = {.struct_size = sizeof info};
        CHECK_OK(tonn_backend_describe(context, i, &info));
        if (strcmp(info.name, name) == 0)
            return info;
    }
    FAIL("the context does not list the backend %s", name);
}

tonn_stats stats_of(tonn_device *device)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    CHECK_OK(tonn_device_stats(device, &stats));
    /* These hold at any moment, so they are checked on every read. */
    CHECK_AT_MOST(stats.live_bytes, stats.reserved_bytes);
    CHECK_AT_MOST(stats.live_bytes, stats.peak_live_bytes);
    CHECK_AT_MOST(stats.reserved_bytes, stats.peak_reserved_bytes);
    CHECK_AT_MOST(stats.peak_reserved_bytes, stats.budget_bytes);
    CHECK_EQ(stats.remaining_bytes,
             stats.budget_bytes - stats.live_bytes - stats.charged_bytes - stats.set_aside_bytes);
    CHECK_AT_MOST(stats.host_live_bytes, stats.host_reserved_bytes);
    return stats;
}

tonn_buffer_info buffer_info(tonn_context *context, tonn_buffer buffer)
{
    tonn_buffer_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_buffer_describe(context, buffer, &info));
    return info;
}

tonn_stream *default_stream(tonn_device *device)
{
    tonn_stream *stream;
    CHECK_OK(tonn_device_stream(device, &stream));
    return stream;
}

tonn_stream *new_stream(tonn_device *device)
{
    tonn_stream *stream;
    CHECK_OK(tonn_stream_create(device, &stream));
    return stream;
}

void *native_of(tonn_stream *stream)
{
    void *native;
    CHECK_OK(tonn_stream_native(stream, &native));
    return native;
}

tonn_stream *lend_stream(tonn_stream *owner, uint32_t flags)
{
    tonn_device *device = tonn_stream_device(owner);
    tonn_stream *lent;
    tonn_status status = tonn_stream_lend(device, native_of(owner), flags, &lent);
    tonn_device_info info = device_info(device);
    if (status == TONN_UNSUPPORTED && (!is_private(device) || is_vulkan(&info)))
        case_skip("the backend %s takes no lent stream", info.backend);
    CHECK_OK(status);
    return lent;
}

tonn_event *new_event(tonn_stream *stream)
{
    tonn_event *event;
    CHECK_OK(tonn_event_record(stream, &event));
    return event;
}

bool is_done(tonn_event *event)
{
    bool done;
    CHECK_OK(tonn_event_query(event, &done));
    return done;
}

tonn_buffer new_buffer(tonn_stream *stream, size_t bytes)
{
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc(stream, bytes, &buffer));
    return buffer;
}

tonn_buffer new_dedicated_buffer(tonn_stream *stream, size_t bytes)
{
    tonn_alloc_options options = {.struct_size = sizeof options, .dedicated = 1};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(stream, bytes, &options, &buffer));
    return buffer;
}

void *new_host_memory(tonn_device *device, size_t bytes)
{
    void *memory;
    CHECK_OK(tonn_host_alloc(device, bytes, &memory));
    return memory;
}

unsigned char *new_pinned(tonn_stream *stream, size_t bytes)
{
    return memset(new_host_memory(tonn_stream_device(stream), bytes), 0, bytes);
}

void run_threads(void *(*run)(void *), void *arguments, size_t argument_bytes, size_t count)
{
    pthread_t *threads = case_memory(count * sizeof *threads);
    size_t started = 0;
    while (started < count && pthread_create(&threads[started], NULL, run,
                                             (char *)arguments + started * argument_bytes) == 0)
        started++;
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    CHECK_EQ(started, count);
}
