/* Injected failures, and the calls that the layer takes over only to fail them. */
#include <string.h>

#include "state.h"

static const char *const functions[] = {"CreateInstance",
                                        "EnumeratePhysicalDevices",
                                        "EnumerateDeviceExtensionProperties",
                                        "CreateDevice",
                                        "AllocateMemory",
                                        "MapMemory",
                                        "FlushMappedMemoryRanges",
                                        "InvalidateMappedMemoryRanges",
                                        "GetMemoryHostPointerPropertiesEXT",
                                        "CreateBuffer",
                                        "BindBufferMemory",
                                        "CreateSemaphore",
                                        "SignalSemaphore",
                                        "WaitSemaphores",
                                        "GetSemaphoreCounterValue",
                                        "CreateFence",
                                        "ResetFences",
                                        "WaitForFences",
                                        "GetFenceStatus",
                                        "CreateCommandPool",
                                        "ResetCommandPool",
                                        "AllocateCommandBuffers",
                                        "ResetCommandBuffer",
                                        "BeginCommandBuffer",
                                        "EndCommandBuffer",
                                        "CreateQueryPool",
                                        "GetQueryPoolResults",
                                        "QueueSubmit",
                                        "QueueSubmit2",
                                        "QueueBindSparse",
                                        "QueueWaitIdle",
                                        "DeviceWaitIdle"};

static pthread_mutex_t plan_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const char *function;
    uint64_t calls_left;
    VkResult result;
    _Atomic bool has_failed;
} plan;

const char *layer_function(size_t index)
{
    return index < sizeof functions / sizeof *functions ? functions[index] : NULL;
}

void layer_fail(const char *function, uint64_t nth, VkResult result)
{
    pthread_mutex_lock(&plan_lock);
    plan.function = function;
    plan.calls_left = nth;
    plan.result = result;
    plan.has_failed = false;
    pthread_mutex_unlock(&plan_lock);
}

bool layer_has_failed(void)
{
    return plan.has_failed;
}

void layer_lose_devices(void)
{
    pthread_mutex_lock(&layer_lock);
    objects_visit("Device", queues_lose, NULL);
    pthread_mutex_unlock(&layer_lock);
}

VkResult fault(const char *function)
{
    pthread_mutex_lock(&plan_lock);
    bool is_due = plan.calls_left && strcmp(plan.function, function) == 0 && --plan.calls_left == 0;
    VkResult result = is_due ? plan.result : VK_SUCCESS;
    if (is_due)
        plan.has_failed = true;
    pthread_mutex_unlock(&plan_lock);
    if (result == VK_ERROR_DEVICE_LOST)
        layer_lose_devices();
    return result;
}

static bool is_lost(VkDevice device)
{
    return object_of(device)->device.is_lost;
}

#define PASS(name, parameters, ...)                                                                \
    VkResult layer_##name parameters                                                               \
    {                                                                                              \
        FAIL_IF_DUE();                                                                             \
        return next.name(__VA_ARGS__);                                                             \
    }

#define ASK(name, parameters, ...)                                                                 \
    VkResult layer_##name parameters                                                               \
    {                                                                                              \
        FAIL_IF_DUE();                                                                             \
        return is_lost(device) ? VK_ERROR_DEVICE_LOST : next.name(__VA_ARGS__);                    \
    }

/* Waits in slices, so that the loss of the device ends it. */
#define WAIT(name, parameters, ...)                                                                \
    VkResult layer_##name parameters                                                               \
    {                                                                                              \
        FAIL_IF_DUE();                                                                             \
        for (; !is_lost(device); timeout -= SLICE_NS) {                                            \
            VkResult result = next.name(__VA_ARGS__, timeout < SLICE_NS ? timeout : SLICE_NS);     \
            if (result != VK_TIMEOUT || timeout <= SLICE_NS)                                       \
                return result;                                                                     \
        }                                                                                          \
        return VK_ERROR_DEVICE_LOST;                                                               \
    }

PASS(EnumeratePhysicalDevices, (VkInstance instance, uint32_t *count, VkPhysicalDevice *out),
     instance, count, out)
PASS(ResetFences, (VkDevice device, uint32_t count, const VkFence *fences), device, count, fences)
PASS(ResetCommandPool, (VkDevice device, VkCommandPool pool, VkCommandPoolResetFlags flags), device,
     pool, flags)
PASS(AllocateCommandBuffers,
     (VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *out), device, info,
     out)
PASS(ResetCommandBuffer, (VkCommandBuffer commands, VkCommandBufferResetFlags flags), commands,
     flags)
PASS(BeginCommandBuffer, (VkCommandBuffer commands, const VkCommandBufferBeginInfo *info), commands,
     info)
PASS(EndCommandBuffer, (VkCommandBuffer commands), commands)

ASK(GetSemaphoreCounterValue, (VkDevice device, VkSemaphore semaphore, uint64_t *out), device,
    semaphore, out)
ASK(GetFenceStatus, (VkDevice device, VkFence fence), device, fence)
ASK(GetQueryPoolResults,
    (VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t bytes, void *out,
     VkDeviceSize stride, VkQueryResultFlags flags),
    device, pool, first, count, bytes, out, stride, flags)

WAIT(WaitSemaphores, (VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout), device,
     info)
WAIT(WaitForFences,
     (VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout),
     device, count, fences, all)
