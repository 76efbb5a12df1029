#include "driver.h"

#include "common/process.h"
#include "device.h"
#include "event.h"
#include "page_probe.h"
#include "peers.h"
#include "physical.h"
#include "stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT_BYTES = 256
};

tonn_status tonn_gpu_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count)
{
    int count = 0;
    if (tonn_plugin_check_process(host) != TONN_OK || tonn_vendor_start(host, &count) != TONN_OK)
        return TONN_UNAVAILABLE;
    tonn_plugin_note_process();
    tonn_driver *driver = calloc(1, sizeof *driver + (size_t)count * sizeof driver->devices[0]);
    if (!driver)
        return tonn_gpu_no_host_memory(host, "the list of devices");
    driver->device_count = count;
    for (int i = 0; i < count; i++)
        driver->devices[i] = (tonn_driver_device){.host = host,
                                                  .ordinal = i,
                                                  .device_count = count,
                                                  .pages_lock = PTHREAD_MUTEX_INITIALIZER,
                                                  .physicals_lock = PTHREAD_MUTEX_INITIALIZER,
                                                  .spares_lock = PTHREAD_MUTEX_INITIALIZER};
    *out = driver;
    *device_count = (size_t)count;
    return TONN_OK;
}

void tonn_gpu_close(tonn_driver *driver)
{
    for (int i = 0; i < driver->device_count; i++) {
        pthread_mutex_destroy(&driver->devices[i].pages_lock);
        pthread_mutex_destroy(&driver->devices[i].physicals_lock);
        pthread_mutex_destroy(&driver->devices[i].spares_lock);
    }
    free(driver);
}

static void read_pci_address(int ordinal, tonn_driver_device_info *out)
{
    char text[32] = "";
    if (!GPU_QUIET(DeviceGetPCIBusId, text, (int)sizeof text - 1, ordinal) ||
        strlen(text) >= sizeof out->pci_address)
        return;
    for (size_t i = 0; text[i]; i++)
        out->pci_address[i] = (char)(text[i] >= 'A' && text[i] <= 'F' ? text[i] | 0x20 : text[i]);
}

tonn_status tonn_gpu_device_describe(tonn_driver *driver, size_t ordinal,
                                     tonn_driver_device_info *out)
{
    tonn_driver_device *device = &driver->devices[ordinal];
    gpu_properties properties = {0};
    tonn_status status = GPU_CALL(device->host, GetDeviceProperties, &properties, device->ordinal);
    if (status != TONN_OK)
        return status;
    snprintf(out->name, sizeof out->name, "%.255s", properties.name);
    read_pci_address(device->ordinal, out);
    if (tonn_vendor_describe(device->ordinal, &properties, out))
        device->page_bytes = tonn_gpu_page_bytes(device->ordinal);
    if (device->page_bytes && tonn_vendor_offers_rdma(device->ordinal))
        device->rdma = GPU_RDMA_OFFERED;
    device->mixes_mapping_sizes = tonn_vendor_mixes_mapping_sizes();
    device->longest_pitch_bytes = properties.memPitch;
    out->total_bytes = out->largest_allocation_bytes = properties.totalGlobalMem;
    out->alignment_bytes = ALIGNMENT_BYTES;
    out->page_bytes = device->page_bytes;
    out->type = TONN_DEVICE_GPU;
    out->dlpack_type = GPU_DLPACK_TYPE;
    out->unified_memory = device->is_integrated = properties.integrated != 0;
    out->free_is_limit = GPU_FREE_IS_LIMIT;
    out->capabilities = TONN_CAN_POINT | TONN_CAN_DEFER | TONN_CAN_SHARE_EVENTS |
                        (properties.managedMemory ? TONN_CAN_MANAGE : 0U) |
                        (device->page_bytes ? TONN_CAN_REMAP : 0U);
    if (device->page_bytes && tonn_vendor_offers_descriptors(device->ordinal))
        out->capabilities |= TONN_CAN_SEND;
    return TONN_OK;
}

static tonn_status free_bytes_in(const tonn_backend_host *host, gpu_context context, uint64_t *out)
{
    size_t free_bytes = 0, total_bytes = 0;
    if (!tonn_gpu_enter(host, context))
        return tonn_gpu_enter_status();
    tonn_status status = tonn_gpu_leave(GPU_CALL(host, MemGetInfo, &free_bytes, &total_bytes));
    *out = free_bytes;
    return status;
}

tonn_status tonn_gpu_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out)
{
    const tonn_driver_device *device = &driver->devices[ordinal];
    const tonn_backend_host *host = device->host;
    if (device->is_open)
        return free_bytes_in(host, device->context, out);
    if (!tonn_vendor_has_context(device->ordinal))
        return tonn_vendor_free_bytes_without_context(device->ordinal, out)
                   ? TONN_OK
                   : host->fail(TONN_UNSUPPORTED, "asking for free memory would create a context");
    gpu_context context;
    tonn_status status = tonn_vendor_retain_context(host, device->ordinal, &context);
    if (status != TONN_OK)
        return status;
    status = free_bytes_in(host, context, out);
    tonn_vendor_release_context(device->ordinal);
    return status;
}

/* With a NULL `native_context`, this uses the device's primary context. */
static tonn_status open_in(tonn_driver_device *device, void *native_context,
                           tonn_driver_device **out)
{
    const tonn_backend_host *host = device->host;
    tonn_gpu_peer *peers = calloc((size_t)device->device_count, sizeof *peers);
    if (!peers)
        return tonn_gpu_no_host_memory(host, "an open device");
    tonn_status status =
        native_context
            ? tonn_vendor_borrow_context(host, device->ordinal, native_context, &device->context)
            : tonn_vendor_retain_context(host, device->ordinal, &device->context);
    if (status != TONN_OK) {
        free(peers);
        return status;
    }
    device->peers = peers;
    device->is_borrowed = native_context != NULL;
    device->is_open = true;
    status = tonn_gpu_probe_pages(device);
    if (status == TONN_OK)
        *out = device;
    else
        tonn_gpu_device_close(device);
    return status;
}

tonn_status tonn_gpu_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    return open_in(&driver->devices[ordinal], NULL, out);
}

tonn_status tonn_gpu_device_borrow(tonn_driver *driver, size_t ordinal, void *native_context,
                                   tonn_driver_device **out)
{
    return open_in(&driver->devices[ordinal], native_context, out);
}

void tonn_gpu_device_close(tonn_driver_device *device)
{
    tonn_gpu_events_drop_spares(device);
    tonn_gpu_streams_drop_spares(device);
    tonn_gpu_peers_release(device);
    tonn_gpu_pages_abandon(device);
    device->is_open = false;
    free(device->peers);
    if (!device->is_borrowed)
        tonn_vendor_release_context(device->ordinal);
}

void *tonn_gpu_device_native(tonn_driver *driver, size_t ordinal)
{
    return (void *)(intptr_t)driver->devices[ordinal].ordinal;
}

void *tonn_gpu_device_context(tonn_driver_device *device)
{
    return tonn_vendor_native_context(device->context);
}
