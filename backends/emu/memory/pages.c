/* A page's contents are undefined once it is mapped, so a page needs no memory of its own. It is a
 * token for part of the device's capacity, and mapping it makes an address accessible. Every misuse
 * is refused, so that a pool which works here also works on a real driver.
 *
 * Only shareable pages have memory of their own: a file for each group. */
#include "emu/memory/pages.h"

#include "common/descriptor.h"
#include "common/request.h"
#include "emu/device/device.h"
#include "emu/device/faults.h"
#include "emu/device/owners.h"
#include "emu/host/backing.h"
#include "emu/host/fail.h"
#include "emu/host/shared_file.h"
#include "emu/hostile/poison.h"
#include "util/numbers.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    VACANT,
    UNMAPPED,
    MAPPED
} slot_state;

/* Zero for ordinary pages. */
typedef struct {
    int descriptor; /* of the group's file */
    bool is_shareable;
    bool is_imported; /* so it takes none of this device's capacity */
    bool is_read_only;
} group_sharing;

typedef struct tonn_emu_slot {
    union {
        uint32_t next_vacant;
        uint32_t next_in_group; /* 0 for the last page of a group, and for a single one */
    };
    uint16_t generation;
    uint8_t state; /* a slot_state */
    bool continues_group;
    group_sharing sharing;
} slot;

typedef struct {
    uintptr_t start;
    uintptr_t end;
    uint32_t mapped[]; /* the slot at each page's address */
} range_record;

/* Ranges that overlap are equal, so a search for one byte finds the range around it. */
static int compare_ranges(const void *first, const void *second)
{
    const range_record *a = first, *b = second;
    return a->end <= b->start ? -1 : b->end <= a->start;
}

static range_record *find_range(const tonn_emu_page_table *table, const void *address)
{
    const range_record byte = {(uintptr_t)address, (uintptr_t)address + 1};
    range_record *const *node = tfind(&byte, &table->ranges, compare_ranges);
    return node ? *node : NULL;
}

