/* The table of the cuda plugin and of the hip plugin. It has no gates: a host function that waits
 * for foreign work can deadlock either runtime. */
#include "driver.h"
#include "event.h"
#include "memory.h"
#include "page_probe.h"
#include "pages.h"
#include "peers.h"
#include "physical.h"
#include "program.h"
#include "sending.h"
#include "stream.h"
#include "work.h"

const tonn_backend *tonn_backend_entry(void)
{
    static const tonn_backend table = {
        .struct_size = sizeof table,
        .abi_version = TONN_BACKEND_ABI_VERSION,
        .open = tonn_gpu_open,
        .close = tonn_gpu_close,
        .device_describe = tonn_gpu_device_describe,
        .device_free_bytes = tonn_gpu_device_free_bytes,
        .device_open = tonn_gpu_device_open,
        .device_close = tonn_gpu_device_close,
        .device_native = tonn_gpu_device_native,
        .device_context = tonn_gpu_device_context,
        .memory_alloc = tonn_gpu_memory_alloc,
        .memory_free = tonn_gpu_memory_free,
        .memory_check = tonn_gpu_memory_check,
        .stream_create = tonn_gpu_stream_create,
        .stream_destroy = tonn_gpu_stream_destroy,
        .stream_sync = tonn_gpu_stream_sync,
        .stream_native = tonn_gpu_stream_native,
        .write = tonn_gpu_write,
        .read = tonn_gpu_read,
        .copy = tonn_gpu_copy,
        .fill = tonn_gpu_fill,
        .call = tonn_gpu_call,
        .event_record = tonn_gpu_event_record,
        .event_query = tonn_gpu_event_query,
        .event_sync = tonn_gpu_event_sync,
        .event_elapsed_ms = tonn_gpu_event_elapsed_ms,
        .event_release = tonn_gpu_event_release,
        .stream_wait_event = tonn_gpu_stream_wait_event,
        .range_reserve = tonn_gpu_range_reserve_probed,
        .range_release = tonn_gpu_range_release,
        .pages_create = tonn_gpu_pages_create,
        .pages_destroy = tonn_gpu_pages_destroy,
        .pages_map = tonn_gpu_pages_map_cleared,
        .pages_unmap = tonn_gpu_pages_unmap,
        .device_borrow = tonn_gpu_device_borrow,
        .stream_borrow = tonn_gpu_stream_borrow,
        .stream_identify = tonn_gpu_stream_identify,
        .stream_return = tonn_gpu_stream_return,
        .stream_check = tonn_gpu_stream_check,
        .peer_describe = tonn_gpu_peer_describe,
        .peer_enable = tonn_gpu_peer_enable,
        .peer_disable = tonn_gpu_peer_disable,
        .copy_rows = tonn_gpu_copy_rows,
        .stream_launch = tonn_gpu_stream_launch,
        .pages_export = tonn_gpu_pages_export,
        .pages_import = tonn_gpu_pages_import,
        .program_build = tonn_gpu_program_build,
        .program_describe = tonn_gpu_program_describe,
        .program_destroy = tonn_gpu_program_destroy,
        .program_run = tonn_gpu_program_run,
#if GPU_HAS_USER_OBJECTS
        .graph_watch = tonn_gpu_graph_watch,
#endif
    };
    return &table;
}
