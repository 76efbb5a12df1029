#include "runner.h"

#include "common/thread.h"

#include <stdlib.h>

/* `lock` guards the jobs and `stopping`; no other is taken while it is held. */
struct tonn_cl_runner {
    const tonn_cl_api *api;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    tonn_cl_job *first;
    tonn_cl_job *last;
    bool stopping;
};

/* Waits for the next job. Returns NULL when the runner should stop. */
static tonn_cl_job *take_job(tonn_cl_runner *runner)
{
    pthread_mutex_lock(&runner->lock);
    while (!runner->first && !runner->stopping)
        pthread_cond_wait(&runner->has_work, &runner->lock);
    tonn_cl_job *job = runner->first;
    if (job)
        runner->first = job->next;
    pthread_mutex_unlock(&runner->lock);
    return job;
}

static void *run_jobs(void *argument)
{
    tonn_cl_runner *runner = argument;
    for (tonn_cl_job *job; (job = take_job(runner)) != NULL; free(job)) {
        /* The function runs even after failed work, which the journal reports. It may have to free
         * its data, or wake a thread that waits for it. */
        tonn_cl_await(runner->api, job->after);
        TONN_CL_CALL(runner->api, clReleaseEvent, job->after);
        job->function(job->user_data);
        tonn_cl_signal((cl_event)job->gate);
    }
    return NULL;
}

tonn_cl_runner *tonn_cl_runner_start(const tonn_cl_api *api)
{
    tonn_cl_runner *runner = malloc(sizeof *runner);
    if (!runner)
        return NULL;
    *runner = (tonn_cl_runner){
        .api = api, .lock = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};
    if (!tonn_plugin_thread_start(&runner->thread, run_jobs, runner)) {
        free(runner);
        return NULL;
    }
    return runner;
}

void tonn_cl_runner_stop(tonn_cl_runner *runner)
{
    pthread_mutex_lock(&runner->lock);
    runner->stopping = true;
    pthread_cond_signal(&runner->has_work);
    pthread_mutex_unlock(&runner->lock);
    tonn_plugin_thread_join(runner->thread);
    pthread_cond_destroy(&runner->has_work);
    pthread_mutex_destroy(&runner->lock);
    free(runner);
}

void tonn_cl_runner_add(tonn_cl_runner *runner, tonn_cl_job *job)
{
    job->next = NULL;
    pthread_mutex_lock(&runner->lock);
    if (runner->first)
        runner->last->next = job;
    else
        runner->first = job;
    runner->last = job;
    pthread_cond_signal(&runner->has_work);
    pthread_mutex_unlock(&runner->lock);
}
