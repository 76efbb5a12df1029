/* How a device answers another process's request to trim, or to pause an arena. All calls need the
 * device's lock, and are for a device in a shared budget. */
#ifndef TONN_TRIM_ANSWER_H
#define TONN_TRIM_ANSWER_H

#include "trim/trim.h"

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

/* If a request is open, gives back what is idle, which may release the lock. True if it has put off
 * its answer, and should be called again soon. */
bool tonn_trimmer_serve(tonn_device *device, tonn_trimmer *trimmer);

/* If a request is open, only says what the device uses. One that is closing uses nothing. */
void tonn_trimmer_report(tonn_device *device, tonn_shared_quota *quota, bool is_closing);

/* If a pause has been asked for, makes it, with the lock released. It also wakes the device's
 * waiters if an offer has given one its turn. */
void tonn_trimmer_serve_pause(tonn_device *device);

#endif
