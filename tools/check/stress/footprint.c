/* Host functions tell when a freed buffer's work has run. Querying an event would also tell
 * the pool, and could hide a pool that fails to check for itself. */
#include "footprint.h"

#include <inttypes.h>
#include <stdlib.h>

#include "stop.h"

enum {
    REMAPPING_PERCENT = 150,
    SLABS_PERCENT = 220,
    ALLOWANCE_BYTES = 128 << 20 /* for a small pool's partly used pages and slabs */
};

struct demand {
    footprint *bound;
    uint64_t bytes;
    atomic_uint references;
    demand *next_deferred;
};

void footprint_init(footprint *bound, const tonn_device_info *device)
{
    bound->percent = device->page_bytes ? REMAPPING_PERCENT : SLABS_PERCENT;
}

static void raise_peak(_Atomic uint64_t *peak, uint64_t value)
{
    uint64_t known = atomic_load(peak);
    while (known < value && !atomic_compare_exchange_weak(peak, &known, value))
        continue;
}

void footprint_allow(footprint *bound, uint64_t reserve_bytes)
{
    raise_peak(&bound->peak_demand_bytes, reserve_bytes);
}

demand *demand_begin(footprint *bound, uint64_t bytes)
{
    if (!bound->percent)
        return NULL;
    demand *part = checked_alloc(sizeof *part);
    *part = (demand){.bound = bound, .bytes = bytes, .references = 1};
    raise_peak(&bound->peak_demand_bytes, atomic_fetch_add(&bound->demand_bytes, bytes) + bytes);
    return part;
}

static void drop_reference(void *argument)
{
    demand *part = argument;
    if (atomic_fetch_sub(&part->references, 1) > 1)
        return;
    atomic_fetch_sub(&part->bound->demand_bytes, part->bytes);
    free(part);
}

void demand_extend(demand *part, tonn_stream *stream)
{
    if (!part)
        return;
    atomic_fetch_add(&part->references, 1);
    tonn_status status = tonn_stream_call(stream, drop_reference, part);
    /* A shared stream may be gone. Counting less only makes the bound tighter. */
    if (status == TONN_STALE_HANDLE)
        atomic_fetch_sub(&part->references, 1);
    else
        CHECK_OK(status);
}

void demand_end(demand *part)
{
    if (part)
        drop_reference(part);
}

void demand_defer(demand **list, demand *part)
{
    if (!part)
        return;
    part->next_deferred = *list;
    *list = part;
}

void demand_end_deferred(demand **list)
{
    for (demand *part; (part = *list);) {
        *list = part->next_deferred;
        drop_reference(part);
    }
}

void footprint_check(footprint *bound, uint64_t peak_reserved_bytes)
{
    if (!bound->percent)
        return;
    uint64_t peak = atomic_load(&bound->peak_demand_bytes);
    uint64_t most = peak * bound->percent / 100 + ALLOWANCE_BYTES;
    CHECK(peak_reserved_bytes <= most,
          "the pool reserved %" PRIu64 " MiB, but live buffers and pending frees never took more "
          "than %" PRIu64 " MiB, which allows %" PRIu64 " MiB",
          peak_reserved_bytes >> 20, peak >> 20, most >> 20);
    raise_peak(&bound->used_percent, peak_reserved_bytes * 100 / most);
}
