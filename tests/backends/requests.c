/* The plugin at the path in TEST_PLUGIN refuses a request flag that it does not know. */
#include "plugin.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define UNKNOWN_FLAG (UINT64_C(1) << 40)

static void expect_refused(tonn_status status)
{
    expect_failure(status, TONN_UNSUPPORTED, "flags");
}

Test(requests, unknown_flag_is_refused_by_every_call_that_takes_a_request, .timeout = 60)
{
    tonn_driver_device_info info = {.struct_size = sizeof info};
    tonn_driver_device *device;
    plugin_open(getenv("TEST_PLUGIN"), 1, GIB);
    OK(backend->device_describe(driver, 0, &info));
    OK(backend->device_open(driver, 0, &device));

    tonn_driver_memory_request *request = PAGE_GROUPS(1, 1);
    tonn_driver_memory memory;
    uint64_t page;
    for (uint64_t known = 0; known <= TONN_REQUEST_PINNED; known += TONN_REQUEST_PINNED) {
        request->flags = known;
        OK(backend->memory_alloc(device, request, &memory));
        backend->memory_free(device, request, memory);
        request->flags |= UNKNOWN_FLAG;
        expect_refused(backend->memory_alloc(device, request, &memory));
    }
    if (backend->range_reserve) {
        request->flags = UNKNOWN_FLAG;
        expect_refused(backend->range_reserve(device, request, &memory));
        expect_refused(backend->pages_create(device, request, &page));
    }
    backend->device_close(device);
    backend->close(driver);
}
