#include "api.h"

#include "common/clock.h"
#include "common/unwind.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    NAP_NS = 1000 * 1000,
    EXIT_NAPS = 2000,
    MOST_TRIES = 4
};

static atomic_bool is_exiting;
static atomic_uint calling_count; /* threads between tonn_vk_enter and tonn_vk_leave */
static _Atomic pid_t watching_process;

static _Thread_local struct {
    unsigned depth;
    int cancel_state;
} this_thread;

const char *tonn_vk_api_load(tonn_vk_api *api, const tonn_backend_host *host, VkDevice device)
{
    const char *missing = NULL;
    api->host = host;
    api->device = device;
#define LOAD(name)                                                                                 \
    api->name = (PFN_##name)vkGetDeviceProcAddr(device, #name);                                    \
    missing = api->name ? missing : #name;
    TONN_VK_FUNCTIONS(LOAD)
#undef LOAD
    return missing;
}

static void nap(void)
{
    int cancel_state = tonn_plugin_disable_cancel();
    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    tonn_plugin_restore_cancel(cancel_state);
}

/* The driver and its layers are about to destroy their globals, so no thread may be inside them. A
 * forked child has the count of its parent's threads, but not the threads. */
static void stop_at_exit(void)
{
    if (atomic_exchange(&is_exiting, true) || watching_process != getpid())
        return;
    for (unsigned naps = 0; calling_count > (this_thread.depth != 0) && naps < EXIT_NAPS; naps++)
        nap();
}

/* Each instance may load the driver anew, and the handler must be younger than the driver's. */
bool tonn_vk_watch_exit(void)
{
    watching_process = getpid();
    return atexit(stop_at_exit) == 0;
}

bool tonn_vk_enter(void)
{
    if (this_thread.depth++ == 0) {
        this_thread.cancel_state = tonn_plugin_disable_cancel();
        calling_count++;
    }
    return !is_exiting;
}

void tonn_vk_leave(void)
{
    if (--this_thread.depth == 0) {
        calling_count--;
        tonn_plugin_restore_cancel(this_thread.cancel_state);
    }
}

tonn_vk_error tonn_vk_leave_with(tonn_vk_api *api, const char *call, VkResult result)
{
    tonn_vk_leave();
    const char *none = NULL;
    if (api && result == VK_ERROR_DEVICE_LOST)
        atomic_compare_exchange_strong(&api->lost_in, &none, call);
    return (tonn_vk_error){result, call};
}

tonn_vk_error tonn_vk_check_alive(const tonn_vk_api *api)
{
    const char *lost_in = api->lost_in;
    if (lost_in)
        return (tonn_vk_error){VK_ERROR_DEVICE_LOST, lost_in};
    return (tonn_vk_error){is_exiting ? TONN_VK_EXITING : VK_SUCCESS, NULL};
}

bool tonn_vk_should_retry(tonn_vk_error error, unsigned *try_count)
{
    bool is_short = error.result == VK_ERROR_OUT_OF_HOST_MEMORY ||
                    error.result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (!is_short || ++*try_count == MOST_TRIES)
        return false;
    nap();
    return true;
}

const char *tonn_vk_result_name(VkResult result)
{
#define NAME(constant)                                                                             \
    case constant:                                                                                 \
        return #constant
    switch (result) {
        NAME(VK_INCOMPLETE);
        NAME(VK_ERROR_OUT_OF_HOST_MEMORY);
        NAME(VK_ERROR_OUT_OF_DEVICE_MEMORY);
        NAME(VK_ERROR_INITIALIZATION_FAILED);
        NAME(VK_ERROR_DEVICE_LOST);
        NAME(VK_ERROR_MEMORY_MAP_FAILED);
        NAME(VK_ERROR_LAYER_NOT_PRESENT);
        NAME(VK_ERROR_EXTENSION_NOT_PRESENT);
        NAME(VK_ERROR_FEATURE_NOT_PRESENT);
        NAME(VK_ERROR_INCOMPATIBLE_DRIVER);
        NAME(VK_ERROR_TOO_MANY_OBJECTS);
        NAME(VK_ERROR_UNKNOWN);
        NAME(VK_ERROR_VALIDATION_FAILED_EXT);
    default:
        return "an error of the driver's own";
    }
#undef NAME
}

static tonn_status status_of(VkResult result)
{
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
        return TONN_OUT_OF_HOST_MEMORY;
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_MEMORY_MAP_FAILED:
    case VK_ERROR_TOO_MANY_OBJECTS:
        return TONN_OUT_OF_MEMORY;
    case VK_ERROR_DEVICE_LOST:
        return TONN_DEVICE_LOST;
    default:
        return TONN_DRIVER_ERROR;
    }
}

tonn_status tonn_vk_report(const tonn_backend_host *host, tonn_vk_error error)
{
    if (error.result == VK_SUCCESS)
        return TONN_OK;
    tonn_status status = error.result == TONN_VK_EXITING ? TONN_CLOSED : status_of(error.result);
    if (status == TONN_CLOSED)
        host->fail(status, "the process is exiting, and the Vulkan driver may have unloaded");
    else if (!error.call)
        host->fail(status, "the host has no memory left for it");
    else
        host->fail(status, "%s failed with %s (%d)", error.call, tonn_vk_result_name(error.result),
                   (int)error.result);
    return status;
}

void tonn_vk_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void tonn_vk_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns)
{
    const struct timespec deadline = {deadline_ns / TONN_PLUGIN_SECOND_NS,
                                      deadline_ns % TONN_PLUGIN_SECOND_NS};
    int cancel_state = tonn_plugin_disable_cancel();
    if (deadline_ns)
        pthread_cond_timedwait(condition, lock, &deadline);
    else
        pthread_cond_wait(condition, lock);
    tonn_plugin_restore_cancel(cancel_state);
}
