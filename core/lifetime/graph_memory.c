/* The memory that captures allocate, and its reuse.
 *
 * A graph's branches may run in any order, and the library does not see how its streams wait for
 * one another. So within a capture, a block is reused only by the one stream that has used it. The
 * launches of an arena's graphs never overlap, so a later capture may reuse all that the earlier
 * ones have freed. */
#include "lifetime/internal.h"
#include "observe/observe.h"
#include "pressure/pressure.h"

/* The freed blocks of one budget that one stream of one graph may reuse. With a `graph` of 0, they
 * are what earlier graphs have left for the newest. */
typedef struct scratch_entry {
    uint64_t graph;
    uint64_t branch;
    tonn_budget *budget;
    tonn_scratch *blocks;
    struct scratch_entry *next;
} scratch_entry;

struct tonn_graph_memory {
    tonn_pool *pool;
    size_t graph_count;
    uint64_t newest_graph;
    scratch_entry *scratches;
    tonn_share *shares; /* it holds each block that was allocated, until that becomes scratch */
};

static scratch_entry *find_scratch(const tonn_graph_memory *memory, uint64_t graph, uint64_t branch,
                                   const tonn_budget *budget)
{
    scratch_entry *entry = memory->scratches;
    while (entry && (entry->graph != graph || entry->branch != branch || entry->budget != budget))
        entry = entry->next;
    return entry;
}

static scratch_entry *make_scratch(tonn_graph_memory *memory, uint64_t graph, uint64_t branch,
                                   tonn_budget *budget)
{
    scratch_entry *entry = find_scratch(memory, graph, branch, budget);
    if (entry || !(entry = malloc(sizeof *entry)))
        return entry;
    *entry = (scratch_entry){graph, branch, budget, tonn_scratch_create(memory->pool, budget),
                             memory->scratches};
    if (entry->blocks)
        return memory->scratches = entry;
    free(entry);
    return NULL;
}

static void merge_scratch(tonn_graph_memory *memory, scratch_entry *from, scratch_entry *to)
{
    scratch_entry **link = &memory->scratches;
    while (*link != from)
        link = &(*link)->next;
    *link = from->next;
    tonn_scratch_merge(memory->pool, from->blocks, to->blocks);
    free(from);
}

static void unlist(tonn_share *share)
{
    *share->birth.link = share->birth.next;
    if (share->birth.next)
        share->birth.next->birth.link = share->birth.link;
    share->birth.memory = NULL;
}

/* If it cannot become scratch now, a freed block just stays held. */
static void try_to_recycle(tonn_share *share, uint64_t graph, uint64_t branch)
{
    tonn_pool *pool = share->pool;
    tonn_ref ref = share->ref;
    if (!share->is_freed || share->export_count || share->hold_count > 1 ||
        !tonn_scratch_admits(pool, ref))
        return;
    const tonn_block_info block = tonn_pool_describe(pool, ref);
    const scratch_entry *entry = make_scratch(share->birth.memory, graph, branch, block.budget);
    if (!entry)
        return;
    unlist(share);
    tonn_share_destroy(share);
    tonn_on_block_return(tonn_pool_device(pool), NULL, block.id);
    tonn_on_scratch(pool, block.budget, (int64_t)block.bytes);
    tonn_scratch_put(pool, entry->blocks, ref);
}

static void gather_for_newest(tonn_graph_memory *memory)
{
    for (scratch_entry *entry = memory->scratches, *next; entry; entry = next) {
        next = entry->next;
        scratch_entry *common = find_scratch(memory, 0, 0, entry->budget);
        if (!common)
            entry->graph = entry->branch = 0;
        else if (common != entry)
            merge_scratch(memory, entry, common);
    }
    for (tonn_share *share = memory->shares, *next; share; share = next) {
        next = share->birth.next;
        try_to_recycle(share, 0, 0);
    }
}

