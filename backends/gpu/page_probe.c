#include "page_probe.h"

#include "common/unwind.h"
#include "pages.h"
#include "physical.h"

#include <string.h>
#include <time.h>

enum {
    PAGE_COUNT = 4,
    /* The probe repeats, because other programs also change the free memory, and the kernel may
     * free pages a moment late. */
    TRY_COUNT = 3,
    POLL_COUNT = 20,
    POLL_PAUSE_NS = 1000000
};

/* Returns 0 if the query fails. */
static uint64_t free_bytes_of(const tonn_driver_device *device)
{
    size_t free_bytes = 0, total_bytes = 0;
    GPU_CLEAN_UP(device, GPU_QUIET(MemGetInfo, &free_bytes, &total_bytes));
    return free_bytes;
}

/* Maps and releases a few pages, and returns true if the free memory does not come back. Returns
 * false if the result is unclear. */
static bool keeps_pages_once(tonn_driver_device *device, const tonn_driver_memory_request *request,
                             tonn_driver_memory range)
{
    uint64_t pages[PAGE_COUNT], half_bytes = PAGE_COUNT / 2 * device->page_bytes;
    uint64_t before = free_bytes_of(device);
    if (tonn_gpu_pages_create(device, request, pages) != TONN_OK)
        return false;
    bool was_mapped = tonn_gpu_pages_map(device, range, 0, PAGE_COUNT, pages) == TONN_OK;
    uint64_t during = free_bytes_of(device);
    was_mapped = was_mapped && tonn_gpu_pages_unmap(device, range, 0, PAGE_COUNT) == TONN_OK;
    tonn_gpu_pages_destroy(device, PAGE_COUNT, pages);
    if (!was_mapped || during + half_bytes > before)
        return false;
    for (int poll = 0; poll < POLL_COUNT; poll++) {
        if (free_bytes_of(device) >= during + half_bytes)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = POLL_PAUSE_NS}, NULL);
    }
    return true;
}

static bool keeps_pages(tonn_driver_device *device)
{
    uint64_t bytes = PAGE_COUNT * device->page_bytes;
    const tonn_driver_memory_request request = {
        .struct_size = sizeof request, .bytes = bytes, .group_bytes = bytes};
    tonn_driver_memory range;
    if (tonn_gpu_range_reserve(device, &request, &range) != TONN_OK)
        return false;
    int cancel_state = tonn_plugin_disable_cancel();
    bool keeps = true;
    for (int i = 0; keeps && i < TRY_COUNT; i++)
        keeps = keeps_pages_once(device, &request, range);
    tonn_plugin_restore_cancel(cancel_state);
    tonn_gpu_range_release(device, range, bytes);
    return keeps;
}

static bool is_asked_to_remap(const tonn_backend_host *host)
{
    const char *remap = host->option(host, "pool.remap");
    return remap && strcmp(remap, "on") == 0;
}

/* Such drivers remap only with pool.remap=on. The probe may wait for the whole device, so it runs
 * when the device opens and not during an allocation. */
tonn_status tonn_gpu_probe_pages(tonn_driver_device *device)
{
    if (!GPU_MAY_KEEP_PAGES || !device->page_bytes || !is_asked_to_remap(device->host) ||
        !keeps_pages(device))
        return TONN_OK;
    return device->host->fail(
        TONN_UNSUPPORTED,
        "this " GPU_TITLE " runtime does not give back the memory of released pages, "
        "so pool.remap=on would fill the device; update it, or set pool.remap=auto");
}
