#include "usage.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/lock.h"
#include "base/os.h"
#include "text/text.h"
#include "util/numbers.h"

enum {
    FULL_PATIENCE_US = 500000
};

typedef struct device_usage {
    uint64_t live_bytes;    /* the program's and the library's */
    uint64_t library_bytes; /* the library's part of those */
    uint64_t late_bytes;    /* released in this round, and not freed yet */
    uint64_t round;         /* a wait that times out writes the late bytes off, and ends it */
    unsigned timeouts;      /* since a wait last succeeded */
} device_usage;

/* No other lock is taken under this one. */
static struct process_usage {
    tonn_lock lock;
    tonn_signal freed;
    device_usage *devices;
    size_t count;
} all;

void usage_reset_in_child(void)
{
    free(all.devices);
    all = (struct process_usage){0};
}

static bool make_room_for(size_t ordinal)
{
    if (ordinal < all.count)
        return true;
    device_usage *devices = realloc(all.devices, (ordinal + 1) * sizeof *devices);
    if (!devices)
        return false;
    all.devices = devices;
    while (all.count <= ordinal)
        devices[all.count++] = (device_usage){0};
    return true;
}

/* The work that keeps the memory may be waiting for the program itself: for a flush, or for a user
 * event. So each timeout halves the next wait, and such a program loses a second in all. */
static void await_late_frees(size_t ordinal, uint64_t limit_bytes)
{
    for (uint64_t deadline_us = 0;;) {
        device_usage *device = &all.devices[ordinal];
        if (!device->late_bytes || device->live_bytes + device->late_bytes <= limit_bytes) {
            device->timeouts = deadline_us ? 0 : device->timeouts;
            return;
        }
        uint64_t now_us = tonn_os_clock_us();
        if (!deadline_us)
            deadline_us = now_us + (FULL_PATIENCE_US >> tonn_min(device->timeouts, 16));
        if (now_us >= deadline_us) {
            device->late_bytes = 0;
            device->round++;
            device->timeouts++;
            tonn_signal_raise(&all.freed);
            return;
        }
        tonn_signal_wait(&all.freed, &all.lock, (unsigned)(deadline_us - now_us));
    }
}

static tonn_status add(const usage_entry *entry, uint64_t limit_bytes)
{
    if (!make_room_for(entry->ordinal))
        return TONN_FAIL_HOST_MEMORY("the list of devices");
    device_usage *device = &all.devices[entry->ordinal];
    if ((entry->is_library || device->library_bytes) &&
        entry->bytes > tonn_sub_or_zero(limit_bytes, device->live_bytes))
        return TONN_FAIL(TONN_OVER_BUDGET,
                         "cannot allocate %s on opencl:%zu: of its budget of %s, the program holds "
                         "%s through tonnage and %s through OpenCL",
                         TONN_SIZE(entry->bytes), entry->ordinal, TONN_SIZE(limit_bytes),
                         TONN_SIZE(device->library_bytes),
                         TONN_SIZE(device->live_bytes - device->library_bytes));
    device->live_bytes += entry->bytes;
    device->library_bytes += entry->is_library ? entry->bytes : 0;
    await_late_frees(entry->ordinal, limit_bytes);
    return TONN_OK;
}

tonn_status usage_add(const usage_entry *entry, uint64_t limit_bytes)
{
    tonn_lock_acquire(&all.lock);
    tonn_status status = add(entry, limit_bytes);
    tonn_lock_release(&all.lock);
    return status;
}

void usage_release(usage_entry *entry)
{
    tonn_lock_acquire(&all.lock);
    device_usage *device = &all.devices[entry->ordinal];
    device->live_bytes -= entry->bytes;
    device->library_bytes -= entry->is_library ? entry->bytes : 0;
    device->late_bytes += entry->bytes;
    entry->round = device->round;
    tonn_lock_release(&all.lock);
}

void usage_free(const usage_entry *entry)
{
    tonn_lock_acquire(&all.lock);
    device_usage *device = &all.devices[entry->ordinal];
    device->late_bytes -= entry->round == device->round ? entry->bytes : 0;
    tonn_signal_raise(&all.freed);
    tonn_lock_release(&all.lock);
}

uint64_t usage_library_bytes(size_t ordinal)
{
    tonn_lock_acquire(&all.lock);
    uint64_t bytes = ordinal < all.count ? all.devices[ordinal].library_bytes : 0;
    tonn_lock_release(&all.lock);
    return bytes;
}
