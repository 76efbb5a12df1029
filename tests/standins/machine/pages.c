/* The rules of cuMemMap and the related calls. */
#include "standins/machine/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standins/machine/files.h"
#include "standins/machine/queue.h"

typedef struct range {
    span span;
    void *mapping; /* the host's, which is larger by the alignment */
    size_t mapping_bytes;
} range;

typedef struct physical {
    int device;
    size_t size_bytes;
    unsigned char *bytes;
    unsigned reference_count; /* the handle, each mapping and each host mapping */
    bool for_rdma;
    bool is_imported; /* so it is not in this process's count of the device's used bytes */
    int descriptor;   /* of the file that has its bytes; -1 if it is not shareable */
} physical;

/* What an unmapping leaves in the host's address space, where ROCm 7.2 leaves a mapping of the
 * device's file. Here it is one readable page. */
typedef struct host_mapping {
    const char *address;
    physical *physical;
    struct host_mapping *next;
} host_mapping;

static span_list ranges;
static host_mapping *host_mappings;
static table handles = TABLE(1, "physical handle");

static bool is_whole_pages(uintptr_t amount)
{
    return settings.page_bytes && amount % settings.page_bytes == 0;
}

bool pages_are_reserved(const void *address, size_t bytes)
{
    return spans_find(&ranges, (uintptr_t)address, bytes) != NULL;
}

int pages_granularity(int device, size_t *out)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    if (!settings.page_bytes)
        return NOT_SUPPORTED;
    *out = settings.page_bytes;
    return OK;
}

int pages_reserve(size_t bytes, size_t alignment, unsigned long long flags, void **out)
{
    if (!settings.page_bytes)
        return NOT_SUPPORTED;
    if (!out || !bytes || !is_whole_pages(bytes) || (alignment & (alignment - 1)) || flags)
        return INVALID_VALUE;
    if (settings.page_stubs) {
        *out = NULL;
        return OK;
    }
    if (alignment < settings.page_bytes)
        alignment = settings.page_bytes;
    /* Twice the slack, so that the range can avoid being aligned more strictly than was asked. */
    size_t slack = 2 * alignment;
    void *mapping = bytes + slack > bytes ? host_map(bytes + slack, false) : NULL;
    if (!mapping)
        return OUT_OF_MEMORY;
    uintptr_t start = ((uintptr_t)mapping + alignment - 1) / alignment * alignment | alignment;
    range *r = new_zeroed(sizeof *r);
    *r = (range){{start, bytes}, mapping, bytes + slack};
    spans_add(&ranges, &r->span);
    *out = (void *)start;
    return OK;
}

static void drop(physical *p)
{
    if (--p->reference_count)
        return;
    if (settings.keeps_pages != KEEPS_FOR_GOOD && !p->is_imported)
        devices[p->device].used_bytes -= p->size_bytes;
    if (p->descriptor >= 0)
        close(p->descriptor);
    host_unmap(p->bytes, p->size_bytes);
    free(p);
}

static void leave_host_mapping(const block *b)
{
    host_mapping *left = new_zeroed(sizeof *left);
    *left = (host_mapping){(const char *)b->span.start, b->physical, host_mappings};
    host_mappings = left;
    b->physical->reference_count++;
    if (mprotect((void *)b->span.start, 1, PROT_READ) != 0)
        misuse("the mapping does not start at one of the host's pages");
}

/* The kernel says whether it can read a path, without a fault. */
static bool is_readable(const char *address)
{
    return access(address, F_OK) == 0 || errno != EFAULT;
}

static void drop_replaced_host_mappings(void)
{
    for (host_mapping **link = &host_mappings, *left; (left = *link);) {
        if (is_readable(left->address)) {
            link = &left->next;
            continue;
        }
        *link = left->next;
        drop(left->physical);
        free(left);
    }
}

static void destroy_range(range *r)
{
    spans_remove(&ranges, &r->span);
    (void)mprotect(r->mapping, r->mapping_bytes, PROT_NONE);
    drop_replaced_host_mappings();
    host_unmap(r->mapping, r->mapping_bytes);
    free(r);
}

int pages_unreserve(void *address, size_t bytes)
{
    range *r = spans_find(&ranges, (uintptr_t)address, 1);
    if (!r || r->span.start != (uintptr_t)address || r->span.bytes != bytes ||
        spans_find(&blocks, r->span.start, bytes))
        return INVALID_VALUE;
    destroy_range(r);
    return OK;
}

int pages_create(int device, size_t bytes, bool for_rdma, bool is_shareable,
                 unsigned long long flags, void **out)
{
    size_t page_bytes;
    int code = pages_granularity(device, &page_bytes);
    if (!code && (!out || !bytes || !is_whole_pages(bytes) || flags))
        code = INVALID_VALUE;
    if (!code && for_rdma && (settings.rdma == RDMA_NO || settings.rdma == RDMA_CREATE_FAILS))
        code = INVALID_DEVICE;
    if (!code)
        code = context_primary(device)->fault;
    if (!code)
        code = device_claim(device, bytes);
    if (code)
        return code;
    memory_file file = {.descriptor = -1};
    if (is_shareable)
        (void)file_create(device, bytes, &file);
    else
        file.bytes = host_map_contents(bytes);
    if (!file.bytes) {
        devices[device].used_bytes -= bytes;
        return OUT_OF_MEMORY;
    }
    physical *p = new_zeroed(sizeof *p);
    *p = (physical){device, bytes, file.bytes, 1, for_rdma, false, file.descriptor};
    *out = table_add(&handles, p);
    return OK;
}

