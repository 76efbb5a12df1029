/* The library on devices that differ from lavapipe as real ones do. The layer aborts the process if
 * the plugin breaks one of their limits. */

#include <stdlib.h>
#include <string.h>

#include "layer/layer.h"
#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"

/* The heaps of layout=discrete. */
enum {
    DEVICE_HEAP,
    HOST_HEAP,
    SMALL_HEAP
};

static void check_nothing_is_left(void *unused)
{
    (void)unused;
    CHECK_EQ(layer_count().objects, 0);
}

static fixture open_gpu(const char *profile, const char *options)
{
    case_variable("TEST_GPU", profile);
    case_defer(check_nothing_is_left, NULL);
    return open_fixture(case_format("backend=vulkan;%s", options));
}

/* Debian's lavapipe has no sparse buffers. */
static const char *remapping(void)
{
    const char *target = getenv("TONNAGE_TEST_TARGET");
    if (!target || strcmp(target, "vulkan-remap") != 0)
        case_skip("this driver cannot remap pages");
    return "pool.remap=on";
}

/* Defines a case for each pool mode. Its body gets the mode as an option. */
#define POOL_CASE(name)                                                                            \
    static void name(const char *pool);                                                            \
    CASE(gpus, name##_by_default)                                                                  \
    {                                                                                              \
        name("");                                                                                  \
    }                                                                                              \
    CASE(gpus, name##_in_pages)                                                                    \
    {                                                                                              \
        name(remapping());                                                                         \
    }                                                                                              \
    static void name(const char *pool)

/* Through pinned memory, at sizes and offsets that share atoms, and through pageable memory. */
static void check_round_trips(tonn_stream *stream)
{
    const size_t bytes = 3 * MIB + 77;
    tonn_buffer buffer = new_painted_buffer(stream, bytes, 1);
    check_painted(stream, buffer, bytes, 1);
    unsigned char *pinned = new_pinned(stream, 2 * KIB);
    for (unsigned round = 0; round < 3; round++) {
        pattern_store(pinned + 3, 333, round);
        CHECK_OK(tonn_write_async(stream, buffer, 5, pinned + 3, 333));
        CHECK_OK(tonn_read_async(stream, pinned + 336, buffer, 5, 333));
        CHECK_OK(tonn_stream_sync(stream));
        check_pattern(pinned + 336, 333, round);
    }
    CHECK_OK(tonn_free(stream, buffer));
}

CASE(gpus, card_is_described_as_its_driver_does)
{
    fixture f = open_gpu("cards=10de@0002:3b:04.1 heap=512 host_heap=2048 largest=128", "");
    CHECK_EQ(f.info.type, TONN_DEVICE_GPU);
    CHECK_TEXT(f.info.vendor, "NVIDIA");
    CHECK_TEXT(f.info.pci_address, "0002:3b:04.1");
    CHECK_TEXT(f.info.uuid, "3b3b3b3b-3b3b-3b3b-3b3b-3b3b3b3b3b3b");
    CHECK_EQ(f.info.total_bytes, 512 * MIB);
    CHECK_EQ(f.info.largest_allocation_bytes, 128 * MIB);
    CHECK(!f.info.unified_memory);
    CHECK(f.info.free_known);
    CHECK_EQ(f.info.free_bytes, 512 * MIB);
    new_dedicated_buffer(f.stream, 64 * MIB);
    CHECK_EQ(device_info(f.device).free_bytes, 448 * MIB);
}

CASE(gpus, card_that_two_drivers_serve_is_listed_once)
{
    fixture f = open_gpu("cards=1002@0000:03:00.0,1002@0000:03:00.0", "");
    CHECK_EQ(tonn_device_count(f.context), 1);
}

CASE(gpus, what_a_driver_does_not_report_is_unknown)
{
    fixture f = open_gpu("without=VK_EXT_memory_budget,VK_EXT_pci_bus_info", "");
    CHECK(!f.info.free_known);
    CHECK(!f.info.pci_address);
    check_usable(f.stream);
}

POOL_CASE(buffers_lie_in_the_cards_memory_and_pinned_memory_in_the_hosts)
{
    fixture f = open_gpu("", pool);
    check_round_trips(f.stream);
    new_buffer(f.stream, 40 * MIB);
    new_host_memory(f.device, 24 * MIB);
    layer_counts now = layer_count();
    CHECK_EQ(now.heap_bytes[DEVICE_HEAP], stats_of(f.device).reserved_bytes);
    CHECK_AT_LEAST(now.heap_bytes[HOST_HEAP], 24 * MIB);
    CHECK_EQ(now.heap_bytes[SMALL_HEAP], 0);
}

/* The device has a queue of a second family, for binding. */
CASE(gpus, queue_families_share_every_buffer)
{
    uint64_t before = layer_count().exclusive_buffers;
    check_round_trips(open_gpu("families=2", remapping()).stream);
    CHECK_EQ(layer_count().exclusive_buffers, before);
}

CASE(gpus, transfers_are_right_where_cached_memory_is_not_coherent)
{
    check_round_trips(open_gpu("coherent=0", "").stream);
}

CASE(gpus, integrated_gpu_has_unified_memory)
{
    fixture f = open_gpu("layout=unified coherent=0 heap=256", "");
    CHECK(f.info.unified_memory);
    CHECK_EQ(f.info.total_bytes, 256 * MIB);
    check_round_trips(f.stream);
}

CASE(gpus, transfer_may_be_larger_than_all_memory_that_the_host_can_map)
{
    fixture f = open_gpu("host_heap=8 small_heap=1", "");
    check_painted(f.stream, new_painted_buffer(f.stream, 24 * MIB, 2), 24 * MIB, 2);
    void *pinned;
    CHECK_FAILS(tonn_host_alloc(f.device, 16 * MIB, &pinned), TONN_OUT_OF_HOST_MEMORY);
    check_round_trips(f.stream);
}

POOL_CASE(whole_heap_can_be_used_and_no_more)
{
    fixture f = open_gpu("heap=96", pool);
    tonn_buffer buffers[24], refused;
    for (size_t i = 0; i < COUNT(buffers); i++)
        buffers[i] = new_buffer(f.stream, 4 * MIB);
    CHECK_FAILS(tonn_alloc(f.stream, 4 * MIB, &refused), TONN_OUT_OF_MEMORY);
    paint(f.stream, buffers[23], 4 * MIB, 3);
    check_painted(f.stream, buffers[23], 4 * MIB, 3);
    for (size_t i = 0; i < COUNT(buffers); i++)
        CHECK_OK(tonn_free(f.stream, buffers[i]));
    new_buffer(f.stream, 96 * MIB);
}

static void fill_with_small_buffers(fixture f)
{
    for (size_t bytes = 0; bytes < f.info.total_bytes / 10 * 9; bytes += 512 * KIB)
        new_buffer(f.stream, 512 * KIB);
    check_usable(f.stream);
}

/* A quarter of the least that Vulkan allows. Nothing touches the memory, so the host needs none. */
CASE(gpus, small_buffers_fill_a_card_within_the_limit_on_allocations)
{
    fill_with_small_buffers(open_gpu("heap=8192 allocations=1024", ""));
}

CASE(gpus, pages_fill_a_card_within_the_limit_on_allocations)
{
    fill_with_small_buffers(open_gpu("heap=1024 allocations=128", remapping()));
}

CASE(gpus, limit_on_allocations_is_named_and_leaves_room_for_transfers)
{
    fixture f = open_gpu("allocations=16", "");
    const tonn_alloc_options dedicated = {.struct_size = sizeof dedicated, .dedicated = 1};
    tonn_buffer last = {0}, next;
    size_t count = 0;
    for (; tonn_alloc_with(f.stream, MIB, &dedicated, &next) == TONN_OK; count++)
        last = next;
    CHECK_SAYS("maxMemoryAllocationCount");
    CHECK_AT_LEAST(count, 8);
    paint(f.stream, last, MIB, 4);
    check_painted(f.stream, last, MIB, 4);
    CHECK_OK(tonn_free(f.stream, last));
    new_dedicated_buffer(f.stream, MIB);
}

POOL_CASE(pool_grows_past_the_largest_allocation)
{
    fixture f = open_gpu("heap=256 largest=16", pool);
    for (unsigned i = 0; i < 20; i++)
        new_buffer(f.stream, (i % 2 ? 16 : 5) * MIB);
    tonn_buffer refused;
    CHECK_FAILS(tonn_alloc(f.stream, 17 * MIB, &refused), TONN_OUT_OF_MEMORY);
    if (!f.info.page_bytes)
        CHECK_SAYS("16 MiB");
    check_usable(f.stream);
}

/* Each of the waiting streams has work queued behind its wait, and they outnumber the queues. */
static void check_waits_hold_up_no_other(const char *profile, uint64_t least_queues)
{
    fixture f = open_gpu(profile, "backend=vulkan,emu;devices=vulkan:0,vulkan:1,emu:0");
    tonn_stream *held[] = {f.stream, default_stream(second_device(&f)),
                           default_stream(tonn_device_at(f.context, 2))};
    tonn_stream *waiters[9], *free_ones[5];
    tonn_buffer buffers[COUNT(waiters)], others[COUNT(free_ones)];
    for (size_t i = 0; i < COUNT(waiters); i++)
        buffers[i] = new_painted_buffer(waiters[i] = new_stream(f.device), KIB, 5);
    for (size_t i = 0; i < COUNT(free_ones); i++)
        others[i] = new_buffer(free_ones[i] = new_stream(f.device), KIB);

    hold *holds[COUNT(held)];
    for (size_t i = 0; i < COUNT(held); i++)
        holds[i] = hold_stream(held[i]);
    tonn_event *ends[COUNT(waiters)];
    for (size_t i = 0; i < COUNT(waiters); i++) {
        CHECK_OK(tonn_stream_wait(waiters[i], held[i % COUNT(held)]));
        CHECK_OK(tonn_fill(waiters[i], buffers[i], 0, "\x07", 1, KIB));
        ends[i] = new_event(waiters[i]);
    }
    for (unsigned i = 0; i < COUNT(free_ones); i++) {
        paint(free_ones[i], others[i], KIB, i);
        check_painted(free_ones[i], others[i], KIB, i);
    }
    for (size_t i = 0; i < COUNT(waiters); i++)
        CHECK(!is_done(ends[i]));
    for (size_t i = 0; i < COUNT(holds); i++)
        hold_release(holds[i]);
    for (size_t i = 0; i < COUNT(waiters); i++)
        CHECK(all_bytes_are(read_back(waiters[i], buffers[i], KIB), KIB, 7));
    CHECK_AT_LEAST(layer_count().busy_queues, least_queues);
}

CASE(gpus, stream_that_waits_holds_up_no_other_on_one_queue)
{
    check_waits_hold_up_no_other("queues=1", 1);
}

CASE(gpus, stream_that_waits_holds_up_no_other_on_several_queues)
{
    check_waits_hold_up_no_other("families=3 queues=4", 4);
}

static void check_is_lost(tonn_status status)
{
    CHECK_EQ(status, TONN_DEVICE_LOST);
    CHECK_SAYS("VK_ERROR_DEVICE_LOST");
}

static void lose_devices(void *unused)
{
    (void)unused;
    layer_lose_devices();
}

/* The validation layer takes work that a loss has ended for still running, so `lost` runs without
 * it. */
CASE(lost, every_wait_ends_and_says_so_and_a_new_context_works)
{
    case_variable("TEST_GPU", "queues=2");
    case_defer(check_nothing_is_left, NULL);
    tonn_context *context;
    CHECK_OK(tonn_open("environment=off;backend=vulkan", &context));
    fixture f = {.device = tonn_device_at(context, 0)};
    f.stream = default_stream(f.device);
    tonn_stream *waiter = new_stream(f.device);
    tonn_buffer buffer = new_painted_buffer(f.stream, MIB, 6), refused;
    hold *held = hold_stream(f.stream);
    CHECK_OK(tonn_stream_call(f.stream, lose_devices, NULL));
    CHECK_OK(tonn_fill(f.stream, buffer, 0, "\x01", 1, MIB));
    tonn_event *event = new_event(f.stream);
    CHECK_OK(tonn_stream_wait(waiter, f.stream));
    CHECK_OK(tonn_fill(waiter, buffer, 0, "\x02", 1, MIB));
    hold_release(held);

    check_is_lost(tonn_stream_sync(waiter));
    check_is_lost(tonn_event_sync(event));
    check_is_lost(tonn_stream_sync(f.stream));
    check_is_lost(tonn_read(waiter, case_memory(KIB), buffer, 0, KIB));
    check_is_lost(tonn_alloc(f.stream, 200 * MIB, &refused));
    check_usable(open_fixture("backend=vulkan").stream);
    check_is_lost(tonn_close(context));
}
