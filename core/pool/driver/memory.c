/* Plain allocations from the plugin, and claims on the host's memory.
 *
 * NVIDIA's kernel driver keeps freed pages for its next allocation until the host is short, as
 * Linux's TTM does. The host counts them as used, and they look like other programs' memory. So
 * before a request is refused for the host's sake, the pool allocates the shortfall from the driver
 * in pieces. A piece that does not lower the host's free memory came from that cache. */
#include "base/os_memory.h"
#include "pool/driver/driver.h"

#define PIECE_BYTES (32 * TONN_MIB)

static tonn_driver_memory_request request_for(const tonn_pool *pool, const tonn_region *region)
{
    uint64_t flags = region->memory_kind == TONN_MEMORY_MANAGED ? TONN_REQUEST_MANAGED : 0;
    return tonn_memory_request_of(region->bytes,
                                  pool->settings.is_host ? TONN_REQUEST_PINNED : flags);
}

void tonn_slab_free_memory(const tonn_pool *pool, const tonn_region *region)
{
    tonn_driver_memory_request request = request_for(pool, region);
    pool->driver->backend->memory_free(pool->driver->device, &request, region->memory);
}

tonn_status tonn_slab_get_memory(const tonn_pool *pool, tonn_region *region)
{
    tonn_driver_memory_request request = request_for(pool, region);
    return pool->driver->backend->memory_alloc(pool->driver->device, &request, &region->memory);
}

static bool is_cached(const tonn_os_memory *before, const tonn_os_memory *after, uint64_t bytes)
{
    return tonn_sub_or_zero(before->available_bytes, after->available_bytes) < bytes / 2 &&
           tonn_sub_or_zero(after->driver_bytes, before->driver_bytes) < bytes / 2;
}

/* How much of `wanted` the driver has cached. The pieces are freed again before this returns. */
static uint64_t measure(const tonn_pool *pool, uint64_t wanted)
{
    tonn_region *pieces = calloc(wanted / PIECE_BYTES + 1, sizeof *pieces);
    size_t count = 0;
    uint64_t cached = 0;
    tonn_os_memory before, after;
    bool is_ready = pieces && tonn_os_memory_read("", &before);
    for (; is_ready && cached < wanted && before.available_bytes >= PIECE_BYTES; before = after) {
        tonn_region *piece = &pieces[count];
        piece->bytes =
            tonn_round_up(tonn_min(wanted - cached, PIECE_BYTES), pool->settings.alignment_bytes);
        if (tonn_slab_get_memory(pool, piece) != TONN_OK)
            break;
        count++;
        if (!tonn_os_memory_read("", &after) || !is_cached(&before, &after, piece->bytes))
            break;
        cached += piece->bytes;
    }
    while (count)
        tonn_slab_free_memory(pool, &pieces[--count]);
    free(pieces);
    return cached;
}

tonn_status tonn_pool_claim_host_memory(const tonn_pool *pool, tonn_host_account *account,
                                        uint64_t bytes, uint64_t credit_bytes)
{
    tonn_status status = tonn_host_account_claim(account, bytes, credit_bytes);
    uint64_t shortfall = status == TONN_OK ? 0 : tonn_host_account_maybe_cached(account, bytes);
    return shortfall
               ? tonn_host_account_claim(account, bytes, credit_bytes + measure(pool, shortfall))
               : status;
}
