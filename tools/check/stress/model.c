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
    device->page_bytes = device->info.page_bytes;
    if (plan->has_arenas && device->counters &&
        (device->info.capabilities & TONN_CAN_KEEP_ADDRESSES))
        device->page_bytes = device->counters->page_bytes(device->info.native_ordinal);
    if (plan->bounds_footprint)
        footprint_init(&device->footprint, &device->info);
    pthread_mutex_init(&device->lock, NULL);
}

static extent extent_of(const tonn_buffer_info *buffer)
{
    uint64_t begin = buffer->pointer ? (uintptr_t)buffer->pointer : buffer->offset;
    return (extent){buffer->pointer ? NULL : buffer->memory,
                    buffer->memory,
                    begin - buffer->offset,
                    begin,
                    begin + buffer->bytes,
                    buffer->dedicated != 0};
}

void model_offer(model *device, tonn_arena *arena)
{
    pthread_mutex_lock(&device->lock);
    device->offers[device->offer_count++] = arena;
    pthread_mutex_unlock(&device->lock);
}

void model_end_offer(model *device, tonn_arena *arena)
{
    pthread_mutex_lock(&device->lock);
    size_t kept = 0;
    for (size_t i = 0; i < device->offer_count; i++)
        if (device->offers[i] != arena)
            device->offers[kept++] = device->offers[i];
    device->offer_count = kept;
    pthread_mutex_unlock(&device->lock);
}

/* Of the offered arenas that have not yielded. */
typedef struct offered_sums {
    uint64_t live_bytes;
    uint64_t reserved_bytes;
    bool was_overtaken; /* one with buffers has stayed, though a later one has yielded */
} offered_sums;

static offered_sums sum_offers(const model *device)
{
    offered_sums sums = {0};
    for (size_t i = 0; i < device->offer_count; i++) {
        tonn_arena_info info = {.struct_size = sizeof info};
        CHECK_OK(tonn_arena_describe(device->offers[i], &info));
        if (info.state == TONN_ARENA_PAUSED) {
            sums.was_overtaken |= sums.live_bytes != 0;
            continue;
        }
        sums.live_bytes += info.live_bytes;
        sums.reserved_bytes += info.reserved_bytes;
    }
    return sums;
}

static uint64_t all_live_bytes(const model *device)
{
    return device->live_bytes + sum_offers(device).live_bytes;
}

static void add(model *device, const tonn_buffer_info *buffer, bool is_new)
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
    device->allocation_count += is_new;
    device->live_bytes += buffer->bytes;
    uint64_t live_bytes = all_live_bytes(device);
    if (device->peak_live_bytes < live_bytes)
        device->peak_live_bytes = live_bytes;
    CHECK_ORDER(live_bytes, <=, device->budget_bytes);
    pthread_mutex_unlock(&device->lock);
}

void model_add(model *device, const tonn_buffer_info *buffer)
{
    add(device, buffer, true);
}

void model_add_again(model *device, const tonn_buffer_info *buffer)
{
    add(device, buffer, false);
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

void model_check_stats(model *device, bool is_only_thread)
{
    tonn_stats stats = model_check_limits(device);
    CHECK_ORDER(stats.live_bytes, ==, all_live_bytes(device));
    CHECK_ORDER(stats.allocation_count, ==, device->allocation_count);
    CHECK_ORDER(stats.host_live_bytes, ==, device->host_live_bytes);
    CHECK_ORDER(stats.peak_live_bytes, >=, device->peak_live_bytes);
    if (is_only_thread) {
        CHECK_ORDER(stats.peak_live_bytes, ==, device->peak_live_bytes);
        CHECK(!sum_offers(device).was_overtaken,
              "an arena yielded before one that was idle longer");
    }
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
    device->peak_live_bytes = all_live_bytes(device);
    CHECK_ORDER(stats.peak_live_bytes, ==, device->peak_live_bytes);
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
    uint64_t bytes = device->page_bytes;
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
            uint64_t begin = (live.begin - live.base) / page_bytes * page_bytes;
            uint64_t end = round_up(live.end - live.base, page_bytes);
            held += end - (begin > counted_end ? begin : counted_end);
            counted_end = end;
        }
    }
    return held;
}

/* An offered arena would have yielded, except on unified memory. */
void model_check_lacks_room(model *device, uint64_t bytes)
{
    if (!device->counters)
        return;
    uint64_t held = unreleasable_bytes(device, largest_group_bytes(device));
    if (device->info.unified_memory || device->info.type == TONN_DEVICE_CPU)
        held += sum_offers(device).reserved_bytes;
    CHECK(held + bytes > device->budget_bytes,
          "a request for at most %" PRIu64 " bytes was refused, but live buffers hold only %" PRIu64
          " of %" PRIu64 ": %s",
          bytes, held, device->budget_bytes, tonn_last_error());
}

void model_check_refusal(model *device, size_t bytes, const tonn_alloc_options *options,
                         bool is_in_arena)
{
    uint64_t needed = round_up(bytes, device->info.alignment_bytes);
    bool is_aligned = options->alignment > device->info.alignment_bytes;
    if (device->page_bytes && (is_in_arena || options->max_bytes ||
                               (is_aligned && device->info.page_bytes && !options->dedicated)))
        needed = round_up(bytes, device->page_bytes);
    else if (is_aligned)
        needed += options->alignment; /* a driver allocation may have to be padded */
    model_check_lacks_room(device, needed);
}

void model_check_refused_growth(model *device, size_t old_bytes, size_t bytes)
{
    uint64_t page_bytes = device->page_bytes;
    model_check_lacks_room(device, page_bytes ? round_up(bytes, page_bytes) -
                                                    round_up(old_bytes, page_bytes)
                                              : round_up(bytes, device->info.alignment_bytes));
}

void model_check_trimmed(model *device, size_t keep_bytes)
{
    tonn_stats stats = stats_of(device);
    if (device->host_live_bytes == 0)
        CHECK_ORDER(stats.host_reserved_bytes, ==, 0);
    if (!device->counters || stats.reserved_bytes <= keep_bytes)
        return;
    uint64_t offered = sum_offers(device).reserved_bytes;
    uint64_t least = offered + unreleasable_bytes(device, device->page_bytes);
    uint64_t most = offered + unreleasable_bytes(device, largest_group_bytes(device));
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
