#include "pages.h"

#include "buffer.h"
#include "common/request.h"
#include "queue.h"

#include <stdlib.h>

/* Each page's number is the address of its group. */
typedef struct {
    tonn_vk_allocation allocation;
    size_t page_count;
} group;

static group *group_of(uint64_t page)
{
    return (group *)(uintptr_t)page;
}

/* False if they would pass the device's limit on all sparse buffers together. */
static bool claim_addresses(tonn_driver_device *device, uint64_t bytes)
{
    pthread_mutex_lock(&device->lock);
    bool has_room = bytes <= device->properties->info.total_range_bytes - device->range_bytes;
    device->range_bytes += has_room ? bytes : 0;
    pthread_mutex_unlock(&device->lock);
    return has_room;
}

static void release_addresses(tonn_driver_device *device, uint64_t bytes)
{
    pthread_mutex_lock(&device->lock);
    device->range_bytes -= bytes;
    pthread_mutex_unlock(&device->lock);
}

tonn_status tonn_vk_range_reserve(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request,
                                  tonn_driver_memory *out)
{
    const tonn_backend_host *host = device->api.host;
    const tonn_driver_device_info *info = &device->properties->info;
    tonn_status status = tonn_plugin_check_flags(host, request, 0);
    if (status != TONN_OK)
        return status;
    if (!device->sparse_queue)
        return host->fail(TONN_UNSUPPORTED,
                          "the lent VkDevice needs the features sparseBinding and "
                          "sparseResidencyBuffer, and a queue that can bind");
    if (!claim_addresses(device, request->bytes))
        return host->fail(TONN_OUT_OF_MEMORY,
                          "arenas and growing buffers have used up its %" PRIu64
                          " MiB of sparse addresses; lower max_bytes, or let buffers move with "
                          "pool.remap=off",
                          info->total_range_bytes >> 20);
    tonn_vk_buffer *buffer = NULL;
    status = tonn_vk_buffer_create(device, TONN_VK_ON_DEVICE, true, request->bytes, &buffer);
    if (status == TONN_OK && buffer->needs.alignment > info->page_bytes)
        status = host->fail(TONN_UNSUPPORTED, "the driver's sparse blocks are larger than a page");
    if (status != TONN_OK) {
        tonn_vk_buffer_destroy(device, buffer);
        release_addresses(device, request->bytes);
        return status;
    }
    device->page_type_bits = buffer->needs.memoryTypeBits;
    *out = (tonn_driver_memory){buffer->handle, buffer->address};
    return TONN_OK;
}

void tonn_vk_range_release(tonn_driver_device *device, tonn_driver_memory range, uint64_t bytes)
{
    tonn_vk_buffer_destroy(device, tonn_vk_buffer_with_handle(device, range.handle));
    release_addresses(device, bytes);
}

static tonn_status create_group(tonn_driver_device *device, uint64_t bytes, uint64_t *pages)
{
    group *made = malloc(sizeof *made);
    if (!made)
        return tonn_vk_report(device->api.host, TONN_VK_NO_HOST_MEMORY);
    tonn_status status = tonn_vk_allocate(device, TONN_VK_ON_DEVICE, bytes, device->page_type_bits,
                                          &made->allocation);
    if (status != TONN_OK) {
        free(made);
        return status;
    }
    made->page_count = bytes / device->properties->info.page_bytes;
    size_t index = 0;
    do
        pages[index] = (uintptr_t)made;
    while (++index < made->page_count);
    return TONN_OK;
}

tonn_status tonn_vk_pages_create(tonn_driver_device *device,
                                 const tonn_driver_memory_request *request, uint64_t *pages)
{
    uint64_t page_bytes = device->properties->info.page_bytes;
    tonn_status status = tonn_plugin_check_flags(device->api.host, request, 0);
    for (uint64_t at = 0; status == TONN_OK && at < request->bytes; at += request->group_bytes)
        if ((status = create_group(device, request->group_bytes, pages + at / page_bytes)) !=
            TONN_OK)
            tonn_vk_pages_destroy(device, at / page_bytes, pages);
    return status;
}

void tonn_vk_pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages)
{
    for (size_t at = 0; at < count;) {
        group *gone = group_of(pages[at]);
        at += gone->page_count;
        tonn_vk_deallocate(device, &gone->allocation);
        free(gone);
    }
}

static tonn_status bind(tonn_driver_device *device, tonn_driver_memory range, uint32_t count,
                        const VkSparseMemoryBind *binds)
{
    const VkSparseBufferMemoryBindInfo buffer_binds = {range.handle, count, binds};
    return tonn_vk_report(device->api.host,
                          tonn_vk_queue_bind(&device->api, device->sparse_queue, &buffer_binds));
}

tonn_status tonn_vk_pages_map(tonn_driver_device *device, tonn_driver_memory range, uint64_t offset,
                              size_t count, const uint64_t *pages)
{
    VkSparseMemoryBind *binds = malloc(count * sizeof *binds);
    if (!binds)
        return tonn_vk_report(device->api.host, TONN_VK_NO_HOST_MEMORY);
    uint32_t bind_count = 0;
    for (size_t at = 0; at < count; at += group_of(pages[at])->page_count) {
        const tonn_vk_allocation *allocation = &group_of(pages[at])->allocation;
        binds[bind_count++] = (VkSparseMemoryBind){
            .resourceOffset = offset, .size = allocation->bytes, .memory = allocation->handle};
        offset += allocation->bytes;
    }
    tonn_status status = bind(device, range, bind_count, binds);
    free(binds);
    return status;
}

tonn_status tonn_vk_pages_unmap(tonn_driver_device *device, tonn_driver_memory range,
                                uint64_t offset, size_t count)
{
    const VkSparseMemoryBind nothing = {.resourceOffset = offset,
                                        .size = count * device->properties->info.page_bytes};
    tonn_status status = bind(device, range, 1, &nothing);
    /* No work will run again, so the pages may be destroyed as they are. */
    return tonn_vk_check_alive(&device->api).result ? TONN_OK : status;
}
