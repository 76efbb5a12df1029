/* The calls on devices and memory that the two runtimes have in common. */
#include <stdio.h>

#include "standins/api/api.h"
#include "standins/machine/capture.h"
#include "standins/machine/memory.h"
#include "standins/machine/pools.h"
#include "standins/machine/streams.h"
#include "standins/machine/transfers.h"

typedef enum GPU(MemPoolAttr) pool_attribute;
typedef enum GPU(DeviceP2PAttr) link_attribute;

gpu_error remember(int code)
{
    /* CUDA does not keep "not ready" as the last error, but HIP does. */
    if (code && (FOR_HIP || code != NOT_READY))
        this_thread.last_error = code;
    return (gpu_error)code;
}

int give_int(int *out, int value)
{
    if (out)
        *out = value;
    return out ? OK : INVALID_VALUE;
}

int give_size(size_t *out, size_t value)
{
    if (out)
        *out = value;
    return out ? OK : INVALID_VALUE;
}

int check_pair(int from, int to)
{
    return is_device(from) && is_device(to) && from != to ? OK : INVALID_DEVICE;
}

/* A sticky error cannot be cleared. */
static int last_error(bool clear)
{
    int code = this_thread.last_error;
    const context *c = context_current();
    if (clear && !(c && c->fault == code))
        this_thread.last_error = OK;
    return code;
}

gpu_error GPU(GetLastError)(void)
{
    return (gpu_error)MACHINE_CALL(__func__, NEEDS_NOTHING, last_error(true));
}

gpu_error GPU(PeekAtLastError)(void)
{
    return (gpu_error)MACHINE_CALL(__func__, NEEDS_NOTHING, last_error(false));
}

gpu_error GPU(DriverGetVersion)(int *version)
{
    return RUNTIME_CALL(NEEDS_NOTHING, give_int(version, settings.version));
}

gpu_error GPU(RuntimeGetVersion)(int *version)
{
    return RUNTIME_CALL(NEEDS_NOTHING, give_int(version, settings.version));
}

gpu_error GPU(GetDeviceCount)(int *count)
{
    return RUNTIME_CALL(NEEDS_DEVICES, give_int(count, settings.device_count));
}

gpu_error GPU(GetDevice)(int *device)
{
    return RUNTIME_CALL(NEEDS_DEVICES, give_int(device, device_current()));
}

gpu_error GPU(SetDevice)(int device)
{
    return RUNTIME_CALL(NEEDS_DEVICES, device_set(device));
}

gpu_error GPU(DeviceSynchronize)(void)
{
    return RUNTIME_CALL(NEEDS_CONTEXT, streams_sync_all());
}

static int pci_address(char *text, int capacity, int device)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    if (!text || capacity <= 0)
        return INVALID_VALUE;
    /* CUDA writes capitals. */
    int length = snprintf(text, (size_t)capacity, GPU_EITHER("0000:%02X:00.0", "0000:%02x:00.0"),
                          settings.pci_buses[device]);
    return length < capacity ? OK : INVALID_VALUE;
}

gpu_error GPU(DeviceGetPCIBusId)(char *text, int capacity, int device)
{
    return RUNTIME_CALL(NEEDS_DEVICES, pci_address(text, capacity, device));
}

static int can_access(int *out, int from, int to)
{
    return is_device(from) && is_device(to) ? give_int(out, has_pair(settings.peers, from, to))
                                            : INVALID_DEVICE;
}

gpu_error GPU(DeviceCanAccessPeer)(int *out, int from, int to)
{
    return RUNTIME_CALL(NEEDS_DEVICES, can_access(out, from, to));
}

static int describe_link(int *out, link_attribute attribute, int from, int to)
{
    if (check_pair(from, to))
        return INVALID_DEVICE;
    bool access = has_pair(settings.peers, from, to);
    bool fast = access && has_pair(settings.fast_links, from, to);
    if (attribute == GPU(DevP2PAttrAccessSupported))
        return give_int(out, access);
    if (attribute == GPU(DevP2PAttrNativeAtomicSupported))
        return give_int(out, fast);
    /* A rank orders one machine's links, and says nothing of their kind. */
    return attribute == GPU(DevP2PAttrPerformanceRank) ? give_int(out, 0) : INVALID_VALUE;
}

gpu_error GPU(DeviceGetP2PAttribute)(int *out, link_attribute attribute, int from, int to)
{
    return RUNTIME_CALL(NEEDS_DEVICES, describe_link(out, attribute, from, to));
}

gpu_error GPU(DeviceEnablePeerAccess)(int device, unsigned flags)
{
    return RUNTIME_CALL(NEEDS_CONTEXT | UNSAFE, peer_enable_device(device, flags));
}

