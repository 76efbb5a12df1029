/* The HIP side of ../gpu/vendor.h. HIP has no contexts to create: making a device current only
 * records its ordinal. */
#include "gpu/vendor.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    VERSION_PER_MAJOR = 10000000,
    VERSION_5_4 = 50400000,
    VERSION_6_2 = 60200000,
    VERSION_7_1 = 70100000,
    VERSION_7_14 = 71400000,
    HSA_LINK_XGMI = 4
};

/* HIP does not notice that its own destructors have run, so a call after them can crash. */
static atomic_bool is_exiting;

static void note_exit(void)
{
    is_exiting = true;
}

/* Exit handlers run in reverse order. This one is added after HIP has started, so it runs before
 * HIP's. */
static void watch_for_exit(void)
{
    (void)atexit(note_exit);
}

tonn_status tonn_vendor_start(const tonn_backend_host *host, int *device_count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (is_exiting)
        return tonn_gpu_unloaded(host);
    hipError_t error = hipGetDeviceCount(device_count);
    tonn_status status = tonn_gpu_check(host, "hipGetDeviceCount", error);
    if (error == hipErrorNoDevice)
        return host->fail(status, "HIP finds no AMD GPU (hipErrorNoDevice); it needs the amdgpu "
                                  "driver, and access to /dev/kfd");
    int version = 0;
    if (status == TONN_OK)
        status = GPU_CALL(host, RuntimeGetVersion, &version);
    if (status != TONN_OK)
        return status;
    /* Struct layouts differ between major versions. */
    if (version / VERSION_PER_MAJOR != HIP_VERSION_MAJOR)
        return host->fail(TONN_UNAVAILABLE,
                          "the HIP runtime has version %d and this plugin was built for %d; "
                          "rebuild it",
                          version / VERSION_PER_MAJOR, HIP_VERSION_MAJOR);
    (void)pthread_once(&once, watch_for_exit);
    return TONN_OK;
}

/* ROCm gives the text that rocminfo prints after "GPU-": 16 hexadecimal digits, or "XX" for every
 * card that has no unique id. The digits become the first half of the UUID. */
static void read_uuid(int ordinal, uint8_t out[sizeof(hipUUID)])
{
    hipUUID uuid;
    if (!GPU_QUIET(DeviceGetUuid, &uuid, ordinal) || memcmp(uuid.bytes, "XX", 2) == 0)
        return;
    char text[sizeof uuid.bytes + 1] = "";
    memcpy(text, uuid.bytes, sizeof uuid.bytes);
    if (strspn(text, "0123456789abcdefABCDEF") < sizeof uuid.bytes) {
        memcpy(out, uuid.bytes, sizeof uuid.bytes);
        return;
    }
    uint64_t id = strtoull(text, NULL, 16);
    for (size_t i = sizeof id; i-- > 0; id >>= 8)
        out[i] = (uint8_t)id;
}

#if HIP_VERSION_MAJOR >= 6
static bool has_virtual_memory(int ordinal)
{
    int supported = 0;
    return GPU_QUIET(DeviceGetAttribute, &supported,
                     hipDeviceAttributeVirtualMemoryManagementSupported, ordinal) &&
           supported;
}
#else
/* HIP 5 has no attribute for it. Where it has only stubs, they succeed but reserve no addresses. */
static bool has_virtual_memory(int ordinal)
{
    enum {
        TRIAL_BYTES = 64 << 20
    };
    (void)ordinal;
    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    bool has_relaxed = GPU_QUIET(ThreadExchangeStreamCaptureMode, &mode);
    void *address = NULL;
    bool is_stub = GPU_QUIET(MemAddressReserve, &address, TRIAL_BYTES, 0, NULL, 0) && !address;
    if (address)
        GPU_QUIET(MemAddressFree, address, TRIAL_BYTES);
    if (has_relaxed)
        GPU_QUIET(ThreadExchangeStreamCaptureMode, &mode);
    return !is_stub;
}
#endif

