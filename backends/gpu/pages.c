#include "pages.h"

#include "common/request.h"
#include "physical.h"

#include <search.h>
#include <stdlib.h>

typedef struct slot {
    uint64_t page;
    bool is_mapped;
} slot;

/* Records what is mapped in a range, so that a peer can be given access later, and so that an unmap
 * that fails midway can be undone. */
typedef struct tonn_gpu_range {
    struct tonn_gpu_range *next, **link;
    char *base;
    size_t slot_count;
    slot slots[];
} range_record;

/* Consecutive slots of a range. */
typedef struct run {
    const tonn_driver_device *device;
    char *address;
    slot *slots;
    size_t count;
} run;

static int compare_bases(const void *first, const void *second)
{
    uintptr_t a = (uintptr_t)((const range_record *)first)->base;
    uintptr_t b = (uintptr_t)((const range_record *)second)->base;
    return (a > b) - (a < b);
}

static bool add_record(tonn_driver_device *device, range_record *record)
{
    pthread_mutex_lock(&device->pages_lock);
    bool is_added = tsearch(record, &device->range_tree, compare_bases) != NULL;
    if (is_added) {
        record->link = &device->ranges;
        if ((record->next = device->ranges))
            record->next->link = &record->next;
        device->ranges = record;
    }
    pthread_mutex_unlock(&device->pages_lock);
    return is_added;
}

tonn_status tonn_gpu_range_reserve(tonn_driver_device *device,
                                   const tonn_driver_memory_request *request,
                                   tonn_driver_memory *out)
{
    tonn_status status = tonn_plugin_check_flags(device->host, request, 0);
    if (status != TONN_OK)
        return status;
    uint64_t bytes = request->bytes;
    size_t count = bytes / device->page_bytes;
    range_record *made = calloc(1, sizeof *made + count * sizeof(slot));
    if (!made)
        return tonn_gpu_no_host_memory(device->host, "a range's page table");
    gpu_address address = 0;
    status = GPU_ON(device, GPU_DRIVER_CALL(device->host, MemAddressReserve, &address, bytes,
                                            device->page_bytes, 0, 0));
    if (status != TONN_OK) {
        free(made);
        return status;
    }
    made->base = (char *)address;
    made->slot_count = count;
    if (!add_record(device, made)) {
        free(made);
        GPU_CLEAN_UP(device, GPU_DRIVER_QUIET(MemAddressFree, address, bytes));
        return tonn_gpu_no_host_memory(device->host, "a range's page table");
    }
    *out = (tonn_driver_memory){made->base, made->base};
    return TONN_OK;
}

/* Call with pages_lock held. */
static range_record *record_of(tonn_driver_device *device, tonn_driver_memory range)
{
    const range_record key = {.base = range.address};
    return *(range_record **)tfind(&key, &device->range_tree, compare_bases);
}

void tonn_gpu_range_release(tonn_driver_device *device, tonn_driver_memory range, uint64_t bytes)
{
    pthread_mutex_lock(&device->pages_lock);
    range_record *released = record_of(device, range);
    tdelete(released, &device->range_tree, compare_bases);
    if ((*released->link = released->next))
        released->next->link = released->link;
    pthread_mutex_unlock(&device->pages_lock);
    free(released);
    GPU_CLEAN_UP(device, GPU_DRIVER_QUIET(MemAddressFree, (gpu_address)range.address, bytes));
}

static gpu_address address_in(const run *span, size_t index)
{
    return (gpu_address)(span->address + index * span->device->page_bytes);
}

/* How many slots the physical allocation that starts at `index` fills. */
static size_t length_at(const run *span, size_t index)
{
    size_t end = index + 1;
    while (end < span->count && span->slots[end].page == span->slots[index].page)
        end++;
    return end - index;
}

static run part_of(const run *span, size_t first, size_t count)
{
    return (run){span->device, span->address + first * span->device->page_bytes,
                 span->slots + first, count};
}

static void set_mapped(run span, bool is_mapped)
{
    for (size_t i = 0; i < span.count; i++)
        span.slots[i].is_mapped = is_mapped;
}

static tonn_status set_access(const run *span, int ordinal, bool allowed)
{
    gpu_access access = {.location = {.type = GPU_ON_DEVICE, .id = ordinal},
                         .flags = allowed ? GPU_READ_WRITE : GPU_NO_ACCESS};
    /* Read-only pages are alone in their range. */
    if (allowed && span->count && tonn_gpu_page_sharing(span->slots[0].page).is_read_only)
        access.flags = GPU_READ_ONLY;
    tonn_status status = TONN_OK;
    for (size_t i = 0, step; status == TONN_OK && i < span->count; i += step) {
        step = GPU_ACCESS_SPANS_PAGES ? span->count : length_at(span, i);
        status = GPU_DRIVER_CALL(span->device->host, MemSetAccess, address_in(span, i),
                                 step * span->device->page_bytes, &access, 1);
    }
    return status;
}

static tonn_status grant_access(const run *span)
{
    const tonn_driver_device *device = span->device;
    tonn_status status = TONN_OK;
    for (int ordinal = 0; status == TONN_OK && ordinal < device->device_count; ordinal++)
        if (ordinal == device->ordinal || device->peers[ordinal].can_access_pages)
            status = set_access(span, ordinal, true);
    return status;
}

