/* What a test may ask of the machine. */
#include <string.h>

#include "standins/api/api.h"
#include "standins/machine/events.h"
#include "standins/machine/graphs.h"
#include "standins/machine/modules.h"
#include "standins/machine/pages.h"
#include "standins/machine/pools.h"
#include "standins/machine/streams.h"
#include "standins/machine/transfers.h"

static bool describe(int device, standin_device *out)
{
    machine_lock();
    bool exists = is_device(device);
    if (exists) {
        *out = (standin_device){.total_bytes = settings.total_bytes[device],
                                .free_bytes = device_free_bytes(device),
                                .contexts_made = devices[device].contexts_made,
                                .context_count = devices[device].context_count,
                                .peer_bytes = devices[device].peer_bytes,
                                .fast_links = settings.fast_links[device]};
        memcpy(out->uuid, settings.uuids[device], sizeof out->uuid);
    }
    machine_unlock();
    return exists;
}

static standin_usage usage(void)
{
    machine_lock();
    standin_usage counts = abandoned;
    contexts_count(&counts);
    memory_count(&counts);
    pages_count(&counts);
    streams_count(&counts);
    events_count(&counts);
    graphs_count(&counts);
    modules_count(&counts);
    machine_unlock();
    return counts;
}

static uint64_t call_count(const char *name)
{
    machine_lock();
    uint64_t count = calls_count(name);
    machine_unlock();
    return count;
}

static void fail_call(const char *name, unsigned skip, int code)
{
    machine_lock();
    calls_fail(name, skip, code);
    machine_unlock();
}

static void cancel_failures(void)
{
    machine_lock();
    calls_cancel_failures();
    machine_unlock();
}

static void lock_for_device(int device)
{
    machine_lock();
    if (!is_device(device))
        misuse("a test names device %d, which is not there", device);
}

static void fail_device(int device, int code)
{
    lock_for_device(device);
    device_fail(device, code);
    machine_unlock();
}

static void corrupt_link(int from, int to, bool corrupt)
{
    lock_for_device(from);
    settings.corrupt_links[from] &= ~(1U << to);
    settings.corrupt_links[from] |= (uint32_t)corrupt << to;
    machine_unlock();
}

static void set_foreign_bytes(int device, uint64_t bytes)
{
    lock_for_device(device);
    devices[device].foreign_bytes = bytes;
    machine_unlock();
}

static int launch_copy(void *stream_handle, void *dst, const void *src, size_t bytes)
{
    return (int)RUNTIME_CALL(NEEDS_CONTEXT, transfer_kernel(stream_handle, dst, src, bytes));
}

static void restart(void)
{
    machine_relock();
    queue_reset();
    pages_reset();
    memory_abandon(NULL);
    contexts_reset();
    graphs_reset();
    queue_reset(); /* again, for the destructors of user objects */
    pools_reset();
    calls_reset();
    machine_unlock();
}

const standin *GPU_STANDIN(void)
{
    static const standin controls = {.describe = describe,
                                     .usage = usage,
                                     .call_count = call_count,
                                     .fail_call = fail_call,
                                     .cancel_failures = cancel_failures,
                                     .fail_device = fail_device,
                                     .corrupt_link = corrupt_link,
                                     .set_foreign_bytes = set_foreign_bytes,
                                     .launch_copy = launch_copy,
                                     .unload = calls_unload,
                                     .restart = restart};
    return &controls;
}