void tonn_emu_page_table_init(tonn_emu_page_table *table)
{
    *table = (tonn_emu_page_table){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void tonn_emu_page_table_destroy(tonn_emu_page_table *table)
{
    pthread_mutex_destroy(&table->lock);
    free(table->slots);
}

static uint64_t page_bytes_of(const tonn_driver_device *device)
{
    return device->spec->info.page_bytes;
}

/* With `guard`, a redzone can lie just outside the mapped pages. So one host page of padding stays
 * accessible around them, and a range has a spare page at each end. */
static uint64_t padding_bytes_of(const tonn_driver_device *device)
{
    return device->driver->guard ? tonn_emu_host_page_bytes() : 0;
}

static uint64_t margin_of(const tonn_driver_device *device)
{
    return device->driver->guard ? page_bytes_of(device) : 0;
}

static void destroy_space(const tonn_driver_device *device, char *base, uint64_t bytes)
{
    uint64_t margin = margin_of(device);
    tonn_emu_poison_remove_memory(device->driver, base - margin, bytes + 2 * margin);
    tonn_emu_space_destroy(base - margin, bytes + 2 * margin);
}

static slot *slot_at(const tonn_emu_page_table *table, uint32_t number)
{
    return &table->slots[number - 1];
}

/* A token is the device, the slot's generation and the slot. */
static uint64_t token_of(const tonn_driver_device *device, uint32_t number)
{
    return (uint64_t)device->ordinal << 48 |
           (uint64_t)slot_at(&device->pages, number)->generation << 32 | number;
}

/* NULL unless `token` is a live page of this device. */
static slot *find_slot(const tonn_driver_device *device, uint64_t token)
{
    uint32_t number = (uint32_t)token;
    if (number == 0 || number > device->pages.slot_count || token != token_of(device, number))
        return NULL;
    slot *found = slot_at(&device->pages, number);
    return found->state == VACANT ? NULL : found;
}

static void vacate(tonn_emu_page_table *table, uint32_t number)
{
    slot *emptied = slot_at(table, number);
    emptied->state = VACANT;
    emptied->generation++;
    emptied->next_vacant = table->first_vacant;
    table->first_vacant = number;
    table->vacant_count++;
}

static bool ensure_vacancies(tonn_emu_page_table *table, size_t count)
{
    if (count <= table->vacant_count)
        return true;
    uint64_t slot_count = 2 * (uint64_t)table->slot_count + count;
    slot *slots =
        slot_count <= UINT32_MAX ? realloc(table->slots, slot_count * sizeof *slots) : NULL;
    if (!slots)
        return false;
    table->slots = slots;
    for (uint32_t number = (uint32_t)slot_count; number > table->slot_count; number--) {
        *slot_at(table, number) = (slot){0};
        vacate(table, number);
    }
    table->slot_count = (uint32_t)slot_count;
    return true;
}

static tonn_status check_request(const tonn_driver_device *device,
                                 const tonn_driver_memory_request *request, uint64_t known_flags)
{
    tonn_status status = tonn_plugin_check_flags(device->host, request, known_flags);
    if (status != TONN_OK)
        return status;
    if (request->group_bytes == 0 || request->group_bytes % page_bytes_of(device) != 0 ||
        request->bytes % request->group_bytes != 0)
        return device->host->fail(TONN_INVALID_ARGUMENT,
                                  "the request is not for whole groups of whole pages");
    if ((request->flags & TONN_REQUEST_SHAREABLE) && request->group_bytes != request->bytes)
        return device->host->fail(TONN_INVALID_ARGUMENT, "shareable pages must be one group");
    return TONN_OK;
}

static tonn_status fail_descriptor(const tonn_driver_device *device)
{
    return device->host->fail(TONN_OUT_OF_HOST_MEMORY, TONN_PLUGIN_NO_DESCRIPTOR, strerror(errno));
}

/* Takes over the descriptor of shareable pages, which is -1 if it could not be made. */
static tonn_status add_pages(tonn_driver_device *device, const tonn_driver_memory_request *request,
                             group_sharing sharing, uint64_t *pages)
{
    if (sharing.descriptor < 0)
        return fail_descriptor(device);
    size_t count = request->bytes / page_bytes_of(device);
    size_t pages_each = tonn_max(request->group_bytes / page_bytes_of(device), 1);
    tonn_emu_page_table *table = &device->pages;
    pthread_mutex_lock(&table->lock);
    bool has_room = ensure_vacancies(table, count);
    for (size_t i = 0; has_room && i < count; i++) {
        slot *taken = slot_at(table, table->first_vacant);
        taken->state = UNMAPPED;
        taken->sharing = sharing;
        pages[i] = token_of(device, table->first_vacant);
        table->first_vacant = taken->next_vacant;
        table->vacant_count--;
        taken->continues_group = i % pages_each != 0;
        taken->next_in_group = (i + 1) % pages_each ? table->first_vacant : 0;
    }
    pthread_mutex_unlock(&table->lock);
    if (!has_room && sharing.is_shareable)
        tonn_plugin_close(sharing.descriptor);
    return has_room ? TONN_OK : tonn_emu_no_host_memory(device->host, "the emulated page table");
}

tonn_status tonn_emu_pages_create(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request, uint64_t *pages)
{
    tonn_status status = check_request(device, request, TONN_REQUEST_SHAREABLE);
    if (status != TONN_OK || (status = tonn_emu_charge(device, request->bytes)) != TONN_OK)
        return status;
    group_sharing sharing = {0};
    if (request->flags & TONN_REQUEST_SHAREABLE)
        sharing = (group_sharing){tonn_emu_file_create(request->bytes), .is_shareable = true};
    if ((status = add_pages(device, request, sharing, pages)) != TONN_OK)
        tonn_emu_refund(device, request->bytes);
    return status;
}

tonn_status tonn_emu_pages_import(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request, int descriptor,
                                  uint64_t *pages)
{
    tonn_status status =
        check_request(device, request, TONN_REQUEST_SHAREABLE | TONN_REQUEST_READ_ONLY);
    if (status != TONN_OK || (status = tonn_emu_check_alive(device)) != TONN_OK)
        return status;
    bool is_read_only = request->flags & TONN_REQUEST_READ_ONLY;
    const char *fault = tonn_emu_file_fault(descriptor, request->bytes, is_read_only);
    if (fault)
        return device->host->fail(TONN_INVALID_ARGUMENT, "%s", fault);
    return add_pages(device, request,
                     (group_sharing){tonn_plugin_copy_descriptor(descriptor), .is_shareable = true,
                                     .is_imported = true, .is_read_only = is_read_only},
                     pages);
}

tonn_status tonn_emu_pages_export(tonn_driver_device *device, uint64_t page, bool is_read_only,
                                  int *descriptor)
{
    tonn_status status = tonn_emu_check_alive(device);
    if (status != TONN_OK)
        return status;
    pthread_mutex_lock(&device->pages.lock);
    const slot *first = find_slot(device, page);
    if (!first || !first->sharing.is_shareable || first->continues_group)
        status = device->host->fail(TONN_INVALID_ARGUMENT, "the page starts no shareable group");
    else if ((*descriptor = tonn_emu_file_reopen(first->sharing.descriptor, is_read_only)) < 0)
        status = fail_descriptor(device);
    pthread_mutex_unlock(&device->pages.lock);
    return status;
}

/* This call cannot fail, so a page that is still mapped stays charged, as it would on a driver. */
void tonn_emu_pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages)
{
    pthread_mutex_lock(&device->pages.lock);
    for (size_t i = 0; i < count; i++) {
        const slot *page = find_slot(device, pages[i]);
        if (!page || page->state != UNMAPPED)
            continue;
        if (page->sharing.is_shareable && !page->continues_group)
            tonn_plugin_close(page->sharing.descriptor);
        if (!page->sharing.is_imported)
            tonn_emu_refund(device, page_bytes_of(device));
        vacate(&device->pages, (uint32_t)pages[i]);
    }
    pthread_mutex_unlock(&device->pages.lock);
}

static bool add_range(tonn_driver_device *device, const char *space, uint64_t bytes)
{
    range_record *added =
        calloc(1, sizeof *added + bytes / page_bytes_of(device) * sizeof added->mapped[0]);
    if (!added)
        return false;
    added->start = (uintptr_t)space;
    added->end = added->start + bytes;
    pthread_mutex_lock(&device->pages.lock);
    bool is_added = tsearch(added, &device->pages.ranges, compare_ranges) != NULL;
    pthread_mutex_unlock(&device->pages.lock);
    if (!is_added)
        free(added);
    return is_added;
}

tonn_status tonn_emu_range_reserve(tonn_driver_device *device,
                                   const tonn_driver_memory_request *request,
                                   tonn_driver_memory *out)
{
    tonn_status status = tonn_plugin_check_flags(device->host, request, 0);
    if (status != TONN_OK)
        return status;
    uint64_t bytes = request->bytes;
    if (bytes % page_bytes_of(device) != 0)
        return device->host->fail(TONN_INVALID_ARGUMENT,
                                  "a range of %" PRIu64 " bytes is not whole pages", bytes);
    status = tonn_emu_check_alive(device);
    if (status != TONN_OK)
        return status;
    uint64_t margin = margin_of(device);
    char *space = bytes <= PTRDIFF_MAX
                      ? tonn_emu_space_create(bytes + 2 * margin, page_bytes_of(device))
                      : NULL;
    if (!space)
        return device->host->fail(TONN_OUT_OF_MEMORY,
                                  "the host has no %" PRIu64 " bytes of address space", bytes);
    space += margin;

    bool is_owned = tonn_emu_owners_add(device, space, bytes, false);
    if (!is_owned || !add_range(device, space, bytes)) {
        if (is_owned)
            tonn_emu_owners_remove(device, space);
        destroy_space(device, space, bytes);
        return tonn_emu_no_host_memory(device->host, "the emulated page table");
    }
    *out = (tonn_driver_memory){space, space};
    return TONN_OK;
}

void tonn_emu_range_release(tonn_driver_device *device, tonn_driver_memory range, uint64_t bytes)
{
    (void)bytes;
    void *base = range.address;
    pthread_mutex_lock(&device->pages.lock);
    range_record *released = find_range(&device->pages, base);
    if (released && released->start != (uintptr_t)base)
        released = NULL;
    if (released)
        tdelete(released, &device->pages.ranges, compare_ranges);
    pthread_mutex_unlock(&device->pages.lock);

    if (!released)
        return;
    tonn_emu_owners_remove(device, base);
    destroy_space(device, base, released->end - released->start);
    free(released);
}

/* The entries for `count` pages from `address`; NULL unless they are whole pages of one range. */
static uint32_t *find_run(const tonn_driver_device *device, const void *address, size_t count)
{
    range_record *range = find_range(&device->pages, address);
    if (!range)
        return NULL;
    uint64_t page_bytes = page_bytes_of(device), offset = (uintptr_t)address - range->start;
    bool fits = offset % page_bytes == 0 && count <= (range->end - (uintptr_t)address) / page_bytes;
    return fits ? &range->mapped[offset / page_bytes] : NULL;
}

static tonn_status fail_outside(const tonn_driver_device *device, void *address, size_t count)
{
    return device->host->fail(TONN_INVALID_ARGUMENT,
                              "%zu pages at %p are not whole pages of one reserved range", count,
                              address);
}

static tonn_status fail_page(const tonn_driver_device *device, const char *verb, void *address,
                             size_t index, const char *fault)
{
    return device->host->fail(TONN_INVALID_ARGUMENT, "cannot %s page %zu of the run at %p: %s",
                              verb, index, address, fault);
}

static tonn_status fail_mappings(const tonn_driver_device *device)
{
    return device->host->fail(TONN_OUT_OF_HOST_MEMORY,
                              "the host refused to change the emulated device's mappings; see "
                              "vm.max_map_count and vm.overcommit_memory");
}

static void clear_run(tonn_emu_page_table *table, uint32_t *run, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        slot_at(table, run[i])->state = UNMAPPED;
        run[i] = 0;
    }
}

