#include "physical.h"

#include "common/descriptor.h"
#include "common/request.h"

#include <stdlib.h>

/* Finer pages would cost more driver calls than the memory that they save is worth. */
#define LEAST_PAGE_BYTES ((size_t)2 << 20)

typedef struct tonn_gpu_physical {
    struct tonn_gpu_physical *next, **link; /* in the device's list, under physicals_lock */
    gpu_page handle;                        /* 0 if it could not be replaced */
    size_t bytes;
    bool for_rdma;
    tonn_gpu_sharing sharing;
} physical;

static physical *physical_of(uint64_t page)
{
    return (physical *)(uintptr_t)page;
}

gpu_page tonn_gpu_page_handle(uint64_t page)
{
    return physical_of(page)->handle;
}

tonn_gpu_sharing tonn_gpu_page_sharing(uint64_t page)
{
    return physical_of(page)->sharing;
}

static gpu_page_properties properties_of(int ordinal)
{
    return (gpu_page_properties){.type = GPU_PAGE_PINNED,
                                 .location = {.type = GPU_ON_DEVICE, .id = ordinal}};
}

uint64_t tonn_gpu_page_bytes(int ordinal)
{
    gpu_page_properties properties = properties_of(ordinal);
    size_t bytes = 0;
    if (!GPU_DRIVER_QUIET(MemGetAllocationGranularity, &bytes, &properties,
                          GPU_MINIMUM_GRANULARITY) ||
        !bytes || (bytes & (bytes - 1)))
        return 0;
    return bytes < LEAST_PAGE_BYTES ? LEAST_PAGE_BYTES : bytes;
}

static tonn_status create_handle(const tonn_driver_device *device, physical *memory, bool for_rdma)
{
    gpu_page_properties properties = properties_of(device->ordinal);
    if (for_rdma)
        tonn_vendor_ask_for_rdma(&properties);
    if (memory->sharing.is_shareable)
        tonn_vendor_ask_for_descriptor(&properties);
    gpu_page handle = 0;
    tonn_status status =
        GPU_DRIVER_CALL(device->host, MemCreate, &handle, memory->bytes, &properties, 0);
    memory->handle = status == TONN_OK ? handle : 0;
    memory->for_rdma = for_rdma;
    return status;
}

static void release_handle(const physical *memory)
{
    if (memory->handle)
        (void)GPU_DRIVER_QUIET(MemRelease, memory->handle);
}

/* Whether RDMA could be the cause of a failure. It could until this step has succeeded once with an
 * RDMA-capable page. */
static bool may_refuse_rdma(const tonn_driver_device *device, const physical *memory,
                            tonn_gpu_rdma step, tonn_status status)
{
    return memory->for_rdma && device->rdma < step &&
           (status == TONN_DRIVER_ERROR || status == TONN_UNSUPPORTED);
}

/* Records that a step succeeded, unless another thread has given up on RDMA meanwhile. */
static void note_rdma_step(tonn_driver_device *device, tonn_gpu_rdma step)
{
    tonn_gpu_rdma before = step - 1;
    (void)atomic_compare_exchange_strong(&device->rdma, &before, step);
}

static void add_record(tonn_driver_device *device, physical *memory)
{
    pthread_mutex_lock(&device->physicals_lock);
    memory->link = &device->physicals;
    if ((memory->next = device->physicals))
        memory->next->link = &memory->next;
    device->physicals = memory;
    pthread_mutex_unlock(&device->physicals_lock);
}

static void destroy_record(physical *memory)
{
    if (memory->sharing.is_imported)
        tonn_plugin_close(memory->sharing.descriptor);
    free(memory);
}

static void free_record(tonn_driver_device *device, physical *memory)
{
    pthread_mutex_lock(&device->physicals_lock);
    if ((*memory->link = memory->next))
        memory->next->link = memory->link;
    pthread_mutex_unlock(&device->physicals_lock);
    destroy_record(memory);
}

tonn_status tonn_gpu_page_adopt(tonn_driver_device *device, gpu_page handle, size_t bytes,
                                tonn_gpu_sharing sharing, uint64_t *page)
{
    physical *made = malloc(sizeof *made);
    if (!made)
        return tonn_gpu_no_host_memory(device->host, "the record of a page");
    *made = (physical){.handle = handle, .bytes = bytes, .sharing = sharing};
    add_record(device, made);
    *page = (uintptr_t)made;
    return TONN_OK;
}

