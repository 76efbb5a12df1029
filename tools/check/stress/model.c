/* Compares the library's answers with the model and with the driver's counters. */
#include "model.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "stop.h"
#include "support/clock.h"

static tonn_stats stats_of(const model *device)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    CHECK_OK(tonn_device_stats(device->device, &stats));
    return stats;
}

static uint64_t round_up(uint64_t bytes, uint64_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

void model_init(model *device, tonn_device *handle, const stress_plan *plan)
{
    const driver_counters *counters = plan->counters;
    device->device = handle;
    device->info.struct_size = sizeof device->info;
    CHECK_OK(tonn_device_describe(handle, &device->info));
    if (counters && strcmp(device->info.backend, counters->backend) == 0)
        device->counters = counters;
    device->budget_bytes = stats_of(device).budget_bytes;
    if (plan->bounds_footprint)
        footprint_init(&device->footprint, &device->info);
    pthread_mutex_init(&device->lock, NULL);
}

static extent extent_of(const tonn_buffer_info *buffer)
{
    uint64_t begin = buffer->pointer ? (uintptr_t)buffer->pointer : buffer->offset;
    return (extent){buffer->pointer ? NULL : buffer->memory, buffer->memory, begin,
                    begin + buffer->bytes, buffer->dedicated != 0};
}

void model_add(model *device, const tonn_buffer_info *buffer)
{
    extent added = extent_of(buffer);
    pthread_mutex_lock(&device->lock);
    for (size_t i = 0; i < device->extent_count; i++) {
        extent other = device->extents[i];
        CHECK(other.space != added.space || other.end <= added.begin || added.end <= other.begin,
              "the new buffer [%#" PRIx64 ", %#" PRIx64 ") overlaps the live [%#" PRIx64
              ", %#" PRIx64 ")",
              added.begin, added.end, other.begin, other.end);
        CHECK(other.memory != added.memory || !(other.dedicated || added.dedicated),
              "a dedicated buffer shares its driver allocation");
    }
    CHECK(device->extent_count < MODEL_EXTENT_LIMIT, "the model is full");
    device->extents[device->extent_count++] = added;
    device->allocation_count++;
    device->live_bytes += buffer->bytes;
    if (device->peak_live_bytes < device->live_bytes)
        device->peak_live_bytes = device->live_bytes;
    CHECK_ORDER(device->live_bytes, <=, device->budget_bytes);
    pthread_mutex_unlock(&device->lock);
}

void model_remove(model *device, const tonn_buffer_info *buffer)
{
    extent removed = extent_of(buffer);
    pthread_mutex_lock(&device->lock);
    extent *found = device->extents;
    while (found->space != removed.space || found->begin != removed.begin)
        found++;
    *found = device->extents[--device->extent_count];
    device->live_bytes -= buffer->bytes;
    pthread_mutex_unlock(&device->lock);
}

void model_add_host(model *device, int64_t bytes)
{
    pthread_mutex_lock(&device->lock);
    device->host_live_bytes += (uint64_t)bytes;
    pthread_mutex_unlock(&device->lock);
}

tonn_stats model_check_limits(model *device)
{
    tonn_stats stats = stats_of(device);
    CHECK_ORDER(stats.budget_bytes, ==, device->budget_bytes);
    CHECK_ORDER(stats.live_bytes, <=, stats.reserved_bytes);
    CHECK_ORDER(stats.live_bytes, <=, stats.peak_live_bytes);
    CHECK_ORDER(stats.reserved_bytes, <=, stats.peak_reserved_bytes);
    CHECK_ORDER(stats.peak_reserved_bytes, <=, stats.budget_bytes);
    CHECK_ORDER(stats.remaining_bytes, ==, stats.budget_bytes - stats.live_bytes);
    CHECK_ORDER(stats.host_live_bytes, <=, stats.host_reserved_bytes);
    footprint_check(&device->footprint, stats.peak_reserved_bytes);
    if (device->counters)
        CHECK_ORDER(device->counters->peak_held_bytes(device->info.native_ordinal), <=,
                    device->budget_bytes);
    return stats;
}

/* The pool gives memory back on a thread of its own, and counts it just after the driver does. */
static void check_reserved(model *device)
{
    size_t ordinal = device->info.native_ordinal;
    int64_t since_ms = now_ms();
    uint64_t reserved_bytes, held_bytes;
    do {
        reserved_bytes = stats_of(device).reserved_bytes;
        held_bytes = device->counters->held_bytes(ordinal);
    } while (reserved_bytes != held_bytes && keep_polling(since_ms));
    CHECK_ORDER(reserved_bytes, ==, held_bytes);
    if (device->peak_held_bytes < held_bytes)
        device->peak_held_bytes = held_bytes;
}

void model_check_stats(model *device, bool peak_is_exact)
{
    tonn_stats stats = model_check_limits(device);
    CHECK_ORDER(stats.live_bytes, ==, device->live_bytes);
    CHECK_ORDER(stats.allocation_count, ==, device->allocation_count);
    CHECK_ORDER(stats.host_live_bytes, ==, device->host_live_bytes);
    CHECK_ORDER(stats.peak_live_bytes, >=, device->peak_live_bytes);
    if (peak_is_exact)
        CHECK_ORDER(stats.peak_live_bytes, ==, device->peak_live_bytes);
    if (device->counters)
        check_reserved(device);
    CHECK_ORDER(stats.peak_reserved_bytes, >=, device->peak_held_bytes);
}

void model_reset_peaks(model *device)
{
    model_check_limits(device);
    /* Retry if the pool's thread gave memory back in between. */
    int64_t since_ms = now_ms();
    tonn_stats stats;
    do {
        CHECK_OK(tonn_device_reset_peaks(device->device));
        stats = stats_of(device);
    } while (stats.peak_reserved_bytes != stats.reserved_bytes && keep_polling(since_ms));
    CHECK_ORDER(stats.peak_reserved_bytes, ==, stats.reserved_bytes);
    CHECK_ORDER(stats.peak_live_bytes, ==, device->live_bytes);
    device->peak_live_bytes = device->live_bytes;
    device->peak_held_bytes = 0;
}

static int by_memory_then_address(const void *left_extent, const void *right_extent)
{
    const extent *left = left_extent;
    const extent *right = right_extent;
    if (left->memory != right->memory)
        return (uintptr_t)left->memory < (uintptr_t)right->memory ? -1 : 1;
    return (left->begin > right->begin) - (left->begin < right->begin);
}

/* On a large device the pool maps and releases pages in groups, each a small share of it. */
static uint64_t largest_group_bytes(const model *device)
{
    enum {
        LEAST_GROUP_COUNT = 2048,
        LEAST_GROUP_BYTES = 4 << 20
    };
    uint64_t bytes = device->info.page_bytes;
    if (device->budget_bytes / LEAST_GROUP_COUNT < LEAST_GROUP_BYTES)
        return bytes;
    while (bytes && 2 * bytes <= device->budget_bytes / LEAST_GROUP_COUNT)
        bytes *= 2;
    return bytes;
}

/* The bytes that the pool cannot release: pages that live buffers touch, and the whole of any
 * slab or dedicated allocation that holds one. */
static uint64_t unreleasable_bytes(model *device, uint64_t page_bytes)
{
    uint64_t held = 0;
    uint64_t counted_end = 0;
    qsort(device->extents, device->extent_count, sizeof(extent), by_memory_then_address);
    for (size_t i = 0; i < device->extent_count; i++) {
        extent live = device->extents[i];
        uint64_t whole =
            device->counters->allocation_bytes(device->info.native_ordinal, live.memory);
        if (i == 0 || live.memory != device->extents[i - 1].memory) {
            held += whole;
            counted_end = 0;
        }
        if (!whole) {
            CHECK(page_bytes, "a buffer lies in no allocation of the driver's");
            uint64_t base = (uintptr_t)live.memory;
            uint64_t begin = (live.begin - base) / page_bytes * page_bytes;
            uint64_t end = round_up(live.end - base, page_bytes);
            held += end - (begin > counted_end ? begin : counted_end);
            counted_end = end;
        }
    }
    return held;
}

void model_check_refusal(model *device, size_t bytes, const tonn_alloc_options *options)
{
    if (!device->counters)
        return;
    uint64_t page_bytes = device->info.page_bytes;
    uint64_t needed = round_up(bytes, device->info.alignment_bytes);
    if (options->alignment > device->info.alignment_bytes) {
        if (page_bytes && !options->dedicated)
            needed = round_up(bytes, page_bytes);
        else
            needed += options->alignment; /* a driver allocation may have to be padded */
    }
    uint64_t held = unreleasable_bytes(device, largest_group_bytes(device));
    CHECK(
        held + needed > device->budget_bytes,
        "%zu bytes (alignment %zu, dedicated %u) were refused, but live buffers hold only %" PRIu64
        " of %" PRIu64 ": %s",
        bytes, options->alignment, options->dedicated, held, device->budget_bytes,
        tonn_last_error());
}

void model_check_trimmed(model *device, size_t keep_bytes)
{
    tonn_stats stats = stats_of(device);
    if (device->host_live_bytes == 0)
        CHECK_ORDER(stats.host_reserved_bytes, ==, 0);
    if (!device->counters || stats.reserved_bytes <= keep_bytes)
        return;
    uint64_t least = unreleasable_bytes(device, device->info.page_bytes);
    uint64_t most = unreleasable_bytes(device, largest_group_bytes(device));
    CHECK_ORDER(stats.reserved_bytes, >=, least);
    CHECK_ORDER(stats.reserved_bytes, <=, most);
}

void model_check_decayed(model *device)
{
    CHECK_OK(tonn_device_reserve(device->device, 0));
    int64_t since_ms = now_ms();
    for (uint64_t bytes; (bytes = stats_of(device).reserved_bytes);)
        CHECK(keep_polling(since_ms), "%" PRIu64 " bytes of unused cache never went back", bytes);
}