/* The index of the first page at which a run splits or reorders a group; else `count`. */
static size_t find_broken_group(const tonn_emu_page_table *table, const uint32_t *run, size_t count)
{
    if (slot_at(table, run[0])->continues_group)
        return 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t expected = slot_at(table, run[i])->next_in_group;
        bool is_last = i + 1 == count;
        if (expected ? is_last || run[i + 1] != expected
                     : !is_last && slot_at(table, run[i + 1])->continues_group)
            return i;
    }
    return count;
}

/* NULL if `page` may be mapped at an address that holds `occupant`. */
static const char *why_not_mappable(const slot *page, uint32_t occupant)
{
    if (!page)
        return "it is not a live page of this device";
    if (page->state == MAPPED)
        return "it is mapped already";
    return occupant ? "another page is at its address" : NULL;
}

typedef struct {
    char *start;
    uint64_t bytes;
} extent;

static bool is_mapped(const tonn_driver_device *device, const char *page)
{
    const uint32_t *entry = find_run(device, page, 1);
    return entry && *entry;
}

/* How far past one end of a run the addresses reach that are accessible only while the run is
 * mapped. `page` is the next page on that side, and `beyond` the one after. The result is negative
 * if `page` is mapped, since its padding lies inside the run. */
static int64_t reach_of(const tonn_driver_device *device, const char *page, const char *beyond)
{
    int64_t padding_bytes = (int64_t)padding_bytes_of(device);
    if (padding_bytes == 0 || is_mapped(device, page))
        return -padding_bytes;
    bool is_shared = (uint64_t)padding_bytes == page_bytes_of(device) && is_mapped(device, beyond);
    return is_shared ? 0 : padding_bytes;
}

