/* NVML, as far as free memory and link kinds go. It describes the CUDA stand-in's machine, and
 * makes no context. The toolkit's nvml.h is not always installed, so the declarations are here. */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "standins/standin.h"

enum {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_FOUND = 6
};

enum {
    CAPABILITY_NVLINK = 2, /* of nvmlGpuP2PCapsIndex_t */
    STATUS_OK = 0,         /* of nvmlGpuP2PStatus_t */
    STATUS_NOT_SUPPORTED = 5
};

enum {
    FIRST_HANDLE = 0x1000
};

typedef struct memory_figures {
    unsigned long long total, free, used;
} memory_figures;

#pragma GCC visibility push(default)
int nvmlInit_v2(void);
int nvmlShutdown(void);
int nvmlDeviceGetHandleByUUID(const char *uuid, void **out);
int nvmlDeviceGetMemoryInfo(void *handle, memory_figures *out);
int nvmlDeviceGetP2PStatus(void *first, void *second, int capability, int *out);
#pragma GCC visibility pop

static atomic_int user_count;

int nvmlInit_v2(void)
{
    user_count++;
    return SUCCESS;
}

int nvmlShutdown(void)
{
    if (user_count == 0)
        return UNINITIALIZED;
    user_count--;
    return SUCCESS;
}

static int ordinal_of(const void *handle)
{
    return (int)((intptr_t)handle - FIRST_HANDLE);
}

static int describe(const void *handle, standin_device *out)
{
    if (user_count == 0)
        return UNINITIALIZED;
    return standin_cuda()->describe(ordinal_of(handle), out) ? SUCCESS : INVALID_ARGUMENT;
}

static bool has_uuid(const standin_device *device, const char *uuid)
{
    char text[48] = "GPU";
    for (size_t i = 0; i < sizeof device->uuid; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        size_t length = strlen(text);
        snprintf(text + length, sizeof text - length, "%s%02x", starts_group ? "-" : "",
                 device->uuid[i]);
    }
    return strcmp(text, uuid) == 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **out)
{
    if (user_count == 0)
        return UNINITIALIZED;
    if (!uuid || !out)
        return INVALID_ARGUMENT;
    standin_device device;
    for (int i = 0; standin_cuda()->describe(i, &device); i++)
        if (has_uuid(&device, uuid)) {
            *out = (void *)(intptr_t)(FIRST_HANDLE + i);
            return SUCCESS;
        }
    return NOT_FOUND;
}

int nvmlDeviceGetMemoryInfo(void *handle, memory_figures *out)
{
    standin_device device;
    int code = out ? describe(handle, &device) : INVALID_ARGUMENT;
    if (code == SUCCESS)
        *out = (memory_figures){device.total_bytes, device.free_bytes,
                                device.total_bytes - device.free_bytes};
    return code;
}

int nvmlDeviceGetP2PStatus(void *first, void *second, int capability, int *out)
{
    standin_device from, to;
    int code = out && capability == CAPABILITY_NVLINK ? describe(first, &from) : INVALID_ARGUMENT;
    if (code == SUCCESS)
        code = describe(second, &to);
    if (code == SUCCESS)
        *out = from.fast_links >> ordinal_of(second) & 1 ? STATUS_OK : STATUS_NOT_SUPPORTED;
    return code;
}
