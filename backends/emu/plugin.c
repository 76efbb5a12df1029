/* The emulation plugin: devices of any size, made of host memory and threads. */
#include "device.h"
#include "event.h"
#include "memory.h"
#include "pages.h"
#include "peers.h"
#include "poison.h"
#include "stream.h"
#include "work.h"

const tonn_backend *tonn_backend_entry(void)
{
    static const tonn_backend table = {
        .struct_size = sizeof table,
        .abi_version = TONN_BACKEND_ABI_VERSION,
        .flags = TONN_BACKEND_EMULATED,
        .open = tonn_emu_open,
        .close = tonn_emu_close,
        .device_describe = tonn_emu_device_describe,
        .device_free_bytes = tonn_emu_device_free_bytes,
        .device_open = tonn_emu_device_open,
        .device_close = tonn_emu_device_close,
        .device_native = tonn_emu_device_native,
        .device_context = tonn_emu_device_context,
        .memory_alloc = tonn_emu_memory_alloc,
        .memory_free = tonn_emu_memory_free,
        .memory_check = tonn_emu_memory_check,
        .stream_create = tonn_emu_stream_create,
        .stream_destroy = tonn_emu_stream_destroy,
        .stream_sync = tonn_emu_stream_sync,
        .stream_native = tonn_emu_stream_native,
        .write = tonn_emu_write,
        .read = tonn_emu_read,
        .copy = tonn_emu_copy,
        .fill = tonn_emu_fill,
        .call = tonn_emu_call,
        .event_record = tonn_emu_event_record,
        .event_query = tonn_emu_event_query,
        .event_sync = tonn_emu_event_sync,
        .event_elapsed_ms = tonn_emu_event_elapsed_ms,
        .event_release = tonn_emu_event_release,
        .stream_wait_event = tonn_emu_stream_wait_event,
        .gate_create = tonn_emu_gate_create,
        .gate_open = tonn_emu_gate_open,
        .range_reserve = tonn_emu_range_reserve,
        .range_release = tonn_emu_range_release,
        .pages_create = tonn_emu_pages_create,
        .pages_destroy = tonn_emu_pages_destroy,
        .pages_map = tonn_emu_pages_map,
        .pages_unmap = tonn_emu_pages_unmap,
        .stream_borrow = tonn_emu_stream_borrow,
        .stream_return = tonn_emu_stream_release,
        .stream_check = tonn_emu_stream_check,
        .peer_describe = tonn_emu_peer_describe,
        .peer_enable = tonn_emu_peer_enable,
        .peer_disable = tonn_emu_peer_disable,
        .kernel_run = tonn_emu_kernel_run,
        .memory_mark = tonn_emu_memory_mark,
    };
    return &table;
}
