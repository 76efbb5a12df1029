/* Records the scratch memory of captured graphs as ordinary blocks, since a replay captures
 * nothing. A pool has one for each named budget, which is replaced whenever its size changes. Were
 * each freed buffer a block, a replay would scatter them and need more memory than the program. */
#include "observe/internal.h"

#include "util/numbers.h"

/* Its index plus 1 is its id in the ring. No pool has the tag 0, so that is no buffer's id. */
typedef struct tonn_recorded_scratch {
    const tonn_pool *pool;
    const tonn_budget *budget;
    uint64_t bytes; /* 0 if the place is vacant */
} recorded_scratch;

/* Its own place, or else a vacant one. NULL if memory ran out. */
static recorded_scratch *find_place(tonn_device_observers *own, const tonn_pool *pool,
                                    const tonn_budget *budget)
{
    size_t vacant = own->scratch_count;
    for (size_t i = 0; i < own->scratch_count; i++) {
        if (!own->scratch[i].bytes)
            vacant = i;
        else if (own->scratch[i].pool == pool && own->scratch[i].budget == budget)
            return &own->scratch[i];
    }
    recorded_scratch *items =
        tonn_array_grow(own->scratch, vacant, &own->scratch_capacity, sizeof *items);
    if (!items)
        return NULL;
    own->scratch = items;
    own->scratch_count = tonn_max(own->scratch_count, vacant + 1);
    items[vacant] = (recorded_scratch){pool, budget, 0};
    return &items[vacant];
}

void tonn_on_scratch(tonn_pool *pool, const tonn_budget *budget, int64_t bytes)
{
    const tonn_device *device = tonn_pool_device(pool);
    tonn_device_observers *own = tonn_observers_of(device);
    if (!own->ring || !bytes)
        return;
    recorded_scratch *place = find_place(own, pool, budget);
    if (!place) {
        tonn_recorder_run_out_of_memory(own->ring->recorder);
        return;
    }
    uint64_t id = (uint64_t)(place - own->scratch) + 1;
    if (place->bytes)
        tonn_on_block_return(device, NULL, id);
    /* No buffer can be taken from an arena that is not awake. So its last graph has gone, and the
     * rest is about to follow. */
    bool is_going = bytes < 0 && pool != device->pool && !tonn_is_awake_arena(pool);
    place->bytes = is_going ? 0 : place->bytes + (uint64_t)bytes;
    const tonn_pool_request request = {
        .bytes = place->bytes, .label = "graph scratch", .budget = (tonn_budget *)budget};
    if (place->bytes)
        tonn_record_request(pool, 0, id, &request);
}
