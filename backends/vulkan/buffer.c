#include "buffer.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

enum {
    PINNED_ALIGNMENT_BYTES = 256
};

#define TRANSFER_USAGE (VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)
#define SHADER_USAGE                                                                               \
    (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |                     \
     VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |         \
     VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |                     \
     VK_BUFFER_USAGE_INDEX_BUFFER_BIT)

static int by_handle(const void *a, const void *b)
{
    uintptr_t here = (uintptr_t)((const tonn_vk_buffer *)a)->handle;
    uintptr_t there = (uintptr_t)((const tonn_vk_buffer *)b)->handle;
    return (here > there) - (here < there);
}

/* Buffers that overlap count as equal. */
static int by_address(const void *a, const void *b)
{
    const tonn_vk_buffer *here = a, *there = b;
    uintptr_t start = (uintptr_t)here->address, other_start = (uintptr_t)there->address;
    if (start < other_start)
        return other_start - start < here->bytes ? 0 : -1;
    return start - other_start < there->bytes ? 0 : 1;
}

static tonn_vk_buffer *find(tonn_driver_device *device, const tonn_vk_buffer *key,
                            void *const *tree, int (*compare)(const void *, const void *))
{
    pthread_mutex_lock(&device->lock);
    tonn_vk_buffer **node = tfind(key, tree, compare);
    tonn_vk_buffer *found = node ? *node : NULL;
    pthread_mutex_unlock(&device->lock);
    return found;
}

tonn_vk_buffer *tonn_vk_buffer_with_handle(tonn_driver_device *device, VkBuffer handle)
{
    return find(device, &(tonn_vk_buffer){.handle = handle}, &device->buffers_by_handle, by_handle);
}

tonn_vk_buffer *tonn_vk_buffer_around(tonn_driver_device *device, void *address)
{
    return find(device, &(tonn_vk_buffer){.address = address, .bytes = 1},
                &device->buffers_by_address, by_address);
}

static tonn_vk_error publish(tonn_driver_device *device, tonn_vk_buffer *buffer)
{
    const VkBufferDeviceAddressInfo request = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer->handle};
    VkDeviceAddress address = 0;
    if (device->properties->info.capabilities & TONN_CAN_POINT)
        TONN_VK_RUN(address = device->api.vkGetBufferDeviceAddress(device->api.device, &request));
    buffer->address = (char *)(uintptr_t)address;
    pthread_mutex_lock(&device->lock);
    bool had_memory = tsearch(buffer, &device->buffers_by_handle, by_handle) &&
                      (!address || tsearch(buffer, &device->buffers_by_address, by_address));
    pthread_mutex_unlock(&device->lock);
    return had_memory ? TONN_VK_OK : TONN_VK_NO_HOST_MEMORY;
}

static tonn_vk_error map(tonn_vk_api *api, tonn_vk_buffer *buffer)
{
    void *mapping = NULL;
    tonn_vk_error error = TONN_VK_CALL(api, vkMapMemory, api->device, buffer->allocation.handle, 0,
                                       VK_WHOLE_SIZE, 0, &mapping);
    if (error.result)
        return error;
    buffer->start = -(uintptr_t)mapping % PINNED_ALIGNMENT_BYTES;
    buffer->address = (char *)mapping + buffer->start;
    return error;
}

static tonn_vk_error create_handle(tonn_driver_device *device, tonn_vk_purpose purpose,
                                   bool is_sparse, tonn_vk_buffer *buffer)
{
    tonn_vk_api *api = &device->api;
    VkBufferCreateInfo request = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = buffer->bytes,
                                  .usage = TRANSFER_USAGE};
    if (device->family_count > 1) {
        request.sharingMode = VK_SHARING_MODE_CONCURRENT;
        request.queueFamilyIndexCount = device->family_count;
        request.pQueueFamilyIndices = device->families;
    }
    if (is_sparse)
        request.flags = VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT;
    if (purpose == TONN_VK_ON_DEVICE)
        request.usage |= SHADER_USAGE;
    if (purpose == TONN_VK_ON_DEVICE && (device->properties->info.capabilities & TONN_CAN_POINT))
        request.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    VkBuffer handle = VK_NULL_HANDLE;
    tonn_vk_error error = tonn_vk_check_alive(api);
    if (!error.result)
        error = TONN_VK_CALL(api, vkCreateBuffer, api->device, &request, NULL, &handle);
    if (error.result)
        return error;
    buffer->handle = handle;
    TONN_VK_RUN(api->vkGetBufferMemoryRequirements(api->device, handle, &buffer->needs));
    return error;
}

static tonn_status set_up(tonn_driver_device *device, tonn_vk_purpose purpose, bool is_sparse,
                          tonn_vk_buffer *buffer)
{
    tonn_vk_api *api = &device->api;
    tonn_vk_error error = create_handle(device, purpose, is_sparse, buffer);
    if (!error.result && !is_sparse) {
        tonn_status status = tonn_vk_allocate(device, purpose, buffer->needs.size,
                                              buffer->needs.memoryTypeBits, &buffer->allocation);
        if (status != TONN_OK)
            return status;
        error = TONN_VK_CALL(api, vkBindBufferMemory, api->device, buffer->handle,
                             buffer->allocation.handle, 0);
    }
    if (!error.result)
        error = purpose == TONN_VK_ON_DEVICE ? publish(device, buffer) : map(api, buffer);
    return tonn_vk_report(api->host, error);
}

tonn_status tonn_vk_buffer_create(tonn_driver_device *device, tonn_vk_purpose purpose,
                                  bool is_sparse, uint64_t bytes, tonn_vk_buffer **out)
{
    const tonn_backend_host *host = device->api.host;
    uint64_t most_bytes = device->properties->largest_buffer_bytes;
    uint64_t padding = purpose == TONN_VK_ON_DEVICE ? 0 : PINNED_ALIGNMENT_BYTES;
    if (bytes > most_bytes - padding)
        return host->fail(TONN_OUT_OF_MEMORY,
                          "the driver's largest buffer is %" PRIu64 " bytes (maxBufferSize)",
                          most_bytes);
    tonn_vk_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return tonn_vk_report(host, TONN_VK_NO_HOST_MEMORY);
    buffer->bytes = bytes + padding;
    tonn_status status = set_up(device, purpose, is_sparse, buffer);
    if (status == TONN_OK)
        *out = buffer;
    else
        tonn_vk_buffer_destroy(device, buffer);
    return status;
}

void tonn_vk_buffer_destroy(tonn_driver_device *device, tonn_vk_buffer *buffer)
{
    if (!buffer)
        return;
    pthread_mutex_lock(&device->lock);
    if (tdelete(buffer, &device->buffers_by_handle, by_handle) && buffer->address)
        tdelete(buffer, &device->buffers_by_address, by_address);
    pthread_mutex_unlock(&device->lock);
    if (buffer->handle)
        TONN_VK_RUN(device->api.vkDestroyBuffer(device->api.device, buffer->handle, NULL));
    tonn_vk_deallocate(device, &buffer->allocation);
    free(buffer);
}
