#include "device.h"

#include "support.h"

tonn_context *vulkan_open(const tonn_vulkan_context **handles)
{
    tonn_context *context;
    void *native;
    must(tonn_open("environment=off;backend=vulkan", &context));
    must(tonn_device_native(tonn_device_at(context, 0), NULL, &native));
    *handles = native;
    return context;
}
