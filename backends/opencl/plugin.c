/* The OpenCL plugin: any vendor's devices, through the ICD loader and the 1.2 API. */
#include "alias.h"
#include "device.h"
#include "driver.h"
#include "event.h"
#include "launch.h"
#include "memory.h"
#include "program.h"
#include "stream.h"
#include "work.h"

const tonn_backend *tonn_backend_entry(void)
{
    static const tonn_backend table = {
        .struct_size = sizeof table,
        .abi_version = TONN_BACKEND_ABI_VERSION,
        .flags = TONN_BACKEND_PORTABLE,
        .open = tonn_cl_open,
        .close = tonn_cl_close,
        .device_describe = tonn_cl_device_describe,
        .device_free_bytes = tonn_cl_device_free_bytes,
        .device_open = tonn_cl_device_open,
        .device_close = tonn_cl_device_close,
        .device_native = tonn_cl_device_native,
        .device_context = tonn_cl_device_context,
        .memory_alloc = tonn_cl_memory_alloc,
        .memory_free = tonn_cl_memory_free,
        .memory_check = tonn_cl_memory_check,
        .stream_create = tonn_cl_stream_create,
        .stream_destroy = tonn_cl_stream_destroy,
        .stream_sync = tonn_cl_stream_sync,
        .stream_native = tonn_cl_stream_native,
        .write = tonn_cl_write,
        .read = tonn_cl_read,
        .copy = tonn_cl_copy,
        .fill = tonn_cl_fill,
        .call = tonn_cl_call,
        .event_record = tonn_cl_event_record,
        .event_query = tonn_cl_event_query,
        .event_sync = tonn_cl_event_sync,
        .event_elapsed_ms = tonn_cl_event_elapsed_ms,
        .event_release = tonn_cl_event_release,
        .stream_wait_event = tonn_cl_stream_wait_event,
        .gate_create = tonn_cl_gate_create,
        .gate_open = tonn_cl_gate_open,
        .device_borrow = tonn_cl_device_borrow,
        .stream_borrow = tonn_cl_stream_borrow,
        .stream_return = tonn_cl_stream_destroy,
        .copy_rows = tonn_cl_copy_rows,
        .stream_launch = tonn_cl_stream_launch,
        .alias_create = tonn_cl_alias_create,
        .alias_release = tonn_cl_alias_release,
        .program_build = tonn_cl_program_build,
        .program_describe = tonn_cl_program_describe,
        .program_destroy = tonn_cl_program_destroy,
        .program_run = tonn_cl_program_run,
    };
    return &table;
}