bool tonn_vendor_describe(int ordinal, const gpu_properties *properties,
                          tonn_driver_device_info *out)
{
    snprintf(out->vendor, sizeof out->vendor, "AMD");
    /* "gfx90a:sramecc+:xnack-" */
    snprintf(out->architecture, sizeof out->architecture, "%.*s",
             (int)strcspn(properties->gcnArchName, ":"), properties->gcnArchName);
    read_uuid(ordinal, out->uuid);
    out->remap_on_request = 1; /* its virtual memory has a record of bugs */
    return has_virtual_memory(ordinal);
}

/* ROCm ignores the RDMA flag. */
bool tonn_vendor_offers_rdma(int ordinal)
{
    (void)ordinal;
    return false;
}

void tonn_vendor_ask_for_rdma(gpu_page_properties *properties)
{
    (void)properties;
}

/* HIP has no attribute for it. A runtime that cannot export says so when it is asked to. */
bool tonn_vendor_offers_descriptors(int ordinal)
{
    (void)ordinal;
    return true;
}

/* ROCm 7 adds CUDA's plural spelling of this member, and keeps the old one. */
void tonn_vendor_ask_for_descriptor(gpu_page_properties *properties)
{
    properties->requestedHandleType = GPU_HANDLE_DESCRIPTOR;
}

/* Before 7.1, ROCm reads the descriptor through the pointer. A runtime whose version is unknown
 * gets the address, which at worst is refused, where a value would crash an old one. */
void *tonn_vendor_import_argument(int *descriptor)
{
    int version = 0;
    bool takes_value = GPU_QUIET(RuntimeGetVersion, &version) && version >= VERSION_7_1;
    return takes_value ? (void *)(intptr_t)*descriptor : descriptor;
}

/* From ROCm 7.0 until 7.14, hipMemSetAccess checks its size against the first mappings of the
 * range, wherever its address lies. */
bool tonn_vendor_mixes_mapping_sizes(void)
{
    int version = 0;
    return HIP_VERSION_MAJOR < 7 ||
           (GPU_QUIET(RuntimeGetVersion, &version) && version >= VERSION_7_14);
}

/* After an unmap, ROCm 7.2 leaves the device file mapped at these host addresses, which keeps the
 * memory in use until the whole range is freed. Mapping an empty reservation over it frees the
 * memory, and later versions do the same. WSL is skipped: it has no such file, and the addresses
 * may not be reserved on the host. */
