/* Allocations, and what lies at an address. A device address is reserved and never readable: the
 * bytes are kept elsewhere, and only queued work moves them. */
#ifndef MACHINE_MEMORY_H
#define MACHINE_MEMORY_H

#include "standins/machine/contexts.h"
#include "standins/machine/tables.h"

typedef enum block_kind {
    BLOCK_DEVICE,
    BLOCK_MANAGED,
    BLOCK_PINNED,
    BLOCK_POOLED, /* from the stream-ordered allocator */
    BLOCK_MAPPED  /* one mapping of a physical handle */
} block_kind;

typedef struct block {
    span span;
    block_kind kind;
    int device;
    context *owner; /* NULL if it is pooled or mapped */
    unsigned char *bytes;
    unsigned use_count; /* of queued work */
    uint32_t readers;   /* if mapped, a bit for each device */
    uint32_t writers;   /* likewise */
    struct physical *physical;
} block;

extern span_list blocks;

/* How a context's work reaches a range of memory, from best to worst. */
typedef enum route {
    ROUTE_LOCAL,
    ROUTE_LINK,     /* another device's, with access */
    ROUTE_STAGED,   /* another device's, without: a copy works, a kernel faults */
    ROUTE_PAGEABLE, /* not the runtime's */
    ROUTE_NONE
} route;

route memory_route(const context *from, const void *address, size_t bytes, bool writing);
block *memory_at(const void *address);
/* Whether a range starts in a mapping and ends past it. */
bool memory_leaves_mapping(const void *address, size_t bytes);
/* Adds `change` to the use count of each block in a range. */
void memory_use(const void *address, size_t bytes, int change);
/* Call before a free or an unmap. With STANDIN_BLOCKING, it waits for the device. */
void memory_await_device(const void *address);
void memory_check_idle(const block *b);

/* In the current context. */
int memory_alloc(block_kind kind, size_t bytes, void **out);
int memory_free(void *address, bool pinned);
void memory_destroy(block *b);

/* Address space and lazily committed bytes; NULL if the host has none. */
void *host_map(size_t bytes, bool readable);
/* The same, for the contents of new device memory. */
void *host_map_contents(size_t bytes);
void host_unmap(void *address, size_t bytes);

/* Destroys a context's memory, or with NULL the memory that belongs to no context. */
void memory_abandon(const context *c);
void memory_count(standin_usage *usage);

#endif
