/* The bound on a device's reserved bytes. It follows the peak of the demand: the bytes of live
 * buffers and of pending frees. A free is pending until its work has run and its thread has next
 * synced, since the pool need not poll a stream that is synced regularly. */
#ifndef STRESS_FOOTPRINT_H
#define STRESS_FOOTPRINT_H

#include <stdatomic.h>

#include <tonnage/tonnage.h>

typedef struct footprint {
    unsigned percent; /* of the peak demand, that may be reserved; 0 if there is no bound */
    _Atomic uint64_t demand_bytes;
    _Atomic uint64_t peak_demand_bytes;
    _Atomic uint64_t used_percent; /* the largest share of the bound seen at any check */
} footprint;

/* One buffer's part of the demand. It is NULL if there is no bound, which the calls accept. */
typedef struct demand demand;

void footprint_init(footprint *bound, const tonn_device_info *device);

/* Call these before calling the pool, so that the demand never lags behind it. */
demand *demand_begin(footprint *bound, uint64_t bytes);
void footprint_allow(footprint *bound, uint64_t reserve_bytes);

/* Keeps counting it, past demand_end, until the work now queued on the stream has run. */
void demand_extend(demand *part, tonn_stream *stream);
void demand_end(demand *part);

/* Lists the part of a freed buffer, to be ended with the others after the next sync. */
void demand_defer(demand **list, demand *part);
void demand_end_deferred(demand **list);

void footprint_check(footprint *bound, uint64_t peak_reserved_bytes);

#endif
