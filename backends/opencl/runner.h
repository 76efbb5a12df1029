/* The thread that runs one stream's host functions. Event callbacks will not do: a driver runs them
 * on a thread that other queues depend on, and PoCL does so with the event locked. */
#ifndef TONN_OPENCL_RUNNER_H
#define TONN_OPENCL_RUNNER_H

#include "api.h"

typedef struct tonn_cl_runner tonn_cl_runner;

/* `function` runs once `after` has completed or failed. Then the gate opens. */
typedef struct tonn_cl_job {
    struct tonn_cl_job *next;
    cl_event after;
    tonn_host_function function;
    void *user_data;
    tonn_driver_gate *gate;
} tonn_cl_job;

/* Returns NULL if the system has no memory or thread for it. */
tonn_cl_runner *tonn_cl_runner_start(const tonn_cl_api *api);

/* Waits for its jobs, and frees it. */
void tonn_cl_runner_stop(tonn_cl_runner *runner);

/* Takes ownership of a job from malloc, of its gate, and of a reference to its event. */
void tonn_cl_runner_add(tonn_cl_runner *runner, tonn_cl_job *job);

#endif
