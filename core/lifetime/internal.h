/* What the files of this folder share. The device's lock guards it all. */
#ifndef TONN_LIFETIME_INTERNAL_H
#define TONN_LIFETIME_INTERNAL_H

#include "lifetime/lifetime.h"

/* A block that is exported or imported, or that a graph uses. */
typedef struct tonn_share {
    tonn_device *device; /* these two never change */
    tonn_pool *pool;
    tonn_ref ref;
    size_t export_count;
    size_t hold_count;      /* by graphs, their memory, and frees that await a capture's end */
    bool is_freed;          /* the handle has ended */
    tonn_producer producer; /* zero unless it is an import */
    struct tonn_share *next;
    struct tonn_share **link; /* what points to it in the device's list */

    uint64_t last_user; /* the number of the last graph that took a hold on it */
    /* For a block that was allocated during a capture. */
    struct {
        struct tonn_graph_memory *memory;
        uint64_t graph;       /* its number */
        uint64_t only_branch; /* the one of that capture that has used it; 0 if several */
        struct tonn_share *next;
        struct tonn_share **link;
    } birth;
} tonn_share;

/* exports.c */

/* The block's share, which is made if it has none; NULL if memory ran out. */
tonn_share *tonn_share_of(tonn_pool *pool, tonn_ref ref);
/* Takes it off its block, whose handle is not touched, and frees it. */
void tonn_share_destroy(tonn_share *share);
void tonn_share_set_freed(tonn_share *share, bool is_freed);
/* Ends a hold, and frees the block if nothing else keeps it. May release the lock. */
void tonn_share_end_hold(tonn_share *share);

/* graph_memory.c: the blocks that captures have allocated from one pool. All the graphs that are
 * captured in an arena share one. Any other graph has its own. */

typedef struct tonn_graph_memory tonn_graph_memory;

/* For a graph's first allocation from the pool. NULL if memory ran out. */
tonn_graph_memory *tonn_graph_memory_join(tonn_pool *pool, uint64_t graph);
/* For a graph that has gone. The last frees the blocks, and may release the lock. */
void tonn_graph_memory_leave(tonn_graph_memory *memory);
/* The same at close, when the pools free the blocks. */
void tonn_graph_memory_drop(tonn_graph_memory *memory);
tonn_pool *tonn_graph_memory_pool(const tonn_graph_memory *memory);

/* A block that the graph has done with, on that branch or in earlier graphs; or 0. */
tonn_ref tonn_graph_memory_reuse(tonn_graph_memory *memory, uint64_t graph, uint64_t branch,
                                 const tonn_pool_request *request);
void tonn_graph_memory_adopt(tonn_graph_memory *memory, uint64_t graph, uint64_t branch,
                             tonn_share *share);
/* For a block that is freed in the capture that allocated it. */
void tonn_graph_memory_free(tonn_share *share, uint64_t branch);

#endif