tonn_graph_memory *tonn_graph_memory_join(tonn_pool *pool, uint64_t graph)
{
    tonn_graph_memory **shared = &tonn_pool_owner_of(pool)->graph_memory;
    tonn_graph_memory *memory = *shared ? *shared : calloc(1, sizeof *memory);
    if (!memory)
        return NULL;
    if (tonn_pool_settings_of(pool)->is_arena)
        *shared = memory;
    memory->pool = pool;
    memory->graph_count++;
    memory->newest_graph = graph;
    gather_for_newest(memory);
    return memory;
}

void tonn_graph_memory_leave(tonn_graph_memory *memory)
{
    tonn_pool *pool = memory->pool;
    tonn_pool_await_thaw(pool);
    if (--memory->graph_count)
        return;
    tonn_pool_owner_of(pool)->graph_memory = NULL;
    for (scratch_entry *entry; (entry = memory->scratches); free(entry)) {
        memory->scratches = entry->next;
        tonn_on_scratch(pool, entry->budget, -(int64_t)tonn_scratch_live_bytes(entry->blocks));
        tonn_scratch_destroy(pool, entry->blocks);
    }
    tonn_device_wake_waiters(tonn_pool_device(pool));
    for (tonn_share *share; (share = memory->shares);) {
        unlist(share);
        tonn_share_end_hold(share);
    }
    free(memory);
}

void tonn_graph_memory_drop(tonn_graph_memory *memory)
{
    if (--memory->graph_count)
        return;
    for (scratch_entry *entry; (entry = memory->scratches); free(entry))
        memory->scratches = entry->next;
    free(memory);
}

tonn_pool *tonn_graph_memory_pool(const tonn_graph_memory *memory)
{
    return memory->pool;
}

static tonn_ref take_from(const tonn_graph_memory *memory, const scratch_entry *entry,
                          const tonn_pool_request *request)
{
    if (!entry)
        return 0;
    uint64_t before = tonn_scratch_live_bytes(entry->blocks);
    tonn_ref ref = tonn_scratch_take(memory->pool, entry->blocks, request);
    if (!ref)
        return 0;
    /* The share is made now, since the block could not go back to the pool after a failure. */
    if (!tonn_share_of(memory->pool, ref)) {
        tonn_scratch_put(memory->pool, entry->blocks, ref);
        ref = 0;
    }
    tonn_on_scratch(memory->pool, entry->budget,
                    (int64_t)(tonn_scratch_live_bytes(entry->blocks) - before));
    return ref;
}

tonn_ref tonn_graph_memory_reuse(tonn_graph_memory *memory, uint64_t graph, uint64_t branch,
                                 const tonn_pool_request *request)
{
    scratch_entry *own = find_scratch(memory, graph, branch, request->budget);
    scratch_entry *common =
        graph == memory->newest_graph ? find_scratch(memory, 0, 0, request->budget) : NULL;
    tonn_ref ref = take_from(memory, own, request);
    if (ref || (ref = take_from(memory, common, request)) || !own || !common ||
        tonn_scratch_live_bytes(own->blocks) + tonn_scratch_live_bytes(common->blocks) <
            request->bytes)
        return ref;
    /* What the stream has freed may lie beside what is left of the common blocks. */
    merge_scratch(memory, common, own);
    return take_from(memory, own, request);
}

void tonn_graph_memory_adopt(tonn_graph_memory *memory, uint64_t graph, uint64_t branch,
                             tonn_share *share)
{
    share->hold_count++;
    share->birth.memory = memory;
    share->birth.graph = graph;
    share->birth.only_branch = branch;
    share->birth.link = &memory->shares;
    if ((share->birth.next = memory->shares))
        share->birth.next->birth.link = &share->birth.next;
    memory->shares = share;
}

void tonn_graph_memory_free(tonn_share *share, uint64_t branch)
{
    tonn_share_set_freed(share, true);
    if (share->birth.only_branch == branch)
        try_to_recycle(share, share->birth.graph, branch);
}
