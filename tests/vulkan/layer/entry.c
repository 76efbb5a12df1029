/* The loader's interface to a layer: the chains of instances and devices, and the function table.
 */
#include <stdio.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#include "state.h"

struct functions next;
static PFN_vkGetInstanceProcAddr next_instance_function;
static PFN_vkGetDeviceProcAddr next_device_function;

/* The loader's structs for instances and for devices start alike. */
static void *find_link(const void *chain, VkStructureType type)
{
    VkLayerInstanceCreateInfo *link = find_in_chain(chain, type);
    while (link->function != VK_LAYER_LINK_INFO)
        link = find_in_chain(link->pNext, type);
    return link;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *out)
{
    VkResult result = fault("CreateInstance");
    if (result != VK_SUCCESS)
        return result;
    VkLayerInstanceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    PFN_vkGetInstanceProcAddr find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    result = ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(info, allocator, out);
    if (result != VK_SUCCESS)
        return result;
    pthread_mutex_lock(&layer_lock);
    if (!counts.objects)
        profile_read();
    next_instance_function = find;
#define LOAD(name)                                                                                 \
    if (find(*out, "vk" #name))                                                                    \
        next.name = (PFN_vk##name)find(*out, "vk" #name);
    INSTANCE_FUNCTIONS(LOAD)
    object_add("Instance", *out, NULL);
    pthread_mutex_unlock(&layer_lock);
    return VK_SUCCESS;
}

void layer_DestroyInstance(VkInstance instance, const VkAllocationCallbacks *allocator)
{
    pthread_mutex_lock(&layer_lock);
    object_remove(instance);
    pthread_mutex_unlock(&layer_lock);
    next.DestroyInstance(instance, allocator);
}

/* An instance and its physical devices start with the same pointer of the loader's. */
static void adopt(object *instance, void *argument)
{
    object *device = argument;
    if (*(void **)instance->handle == *(void **)device->device.physical)
        device->owner = instance;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *asked,
                              const VkAllocationCallbacks *allocator, VkDevice *out)
{
    VkResult result = fault("CreateDevice");
    if (result != VK_SUCCESS)
        return result;
    for (uint32_t i = 0; i < asked->enabledExtensionCount; i++)
        if (strstr(profile.without, asked->ppEnabledExtensionNames[i]))
            return VK_ERROR_EXTENSION_NOT_PRESENT;
    VkLayerDeviceCreateInfo *link =
        find_link(asked->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(NULL, "vkCreateDevice");
    PFN_vkGetDeviceProcAddr find = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    const float priority = 1;
    VkDeviceQueueCreateInfo one_queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = *asked;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &one_queue;
    result = create(physical, &info, allocator, out);
    if (result != VK_SUCCESS)
        return result;
    pthread_mutex_lock(&layer_lock);
    next_device_function = find;
#define LOAD_ALIAS(name)                                                                           \
    if (find(*out, "vk" #name "KHR"))                                                              \
        next.name = (PFN_vk##name)find(*out, "vk" #name "KHR");
    DEVICE_FUNCTIONS(LOAD_ALIAS)
    DEVICE_FUNCTIONS(LOAD)
    object *device = object_add("Device", *out, NULL);
    device->device.physical = physical;
    objects_visit("Instance", adopt, device);
    queues_create(device, asked);
    pthread_mutex_unlock(&layer_lock);
    return VK_SUCCESS;
}

void layer_DestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator)
{
    pthread_mutex_lock(&layer_lock);
    queues_destroy(object_find(device));
    object_remove(device);
    pthread_mutex_unlock(&layer_lock);
    next.DestroyDevice(device, allocator);
}

/* Our own function, if the name is one that we take over and the driver has it. */
static PFN_vkVoidFunction replace(const char *name, PFN_vkVoidFunction below)
{
#define ROW(name) {"vk" #name, (PFN_vkVoidFunction)layer_##name},
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } rows[] = {INSTANCE_FUNCTIONS(ROW) DEVICE_FUNCTIONS(ROW)};
    for (size_t i = 0; below && i < sizeof rows / sizeof *rows; i++) {
        size_t length = strlen(rows[i].name);
        if (strncmp(name, rows[i].name, length) == 0 &&
            (!name[length] || strcmp(name + length, "KHR") == 0))
            return rows[i].function;
    }
    return below;
}

static PFN_vkVoidFunction device_function(VkDevice device, const char *name)
{
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)device_function;
    return replace(name, next_device_function(device, name));
}

static PFN_vkVoidFunction instance_function(VkInstance instance, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)instance_function;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)device_function;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkCreateDevice") == 0)
        return (PFN_vkVoidFunction)create_device;
    return instance ? replace(name, next_instance_function(instance, name)) : NULL;
}

LAYER_EXPORT VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = instance_function;
    pVersionStruct->pfnGetDeviceProcAddr = device_function;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
