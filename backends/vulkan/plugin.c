/* The Vulkan plugin: any vendor's devices, through the system's loader and the 1.2 API. */
#include "device.h"
#include "driver.h"
#include "event.h"
#include "fill.h"
#include "memory.h"
#include "pages.h"
#include "stream.h"
#include "work.h"

static tonn_status refuse_source(tonn_driver_device *device, const char *source,
                                 tonn_driver_program **out, size_t *kernel_count)
{
    (void)source;
    *out = NULL;
    *kernel_count = 0;
    return device->api.host->fail(TONN_UNSUPPORTED,
                                  "Vulkan compiles no kernels from source; it takes SPIR-V, which "
                                  "you dispatch in the callback of tonn_submit");
}

const tonn_backend *tonn_backend_entry(void)
{
    static const tonn_backend table = {
        .struct_size = sizeof table,
        .abi_version = TONN_BACKEND_ABI_VERSION,
        .flags = TONN_BACKEND_PORTABLE | TONN_BACKEND_LAST_RESORT,
        .open = tonn_vk_open,
        .close = tonn_vk_close,
        .device_describe = tonn_vk_device_describe,
        .device_free_bytes = tonn_vk_device_free_bytes,
        .device_open = tonn_vk_device_open,
        .device_close = tonn_vk_device_close,
        .device_native = tonn_vk_device_native,
        .device_context = tonn_vk_device_context,
        .memory_alloc = tonn_vk_memory_alloc,
        .memory_free = tonn_vk_memory_free,
        .memory_check = tonn_vk_memory_check,
        .stream_create = tonn_vk_stream_create,
        .stream_destroy = tonn_vk_stream_destroy,
        .stream_sync = tonn_vk_stream_sync,
        .write = tonn_vk_copy,
        .read = tonn_vk_copy,
        .copy = tonn_vk_copy,
        .fill = tonn_vk_fill,
        .call = tonn_vk_call,
        .event_record = tonn_vk_event_record,
        .event_query = tonn_vk_event_query,
        .event_sync = tonn_vk_event_sync,
        .event_elapsed_ms = tonn_vk_event_elapsed_ms,
        .event_release = tonn_vk_event_release,
        .stream_wait_event = tonn_vk_stream_wait_event,
        .gate_create = tonn_vk_gate_create,
        .gate_open = tonn_vk_gate_open,
        .range_reserve = tonn_vk_range_reserve,
        .range_release = tonn_vk_range_release,
        .pages_create = tonn_vk_pages_create,
        .pages_destroy = tonn_vk_pages_destroy,
        .pages_map = tonn_vk_pages_map,
        .pages_unmap = tonn_vk_pages_unmap,
        .device_borrow = tonn_vk_device_borrow,
        .copy_rows = tonn_vk_copy_rows,
        .stream_launch = tonn_vk_stream_launch,
        .program_build = refuse_source,
    };
    return &table;
}
