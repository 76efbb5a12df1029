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
    TRIES_THAT_MUST_KEEP = 3,
    MOST_TRIES = 8,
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

/* `during` is the free memory while the pages existed. It stays exactly there if the driver keeps
 * them and nothing else is allocating. */
static tonn_gpu_release await_release(const tonn_driver_device *device, uint64_t during,
                                      uint64_t least_bytes)
{
    for (int poll = 0; poll < POLL_COUNT; poll++) {
        uint64_t now = free_bytes_of(device);
        if (now >= during + least_bytes)
            return GPU_RELEASE_FREES;
        if (now + least_bytes / 2 <= during)
            return GPU_RELEASE_UNKNOWN;
        nanosleep(&(struct timespec){.tv_nsec = POLL_PAUSE_NS}, NULL);
    }
    return GPU_RELEASE_KEEPS;
}

/* Maps and releases a few pages, and watches the free memory. False if the driver refused. */
static bool try_release(tonn_driver_device *device, const tonn_driver_memory_request *request,
                        tonn_driver_memory range, tonn_gpu_release *seen)
{
    uint64_t pages[PAGE_COUNT], half_bytes = request->bytes / 2;
    uint64_t before = free_bytes_of(device);
    if (tonn_gpu_pages_create(device, request, pages) != TONN_OK)
        return false;
    bool was_mapped = tonn_gpu_pages_map(device, range, 0, PAGE_COUNT, pages) == TONN_OK;
    uint64_t during = free_bytes_of(device);
    was_mapped = was_mapped && tonn_gpu_pages_unmap(device, range, 0, PAGE_COUNT) == TONN_OK;
    tonn_gpu_pages_destroy(device, PAGE_COUNT, pages);
    *seen = was_mapped && during && during + half_bytes <= before
                ? await_release(device, during, half_bytes)
                : GPU_RELEASE_UNKNOWN;
    return was_mapped;
}

static tonn_gpu_release probe(tonn_driver_device *device)
{
    uint64_t bytes = PAGE_COUNT * device->page_bytes;
    const tonn_driver_memory_request request = {
        .struct_size = sizeof request, .bytes = bytes, .group_bytes = bytes};
    tonn_driver_memory range;
    if (tonn_gpu_range_reserve(device, &request, &range) != TONN_OK)
        return GPU_RELEASE_UNKNOWN;
    int cancel_state = tonn_plugin_disable_cancel();
    tonn_gpu_release result = GPU_RELEASE_UNKNOWN, seen;
    for (int i = 0, kept_count = 0; i < MOST_TRIES && result == GPU_RELEASE_UNKNOWN &&
                                    try_release(device, &request, range, &seen);
         i++)
        if (seen != GPU_RELEASE_KEEPS || ++kept_count == TRIES_THAT_MUST_KEEP)
            result = seen;
    tonn_plugin_restore_cancel(cancel_state);
    tonn_gpu_range_release(device, range, bytes);
    return result;
}

/* An unclear result, as on a full device, is not remembered. */
static bool keeps_pages(tonn_driver_device *device)
{
    if (!GPU_MAY_KEEP_PAGES)
        return false;
    tonn_gpu_release unknown = GPU_RELEASE_UNKNOWN;
    if (device->release == unknown)
        (void)atomic_compare_exchange_strong(&device->release, &unknown, probe(device));
    return device->release == GPU_RELEASE_KEEPS;
}

static bool is_asked_to_remap(const tonn_backend_host *host)
{
    const char *remap = host->option(host, "pool.remap");
    return remap && strcmp(remap, "on") == 0;
}

#define KEEPS_PAGES "this " GPU_TITLE " runtime does not give back the memory of released pages"

tonn_status tonn_gpu_probe_pages(tonn_driver_device *device)
{
    if (!device->page_bytes || !is_asked_to_remap(device->host) || !keeps_pages(device))
        return TONN_OK;
    return device->host->fail(TONN_UNSUPPORTED,
                              KEEPS_PAGES ", so pool.remap=on would fill the device; update it, or "
                                          "set pool.remap=auto");
}

tonn_status tonn_gpu_range_reserve_probed(tonn_driver_device *device,
                                          const tonn_driver_memory_request *request,
                                          tonn_driver_memory *out)
{
    return keeps_pages(device) ? device->host->fail(TONN_UNSUPPORTED, KEEPS_PAGES "; update it")
                               : tonn_gpu_range_reserve(device, request, out);
}