static tonn_status create_physical(tonn_driver_device *device, size_t bytes, bool is_shareable,
                                   uint64_t *page)
{
    physical *made = malloc(sizeof *made);
    if (!made)
        return tonn_gpu_no_host_memory(device->host, "the record of a page");
    *made = (physical){.bytes = bytes, .sharing.is_shareable = is_shareable};
    tonn_status status = create_handle(device, made, device->rdma != GPU_RDMA_NONE);
    if (may_refuse_rdma(device, made, GPU_RDMA_CREATED, status) &&
        (status = create_handle(device, made, false)) == TONN_OK)
        device->rdma = GPU_RDMA_NONE;
    if (status != TONN_OK) {
        free(made);
        return status;
    }
    note_rdma_step(device, GPU_RDMA_CREATED);
    add_record(device, made);
    *page = (uintptr_t)made;
    return TONN_OK;
}

static bool starts_group(const uint64_t *pages, size_t index)
{
    return index == 0 || pages[index] != pages[index - 1];
}

bool tonn_gpu_pages_retry_without_rdma(tonn_driver_device *device, size_t count,
                                       const uint64_t *pages, tonn_status *status)
{
    if (*status == TONN_OK && physical_of(pages[0])->for_rdma)
        note_rdma_step(device, GPU_RDMA_MAPPED);
    tonn_status refusal = *status;
    bool has_replaced = false;
    for (size_t i = 0; i < count; i++) {
        physical *memory = physical_of(pages[i]);
        if (!may_refuse_rdma(device, memory, GPU_RDMA_MAPPED, refusal))
            continue;
        device->rdma = GPU_RDMA_NONE;
        release_handle(memory);
        if ((*status = create_handle(device, memory, false)) != TONN_OK)
            return false;
        has_replaced = true;
    }
    return has_replaced;
}

static void release_handles(size_t count, const uint64_t *pages)
{
    for (size_t i = 0; i < count; i++)
        if (starts_group(pages, i))
            release_handle(physical_of(pages[i]));
}

static void free_records(tonn_driver_device *device, size_t count, const uint64_t *pages)
{
    for (size_t i = 0; i < count; i++)
        if (starts_group(pages, i))
            free_record(device, physical_of(pages[i]));
}

/* Checks the free memory before a large request, because creating pages until one fails would
 * briefly leave other programs with none. Integrated devices are not checked: their figure leaves
 * out memory that the kernel can reclaim. */
static bool cannot_fit(const tonn_driver_device *device, size_t count, size_t *free_bytes)
{
    enum {
        FEW_PAGES = 8
    };
    size_t total_bytes = 0;
    return count > FEW_PAGES && !device->is_integrated &&
           GPU_QUIET(MemGetInfo, free_bytes, &total_bytes) &&
           *free_bytes / device->page_bytes < count;
}

static tonn_status create_pages(tonn_driver_device *device, size_t count, size_t pages_each,
                                bool is_shareable, uint64_t *pages)
{
    size_t free_bytes = 0;
    if (cannot_fit(device, count, &free_bytes))
        return device->host->fail(
            TONN_OUT_OF_MEMORY, "it is out of memory: " GPU_PREFIX "MemGetInfo gives %zu MiB free",
            free_bytes >> 20);
    for (size_t i = 0; i < count;) {
        uint64_t page = 0;
        tonn_status status =
            create_physical(device, pages_each * device->page_bytes, is_shareable, &page);
        if (status != TONN_OK) {
            release_handles(i, pages);
            free_records(device, i, pages);
            return status;
        }
        for (size_t end = i + pages_each; i < end; i++)
            pages[i] = page;
    }
    return TONN_OK;
}

tonn_status tonn_gpu_pages_create(tonn_driver_device *device,
                                  const tonn_driver_memory_request *request, uint64_t *pages)
{
    tonn_status status = tonn_plugin_check_flags(device->host, request, TONN_REQUEST_SHAREABLE);
    if (status != TONN_OK)
        return status;
    /* Shareable pages are the only mapping in their range. */
    bool is_shareable = request->flags & TONN_REQUEST_SHAREABLE;
    bool may_group = device->mixes_mapping_sizes || is_shareable;
    size_t pages_each = may_group ? request->group_bytes / device->page_bytes : 1;
    return GPU_ON(device, create_pages(device, request->bytes / device->page_bytes, pages_each,
                                       is_shareable, pages));
}

void tonn_gpu_pages_destroy(tonn_driver_device *device, size_t count, const uint64_t *pages)
{
    GPU_CLEAN_UP(device, release_handles(count, pages));
    free_records(device, count, pages);
}

void tonn_gpu_pages_abandon(tonn_driver_device *device)
{
    for (physical *memory; (memory = device->physicals); destroy_record(memory))
        device->physicals = memory->next;
}
