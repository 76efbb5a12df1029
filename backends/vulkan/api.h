/* How this plugin calls Vulkan: through a device's own entry points, never once the process is
 * exiting, and with each error kept beside the name of its call. */
#ifndef TONN_VULKAN_API_H
#define TONN_VULKAN_API_H

#include <pthread.h>
#include <stdatomic.h>
#include <tonnage/backend.h>
#include <vulkan/vulkan.h>

#define TONN_VK_FUNCTIONS(X)                                                                       \
    X(vkAllocateCommandBuffers)                                                                    \
    X(vkAllocateMemory)                                                                            \
    X(vkBeginCommandBuffer)                                                                        \
    X(vkBindBufferMemory)                                                                          \
    X(vkCmdCopyBuffer)                                                                             \
    X(vkCmdCopyQueryPoolResults)                                                                   \
    X(vkCmdFillBuffer)                                                                             \
    X(vkCmdPipelineBarrier)                                                                        \
    X(vkCmdResetQueryPool)                                                                         \
    X(vkCmdUpdateBuffer)                                                                           \
    X(vkCmdWriteTimestamp)                                                                         \
    X(vkCreateBuffer)                                                                              \
    X(vkCreateCommandPool)                                                                         \
    X(vkCreateQueryPool)                                                                           \
    X(vkCreateSemaphore)                                                                           \
    X(vkDestroyBuffer)                                                                             \
    X(vkDestroyCommandPool)                                                                        \
    X(vkDestroyQueryPool)                                                                          \
    X(vkDestroySemaphore)                                                                          \
    X(vkEndCommandBuffer)                                                                          \
    X(vkFreeMemory)                                                                                \
    X(vkGetBufferDeviceAddress)                                                                    \
    X(vkGetBufferMemoryRequirements)                                                               \
    X(vkGetDeviceQueue)                                                                            \
    X(vkGetSemaphoreCounterValue)                                                                  \
    X(vkMapMemory)                                                                                 \
    X(vkQueueBindSparse)                                                                           \
    X(vkQueueSubmit)                                                                               \
    X(vkResetCommandPool)                                                                          \
    X(vkWaitSemaphores)

/* An error is a value, because queued work fails on one thread and is reported on another. */
typedef struct {
    VkResult result;  /* VK_SUCCESS if there is none */
    const char *call; /* NULL if the plugin's own allocation failed */
} tonn_vk_error;

#define TONN_VK_OK ((tonn_vk_error){VK_SUCCESS, NULL})
#define TONN_VK_NO_HOST_MEMORY ((tonn_vk_error){VK_ERROR_OUT_OF_HOST_MEMORY, NULL})
/* The result of a call that was not made, since the process is exiting. */
#define TONN_VK_EXITING VK_RESULT_MAX_ENUM

typedef struct {
    const tonn_backend_host *host;
    VkDevice device;
    _Atomic(const char *) lost_in; /* the first call that found the device lost, or NULL */
#define TONN_VK_MEMBER(name) PFN_##name name;
    TONN_VK_FUNCTIONS(TONN_VK_MEMBER)
#undef TONN_VK_MEMBER
} tonn_vk_api;

/* Returns the name of a function that the device lacks, or NULL. */
const char *tonn_vk_api_load(tonn_vk_api *api, const tonn_backend_host *host, VkDevice device);

/* Call this after the driver has loaded, so that at exit the plugin stops before the driver does.
 * False if the host has no memory for that. */
bool tonn_vk_watch_exit(void);

/* Call these around calls to the driver. They nest, disable cancellation, and delay the process's
 * exit. If tonn_vk_enter returns false, make no call, but leave all the same. */
bool tonn_vk_enter(void);
void tonn_vk_leave(void);

/* Leaves, and notes a lost device. `api` may be NULL. */
tonn_vk_error tonn_vk_leave_with(tonn_vk_api *api, const char *call, VkResult result);

/* CALL is for a device's function that has a result, and gives a tonn_vk_error. CALL_LOADER is for
 * one of the loader's. RUN is for any function that has no result. */
#define TONN_VK_CALL(api, function, ...)                                                           \
    tonn_vk_leave_with(api, #function,                                                             \
                       tonn_vk_enter() ? (api)->function(__VA_ARGS__) : TONN_VK_EXITING)
#define TONN_VK_CALL_LOADER(function, ...)                                                         \
    tonn_vk_leave_with(NULL, #function, tonn_vk_enter() ? function(__VA_ARGS__) : TONN_VK_EXITING)
#define TONN_VK_RUN(call) (tonn_vk_enter() ? (void)(call) : (void)0, tonn_vk_leave())

/* An error if the device is lost or the process is exiting. */
tonn_vk_error tonn_vk_check_alive(const tonn_vk_api *api);

/* After a call that ran out of memory, and so had no effect: pauses and returns true, for the first
 * few times. It is for calls whose failure could only be reported later. */
bool tonn_vk_should_retry(tonn_vk_error error, unsigned *try_count);

/* TONN_OK if there is no error; else fails with the status that it stands for. */
tonn_status tonn_vk_report(const tonn_backend_host *host, tonn_vk_error error);
const char *tonn_vk_result_name(VkResult result);

/* Waits with cancellation disabled. `deadline_ns` is on the monotonic clock, or 0 for none. */
void tonn_vk_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns);
void tonn_vk_condition_init(pthread_cond_t *condition);

#endif