gpu_error GPU(DeviceDisablePeerAccess)(int device)
{
    return RUNTIME_CALL(NEEDS_CONTEXT | UNSAFE,
                        is_device(device) ? peer_disable(context_primary(device)) : INVALID_DEVICE);
}

static int memory_figures(size_t *free_bytes, size_t *total_bytes)
{
    give_size(free_bytes, device_free_bytes(device_current()));
    give_size(total_bytes, settings.total_bytes[device_current()]);
    return OK;
}

gpu_error GPU(MemGetInfo)(size_t *free_bytes, size_t *total_bytes)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, memory_figures(free_bytes, total_bytes));
}

gpu_error GPU(Malloc)(void **out, size_t bytes)
{
    return RUNTIME_CALL(NEEDS_CONTEXT | UNSAFE, memory_alloc(BLOCK_DEVICE, bytes, out));
}

gpu_error GPU(MallocManaged)(void **out, size_t bytes, unsigned flags)
{
    bool known = flags == GPU(MemAttachGlobal) || flags == GPU(MemAttachHost);
    return RUNTIME_CALL(NEEDS_CONTEXT | UNSAFE,
                        known ? memory_alloc(BLOCK_MANAGED, bytes, out) : INVALID_VALUE);
}

gpu_error GPU(Free)(void *address)
{
    return RUNTIME_CALL(NEEDS_RUNTIME | UNSAFE, memory_free(address, false));
}

gpu_error GPU_EITHER(cudaHostAlloc, hipHostMalloc)(void **out, size_t bytes, unsigned flags)
{
    /* Portable, mapped and write-combined; HIP has more in the top bits. */
    bool known = !(flags & ~GPU_EITHER(0x7U, 0xe0000007U));
    return RUNTIME_CALL(NEEDS_CONTEXT | UNSAFE,
                        known ? memory_alloc(BLOCK_PINNED, bytes, out) : INVALID_VALUE);
}

gpu_error GPU_EITHER(cudaFreeHost, hipHostFree)(void *address)
{
    return RUNTIME_CALL(NEEDS_RUNTIME | UNSAFE, memory_free(address, true));
}

gpu_error GPU(Memcpy)(void *dst, const void *src, size_t bytes, gpu_copy_kind kind)
{
    return RUNTIME_CALL(NEEDS_CONTEXT | UNSAFE,
                        transfer_copy(NULL, dst, src, bytes, (int)kind, true));
}

gpu_error GPU(MemcpyAsync)(void *dst, const void *src, size_t bytes, gpu_copy_kind kind,
                           gpu_stream s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, transfer_copy(s, dst, src, bytes, (int)kind, false));
}

static int copy_rows(gpu_stream s, char *dst, size_t dst_pitch, const char *src, size_t src_pitch,
                     size_t width, size_t height, gpu_copy_kind kind)
{
    if (width > dst_pitch || width > src_pitch || dst_pitch > LONGEST_PITCH ||
        src_pitch > LONGEST_PITCH)
        return capture_refuse(s, GPU(ErrorInvalidPitchValue));
    if (vendor.rows_stay_in_mapping && height &&
        (memory_leaves_mapping(dst, (height - 1) * dst_pitch + width) ||
         memory_leaves_mapping(src, (height - 1) * src_pitch + width)))
        return INVALID_VALUE;
    int code = OK;
    for (size_t row = 0; !code && row < height; row++)
        code =
            transfer_copy(s, dst + row * dst_pitch, src + row * src_pitch, width, (int)kind, false);
    return code;
}

gpu_error GPU(Memcpy2DAsync)(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                             size_t height, gpu_copy_kind kind, gpu_stream s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, copy_rows(s, dst, dpitch, src, spitch, width, height, kind));
}

gpu_error GPU(MemsetAsync)(void *dst, int value, size_t bytes, gpu_stream s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, transfer_fill(s, dst, (uint32_t)value, 1, bytes));
}

gpu_error GPU(MallocAsync)(void **out, size_t bytes, gpu_stream s)
{
    return RUNTIME_CALL(NEEDS_CONTEXT, pool_alloc(s, bytes, out));
}

gpu_error GPU(FreeAsync)(void *address, gpu_stream s)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, pool_free(s, address));
}

gpu_error GPU(DeviceGetDefaultMemPool)(gpu_pool *out, int device)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, pool_of_device(device, (void **)out));
}

gpu_error GPU(MemPoolGetAttribute)(gpu_pool pool, pool_attribute attribute, void *value)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, pool_get(pool, (int)attribute, value));
}

gpu_error GPU(MemPoolSetAttribute)(gpu_pool pool, pool_attribute attribute, void *value)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, pool_set(pool, (int)attribute, value));
}

gpu_error GPU(MemPoolTrimTo)(gpu_pool pool, size_t keep_bytes)
{
    return RUNTIME_CALL(NEEDS_RUNTIME, pool_trim(pool, keep_bytes));
}