/* The addresses that are accessible only while a run of pages is mapped. */
static extent extent_of(const tonn_driver_device *device, char *address, uint64_t bytes)
{
    uint64_t page_bytes = page_bytes_of(device);
    char *end = address + bytes;
    char *low = address - reach_of(device, address - page_bytes, address - 2 * page_bytes);
    char *high = end + reach_of(device, end, end + page_bytes);
    return (extent){low, low < high ? (uint64_t)(high - low) : 0};
}

static tonn_status map_locked(tonn_driver_device *device, void *address, size_t count,
                              const uint64_t *pages)
{
    uint32_t *run = find_run(device, address, count);
    if (!run)
        return fail_outside(device, address, count);
    /* Marking each page as it is checked also catches one that is listed twice. */
    for (size_t i = 0; i < count; i++) {
        slot *page = find_slot(device, pages[i]);
        const char *fault = why_not_mappable(page, run[i]);
        if (fault) {
            clear_run(&device->pages, run, i);
            return fail_page(device, "map", address, i, fault);
        }
        page->state = MAPPED;
        run[i] = (uint32_t)pages[i];
    }
    size_t broken = find_broken_group(&device->pages, run, count);
    if (broken < count) {
        clear_run(&device->pages, run, count);
        return fail_page(device, "map", address, broken, "its group is not whole there");
    }
    uint64_t bytes = (uint64_t)count * page_bytes_of(device);
    extent gained = extent_of(device, address, bytes);
    if (gained.bytes && !tonn_emu_space_enable(gained.start, gained.bytes)) {
        clear_run(&device->pages, run, count);
        return fail_mappings(device);
    }
    const group_sharing *sharing = &slot_at(&device->pages, run[0])->sharing;
    if (sharing->is_shareable &&
        !tonn_emu_file_map(sharing->descriptor, address, bytes, sharing->is_read_only)) {
        (void)tonn_emu_space_disable(gained.start, gained.bytes);
        clear_run(&device->pages, run, count);
        return fail_mappings(device);
    }
    if (sharing->is_shareable)
        tonn_emu_owners_set_shareable(device->driver, address);
    /* Imported pages hold a buffer from the start. */
    if (!sharing->is_imported)
        tonn_emu_poison_add_memory(device->driver, address, bytes);
    return TONN_OK;
}

