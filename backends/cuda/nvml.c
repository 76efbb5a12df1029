/* NVML's functions are declared here, because not every toolkit has its header. */
#include "nvml.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    SUCCESS = 0,
    P2P_BY_NVLINK = 2,
    P2P_POSSIBLE = 0
};

typedef struct memory_figures {
    unsigned long long total_bytes;
    unsigned long long free_bytes;
    unsigned long long used_bytes;
} memory_figures;

static struct {
    bool is_ready;
    int (*init)(void);
    int (*find)(const char *uuid, void **device);
    int (*memory)(void *device, memory_figures *out);
    int (*p2p_status)(void *from, void *to, int capability, int *out);
} nvml;

static bool fetch(void *library, const char *symbol, void *member)
{
    void *address = dlsym(library, symbol);
    memcpy(member, &address, sizeof address);
    return address != NULL;
}

/* NVML is never shut down, because starting it again can take a second. */
static void load(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    nvml.is_ready = library && fetch(library, "nvmlInit_v2", &nvml.init) &&
                    fetch(library, "nvmlDeviceGetHandleByUUID", &nvml.find) &&
                    fetch(library, "nvmlDeviceGetMemoryInfo", &nvml.memory) &&
                    fetch(library, "nvmlDeviceGetP2PStatus", &nvml.p2p_status) &&
                    nvml.init() == SUCCESS;
}

static bool find(const struct cudaDeviceProp *device, void **out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, load) != 0 || !nvml.is_ready)
        return false;
    char uuid[48] = "GPU";
    char *at = uuid + strlen(uuid);
    for (size_t i = 0; i < sizeof device->uuid.bytes; i++) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10)
            *at++ = '-';
        at += snprintf(at, 3, "%02x", (unsigned char)device->uuid.bytes[i]);
    }
    if (nvml.find(uuid, out) == SUCCESS)
        return true;
    uuid[0] = 'M', uuid[1] = 'I', uuid[2] = 'G'; /* a partition */
    return nvml.find(uuid, out) == SUCCESS;
}

bool tonn_nvml_free_bytes(const struct cudaDeviceProp *device, uint64_t *out)
{
    void *handle = NULL;
    memory_figures figures = {0};
    /* If NVML reports far more memory than CUDA does, CUDA has a MIG partition and NVML is
     * describing the whole card. */
    if (!find(device, &handle) || nvml.memory(handle, &figures) != SUCCESS ||
        figures.total_bytes > device->totalGlobalMem + device->totalGlobalMem / 2)
        return false;
    *out =
        figures.free_bytes < device->totalGlobalMem ? figures.free_bytes : device->totalGlobalMem;
    return true;
}

bool tonn_nvml_has_nvlink(const struct cudaDeviceProp *from, const struct cudaDeviceProp *to,
                          bool *out)
{
    void *from_handle = NULL, *to_handle = NULL;
    int status = -1;
    if (!find(from, &from_handle) || !find(to, &to_handle) ||
        nvml.p2p_status(from_handle, to_handle, P2P_BY_NVLINK, &status) != SUCCESS)
        return false;
    *out = status == P2P_POSSIBLE;
    return true;
}
