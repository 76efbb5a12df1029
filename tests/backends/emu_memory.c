/* Emulated memory: it refuses every misuse of pages, and costs the host only what is touched. */
#include "plugin.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REFUSED(call, reason)                                                                      \
    cr_assert((call) == TONN_INVALID_ARGUMENT && strstr(plugin_message(), reason), "%s: %s",       \
              #call, plugin_message())

enum {
    RANGE_PAGES = 128,
    OWNED_PAGES = 64
};

static tonn_driver_device *device;
static tonn_driver_memory range;
static char *base;
static uint64_t pages[OWNED_PAGES];

static uint64_t free_bytes(void)
{
    uint64_t bytes = 0;
    OK(backend->device_free_bytes(driver, 0, &bytes));
    return bytes;
}

/* Has the kernel read the address, so that a bad one gives an error and not a crash. */
static bool is_readable(const void *address)
{
    int ends[2];
    cr_assert(pipe(ends) == 0);
    bool readable = write(ends[1], address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return readable;
}

static void open_with_pages(void)
{
    plugin_open(EMU_PLUGIN, 2, GIB);
    OK(backend->device_open(driver, 0, &device));
    OK(backend->range_reserve(device, REQUEST(.bytes = RANGE_PAGES * PAGE), &range));
    base = range.address;
    OK(backend->pages_create(device, PAGE_GROUPS(OWNED_PAGES, 1), pages));
}

TestSuite(emu_pages, .init = open_with_pages, .timeout = 60);

Test(emu_pages, only_mapped_addresses_can_be_touched)
{
    cr_assert((uintptr_t)base % PAGE == 0);
    OK(backend->pages_map(device, range, PAGE, 3, pages));
    OK(backend->pages_unmap(device, range, 2 * PAGE, 1));
    for (size_t i = 0; i < 5; i++) {
        cr_assert(is_readable(base + i * PAGE) == (i % 2 == 1), "start of page %zu", i);
        cr_assert(is_readable(base + (i + 1) * PAGE - 1) == (i % 2 == 1), "end of page %zu", i);
    }
}

Test(emu_pages, mapping_over_a_mapped_page_changes_nothing)
{
    OK(backend->pages_map(device, range, PAGE, 1, pages));
    base[PAGE] = 7;
    REFUSED(backend->pages_map(device, range, 0, 2, pages + 1), "another page");
    cr_assert(base[PAGE] == 7 && !is_readable(base));
    OK(backend->pages_map(device, range, 0, 1, pages + 1));
}

Test(emu_pages, a_page_is_mapped_at_one_address_at_a_time)
{
    REFUSED(backend->pages_map(device, range, 0, 2, (uint64_t[]){pages[0], pages[0]}), "already");
    OK(backend->pages_map(device, range, 0, 1, pages));
    REFUSED(backend->pages_map(device, range, PAGE, 1, pages), "already");
    OK(backend->pages_unmap(device, range, 0, 1));
    OK(backend->pages_map(device, range, PAGE, 1, pages));
}

Test(emu_pages, unmapping_a_run_with_a_hole_changes_nothing)
{
    OK(backend->pages_map(device, range, 0, 1, pages));
    base[0] = 7;
    REFUSED(backend->pages_unmap(device, range, 0, 2), "not mapped");
    cr_assert(base[0] == 7);
}

Test(emu_pages, a_run_is_whole_pages_of_a_range)
{
    REFUSED(backend->pages_map(device, range, 4096, 1, pages), "range");
    REFUSED(backend->pages_map(device, range, (RANGE_PAGES - 1) * PAGE, 2, pages), "range");
    REFUSED(backend->pages_map(device, range, RANGE_PAGES * PAGE, 1, pages), "range");
    REFUSED(backend->pages_unmap(device, range, 0, SIZE_MAX), "range");
    OK(backend->pages_map(device, range, (RANGE_PAGES - 1) * PAGE, 1, pages));
}

Test(emu_pages, destroyed_and_foreign_pages_cannot_be_mapped)
{
    tonn_driver_device *other;
    uint64_t foreign;
    OK(backend->device_open(driver, 1, &other));
    OK(backend->pages_create(other, PAGE_GROUPS(1, 1), &foreign));
    REFUSED(backend->pages_map(device, range, 0, 1, &foreign), "not a live page");
    REFUSED(backend->pages_map(device, range, 0, 1, (uint64_t[]){0}), "not a live page");

    uint64_t successor;
    backend->pages_destroy(device, 1, pages);
    OK(backend->pages_create(device, PAGE_GROUPS(1, 1), &successor));
    REFUSED(backend->pages_map(device, range, 0, 1, pages), "not a live page");
}

Test(emu_pages, a_page_is_refunded_once_and_only_when_unmapped)
{
    uint64_t before = free_bytes();
    OK(backend->pages_map(device, range, 0, 1, pages));
    backend->pages_destroy(device, 1, pages);
    cr_assert(free_bytes() == before);
    OK(backend->pages_unmap(device, range, 0, 1));
    backend->pages_destroy(device, 2, (uint64_t[]){pages[0], pages[0]});
    cr_assert(free_bytes() == before + PAGE);
}

Test(emu_pages, pages_and_allocations_share_the_capacity_to_the_byte)
{
    tonn_driver_memory memory;
    tonn_driver_memory refused;
    uint64_t more[2];
    uint64_t bytes = GIB - (OWNED_PAGES + 2) * PAGE + 1;
    OK(backend->memory_alloc(device, REQUEST(.bytes = bytes), &memory));
    cr_assert(backend->pages_create(device, PAGE_GROUPS(2, 1), more) == TONN_OUT_OF_MEMORY);
    OK(backend->pages_create(device, PAGE_GROUPS(1, 1), more));
    cr_assert(free_bytes() == PAGE - 1);
    cr_assert(backend->memory_alloc(device, REQUEST(.bytes = PAGE), &refused) ==
              TONN_OUT_OF_MEMORY);
    backend->memory_free(device, REQUEST(.bytes = bytes), memory);
    cr_assert(free_bytes() == GIB - (OWNED_PAGES + 1) * PAGE);
}

Test(emu_pages, unmapping_gives_memory_back_to_the_host)
{
    OK(backend->pages_map(device, range, 0, OWNED_PAGES, pages));
    memset(base, 1, OWNED_PAGES * PAGE);
    uint64_t touched = resident_bytes();
    OK(backend->pages_unmap(device, range, 0, OWNED_PAGES));
    cr_assert(resident_bytes() < touched - 100 * MIB);
}

Test(emu_pages, a_group_is_mapped_only_whole_and_in_order)
{
    uint64_t g[8];
    OK(backend->pages_create(device, PAGE_GROUPS(2, 4), g));
    REFUSED(backend->pages_map(device, range, 0, 3, g), "group");
    REFUSED(backend->pages_map(device, range, 0, 3, g + 1), "group");
    REFUSED(backend->pages_map(device, range, 0, 4, (uint64_t[]){g[0], g[2], g[1], g[3]}), "group");
    REFUSED(backend->pages_map(device, range, 0, 4, (uint64_t[]){g[0], g[1], g[6], g[7]}), "group");
    REFUSED(backend->pages_map(device, range, 0, 2, (uint64_t[]){pages[0], g[3]}), "group");
    cr_assert(!is_readable(base));
    OK(backend->pages_map(device, range, 0, 5, (uint64_t[]){pages[0], g[4], g[5], g[6], g[7]}));
    OK(backend->pages_map(device, range, 5 * PAGE, 4, g));
    cr_assert(is_readable(base + 9 * PAGE - 1));
}

Test(emu_pages, a_group_is_unmapped_only_whole)
{
    OK(backend->pages_create(device, PAGE_GROUPS(2, 4), pages));
    OK(backend->pages_map(device, range, 0, 8, pages));
    REFUSED(backend->pages_unmap(device, range, 0, 5), "group");
    REFUSED(backend->pages_unmap(device, range, 3 * PAGE, 5), "group");
    OK(backend->pages_unmap(device, range, 4 * PAGE, 4));
    cr_assert(is_readable(base + 3 * PAGE) && !is_readable(base + 4 * PAGE));
}

Test(emu_pages, groups_are_charged_all_or_none_and_leave_no_trace_on_later_pages)
{
    uint64_t before = free_bytes();
    cr_assert(backend->pages_create(device, PAGE_GROUPS(2, GIB / PAGE / 2), pages) ==
              TONN_OUT_OF_MEMORY);
    cr_assert(backend->pages_create(device, PAGE_GROUPS(UINT64_MAX / PAGE / 4, 4), pages) ==
              TONN_OUT_OF_MEMORY);
    REFUSED(
        backend->pages_create(device, REQUEST(.bytes = 3 * PAGE, .group_bytes = 2 * PAGE), pages),
        "whole groups");
    OK(backend->pages_create(device, PAGE_GROUPS(3, 4), pages));
    cr_assert(free_bytes() == before - 12 * PAGE);
    backend->pages_destroy(device, 12, pages);
    cr_assert(free_bytes() == before);
    OK(backend->pages_create(device, PAGE_GROUPS(12, 1), pages));
    for (size_t i = 0; i < 12; i++)
        OK(backend->pages_map(device, range, 2 * i * PAGE, 1, &pages[i]));
}

TestSuite(emu_memory, .timeout = 60);

Test(emu_memory, eight_full_80_gib_devices_cost_only_what_is_touched)
{
    tonn_driver_memory memory[8];
    plugin_open(EMU_PLUGIN, 8, 80 * GIB);
    uint64_t before = resident_bytes();
    for (size_t i = 0; i < 8; i++) {
        OK(backend->device_open(driver, i, &device));
        OK(backend->memory_alloc(device, REQUEST(.bytes = 80 * GIB), &memory[i]));
        for (uint64_t offset = 0; offset < 80 * GIB; offset += GIB)
            ((char *)memory[i].address)[offset] = 1;
    }
    cr_assert(resident_bytes() < before + 64 * MIB);

    memset(memory[7].address, 1, 128 * MIB);
    uint64_t touched = resident_bytes();
    backend->memory_free(device, REQUEST(.bytes = 80 * GIB), memory[7]);
    cr_assert(resident_bytes() < touched - 100 * MIB);
}

static size_t mapping_count(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    cr_assert(maps);
    size_t lines = 0;
    for (int c; (c = fgetc(maps)) != EOF;)
        lines += c == '\n';
    fclose(maps);
    return lines;
}

Test(emu_memory, small_allocations_do_not_use_up_the_mappings_of_the_process)
{
    static tonn_driver_memory memory[40000];
    size_t count = sizeof memory / sizeof memory[0];
    plugin_open(EMU_PLUGIN, 1, GIB);
    OK(backend->device_open(driver, 0, &device));
    size_t before = mapping_count();
    for (size_t i = 0; i < count; i++) {
        if (backend->memory_alloc(device, REQUEST(.bytes = 1000), &memory[i]) != TONN_OK ||
            (uintptr_t)memory[i].address % 256 != 0)
            cr_assert_fail("allocation %zu is at %p: %s", i, memory[i].address, plugin_message());
    }
    for (size_t i = 0; i < count; i += 2)
        backend->memory_free(device, REQUEST(.bytes = 1000), memory[i]);
    cr_assert(mapping_count() < before + 100);
}

static void fill_with_zeros(char *start, uint64_t bytes)
{
    tonn_driver_stream *stream;
    OK(backend->stream_create(device, &stream));
    OK(backend->fill(stream, LOCATION(.handle = start, .address = start), "", 1, bytes));
    OK(backend->stream_sync(stream));
    backend->stream_destroy(stream);
}

/* The first whole page of the fill is untouched, so the emulator tries not to commit the rest. */
static void check_zeroing(char *start, uint64_t bytes)
{
    char *inside[] = {start + 1, start + bytes / 2, start + bytes - 2};
    start[0] = start[bytes - 1] = *inside[0] = *inside[1] = *inside[2] = 7;
    fill_with_zeros(start + 1, bytes - 2);
    cr_assert(start[0] == 7 && start[bytes - 1] == 7);
    cr_assert(!*inside[0] && !*inside[1] && !*inside[2]);
}

Test(emu_pages, zeroing_fresh_pages_costs_no_host_memory)
{
    OK(backend->pages_map(device, range, 0, OWNED_PAGES, pages));
    uint64_t before = resident_bytes();
    check_zeroing(base, OWNED_PAGES * PAGE);
    cr_assert_lt(resident_bytes(), before + OWNED_PAGES * PAGE / 4);
}

Test(emu_pages, zeroing_reaches_shared_memory_too)
{
    char *shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert(shared != MAP_FAILED);
    check_zeroing(shared, PAGE);
}

Test(emu_pages, sparse_use_stays_cheap_where_a_large_copy_has_been)
{
    const uint64_t half = OWNED_PAGES / 2 * PAGE;
    tonn_driver_stream *stream;
    OK(backend->stream_create(device, &stream));
    OK(backend->pages_map(device, range, 0, OWNED_PAGES, pages));
    base[2 * half - 1] = 7;
    OK(backend->copy(stream, LOCATION(.handle = base, .address = base),
                     LOCATION(.handle = base, .address = base + half, .offset = half), half));
    OK(backend->stream_sync(stream));
    cr_assert(base[half - 1] == 7);
    OK(backend->pages_unmap(device, range, 0, OWNED_PAGES));
    OK(backend->pages_map(device, range, 0, OWNED_PAGES, pages));
    uint64_t before = resident_bytes();
    for (uint64_t offset = 0; offset < half; offset += PAGE)
        base[offset] = 1;
    cr_assert_lt(resident_bytes(), before + half / 4);
    backend->stream_destroy(stream);
}
