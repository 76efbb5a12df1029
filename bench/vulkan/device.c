#include "device.h"

#include <stdio.h>
#include <stdlib.h>

#include "support.h"

tonn_context *vulkan_open(const tonn_vulkan_context **handles)
{
    tonn_context *context;
    void *native;
    const char *device = getenv("BENCH_VULKAN_DEVICE");
    char options[128];
    snprintf(options, sizeof options, "environment=off;backend=vulkan;devices=%s",
             device ? device : "0");
    must(tonn_open(options, &context));
    must(tonn_device_native(tonn_device_at(context, 0), NULL, &native));
    *handles = native;
    return context;
}
