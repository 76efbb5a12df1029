#include "sending.h"

#include "common/descriptor.h"
#include "common/request.h"
#include "pages.h"
#include "physical.h"

#include <string.h>

static tonn_status no_descriptor(const tonn_driver_device *device)
{
    return device->host->fail(TONN_OUT_OF_HOST_MEMORY, TONN_PLUGIN_NO_DESCRIPTOR, strerror(errno));
}

/* It has a stream to itself, so it waits for no other work and is part of no capture. */
static tonn_status clear(const tonn_backend_host *host, void *address, size_t bytes)
{
    GPU(Stream_t) stream = NULL;
    tonn_status status = GPU_CALL(host, StreamCreateWithFlags, &stream, GPU(StreamNonBlocking));
    if (status != TONN_OK)
        return status;
    status = GPU_CALL(host, MemsetAsync, address, 0, bytes, stream);
    /* The pages are unmapped after a failure, so the fill must be over even then. */
    if (status == TONN_OK && (status = GPU_CALL(host, StreamSynchronize, stream)) != TONN_OK)
        (void)GPU_QUIET(StreamSynchronize, stream);
    (void)GPU_QUIET(StreamDestroy, stream);
    return status;
}

tonn_status tonn_gpu_pages_map_cleared(tonn_driver_device *device, tonn_driver_memory range,
                                       uint64_t offset, size_t count, const uint64_t *pages)
{
    tonn_status status = tonn_gpu_pages_map(device, range, offset, count, pages);
    tonn_gpu_sharing sharing = tonn_gpu_page_sharing(pages[0]);
    if (status != TONN_OK || !sharing.is_shareable || sharing.is_imported)
        return status;
    int cancel_state = tonn_plugin_disable_cancel();
    status = GPU_ON(
        device, clear(device->host, (char *)range.address + offset, count * device->page_bytes));
    tonn_plugin_restore_cancel(cancel_state);
    if (status != TONN_OK)
        (void)tonn_gpu_pages_unmap(device, range, offset, count);
    return status;
}

/* Neither driver has a read-only descriptor, so only the importer's mapping is. */
tonn_status tonn_gpu_pages_export(tonn_driver_device *device, uint64_t page, bool is_read_only,
                                  int *descriptor)
{
    (void)is_read_only;
    tonn_gpu_sharing sharing = tonn_gpu_page_sharing(page);
    if (sharing.is_imported) {
        *descriptor = tonn_plugin_copy_descriptor(sharing.descriptor);
        return *descriptor < 0 ? no_descriptor(device) : TONN_OK;
    }
    int exported = -1;
    tonn_status status =
        GPU_ON(device, GPU_DRIVER_CALL(device->host, MemExportToShareableHandle, &exported,
                                       tonn_gpu_page_handle(page), GPU_HANDLE_DESCRIPTOR, 0));
    if (status != TONN_OK)
        return status;
    if (exported < 0)
        return device->host->fail(TONN_UNSUPPORTED,
                                  "this " GPU_TITLE " runtime cannot export memory; update it");
    *descriptor = tonn_plugin_own_descriptor(exported);
    return *descriptor < 0 ? no_descriptor(device) : TONN_OK;
}

static tonn_status import(tonn_driver_device *device, size_t bytes, tonn_gpu_sharing sharing,
                          uint64_t *page)
{
    gpu_page handle = 0;
    tonn_status status =
        GPU_DRIVER_CALL(device->host, MemImportFromShareableHandle, &handle,
                        tonn_vendor_import_argument(&sharing.descriptor), GPU_HANDLE_DESCRIPTOR);
    if (status == TONN_OK &&
        (status = tonn_gpu_page_adopt(device, handle, bytes, sharing, page)) != TONN_OK)
        (void)GPU_DRIVER_QUIET(MemRelease, handle);
    return status;
}

tonn_status tonn_gpu_pages_import(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request, int descriptor,
                                  uint64_t *pages)
{
    tonn_status status = tonn_plugin_check_flags(device->host, request,
                                                 TONN_REQUEST_SHAREABLE | TONN_REQUEST_READ_ONLY);
    if (status != TONN_OK)
        return status;
    const tonn_gpu_sharing sharing = {.is_shareable = true,
                                      .is_imported = true,
                                      .is_read_only = request->flags & TONN_REQUEST_READ_ONLY,
                                      .descriptor = tonn_plugin_copy_descriptor(descriptor)};
    if (sharing.descriptor < 0)
        return no_descriptor(device);
    if ((status = GPU_ON(device, import(device, request->bytes, sharing, pages))) != TONN_OK) {
        tonn_plugin_close(sharing.descriptor);
        return status;
    }
    for (size_t i = 1; i < request->bytes / device->page_bytes; i++)
        pages[i] = pages[0];
    return TONN_OK;
}
