#include "device.h"

#include "clock.h"
#include "driver.h"
#include "lending.h"
#include "queue.h"
#include "staging.h"
#include "util/compiler.h"
#include "util/numbers.h"

#include <stdlib.h>

/* The application's shaders may need any feature. So all are enabled, but for those that slow other
 * work down. */
static void choose_features(const tonn_vk_properties *properties, tonn_vk_recipe *recipe)
{
    recipe->v13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
    recipe->v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    recipe->v12.pNext = properties->api_version >= VK_API_VERSION_1_3 ? &recipe->v13 : NULL;
    recipe->v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES;
    recipe->v11.pNext = &recipe->v12;
    recipe->features.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    recipe->features.pNext = &recipe->v11;
    TONN_VK_RUN(vkGetPhysicalDeviceFeatures2(properties->handle, &recipe->features));
    recipe->features.features.robustBufferAccess = VK_FALSE;
    recipe->v11.protectedMemory = VK_FALSE;
    recipe->v12.bufferDeviceAddressCaptureReplay = VK_FALSE;
    recipe->v12.bufferDeviceAddressMultiDevice = VK_FALSE;
    recipe->v13.robustImageAccess = VK_FALSE;
}

static void write_recipe(const tonn_vk_properties *properties, tonn_vk_recipe *recipe)
{
    uint32_t compute = properties->compute_family, sparse = properties->sparse_family;
    for (size_t i = 0; i < TONN_COUNT_OF(recipe->priorities); i++)
        recipe->priorities[i] = 0.5F;
    recipe->queues[0] = recipe->queues[1] =
        (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                  .queueFamilyIndex = sparse,
                                  .queueCount = 1,
                                  .pQueuePriorities = recipe->priorities};
    recipe->queues[0].queueFamilyIndex = compute;
    recipe->queues[0].queueCount =
        (uint32_t)tonn_min(properties->families[compute].queueCount, TONN_VK_MOST_QUEUES);
    choose_features(properties, recipe);
    recipe->info = (VkDeviceCreateInfo){
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &recipe->features,
        .queueCreateInfoCount = sparse == TONN_VK_NO_FAMILY || sparse == compute ? 1 : 2,
        .pQueueCreateInfos = recipe->queues};
}

static tonn_driver_device *new_device(const tonn_driver *driver, size_t ordinal)
{
    tonn_driver_device *device = calloc(1, sizeof *device);
    if (!device)
        return NULL;
    device->properties = &driver->devices[ordinal];
    pthread_mutex_init(&device->lock, NULL);
    for (size_t i = 0; i < TONN_COUNT_OF(device->queues); i++)
        pthread_mutex_init(&device->queues[i].lock, NULL);
    return device;
}

static tonn_status load_functions(const tonn_driver *driver, tonn_driver_device *device)
{
    const char *missing = tonn_vk_api_load(&device->api, driver->host, device->context->device);
    return missing ? driver->host->fail(TONN_UNSUPPORTED, "its VkDevice has no %s", missing)
                   : TONN_OK;
}

static void get_queues(tonn_driver_device *device)
{
    const tonn_vk_api *api = &device->api;
    const tonn_vk_recipe *recipe = &device->recipe;
    tonn_vk_queue *queue = device->queues;
    for (uint32_t i = 0; i < recipe->info.queueCreateInfoCount; i++)
        for (uint32_t index = 0; index < recipe->queues[i].queueCount; index++, queue++)
            TONN_VK_RUN(api->vkGetDeviceQueue(api->device, recipe->queues[i].queueFamilyIndex,
                                              index, &queue->handle));
    device->family = recipe->queues[0].queueFamilyIndex;
    device->queue_count = recipe->queues[0].queueCount;
    device->sparse_queue =
        device->properties->sparse_family == TONN_VK_NO_FAMILY ? NULL : queue - 1;
    device->own_context.queue = device->queues[0].handle;
}

static tonn_status create_own(const tonn_driver *driver, tonn_driver_device *device)
{
    const tonn_vk_properties *properties = device->properties;
    write_recipe(properties, &device->recipe);
    VkDevice handle = VK_NULL_HANDLE;
    tonn_vk_error error = TONN_VK_CALL_LOADER(vkCreateDevice, properties->handle,
                                              &device->recipe.info, NULL, &handle);
    if (error.result)
        return tonn_vk_report(driver->host, error);
    device->own_context = (tonn_vulkan_context){.struct_size = sizeof device->own_context,
                                                .instance = driver->instance,
                                                .physical_device = properties->handle,
                                                .device = handle,
                                                .create_info = &device->recipe.info,
                                                .queue_family = properties->compute_family,
                                                .lock_queue = tonn_vk_queue_lock,
                                                .unlock_queue = tonn_vk_queue_unlock,
                                                .user_data = device->queues};
    device->context = &device->own_context;
    tonn_status status = load_functions(driver, device);
    if (status == TONN_OK)
        get_queues(device);
    return status;
}

static tonn_status take_lent(const tonn_driver *driver, tonn_driver_device *device,
                             tonn_vulkan_context *lent)
{
    bool can_bind = false;
    tonn_status status = tonn_vk_check_lent(driver->host, device->properties, lent, &can_bind);
    if (status != TONN_OK)
        return status;
    device->context = lent;
    device->family = (uint32_t)lent->queue_family;
    device->queue_count = 1;
    device->queues[0].handle = lent->queue;
    device->queues[0].lender = lent->lock_queue ? lent : NULL;
    device->sparse_queue = can_bind ? device->queues : NULL;
    return load_functions(driver, device);
}

/* A family may be listed twice, once for its protected queues. */
static void note_families(tonn_driver_device *device)
{
    const VkDeviceCreateInfo *info = device->context->create_info;
    for (uint32_t family = 0; family < device->properties->family_count; family++) {
        bool has_queues = false;
        for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
            has_queues |= info->pQueueCreateInfos[i].queueFamilyIndex == family;
        if (has_queues)
            device->families[device->family_count++] = family;
    }
}

tonn_status tonn_vk_device_borrow(tonn_driver *driver, size_t ordinal, void *native_context,
                                  tonn_driver_device **out)
{
    tonn_driver_device *device = new_device(driver, ordinal);
    if (!device)
        return tonn_vk_report(driver->host, TONN_VK_NO_HOST_MEMORY);
    tonn_status status =
        native_context ? take_lent(driver, device, native_context) : create_own(driver, device);
    if (status == TONN_OK) {
        note_families(device);
        status = tonn_vk_report(driver->host, tonn_vk_clock_open(device));
    }
    if (status == TONN_OK)
        status = tonn_vk_staging_open(device);
    if (status == TONN_OK)
        *out = device;
    else
        tonn_vk_device_close(device);
    return status;
}

tonn_status tonn_vk_device_open(tonn_driver *driver, size_t ordinal, tonn_driver_device **out)
{
    return tonn_vk_device_borrow(driver, ordinal, NULL, out);
}

void tonn_vk_device_close(tonn_driver_device *device)
{
    tonn_vk_staging_close(device);
    tonn_vk_clock_close(device);
    if (device->own_context.device)
        TONN_VK_RUN(vkDestroyDevice(device->own_context.device, NULL));
    for (size_t i = 0; i < TONN_COUNT_OF(device->queues); i++)
        pthread_mutex_destroy(&device->queues[i].lock);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

void *tonn_vk_device_context(tonn_driver_device *device)
{
    return device->context;
}
