/* A device that cannot be used is skipped. Why is reported only if no device is usable. */
#include "driver.h"

#include "common/cards.h"
#include "common/process.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

#define NO_DRIVER                                                                                  \
    "no Vulkan driver has a device; install the GPU vendor's, or Mesa's lavapipe for the CPU "     \
    "(the loader reads /usr/share/vulkan/icd.d or VK_ICD_FILENAMES)"

static tonn_status refuse(const tonn_backend_host *host, tonn_vk_error error)
{
    if (error.result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return host->fail(TONN_UNAVAILABLE, NO_DRIVER);
    tonn_status status = tonn_vk_report(host, error);
    return status == TONN_OUT_OF_HOST_MEMORY ? status : TONN_UNAVAILABLE;
}

/* Two drivers may serve one card, as RADV and AMDVLK do. Its memory must not count twice. */
static bool is_listed(const tonn_driver *driver, const tonn_vk_properties *device)
{
    for (size_t i = 0; device->info.pci_address[0] && i < driver->device_count; i++)
        if (strcmp(driver->devices[i].info.pci_address, device->info.pci_address) == 0)
            return true;
    return false;
}

static tonn_vk_error identify_cards(tonn_driver *driver)
{
    tonn_listed_device *listed = calloc(driver->device_count + 1, sizeof *listed);
    if (!listed)
        return TONN_VK_NO_HOST_MEMORY;
    for (size_t i = 0; i < driver->device_count; i++) {
        tonn_vk_properties *device = &driver->devices[i];
        listed[i] = (tonn_listed_device){
            .info = &device->info, .location = device->location, .vendor_id = device->vendor_id};
    }
    tonn_cards_identify_unordered(listed, driver->device_count);
    free(listed);
    return TONN_VK_OK;
}

static tonn_status add_devices(tonn_driver *driver, uint32_t version)
{
    const tonn_backend_host *host = driver->host;
    uint32_t count = 0;
    tonn_vk_error error =
        TONN_VK_CALL_LOADER(vkEnumeratePhysicalDevices, driver->instance, &count, NULL);
    /* The loader gives this error if its drivers find no hardware. */
    if (error.result == VK_ERROR_INITIALIZATION_FAILED || (!error.result && !count))
        return host->fail(TONN_UNAVAILABLE, NO_DRIVER);
    if (error.result)
        return refuse(host, error);
    VkPhysicalDevice *handles = calloc(count, sizeof(VkPhysicalDevice));
    driver->devices = calloc(count, sizeof *driver->devices);
    error = handles && driver->devices
                ? TONN_VK_CALL_LOADER(vkEnumeratePhysicalDevices, driver->instance, &count, handles)
                : TONN_VK_NO_HOST_MEMORY;
    error = error.result == VK_INCOMPLETE ? TONN_VK_OK : error;
    char reason[TONN_VK_REASON_BYTES] = "";
    for (uint32_t i = 0; handles && !error.result && i < count; i++) {
        tonn_vk_properties *device = &driver->devices[driver->device_count];
        tonn_status status = tonn_vk_properties_read(handles[i], version, device, reason);
        if (status == TONN_OK && !is_listed(driver, device))
            driver->device_count++;
        if (status == TONN_OUT_OF_HOST_MEMORY)
            error = TONN_VK_NO_HOST_MEMORY;
    }
    free(handles);
    if (!error.result)
        error = identify_cards(driver);
    if (error.result)
        return refuse(host, error);
    return driver->device_count
               ? TONN_OK
               : host->fail(TONN_UNAVAILABLE, "no Vulkan device can be used: %s", reason);
}

static tonn_status start(tonn_driver *driver)
{
    uint32_t version = 0;
    tonn_vk_error error = TONN_VK_CALL_LOADER(vkEnumerateInstanceVersion, &version);
    version = (uint32_t)tonn_min(version, VK_API_VERSION_1_3);
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pEngineName = "tonnage",
                                           .apiVersion = version};
    const VkInstanceCreateInfo request = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &application};
    VkInstance instance = VK_NULL_HANDLE;
    if (!error.result)
        error = TONN_VK_CALL_LOADER(vkCreateInstance, &request, NULL, &instance);
    if (error.result)
        return refuse(driver->host, error);
    driver->instance = instance;
    return add_devices(driver, version);
}

tonn_status tonn_vk_open(const tonn_backend_host *host, tonn_driver **out, size_t *device_count)
{
    if (tonn_plugin_check_process(host) != TONN_OK)
        return TONN_UNAVAILABLE;
    tonn_driver *driver = calloc(1, sizeof *driver);
    if (!driver)
        return tonn_vk_report(host, TONN_VK_NO_HOST_MEMORY);
    driver->host = host;
    tonn_status status = start(driver);
    if (status == TONN_OK && !tonn_vk_watch_exit())
        status = tonn_vk_report(host, TONN_VK_NO_HOST_MEMORY);
    if (status != TONN_OK) {
        tonn_vk_close(driver);
        return status;
    }
    tonn_plugin_note_process();
    *out = driver;
    *device_count = driver->device_count;
    return TONN_OK;
}

void tonn_vk_close(tonn_driver *driver)
{
    if (driver->instance)
        TONN_VK_RUN(vkDestroyInstance(driver->instance, NULL));
    free(driver->devices);
    free(driver);
}

tonn_status tonn_vk_device_describe(tonn_driver *driver, size_t ordinal,
                                    tonn_driver_device_info *out)
{
    size_t struct_size = out->struct_size;
    memcpy(out, &driver->devices[ordinal].info, tonn_min(struct_size, sizeof *out));
    out->struct_size = struct_size;
    return TONN_OK;
}

tonn_status tonn_vk_device_free_bytes(tonn_driver *driver, size_t ordinal, uint64_t *out)
{
    if (!driver->devices[ordinal].has_budget)
        return driver->host->fail(TONN_UNSUPPORTED, "this driver lacks VK_EXT_memory_budget");
    *out = tonn_vk_properties_free_bytes(&driver->devices[ordinal]);
    return TONN_OK;
}

void *tonn_vk_device_native(tonn_driver *driver, size_t ordinal)
{
    return driver->devices[ordinal].handle;
}
