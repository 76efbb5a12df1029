/* The race checker. It is told only of the application's own calls, so no wait that the library
 * inserts can hide a race. All of the host's threads count as one.
 *
 * Each function takes the order's lock. One that returns TONN_RACE has logged it, and so needs no
 * lock to be held. */
#ifndef TONN_OBSERVE_CHECKER_H
#define TONN_OBSERVE_CHECKER_H

#include "observe/log.h"
#include "observe/observe.h"

typedef struct tonn_checker tonn_checker;

/* NULL if memory ran out. */
tonn_checker *tonn_checker_create(tonn_log *log, uint32_t first_tag);
void tonn_checker_destroy(tonn_checker *checker);

/* For waits and marks; NULL for a NULL checker. */
tonn_order *tonn_checker_order(tonn_checker *checker);
bool tonn_checker_has_gaps(const tonn_checker *checker);

/* A stream's actor: a new one, or for another handle on one queue, the `same`. NULL if memory ran
 * out. With no site it is a default stream. */
tonn_actor *tonn_checker_add_stream(tonn_checker *checker, tonn_actor *same, size_t device_index,
                                    tonn_site site);
void tonn_checker_drop_stream(tonn_checker *checker, tonn_actor *actor);

typedef struct tonn_allocation_info {
    tonn_buffer buffer;
    uint64_t bytes;
    const char *label;
    const char *call;
    tonn_site site;
    tonn_actor *actor;     /* NULL if any stream may use it at once */
    uint64_t host_address; /* 0 unless the host may touch it */
} tonn_allocation_info;

void tonn_checker_add_buffer(tonn_checker *checker, const tonn_allocation_info *allocation);
void tonn_checker_drop_buffer(tonn_checker *checker, tonn_buffer handle, tonn_site site);
tonn_phrase tonn_checker_name_buffer(tonn_checker *checker, tonn_buffer handle);
/* "buffer \"halo\" was freed at ...", if that was lately; else "". */
tonn_error_message tonn_checker_recall_free(tonn_checker *checker, tonn_buffer handle);

/* Before the work is queued, and after it was. The first is false for a race, which the caller
 * reports. A race with what another thread has queued in between is kept for the next sync. */
bool tonn_checker_admit(tonn_checker *checker, tonn_observed_work *work, tonn_finding *out);
void tonn_checker_commit(tonn_checker *checker, const tonn_observed_work *work);

/* Pinned memory is to be freed in an actor's order, or with NULL the host's; and it is no longer
 * the application's. */
tonn_status tonn_checker_admit_host_free(tonn_checker *checker, const tonn_actor *actor,
                                         tonn_touch memory, const char *call, tonn_site site);
void tonn_checker_drop_host(tonn_checker *checker, tonn_touch memory);

/* The application may wait for `mark` through a driver, unseen, so nothing before it is judged. */
void tonn_checker_waive(tonn_checker *checker, const tonn_clock *mark);

/* The host has waited for `mark`, or with NULL for everything, as it closes. */
tonn_status tonn_checker_see(tonn_checker *checker, const tonn_clock *mark, const char *call,
                             tonn_site site);

#endif