void tonn_vendor_finish_unmap(gpu_address address, size_t bytes)
{
    if (access("/dev/dxg", F_OK) != 0)
        (void)mmap(address, bytes, PROT_NONE,
                   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

bool tonn_vendor_executables_hold_user_objects(void)
{
    int version = 0;
    return GPU_QUIET(RuntimeGetVersion, &version) && version >= VERSION_6_2;
}

bool tonn_vendor_has_context(int ordinal)
{
    (void)ordinal;
    return true;
}

bool tonn_vendor_free_bytes_without_context(int ordinal, uint64_t *out)
{
    (void)ordinal;
    (void)out;
    return false;
}

tonn_link tonn_vendor_link(int from, int to)
{
    uint32_t type = 0, hops = 0;
    bool is_xgmi =
        GPU_QUIET(ExtGetLinkTypeAndHopCount, from, to, &type, &hops) && type == HSA_LINK_XGMI;
    return is_xgmi ? TONN_LINK_XGMI : TONN_LINK_PCIE;
}

tonn_status tonn_vendor_retain_context(const tonn_backend_host *host, int ordinal, gpu_context *out)
{
    (void)host;
    *out = ordinal;
    return TONN_OK;
}

void tonn_vendor_release_context(int ordinal)
{
    (void)ordinal;
}

tonn_status tonn_vendor_borrow_context(const tonn_backend_host *host, int ordinal,
                                       void *native_context, gpu_context *out)
{
    (void)ordinal;
    (void)native_context;
    (void)out;
    return host->fail(TONN_UNSUPPORTED, "HIP has one context for each device, which all share");
}

void *tonn_vendor_native_context(gpu_context context)
{
    (void)context;
    return NULL;
}

tonn_status tonn_vendor_enter(const tonn_backend_host *host, gpu_context context,
                              gpu_context *previous)
{
    if (is_exiting)
        return tonn_gpu_unloaded(host);
    tonn_status status = GPU_CALL(host, GetDevice, previous);
    return status == TONN_OK && *previous != context ? GPU_CALL(host, SetDevice, context) : status;
}

void tonn_vendor_restore(gpu_context previous)
{
    GPU_QUIET(SetDevice, previous);
}

tonn_status tonn_vendor_set_peer_access(const tonn_backend_host *host, gpu_context peer,
                                        bool wanted, bool *changed)
{
    hipError_t error =
        wanted ? hipDeviceEnablePeerAccess(peer, 0) : hipDeviceDisablePeerAccess(peer);
    *changed = tonn_gpu_clear_error(error);
    if (error == hipErrorPeerAccessAlreadyEnabled || error == hipErrorPeerAccessNotEnabled)
        return TONN_OK;
    return tonn_gpu_check(host, wanted ? "hipDeviceEnablePeerAccess" : "hipDeviceDisablePeerAccess",
                          error);
}

int tonn_vendor_device_at(const void *address)
{
    hipPointerAttribute_t found = {0};
    if (!GPU_QUIET(PointerGetAttributes, &found, address))
        return -1;
#if HIP_VERSION_MAJOR >= 6
    bool on_device = found.type == hipMemoryTypeDevice;
#else
    bool on_device = found.memoryType == hipMemoryTypeDevice;
#endif
    return on_device || found.isManaged ? found.device : -1;
}

bool tonn_vendor_stream_is_in(hipStream_t stream, gpu_context context)
{
    return hipGetStreamDeviceId(stream) == context;
}

typedef struct host_call {
    tonn_host_function function;
    void *user_data;
} host_call;

/* HIP runs a callback even after failed work. The function is skipped then, as on CUDA. */
static void run_call(hipStream_t stream, hipError_t error, void *argument)
{
    (void)stream;
    host_call call = *(host_call *)argument;
    free(argument);
    if (error == hipSuccess)
        call.function(call.user_data);
}

/* This uses hipStreamAddCallback, because HIP 5.2 lacks hipLaunchHostFunc. */
tonn_status tonn_vendor_queue_call(const tonn_backend_host *host, hipStream_t stream,
                                   tonn_host_function function, void *user_data)
{
    host_call *call = malloc(sizeof *call);
    if (!call)
        return tonn_gpu_no_host_memory(host, "a host function");
    *call = (host_call){function, user_data};
    tonn_status status = GPU_CALL(host, StreamAddCallback, stream, run_call, call, 0);
    if (status != TONN_OK)
        free(call);
    return status;
}

/* ROCm 5.2 does not capture such a launch, but runs it at once. 5.3 is not known to do better. */
tonn_status tonn_vendor_check_launch(const tonn_backend_host *host, hipStream_t stream)
{
    int version = 0;
    hipStreamCaptureStatus state = hipStreamCaptureStatusNone;
    if (HIP_VERSION_MAJOR > 5 || (GPU_QUIET(RuntimeGetVersion, &version) && version >= VERSION_5_4))
        return TONN_OK;
    tonn_status status = GPU_CALL(host, StreamIsCapturing, stream, &state);
    if (status == TONN_OK && state != hipStreamCaptureStatusNone)
        return host->fail(TONN_UNSUPPORTED,
                          "capturing a kernel from source needs ROCm 5.4 or later");
    return status;
}