/* As on the drivers, the descriptor is not closed on exec. */
int pages_export(void *handle, int *out)
{
    const physical *p = table_get(&handles, handle);
    if (!out || p->descriptor < 0 || p->is_imported)
        return INVALID_VALUE;
    *out = dup(p->descriptor);
    return *out < 0 ? OUT_OF_MEMORY : OK;
}

int pages_import(int descriptor, void **out)
{
    memory_file file;
    int code = out ? file_import(descriptor, &file) : INVALID_VALUE;
    if (code)
        return code;
    physical *p = new_zeroed(sizeof *p);
    *p = (physical){file.device, file.size_bytes, file.bytes, 1, false, true, file.descriptor};
    *out = table_add(&handles, p);
    return OK;
}

int pages_release(void *handle)
{
    drop(table_take(&handles, handle));
    drop_replaced_host_mappings();
    return OK;
}

int pages_map(void *address, size_t bytes, size_t offset, void *handle, unsigned long long flags)
{
    physical *p = table_get(&handles, handle);
    uintptr_t start = (uintptr_t)address;
    const range *r = spans_find(&ranges, start, 1);
    if (offset || bytes != p->size_bytes)
        return NOT_SUPPORTED;
    if (flags || !is_whole_pages(start) || !r || bytes > r->span.start + r->span.bytes - start ||
        spans_find(&blocks, start, bytes))
        return INVALID_VALUE;
    block *b = new_zeroed(sizeof *b);
    *b = (block){.span = {start, bytes},
                 .kind = BLOCK_MAPPED,
                 .device = p->device,
                 .bytes = p->bytes,
                 .physical = p};
    p->reference_count++;
    spans_add(&blocks, &b->span);
    return OK;
}

/* Whether the range is whole mappings with no gap. */
static bool is_whole_mappings(const void *address, size_t bytes)
{
    uintptr_t at = (uintptr_t)address, end = at + bytes;
    while (at < end) {
        const block *b = memory_at((void *)at);
        if (!b || b->kind != BLOCK_MAPPED || b->span.start != at)
            return false;
        at += b->span.bytes;
    }
    return bytes && at == end;
}

static void unmap(block *b)
{
    memory_check_idle(b);
    spans_remove(&blocks, &b->span);
    if (settings.keeps_pages == KEEPS_WHILE_HOST_MAPPED)
        leave_host_mapping(b);
    drop(b->physical);
    free(b);
}

int pages_unmap(void *address, size_t bytes)
{
    memory_await_device(address);
    if (!is_whole_mappings(address, bytes))
        return INVALID_VALUE;
    if (vendor.unmaps_one_mapping && memory_leaves_mapping(address, bytes))
        misuse("one call unmaps several mappings, so their range can never be freed");
    for (block *b; (b = spans_find(&blocks, (uintptr_t)address, bytes));)
        unmap(b);
    return OK;
}

static block *next_mapping(const block *b, const void *address, size_t bytes)
{
    uintptr_t at = b->span.start + b->span.bytes;
    return at < (uintptr_t)address + bytes ? memory_at((void *)at) : NULL;
}

/* ROCm 7.0 wants the size to be that of the range's first few mappings, whatever the address. */
static bool is_size_of_first_mappings(const void *address, size_t bytes)
{
    const range *r = spans_find(&ranges, (uintptr_t)address, 1);
    size_t sum = 0;
    for (uintptr_t at = r->span.start, end = at + r->span.bytes; sum < bytes;) {
        const block *b = spans_find(&blocks, at, end - at);
        sum += b->span.bytes;
        at = b->span.start + b->span.bytes;
    }
    return sum == bytes;
}

int pages_set_access(void *address, size_t bytes, int device, unsigned access)
{
    if (settings.blocking_access && memory_at(address))
        queue_drain_device(memory_at(address)->device);
    if (!is_whole_mappings(address, bytes) || (access != 0 && access != 1 && access != 3))
        return INVALID_VALUE;
    if (settings.version >= vendor.access_ignores_address_since &&
        settings.version < vendor.access_ignores_address_until &&
        !is_size_of_first_mappings(address, bytes))
        return INVALID_VALUE;
    if (!is_device(device))
        return INVALID_DEVICE;
    for (const block *b = memory_at(address); b; b = next_mapping(b, address, bytes)) {
        if (b->device != device && !has_pair(settings.peers, device, b->device))
            return INVALID_DEVICE;
        if (b->physical->for_rdma && settings.rdma == RDMA_ACCESS_FAILS)
            return UNKNOWN_ERROR;
    }
    for (block *b = memory_at(address); b; b = next_mapping(b, address, bytes)) {
        b->readers = (b->readers & ~(1U << device)) | (access & 1) << device;
        b->writers = (b->writers & ~(1U << device)) | (access >> 1) << device;
    }
    return OK;
}

void pages_count(standin_usage *usage)
{
    usage->ranges += ranges.count;
    usage->pages += table_count(&handles);
    for (size_t slot = 0; slot < handles.slot_count; slot++)
        usage->rdma_pages += handles.objects[slot] && ((physical *)handles.objects[slot])->for_rdma;
}

void pages_reset(void)
{
    for (size_t i = blocks.count; i-- > 0;)
        if (((block *)blocks.spans[i])->kind == BLOCK_MAPPED)
            unmap((block *)blocks.spans[i]);
    for (size_t slot = 0; slot < handles.slot_count; slot++)
        if (handles.objects[slot])
            drop(handles.objects[slot]);
    while (ranges.count)
        destroy_range((range *)ranges.spans[0]);
    table_clear(&handles);
    spans_clear(&ranges);
}