static tonn_status unmap_locked(tonn_driver_device *device, void *address, size_t count)
{
    uint32_t *run = find_run(device, address, count);
    if (!run)
        return fail_outside(device, address, count);
    for (size_t i = 0; i < count; i++) {
        if (!run[i])
            return fail_page(device, "unmap", address, i, "it is not mapped");
    }
    size_t broken = find_broken_group(&device->pages, run, count);
    if (broken < count)
        return fail_page(device, "unmap", address, broken, "its group is not whole there");
    uint64_t bytes = (uint64_t)count * page_bytes_of(device);
    extent lost = extent_of(device, address, bytes);
    bool is_file = slot_at(&device->pages, run[0])->sharing.is_shareable;
    if ((is_file && !tonn_emu_file_unmap(address, bytes)) ||
        (lost.bytes && !tonn_emu_space_disable(lost.start, lost.bytes)))
        return fail_mappings(device);
    tonn_emu_poison_remove_memory(device->driver, address, bytes);
    clear_run(&device->pages, run, count);
    return TONN_OK;
}

tonn_status tonn_emu_pages_map(tonn_driver_device *device, tonn_driver_memory range,
                               uint64_t offset, size_t count, const uint64_t *pages)
{
    tonn_status status = tonn_emu_check_alive(device);
    if (status != TONN_OK)
        return status;
    pthread_mutex_lock(&device->pages.lock);
    status = map_locked(device, (char *)range.address + offset, count, pages);
    pthread_mutex_unlock(&device->pages.lock);
    return status;
}

tonn_status tonn_emu_pages_unmap(tonn_driver_device *device, tonn_driver_memory range,
                                 uint64_t offset, size_t count)
{
    pthread_mutex_lock(&device->pages.lock);
    tonn_status status = unmap_locked(device, (char *)range.address + offset, count);
    pthread_mutex_unlock(&device->pages.lock);
    return status;
}
