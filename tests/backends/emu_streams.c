/* Emulated streams: what they cost in threads, and how they hold back a caller who never syncs. */
#include "plugin.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum {
    /* Far more than the queue length at which a caller is throttled. */
    MANY_TASKS = 20000,
    LONGEST_QUEUE_TASKS = 5000
};

static tonn_driver_device *device;
static tonn_driver_stream *stream;
static atomic_long ran;
static atomic_bool released;

static void open_stream(void)
{
    plugin_open(EMU_PLUGIN, 1, GIB);
    OK(backend->device_open(driver, 0, &device));
    OK(backend->stream_create(device, &stream));
}

static void close_stream(void)
{
    backend->stream_destroy(stream);
    backend->device_close(device);
    backend->close(driver);
}

TestSuite(emu_streams, .init = open_stream, .fini = close_stream, .timeout = 60);

static size_t thread_count(void)
{
    DIR *tasks = opendir("/proc/self/task");
    cr_assert(tasks);
    size_t count = 0;
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

static void count_run(void *unused)
{
    (void)unused;
    ran++;
}

static void count_slowly(void *unused)
{
    nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    count_run(unused);
}

static void hold_until_released(void *unused)
{
    (void)unused;
    while (!released)
        sleep_ms(1);
}

/* Returns the longest that the queue became. */
static long queue_many(tonn_host_function function)
{
    long longest = 0;
    long ran_before = ran;
    for (long queued = 1; queued <= MANY_TASKS; queued++) {
        if (backend->call(stream, function, NULL) != TONN_OK)
            cr_assert_fail("%s", plugin_message());
        long waiting = queued - (ran - ran_before);
        longest = waiting > longest ? waiting : longest;
    }
    return longest;
}

/* On a loaded machine a starved worker looks like a blocked one, so this tries several times. */
static bool is_throttled(void)
{
    for (int tries = 0; tries < 5; tries++) {
        if (queue_many(count_slowly) < LONGEST_QUEUE_TASKS)
            return true;
        OK(backend->stream_sync(stream));
    }
    return false;
}

Test(emu_streams, events_on_an_idle_stream_are_done_and_need_no_thread)
{
    size_t before = thread_count();
    tonn_driver_stream *other;
    OK(backend->stream_create(device, &other));
    for (int timed = 0; timed < 2; timed++) {
        tonn_driver_event *event;
        bool done = false;
        OK(backend->event_record(other, timed, &event));
        OK(backend->event_query(event, &done));
        cr_assert(done);
        OK(backend->stream_wait_event(stream, event));
        backend->event_release(event);
    }
    OK(backend->stream_sync(stream));
    cr_assert(thread_count() == before);
    backend->stream_destroy(other);
}

static void read_signal_mask(void *mask)
{
    pthread_sigmask(SIG_BLOCK, NULL, mask);
}

Test(emu_streams, the_worker_takes_faults_but_none_of_the_applications_signals)
{
    sigset_t worker;
    sigset_t caller;
    OK(backend->call(stream, read_signal_mask, &worker));
    OK(backend->stream_sync(stream));
    read_signal_mask(&caller);
    cr_assert(sigismember(&worker, SIGINT) && !sigismember(&worker, SIGSEGV));
    cr_assert(!sigismember(&caller, SIGINT));
}

Test(emu_streams, a_caller_cannot_run_far_ahead_of_a_moving_stream)
{
    cr_assert(is_throttled());
}

Test(emu_streams, a_stream_held_by_a_host_function_lets_the_caller_on_until_it_moves)
{
    OK(backend->call(stream, hold_until_released, NULL));
    cr_assert(queue_many(count_run) == MANY_TASKS);
    released = true;
    OK(backend->stream_sync(stream));
    cr_assert(ran == MANY_TASKS);
    cr_assert(is_throttled());
}

Test(emu_streams, a_stream_held_by_another_streams_gate_lets_the_caller_on)
{
    tonn_driver_stream *other;
    tonn_driver_gate *gate;
    tonn_driver_event *event;
    OK(backend->stream_create(device, &other));
    OK(backend->gate_create(other, &gate));
    OK(backend->event_record(other, false, &event));
    OK(backend->stream_wait_event(stream, event));
    backend->event_release(event);
    cr_assert(queue_many(count_run) == MANY_TASKS);
    backend->gate_open(gate);
    OK(backend->stream_sync(stream));
    cr_assert(ran == MANY_TASKS);
    backend->stream_destroy(other);
}

static void hold_briefly(void *unused)
{
    if (!released)
        sleep_ms(10);
    count_run(unused);
}

/* The stream keeps making progress, so a throttled call would wait until every hold had run. */
Test(emu_streams, brief_calls_are_never_throttled)
{
    long holds = 1000;
    for (long i = 0; i < holds; i++)
        OK(backend->call(stream, hold_briefly, NULL));
    for (long i = 0; i < MANY_TASKS; i++) {
        tonn_driver_event *event;
        tonn_driver_gate *gate;
        if (backend->event_record(stream, true, &event) != TONN_OK ||
            backend->gate_create(stream, &gate) != TONN_OK)
            cr_assert_fail("%s", plugin_message());
        backend->event_release(event);
        backend->gate_open(gate);
    }
    cr_assert(ran < holds);
    released = true;
}
