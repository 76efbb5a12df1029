/* The journal is the list of a stream's pending commands. It is needed because OpenCL reports a
 * command's failure only through that command's own event: clFinish and a later marker may both
 * succeed. */
#ifndef TONN_OPENCL_JOURNAL_H
#define TONN_OPENCL_JOURNAL_H

#include "api.h"

#include <pthread.h>

typedef struct tonn_cl_command {
    struct tonn_cl_command *next;
    const char *call;
    cl_event event;
} tonn_cl_command;

/* Commands are numbered from 1. `lock` guards every member, and is never held across a wait. The
 * first failure is kept permanently, because OpenCL guarantees nothing about a queue after one. */
typedef struct {
    const tonn_cl_api *api;
    pthread_mutex_t lock;
    tonn_cl_command *oldest;
    tonn_cl_command *newest;
    uint64_t added_count;
    uint64_t ended_count;
    uint64_t stalled_number; /* the last command that throttling gave up waiting for */
    uint64_t failed_number;
    const char *failed_call; /* NULL if nothing has failed */
    cl_int failed_error;
} tonn_cl_journal;

void tonn_cl_journal_init(tonn_cl_journal *journal, const tonn_cl_api *api);
void tonn_cl_journal_destroy(tonn_cl_journal *journal);

/* Takes ownership of a command from malloc, and of its event. */
void tonn_cl_journal_add(tonn_cl_journal *journal, tonn_cl_command *command);

/* Records a failure that came too late for a call to be undone. */
void tonn_cl_journal_fail(tonn_cl_journal *journal, const char *call, cl_int error);

uint64_t tonn_cl_journal_count(tonn_cl_journal *journal);

/* Fails if one of the first `count` commands has failed. */
tonn_status tonn_cl_journal_check(tonn_cl_journal *journal, uint64_t count);

/* Waits while the journal is long and its commands are completing, so that a caller who never syncs
 * cannot fill the host's memory. */
void tonn_cl_journal_throttle(tonn_cl_journal *journal);

#endif
