/* A stream's commands that have not been seen to end. OpenCL tells of a command's failure only
 * through that command's own event: clFinish, and a marker queued later, may both succeed. */
#ifndef TONN_OPENCL_JOURNAL_H
#define TONN_OPENCL_JOURNAL_H

#include "api.h"

#include <pthread.h>

typedef struct tonn_cl_command {
    struct tonn_cl_command *next;
    const char *call;
    cl_event event;
} tonn_cl_command;

/* Commands are numbered from 1. `lock` guards it all, and is never held across a wait. The first
 * failure is kept for good, since OpenCL promises nothing of a queue after one. */
typedef struct {
    const tonn_cl_api *api;
    pthread_mutex_t lock;
    tonn_cl_command *oldest;
    tonn_cl_command *newest;
    uint64_t added_count;
    uint64_t ended_count;
    uint64_t stalled_number; /* the command that last outlasted a throttled caller's patience */
    uint64_t failed_number;
    const char *failed_call; /* NULL if nothing has failed */
    cl_int failed_error;
} tonn_cl_journal;

void tonn_cl_journal_init(tonn_cl_journal *journal, const tonn_cl_api *api);
void tonn_cl_journal_destroy(tonn_cl_journal *journal);

/* Takes over a command from malloc, and its event. */
void tonn_cl_journal_add(tonn_cl_journal *journal, tonn_cl_command *command);

/* Records a failure that came too late for a call to be undone. */
void tonn_cl_journal_fail(tonn_cl_journal *journal, const char *call, cl_int error);

uint64_t tonn_cl_journal_count(tonn_cl_journal *journal);

/* Fails if one of the first `count` commands has. */
tonn_status tonn_cl_journal_check(tonn_cl_journal *journal, uint64_t count);

/* Waits while the journal is long and moving, so that a caller who never syncs cannot fill the
 * host's memory with commands. */
void tonn_cl_journal_throttle(tonn_cl_journal *journal);

#endif
