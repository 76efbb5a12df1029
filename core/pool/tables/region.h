/* Regions: the driver allocations and address ranges that blocks lie in. No driver call is made
 * here. */
#ifndef TONN_POOL_TABLES_REGION_H
#define TONN_POOL_TABLES_REGION_H

#include <tonnage/backend.h>
#include <tonnage/buffer.h>

#include "ranges/address_map.h"
#include "ranges/locator.h"
#include "sharing/sent.h"

typedef enum tonn_region_kind {
    TONN_REGION_RANGE,   /* a size class's part of the address range, backed by pages on demand */
    TONN_REGION_SHARED,  /* a slab for small requests, or one reserved up front */
    TONN_REGION_LARGE,   /* a slab for large requests */
    TONN_REGION_PRIVATE, /* a slab or a mapping for one block, given back once its work has run */
    TONN_REGION_WRAPPED  /* the application's */
} tonn_region_kind;

/* What a mapping keeps once other processes may hold its pages. Zero before then. */
typedef struct tonn_mapping_sharing {
    uint64_t id;
    uint64_t bytes;      /* of its buffer */
    uint64_t send_count; /* those that have succeeded, or are under way */
    bool is_received;
    size_t received_count; /* its mapped pages, which are not the pool's and so not in `count` */
    tonn_sent_row row;
} tonn_mapping_sharing;

/* One buffer's or slab's own range of addresses, with pages mapped from its start. */
typedef struct tonn_mapping {
    tonn_driver_memory range;
    uint64_t range_bytes;
    uint64_t page_bytes;
    uint64_t flags;    /* TONN_REQUEST_*, for its pages */
    bool is_one_group; /* it never changes size, so one physical allocation backs it */
    bool is_unmapping; /* a thread is giving back its tail */
    bool is_protected; /* a tail has gone, so bytes past the buffer's end may fault */
    uint64_t *pages;
    size_t count;
    size_t capacity;
    /* The pages past the buffer's end go back once its work has run. They wait as the parked block
     * of a region that only stands for them. NULL if there is none. */
    struct tonn_region *tail;
    tonn_mapping_sharing sharing;
} tonn_mapping;

/* `mapping` may be NULL in these two. */
static inline bool tonn_mapping_is_received(const tonn_mapping *mapping)
{
    return mapping && mapping->sharing.is_received;
}

static inline bool tonn_mapping_is_shared(const tonn_mapping *mapping)
{
    return mapping && (mapping->sharing.is_received || mapping->sharing.send_count);
}

typedef struct tonn_region {
    tonn_address_node addresses; /* first, so that a node found in a tree is its region */
    tonn_region_kind kind;
    tonn_memory_kind memory_kind;
    /* Its address is that of offset 0, or NULL if it has none. Zero in a paused slab and a tail. */
    tonn_driver_memory memory;
    uint64_t offset; /* of the first block; 0 in a slab */
    uint64_t bytes; /* with a mapping, this is current only as it is added and once it is retired */
    tonn_ref anchor;
    uint32_t index;
    tonn_locator locator;
    bool dedicated; /* its block was requested as a dedicated buffer */
    unsigned size_class;
    tonn_mapping *mapping; /* a slab has one only with `slab_page_bytes` */
    /* Private regions only. */
    bool is_tail;       /* of `mapping`, which is NULL once the tail has been cancelled */
    bool is_resizing;   /* a thread is growing its block, and has released the lock */
    uint64_t max_bytes; /* 0 unless its block can be resized */
    /* The block's uses when it last shrank, which growth must wait for. */
    struct tonn_block_use *shrunk_uses;
    uint32_t shrunk_use_count;
    /* Slabs only. */
    bool is_staging;        /* it was made for a request with `is_staging` */
    bool is_merged;         /* it replaced many smaller slabs */
    bool is_at_risk;        /* it counts in the pool's `at_risk_bytes` */
    uint64_t least_request; /* a smaller block would pin too much of it */
    uint64_t number;        /* in the order that they were made */
    uint64_t last_use;      /* the pool's allocation count when it last became empty */
    uint64_t idle_id;       /* of its one block, when the decay last saw it empty */
    uint32_t idle_since;    /* a tick; 0 if it was in use at the last */
    struct tonn_region *next_retired;
    tonn_address_map_entry in_address_map; /* unless it is wrapped, or has no pointers */
} tonn_region;

typedef struct tonn_regions {
    tonn_region **items; /* NULL where vacant */
    size_t count;
    size_t capacity;
    uint32_t *vacant;
    size_t vacant_count;
    size_t vacant_capacity;
    tonn_address_node *trees[2];   /* the pool's own memory, and wrapped memory */
    tonn_address_map *address_map; /* of its context; may be NULL */
    size_t device_index;
} tonn_regions;

/* Adds a copy of `model`, with one detached block. NULL if memory ran out. */
tonn_region *tonn_region_add(tonn_regions *regions, tonn_blocks *blocks, const tonn_region *model);

/* Takes out a region that is down to one detached block. The caller frees the region. */
void tonn_region_remove(tonn_regions *regions, tonn_blocks *blocks, tonn_region *region);

/* For a slab that is paused or resumed. */
void tonn_region_set_memory(tonn_regions *regions, tonn_region *region, tonn_driver_memory memory);

/* The block, in any state, that holds `pointer`, or 0. */
tonn_ref tonn_regions_locate(tonn_regions *regions, const tonn_blocks *blocks, const void *pointer,
                             bool wrapped);

void tonn_regions_destroy(tonn_regions *regions);

static inline tonn_ref tonn_region_first(const tonn_region *region, const tonn_blocks *blocks)
{
    return tonn_block_at(blocks, region->anchor)->next;
}

#endif
