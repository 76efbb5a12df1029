/* Times pausing and resuming an arena, beside plain copies of as many bytes. */
#ifndef BENCH_SLEEP_H
#define BENCH_SLEEP_H

#include <stdbool.h>
#include <tonnage/tonnage.h>

typedef struct sleep_plan {
    uint64_t bytes;      /* about how many are live */
    size_t buffer_count; /* their sizes vary */
    bool has_holes;      /* a freed buffer lies after every second one */
    tonn_pause_mode mode;
    double (*clock_ns)(void);
} sleep_plan;

/* The best nanoseconds of each. A copy is one transfer, with pageable memory as in a pause. Those
 * of a pause that discards are 0. */
typedef struct sleep_times {
    uint64_t live_bytes;
    double pause_ns;
    double resume_ns;
    /* Into memory that was just allocated, as a pause and a resume must. That is not timed. */
    double read_ns;
    double write_ns;
    /* The same copies again, into memory that has now been touched. */
    double reread_ns;
    double rewrite_ns;
} sleep_times;

/* The device needs room for twice the bytes. It exits if a byte is wrong after a resume. */
sleep_times time_sleep(tonn_device *device, const sleep_plan *plan, size_t repeats);

#endif
