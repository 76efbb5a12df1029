/* A holder's answer to an ask to trim. Both calls need the device's lock, and a device that has a
 * shared quota in a shared budget. */
#ifndef TONN_RUNTIME_TRIMMER_H
#define TONN_RUNTIME_TRIMMER_H

#include "runtime/objects.h"

/* A wait for memory that is about to be idle. */
typedef struct tonn_trim_wait {
    bool is_running;
    uint64_t until_us; /* 0 if there was nothing to wait for at the last look */
    uint64_t last_look_us;
    uint64_t held_bytes, used_bytes; /* as it began */
} tonn_trim_wait;

/* One for each device. Zero is a fresh one. */
typedef struct tonn_trimmer {
    tonn_trim_wait for_work;
    tonn_trim_wait for_driver;
} tonn_trimmer;

/* Gives back what is idle if an ask is open, which may release the lock. True if it has put off the
 * answer, and should be called again soon. */
bool tonn_trimmer_serve(tonn_device *device, tonn_trimmer *trimmer);

/* Only says what the device uses, if an ask is open. A pool that is closing uses nothing, and is
 * not touched. */
void tonn_trimmer_report(tonn_device *device, tonn_shared_quota *quota, bool is_closing);

#endif
