/* The worker threads. When one releases the lock to run a step, another can take the next. */
#include "standins/machine/queue.h"

#include <stdlib.h>
#include <time.h>

#include "standins/machine/modules.h"
#include "standins/machine/tables.h"
#include "standins/machine/transfers.h"

static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;
static pthread_cond_t mark_passed = PTHREAD_COND_INITIALIZER;

/* The newest comes first, so that a missing wait tends to show. */
static queue *busy;
static queue background_calls;

static struct {
    pthread_t *threads;
    size_t count;
    size_t occupied_count;
    size_t host_function_count;
    bool stopping;
} workers;

queue *queue_new(context *c, bool blocking)
{
    queue *q = new_zeroed(sizeof *q);
    *q = (queue){.context = c, .blocking = blocking};
    return q;
}

void queue_close(queue *q)
{
    q->closed = true;
    if (!q->first)
        free(q);
}

queue *queue_busy(void)
{
    return busy;
}

void mark_release(mark *m)
{
    if (m && --m->reference_count == 0)
        free(m);
}

static bool is_on_host(const step *s)
{
    return s->kind == STEP_HOST_FUNCTION || s->kind == STEP_CALLBACK;
}

static bool can_run(const queue *q)
{
    const step *s = q->first;
    return !q->running && (s->kind != STEP_WAIT || s->mark->done) &&
           !(is_on_host(s) && settings.blocking && workers.host_function_count);
}

static queue *next_runnable(void)
{
    queue *q = calls_are_unloaded() && !workers.stopping ? NULL : busy;
    while (q && !can_run(q))
        q = q->next_busy;
    return q;
}

static void *work(void *unused);

static void wake_worker(void)
{
    if (!next_runnable())
        return;
    if (workers.occupied_count == workers.count) {
        workers.threads = resized(workers.threads, (workers.count + 1) * sizeof *workers.threads);
        if (pthread_create(&workers.threads[workers.count++], NULL, work, NULL) != 0)
            misuse("cannot start a thread");
    }
    pthread_cond_signal(&work_arrived);
}

static void run_on_host(const step *s, int fault)
{
    workers.host_function_count++;
    wake_worker();
    machine_unlock();
    this_thread.in_host_function = true;
    if (s->kind == STEP_CALLBACK)
        s->callback(s->argument, fault);
    else
        s->function(s->argument);
    this_thread.in_host_function = false;
    machine_relock();
    workers.host_function_count--;
}

static void pass(mark *m)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    m->time_ms = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    m->done = true;
    pthread_cond_broadcast(&mark_passed);
}

static void run_step(const step *s)
{
    int fault = s->context ? s->context->fault : OK;
    if (s->kind == STEP_MARK) {
        pass(s->mark);
    } else if (s->kind == STEP_INTERNAL) {
        s->function(s->argument);
    } else if (s->kind == STEP_CALLBACK || (s->kind == STEP_HOST_FUNCTION && !fault)) {
        run_on_host(s, fault);
    } else if (step_is_transfer(s) && !fault) {
        wake_worker();
        transfer_run(s);
    } else if (s->kind == STEP_LAUNCH && !fault) {
        wake_worker();
        launch_run(s);
    }
}

static void retire_first(queue *q)
{
    step *s = q->first;
    q->first = s->next;
    transfer_hold(s, -1);
    launch_hold(s->launch, -1);
    mark_release(s->mark);
    free(s->staging);
    free(s);
    if (q->first)
        return;
    queue **link = &busy;
    while (*link != q)
        link = &(*link)->next_busy;
    *link = q->next_busy;
    if (q->closed)
        free(q);
}

static void *work(void *unused)
{
    machine_relock();
    while (busy || !workers.stopping) {
        queue *q = next_runnable();
        if (!q) {
            machine_wait(&work_arrived);
            continue;
        }
        q->running = true;
        workers.occupied_count++;
        run_step(q->first);
        workers.occupied_count--;
        q->running = false;
        retire_first(q);
    }
    pthread_cond_broadcast(&work_arrived);
    machine_unlock();
    return unused;
}

void queue_push(queue *q, const step *s)
{
    step *copy = new_zeroed(sizeof *copy);
    *copy = *s;
    copy->next = NULL;
    transfer_hold(copy, 1);
    launch_hold(copy->launch, 1);
    if (q->first) {
        q->last = q->last->next = copy;
        return;
    }
    q->first = q->last = copy;
    q->next_busy = busy;
    busy = q;
    /* A worker that queues a background call takes it up itself. */
    if (q != &background_calls || this_thread.call)
        wake_worker();
}

mark *queue_mark(queue *q)
{
    mark *m = new_zeroed(sizeof *m);
    m->reference_count = 2;
    queue_push(q, &(step){.kind = STEP_MARK, .mark = m});
    return m;
}

void queue_wait(queue *q, mark *m)
{
    if (m->done)
        return;
    m->reference_count++;
    queue_push(q, &(step){.kind = STEP_WAIT, .mark = m});
}

void mark_await(mark *m)
{
    m->reference_count++;
    while (!m->done)
        machine_wait(&mark_passed);
    mark_release(m);
}

/* Of one context, or else of one device, or else of all. */
static void drain(const context *c, int device)
{
    mark **marks = NULL;
    size_t count = 0;
    for (queue *q = busy; q; q = q->next_busy)
        if (c ? q->context == c : device < 0 || (q->context && q->context->device == device)) {
            marks = resized(marks, (count + 1) * sizeof(mark *));
            marks[count++] = queue_mark(q);
        }
    for (size_t i = 0; i < count; i++) {
        while (!marks[i]->done)
            machine_wait(&mark_passed);
        mark_release(marks[i]);
    }
    free(marks);
}

void queue_drain(const context *c)
{
    drain(c, -1);
}

void queue_drain_device(int device)
{
    drain(NULL, device);
}

void queue_background_call(void (*function)(void *), void *argument)
{
    queue_push(&background_calls,
               &(step){.kind = STEP_HOST_FUNCTION, .function = function, .argument = argument});
}

void queue_reset(void)
{
    workers.stopping = true;
    wake_worker();
    pthread_cond_broadcast(&work_arrived);
    for (size_t i = 0; i < workers.count; i++) {
        pthread_t thread = workers.threads[i];
        machine_unlock();
        pthread_join(thread, NULL);
        machine_relock();
    }
    free(workers.threads);
    workers.threads = NULL;
    workers.count = 0;
    workers.stopping = false;
}
