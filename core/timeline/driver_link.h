/* A device's connection to its plugin, and helpers that fill in the plugin's structs. */
#ifndef TONN_TIMELINE_DRIVER_LINK_H
#define TONN_TIMELINE_DRIVER_LINK_H

#include <assert.h>
#include <tonnage/backend.h>

#include "order/order.h"

/* A device's pools and streams all share this. */
typedef struct tonn_driver_link {
    tonn_lock lock; /* the device's one lock; never held across a wait or a driver's memory call */
    tonn_signal changed; /* raised when a thread has finished a driver call, or let go of a block */
    const tonn_backend *backend;
    tonn_driver_device *device;
    uint64_t pool_call_count;
    /* Its timelines, the one that advanced last first, so that a pool can skip the rest. */
    struct tonn_timeline *last_advanced;
    uint64_t progress_count;
    /* Every wait and sync that the driver has seen, for checking the pool's reuse; NULL if that
     * check is off. */
    tonn_order *order;
} tonn_driver_link;

static inline void tonn_assert_locked(const tonn_driver_link *driver)
{
    assert(driver->lock.held);
    (void)driver;
}

static inline tonn_driver_memory_request tonn_memory_request_of(uint64_t bytes, uint64_t flags)
{
    return (tonn_driver_memory_request){
        .struct_size = sizeof(tonn_driver_memory_request), .flags = flags, .bytes = bytes};
}

static inline tonn_driver_location tonn_location_in(tonn_driver_memory memory, uint64_t offset)
{
    return (tonn_driver_location){.struct_size = sizeof(tonn_driver_location),
                                  .handle = memory.handle,
                                  .offset = offset,
                                  .address =
                                      memory.address ? (char *)memory.address + offset : NULL};
}

/* For host memory that the device did not pin. */
static inline tonn_driver_location tonn_location_on_host(const void *address)
{
    return (tonn_driver_location){
        .struct_size = sizeof(tonn_driver_location), .address = (void *)address, .on_host = true};
}

static inline tonn_driver_location tonn_location_after(tonn_driver_location at, uint64_t bytes)
{
    at.offset += at.handle ? bytes : 0;
    at.address = at.address ? (char *)at.address + bytes : NULL;
    return at;
}

/* NULL where the backend has none. */
static inline void *tonn_native_stream(const tonn_driver_link *driver, tonn_driver_stream *stream)
{
    return driver->backend->stream_native ? driver->backend->stream_native(stream) : NULL;
}

#endif
