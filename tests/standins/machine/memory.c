/* Allocates and frees, and decides what may reach an address. */
#include "standins/machine/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "standins/machine/pages.h"
#include "standins/machine/pools.h"
#include "standins/machine/queue.h"

/* An allocation starts this far into its mapping, so it has the promised alignment and no more. */
enum {
    ALIGNMENT = 256
};

span_list blocks;

static uint64_t host_used_bytes;

void *host_map(size_t bytes, bool readable)
{
    void *address = mmap(NULL, bytes, readable ? PROT_READ | PROT_WRITE : PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return address == MAP_FAILED ? NULL : address;
}

void *host_map_contents(size_t bytes)
{
    void *contents = host_map(bytes, true);
    return contents && settings.dirty_memory ? memset(contents, 0xa5, bytes) : contents;
}

void host_unmap(void *address, size_t bytes)
{
    if (address)
        munmap(address, bytes);
}

static bool is_on_host(block_kind kind)
{
    return kind == BLOCK_MANAGED || kind == BLOCK_PINNED;
}

static int claim(block_kind kind, int device, size_t bytes)
{
    if (!is_on_host(kind))
        return device_claim(device, bytes);
    if (bytes > settings.host_bytes - host_used_bytes)
        return OUT_OF_MEMORY;
    host_used_bytes += bytes;
    return OK;
}

/* Also undoes an allocation whose mappings failed. */
static void give_back(const block *b, unsigned char *mapping)
{
    host_unmap(mapping, b->span.bytes + ALIGNMENT);
    if (is_on_host(b->kind)) {
        host_used_bytes -= b->span.bytes;
    } else {
        host_unmap(b->bytes, b->span.bytes);
        devices[b->device].used_bytes -= b->span.bytes;
    }
}

int memory_alloc(block_kind kind, size_t bytes, void **out)
{
    if (!out || (kind == BLOCK_MANAGED && !bytes))
        return INVALID_VALUE;
    if (kind == BLOCK_MANAGED && !settings.managed)
        return NOT_SUPPORTED;
    if (!bytes) {
        *out = NULL;
        return OK;
    }
    block made = {.span.bytes = bytes, .kind = kind, .device = device_current()};
    made.owner = kind == BLOCK_POOLED ? NULL : context_current();
    int code = claim(kind, made.device, bytes);
    if (code)
        return code;
    unsigned char *mapping = host_map(bytes + ALIGNMENT, is_on_host(kind));
    if (mapping)
        made.bytes = is_on_host(kind) ? mapping + ALIGNMENT : host_map_contents(bytes);
    if (!made.bytes) {
        give_back(&made, mapping);
        return OUT_OF_MEMORY;
    }
    made.span.start = (uintptr_t)mapping + ALIGNMENT;
    block *b = new_zeroed(sizeof *b);
    *b = made;
    spans_add(&blocks, &b->span);
    *out = mapping + ALIGNMENT;
    return OK;
}

void memory_check_idle(const block *b)
{
    if (b->use_count)
        misuse("queued work still uses the %zu bytes at %p", b->span.bytes, (void *)b->span.start);
}

void memory_destroy(block *b)
{
    memory_check_idle(b);
    if (b->kind == BLOCK_POOLED)
        pool_note_free(b->device, b->span.bytes);
    spans_remove(&blocks, &b->span);
    give_back(b, (unsigned char *)(b->span.start - ALIGNMENT));
    free(b);
}

block *memory_at(const void *address)
{
    return spans_find(&blocks, (uintptr_t)address, 1);
}

bool memory_leaves_mapping(const void *address, size_t bytes)
{
    const block *b = memory_at(address);
    return b && b->kind == BLOCK_MAPPED &&
           bytes > b->span.start + b->span.bytes - (uintptr_t)address;
}

void memory_await_device(const void *address)
{
    const block *b = memory_at(address);
    if (settings.blocking && b && b->kind != BLOCK_POOLED)
        queue_drain_device(b->device);
}

int memory_free(void *address, bool pinned)
{
    if (!address)
        return OK;
    memory_await_device(address);
    block *b = memory_at(address);
    if (!b || b->span.start != (uintptr_t)address || b->kind == BLOCK_MAPPED ||
        (b->kind == BLOCK_PINNED) != pinned)
        return INVALID_VALUE;
    if (b->owner && b->owner->fault)
        return b->owner->fault;
    memory_destroy(b);
    return OK;
}

static route route_to_block(const context *from, const block *b, bool writing)
{
    if (b->kind == BLOCK_MAPPED && !((writing ? b->writers : b->readers) >> from->device & 1))
        return ROUTE_NONE;
    if (is_on_host(b->kind) || b->owner == from || (!b->owner && b->device == from->device))
        return ROUTE_LOCAL;
    if (b->kind == BLOCK_MAPPED || (b->owner && peer_is_enabled(from, b->owner)))
        return ROUTE_LINK;
    return ROUTE_STAGED;
}

route memory_route(const context *from, const void *address, size_t bytes, bool writing)
{
    uintptr_t at = (uintptr_t)address, end = at + bytes;
    if (!address || end < at)
        return ROUTE_NONE;
    if (!spans_find(&blocks, at, bytes))
        return pages_are_reserved(address, bytes) ? ROUTE_NONE : ROUTE_PAGEABLE;
    /* Only mappings can lie side by side, so no range spans two allocations. */
    route worst = ROUTE_LOCAL;
    while (at < end) {
        const block *b = memory_at((void *)at);
        if (!b)
            return ROUTE_NONE;
        route next = route_to_block(from, b, writing);
        worst = next > worst ? next : worst;
        at = b->span.start + b->span.bytes;
    }
    return worst;
}

void memory_use(const void *address, size_t bytes, int change)
{
    for (uintptr_t at = (uintptr_t)address; at < (uintptr_t)address + bytes;) {
        block *b = memory_at((void *)at);
        b->use_count += (unsigned)change;
        at = b->span.start + b->span.bytes;
    }
}

void memory_abandon(const context *c)
{
    for (size_t i = blocks.count; i-- > 0;) {
        block *b = (block *)blocks.spans[i];
        if (b->owner == c && b->kind != BLOCK_MAPPED) {
            memory_destroy(b);
            abandoned.allocations++;
        }
    }
    if (!blocks.count)
        spans_clear(&blocks);
}

void memory_count(standin_usage *usage)
{
    for (size_t i = 0; i < blocks.count; i++) {
        if (((const block *)blocks.spans[i])->kind == BLOCK_MAPPED)
            usage->mappings++;
        else
            usage->allocations++;
    }
}
