#include "memory.h"

#include "common/request.h"

tonn_status tonn_vk_memory_alloc(tonn_driver_device *device,
                                 const tonn_driver_memory_request *request, tonn_driver_memory *out)
{
    tonn_status status = tonn_plugin_check_flags(device->api.host, request, TONN_REQUEST_PINNED);
    if (status != TONN_OK)
        return status;
    bool is_pinned = request->flags & TONN_REQUEST_PINNED;
    tonn_vk_buffer *buffer = NULL;
    status = tonn_vk_buffer_create(device, is_pinned ? TONN_VK_PINNED : TONN_VK_ON_DEVICE, false,
                                   request->bytes, &buffer);
    if (status != TONN_OK)
        return is_pinned && status == TONN_OUT_OF_HOST_MEMORY ? TONN_OUT_OF_MEMORY : status;
    *out = (tonn_driver_memory){is_pinned ? (void *)buffer : buffer->handle, buffer->address};
    return TONN_OK;
}

void tonn_vk_memory_free(tonn_driver_device *device, const tonn_driver_memory_request *request,
                         tonn_driver_memory memory)
{
    tonn_vk_buffer_destroy(device, request->flags & TONN_REQUEST_PINNED
                                       ? memory.handle
                                       : tonn_vk_buffer_with_handle(device, memory.handle));
}

/* The application passes a VkBuffer, or an address in one of the plugin's. Vulkan does not tell how
 * any other buffer was created, so its address is unknown and its size is the rounded one. */
tonn_status tonn_vk_memory_check(tonn_driver_device *device, tonn_driver_location *start,
                                 uint64_t bytes)
{
    tonn_vk_api *api = &device->api;
    const tonn_vk_buffer *own = tonn_vk_buffer_with_handle(device, start->handle);
    if (!own && (own = tonn_vk_buffer_around(device, start->handle))) {
        start->offset += (uintptr_t)start->handle - (uintptr_t)own->address;
        start->handle = own->handle;
    }
    VkMemoryRequirements needs = {.size = own ? own->bytes : 0};
    if (!own)
        TONN_VK_RUN(api->vkGetBufferMemoryRequirements(api->device, start->handle, &needs));
    if (start->offset > needs.size || bytes > needs.size - start->offset)
        return api->host->fail(TONN_INVALID_ARGUMENT,
                               "%" PRIu64 " bytes at offset %" PRIu64
                               " pass the end of a VkBuffer of %" PRIu64 " bytes",
                               bytes, start->offset, (uint64_t)needs.size);
    start->address = own && own->address ? own->address + start->offset : NULL;
    return TONN_OK;
}
