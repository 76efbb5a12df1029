#include "defaults/defaults.h"

#include <time.h>

enum {
    TIMEOUT_MS =
        15000 /* shorter than a hold's timeout, so that the failure names the right cause */
};

/* CMakeLists.txt gives the stand-ins the same sizes. */
fixture open_large(const char *options)
{
    return open_target(case_format("emu.devices=16GiB,512MiB;%s", options));
}

fixture open_small(const char *options)
{
    fixture f = open_large(options);
    f.device = second_device(&f);
    f.info = device_info(f.device);
    if (f.info.total_bytes != 512 * MIB)
        case_skip("%s is too large to fill", f.info.name);
    f.stream = default_stream(f.device);
    return f;
}

const char *kind_name(buffer_kind kind)
{
    static const char *const names[] = {"pooled", "dedicated", "managed"};
    return names[kind];
}

tonn_buffer new_buffer_of(tonn_stream *stream, size_t bytes, buffer_kind kind)
{
    if (kind != MANAGED)
        return kind == DEDICATED ? new_dedicated_buffer(stream, bytes) : new_buffer(stream, bytes);
    NEED(tonn_stream_device(stream), TONN_CAN_MANAGE);
    tonn_alloc_options options = {.struct_size = sizeof options, .kind = TONN_MEMORY_MANAGED};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(stream, bytes, &options, &buffer));
    return buffer;
}

void touch(tonn_stream *stream, tonn_buffer buffer)
{
    CHECK_OK(tonn_fill(stream, buffer, 0, "x", 1, 16));
}

void use_scratch(tonn_stream *stream, size_t bytes)
{
    tonn_buffer buffer = new_buffer(stream, bytes);
    touch(stream, buffer);
    CHECK_OK(tonn_free(stream, buffer));
}

uint64_t reserved_bytes(tonn_device *device)
{
    return stats_of(device).reserved_bytes;
}

uint64_t driver_calls(tonn_device *device)
{
    return stats_of(device).driver_call_count;
}

uint64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void pause_ms(uint64_t ms)
{
    nanosleep(&(struct timespec){(time_t)(ms / 1000), (long)(ms % 1000) * 1000000}, NULL);
}

uint64_t deadline(void)
{
    return clock_ms() + TIMEOUT_MS;
}

void pause_until(uint64_t deadline_ms, const char *awaited)
{
    if (clock_ms() > deadline_ms)
        FAIL("waited in vain for %s", awaited);
    pause_ms(1);
}

void await_reserved(tonn_device *device, uint64_t most_bytes)
{
    for (uint64_t end = deadline(); reserved_bytes(device) > most_bytes && clock_ms() < end;)
        pause_ms(1);
    CHECK_AT_MOST(reserved_bytes(device), most_bytes);
}