static void unmap_quietly(const run *span)
{
    for (size_t i = 0, step; i < span->count && span->slots[i].is_mapped; i += step) {
        step = length_at(span, i);
        size_t bytes = step * span->device->page_bytes;
        if (GPU_DRIVER_QUIET(MemUnmap, address_in(span, i), bytes))
            tonn_vendor_finish_unmap(address_in(span, i), bytes);
        set_mapped(part_of(span, i, step), false);
    }
}

/* Maps the pages that the slots name. */
static tonn_status map_run(const run *span)
{
    const tonn_driver_device *device = span->device;
    tonn_status status = TONN_OK;
    for (size_t i = 0, step; status == TONN_OK && i < span->count; i += step) {
        step = length_at(span, i);
        status =
            GPU_DRIVER_CALL(device->host, MemMap, address_in(span, i), step * device->page_bytes, 0,
                            tonn_gpu_page_handle(span->slots[i].page), 0);
        set_mapped(part_of(span, i, step), status == TONN_OK);
    }
    if (status == TONN_OK)
        status = grant_access(span);
    if (status != TONN_OK)
        unmap_quietly(span);
    return status;
}

/* Unmaps one physical allocation at a time, because the drivers only promise to unmap a single
 * whole mapping. */
static tonn_status unmap_run(const run *span, size_t *unmapped_count)
{
    const tonn_driver_device *device = span->device;
    for (size_t step; *unmapped_count < span->count; *unmapped_count += step) {
        step = length_at(span, *unmapped_count);
        gpu_address address = address_in(span, *unmapped_count);
        size_t bytes = step * device->page_bytes;
        tonn_status status = GPU_DRIVER_CALL(device->host, MemUnmap, address, bytes);
        if (status != TONN_OK)
            return status;
        tonn_vendor_finish_unmap(address, bytes);
    }
    return TONN_OK;
}

/* Undoes an unmap that failed midway. A peer that was enabled during the unmap skipped these pages,
 * so it is given access now. */
static tonn_status restore_run(const run *span, size_t unmapped_count, bool has_new_peer)
{
    run unmapped = part_of(span, 0, unmapped_count);
    run rest = part_of(span, unmapped_count, span->count - unmapped_count);
    tonn_status status = unmapped.count ? map_run(&unmapped) : TONN_OK;
    return status == TONN_OK && has_new_peer ? grant_access(&rest) : status;
}

/* Returns with pages_lock held. */
static run lock_run(tonn_driver_device *device, tonn_driver_memory range, uint64_t offset,
                    size_t count)
{
    pthread_mutex_lock(&device->pages_lock);
    range_record *record = record_of(device, range);
    return (run){device, record->base + offset, record->slots + offset / device->page_bytes, count};
}

static tonn_status map_pages(tonn_driver_device *device, const run *span, const uint64_t *pages)
{
    tonn_status status = map_run(span);
    return tonn_gpu_pages_retry_without_rdma(device, span->count, pages, &status) ? map_run(span)
                                                                                  : status;
}

tonn_status tonn_gpu_pages_map(tonn_driver_device *device, tonn_driver_memory range,
                               uint64_t offset, size_t count, const uint64_t *pages)
{
    run span = lock_run(device, range, offset, count);
    for (size_t i = 0; i < count; i++)
        span.slots[i].page = pages[i];
    tonn_status status = GPU_ON(device, map_pages(device, &span, pages));
    pthread_mutex_unlock(&device->pages_lock);
    return status;
}

/* The driver may wait for the whole device, so no lock is held during its calls. */
tonn_status tonn_gpu_pages_unmap(tonn_driver_device *device, tonn_driver_memory range,
                                 uint64_t offset, size_t count)
{
    run span = lock_run(device, range, offset, count);
    set_mapped(span, false);
    uint64_t share_count = device->share_count;
    pthread_mutex_unlock(&device->pages_lock);
    size_t done = 0;
    tonn_status status = GPU_ON(device, unmap_run(&span, &done));
    if (status == TONN_OK)
        return TONN_OK;
    pthread_mutex_lock(&device->pages_lock);
    set_mapped(part_of(&span, done, count - done), true);
    bool has_new_peer = device->share_count != share_count;
    /* If the pages cannot be mapped again, the pool would hand out unmapped addresses. */
    if ((done || has_new_peer) && GPU_ON(device, restore_run(&span, done, has_new_peer)) != TONN_OK)
        status = TONN_DEVICE_LOST;
    pthread_mutex_unlock(&device->pages_lock);
    return status;
}

static tonn_status set_access_everywhere(const tonn_driver_device *device, int peer, bool allowed)
{
    tonn_status status = TONN_OK;
    for (range_record *each = device->ranges; each; each = each->next) {
        for (size_t first = 0; status == TONN_OK && first < each->slot_count; first++) {
            run span = {device, each->base + first * device->page_bytes, each->slots + first, 0};
            while (first + span.count < each->slot_count && span.slots[span.count].is_mapped)
                span.count++;
            if (span.count)
                status = set_access(&span, peer, allowed);
            first += span.count;
        }
    }
    return status;
}

/* After a failure the peer may have access to some of the pages, which is harmless. */
tonn_status tonn_gpu_pages_share(tonn_driver_device *device, int peer, bool shared)
{
    pthread_mutex_lock(&device->pages_lock);
    tonn_status status = GPU_ON(device, set_access_everywhere(device, peer, shared));
    device->share_count++;
    device->peers[peer].can_access_pages = shared && status == TONN_OK;
    pthread_mutex_unlock(&device->pages_lock);
    return status;
}
