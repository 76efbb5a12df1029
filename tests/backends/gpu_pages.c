/* Groups of pages on a vendor's stand-in: each is one physical allocation, and a failure midway
 * leaves things as they were. */
#include "plugin.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#include "standins/names.h"

#define MACHINE GPU_STANDIN()
#define MEMORY_CALL(name) GPU_EITHER("cu", "hip") "Mem" #name

enum {
    GROUPS = 3,
    PAGES_EACH = 4,
    GROUPED = GROUPS * PAGES_EACH,
    SINGLES = 2,
    ALL = GROUPED + SINGLES,
    OUT_OF_MEMORY = 2,
    INVALID_VALUE = 1
};

static tonn_driver_device *device;
static tonn_driver_memory range;
static char *base;
static uint64_t pages[ALL];

static uint64_t free_bytes(void)
{
    standin_device described;
    cr_assert(MACHINE->describe(0, &described));
    return described.free_bytes;
}

static void open_with_range(void)
{
#if FOR_HIP && HIP_VERSION_MAJOR == 7
    setenv("STANDIN_VERSION", "71400000", 1); /* earlier versions get no groups */
#endif
    plugin_open(GPU_PLUGIN, 0, 0);
    tonn_driver_device_info info = {.struct_size = sizeof info};
    OK(backend->device_describe(driver, 0, &info));
    cr_assert_eq(info.page_bytes, PAGE);
    OK(backend->device_open(driver, 0, &device));
    OK(backend->range_reserve(device, REQUEST(.bytes = 2 * ALL * PAGE), &range));
    base = range.address;
}

static void create_groups_then_singles(void)
{
    OK(backend->pages_create(device, PAGE_GROUPS(GROUPS, PAGES_EACH), pages));
    OK(backend->pages_create(device, PAGE_GROUPS(SINGLES, 1), pages + GROUPED));
}

/* The stand-in refuses a transfer unless the device may reach all of it. */
static void expect_usable(char *address, size_t page_count)
{
    tonn_driver_stream *stream;
    OK(backend->stream_create(device, &stream));
    void *native = backend->stream_native(stream);
    for (size_t i = 0; i < page_count; i++)
        cr_expect_eq(GPU(MemsetAsync)(address + i * PAGE, 1, 1, native), 0, "page %zu", i);
    OK(backend->stream_sync(stream));
    backend->stream_destroy(stream);
}

TestSuite(gpu_page_groups, .init = open_with_range, .timeout = 60);

Test(gpu_page_groups, each_is_one_allocation_and_one_mapping_beside_single_pages)
{
    /* A device's first stream takes memory too. */
    expect_usable(base, 0);
    uint64_t before = free_bytes();
    create_groups_then_singles();
    OK(backend->pages_map(device, range, 0, ALL, pages));
    cr_expect_eq(before - free_bytes(), ALL * PAGE);
    cr_expect_eq(MACHINE->usage().pages, GROUPS + SINGLES);
    cr_expect_eq(MACHINE->usage().mappings, GROUPS + SINGLES);
    expect_usable(base, ALL);

    OK(backend->pages_unmap(device, range, 0, ALL));
    backend->pages_destroy(device, ALL, pages);
    cr_expect(MACHINE->usage().pages == 0 && MACHINE->usage().mappings == 0);
    cr_expect_eq(free_bytes(), before);
}

Test(gpu_page_groups, one_moves_from_between_its_neighbours)
{
    create_groups_then_singles();
    OK(backend->pages_map(device, range, 0, GROUPED, pages));
    OK(backend->pages_unmap(device, range, PAGES_EACH * PAGE, PAGES_EACH));
    OK(backend->pages_map(device, range, GROUPED * PAGE, PAGES_EACH, pages + PAGES_EACH));
    cr_expect_eq(MACHINE->usage().mappings, GROUPS);
    expect_usable(base, PAGES_EACH);
    expect_usable(base + 2 * PAGES_EACH * PAGE, 2 * PAGES_EACH);
}

Test(gpu_page_groups, refusal_midway_leaves_none_created)
{
    MACHINE->fail_call(MEMORY_CALL(Create), GROUPS - 1, OUT_OF_MEMORY);
    cr_expect_eq(backend->pages_create(device, PAGE_GROUPS(GROUPS, PAGES_EACH), pages),
                 TONN_OUT_OF_MEMORY);
    cr_expect_eq(MACHINE->usage().pages, 0);
}

Test(gpu_page_groups, failed_map_leaves_none_mapped_and_failed_unmap_all)
{
    create_groups_then_singles();
    MACHINE->fail_call(MEMORY_CALL(Map), GROUPS - 1, OUT_OF_MEMORY);
    cr_expect_neq(backend->pages_map(device, range, 0, ALL, pages), TONN_OK);
    cr_expect_eq(MACHINE->usage().mappings, 0);

    OK(backend->pages_map(device, range, 0, ALL, pages));
    MACHINE->fail_call(MEMORY_CALL(Unmap), GROUPS - 1, INVALID_VALUE);
    cr_expect_neq(backend->pages_unmap(device, range, 0, ALL), TONN_OK);
    cr_expect_eq(MACHINE->usage().mappings, GROUPS + SINGLES);
    expect_usable(base, ALL);
}
