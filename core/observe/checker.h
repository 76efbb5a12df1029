/* The race checker. It is told only of the application's own calls, so no wait that the library
 * inserts can hide a race. All of the host's threads count as one.
 *
 * Each function takes the order's lock. One that returns TONN_RACE has logged the race, so call it
 * with no other lock held. */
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
bool tonn_checker_has_missed_uploads(const tonn_checker *checker);

/* Returns a new stream's actor, or NULL if memory ran out. If `same` is not NULL, the stream is
 * another handle on that actor's queue. A stream with no site is a default stream. */
tonn_actor *tonn_checker_add_stream(tonn_checker *checker, tonn_actor *same, size_t device_index,
                                    tonn_site site);
/* Returns whether another handle on its queue remains. */
bool tonn_checker_drop_stream(tonn_checker *checker, tonn_actor *actor);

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
/* Growth counts as a write of the new bytes by the actor, which may be NULL. */
void tonn_checker_resize_buffer(tonn_checker *checker, tonn_buffer handle, uint64_t bytes,
                                tonn_actor *actor, tonn_site site);
/* The host has waited for all the work on the buffer, so any stream may use it. */
void tonn_checker_settle_buffer(tonn_checker *checker, tonn_buffer handle);
/* Call the first before a buffer's memory goes, since it may be the source of a write, and the
 * second when its handle ends. */
void tonn_checker_end_uploads(tonn_checker *checker, tonn_buffer handle);
void tonn_checker_drop_buffer(tonn_checker *checker, tonn_buffer handle, tonn_site site);
/* The point after a buffer's allocation and its accesses, only for a wait of the host's. */
tonn_clock tonn_checker_mark_buffer(tonn_checker *checker, tonn_buffer handle);
tonn_phrase tonn_checker_name_buffer(tonn_checker *checker, tonn_buffer handle);
/* "buffer \"halo\" was freed at ...", if the free was recent; else "". */
tonn_error_message tonn_checker_recall_free(tonn_checker *checker, tonn_buffer handle);

/* Call the first before the work is queued. It returns false for a race, which the caller reports.
 * Call the second afterwards. If another thread has queued a racing operation in between, the next
 * sync reports that. */
bool tonn_checker_check(tonn_checker *checker, tonn_observed_work *work, tonn_finding *out);
void tonn_checker_commit(tonn_checker *checker, const tonn_observed_work *work);

/* The actor may have waited for work that the checker cannot see, which may change any host
 * memory. */
void tonn_checker_add_unseen_work(tonn_checker *checker, tonn_actor *actor);

/* The first checks a free of pinned memory in an actor's order, or with NULL in the host's. The
 * second forgets the memory, just before it is freed. */
tonn_status tonn_checker_check_host_free(tonn_checker *checker, const tonn_actor *actor,
                                         tonn_byte_access memory, const char *call, tonn_site site);
void tonn_checker_drop_host(tonn_checker *checker, tonn_byte_access memory);

/* Stops checking the work before `mark`, since the application may wait for it through a driver,
 * where the checker cannot see. */
void tonn_checker_skip_before(tonn_checker *checker, const tonn_clock *mark);

/* The host has waited for `mark`. NULL means for everything, as the context closes. */
tonn_status tonn_checker_host_wait(tonn_checker *checker, const tonn_clock *mark, const char *call,
                                   tonn_site site);

#endif
