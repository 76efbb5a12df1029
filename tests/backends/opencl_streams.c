/* OpenCL streams on PoCL and Oclgrind: gates, timed events, pinned memory and failed commands. */
#include "opencl_script.h"
#include "plugin.h"

#include <criterion/criterion.h>
#include <pthread.h>

#define AT(memory, at) LOCATION(.handle = (memory).handle, .offset = (at))
#define PINNED(size) REQUEST(.flags = TONN_REQUEST_PINNED, .bytes = (size))

enum {
    BYTES = 4096,
    THREADS = 4
};

static tonn_driver_device *device;
static tonn_driver_stream *stream;
static tonn_driver_memory memory;

static void open_stream(const char *drivers)
{
    use_drivers(drivers);
    plugin_open(OPENCL_PLUGIN, 0, 0);
    OK(backend->device_open(driver, 0, &device));
    OK(backend->stream_create(device, &stream));
    OK(backend->memory_alloc(device, REQUEST(.bytes = BYTES), &memory));
}

static void close_stream(void)
{
    backend->stream_destroy(stream);
    backend->memory_free(device, REQUEST(.bytes = BYTES), memory);
    backend->device_close(device);
    backend->close(driver);
}

TestSuite(opencl_streams, .fini = close_stream, .timeout = 60);

static bool is_done(tonn_driver_event *event)
{
    bool done = false;
    OK(backend->event_query(event, &done));
    return done;
}

Test(opencl_streams, a_gate_holds_its_stream_and_its_waiters_but_no_allocation)
{
    open_stream("pocl");
    tonn_driver_stream *waiter;
    tonn_driver_gate *gate;
    tonn_driver_event *filled;
    char byte = 0;
    OK(backend->stream_create(device, &waiter));
    OK(backend->gate_create(stream, &gate));
    OK(backend->fill(stream, AT(memory, 0), "x", 1, BYTES));
    OK(backend->event_record(stream, false, &filled));
    OK(backend->stream_wait_event(waiter, filled));
    OK(backend->read(waiter, ON_HOST(&byte), AT(memory, BYTES - 1), 1));

    tonn_driver_memory more;
    OK(backend->memory_alloc(device, REQUEST(.bytes = MIB), &more));
    backend->memory_free(device, REQUEST(.bytes = MIB), more);
    cr_expect(!is_done(filled));

    backend->event_release(filled);
    backend->gate_open(gate);
    OK(backend->stream_sync(waiter));
    cr_expect_eq(byte, 'x');
    backend->stream_destroy(waiter);
}

static void note_thread(void *thread)
{
    *(pthread_t *)thread = pthread_self();
}

Test(opencl_streams, oclgrind_refuses_a_gate_and_runs_host_functions_in_the_call)
{
    open_stream("oclgrind");
    tonn_driver_gate *gate;
    pthread_t thread = 0;
    expect_failure(backend->gate_create(stream, &gate), TONN_UNSUPPORTED, "cannot hold");
    OK(backend->call(stream, note_thread, &thread));
    cr_expect(pthread_equal(thread, pthread_self()));
}

static void nap(void *unused)
{
    (void)unused;
    sleep_ms(20);
}

static void expect_events_to_span_a_nap(const char *drivers)
{
    open_stream(drivers);
    tonn_driver_event *start;
    tonn_driver_event *end;
    double forward_ms = 0;
    double backward_ms = 0;
    OK(backend->event_record(stream, true, &start));
    OK(backend->call(stream, nap, NULL));
    OK(backend->event_record(stream, true, &end));
    OK(backend->event_sync(end));
    OK(backend->event_elapsed_ms(start, end, &forward_ms));
    OK(backend->event_elapsed_ms(end, start, &backward_ms));
    /* The upper bound is the suite's timeout: it only checks the unit. */
    cr_expect(forward_ms >= 19 && forward_ms < 60000, "%f", forward_ms);
    cr_expect(backward_ms == -forward_ms);
    backend->event_release(start);
    backend->event_release(end);
}

Test(opencl_streams, pocl_times_the_work_between_events)
{
    expect_events_to_span_a_nap("pocl");
}

Test(opencl_streams, oclgrind_times_the_work_between_events)
{
    expect_events_to_span_a_nap("oclgrind");
}

Test(opencl_streams, pinned_memory_is_aligned_usable_to_its_end_and_given_back)
{
    open_stream("oclgrind"); /* its mappings are aligned to 16 bytes only */
    tonn_driver_memory pinned[8];
    OK(backend->fill(stream, AT(memory, 0), "p", 1, BYTES));
    for (size_t i = 0; i < 8; i++) {
        size_t bytes = BYTES - 16 * i;
        OK(backend->memory_alloc(device, PINNED(bytes), &pinned[i]));
        cr_expect_eq((uintptr_t)pinned[i].address % 256, 0);
        OK(backend->read(stream, ON_HOST(pinned[i].address), AT(memory, 0), bytes));
        OK(backend->stream_sync(stream));
        cr_expect_eq(((char *)pinned[i].address)[bytes - 1], 'p');
    }
    for (size_t i = 0; i < 8; i++)
        backend->memory_free(device, PINNED(BYTES - 16 * i), pinned[i]);
    cr_expect_eq(script.buffers_held, 1);
}

Test(opencl_streams, sizes_past_the_largest_allocation_are_out_of_memory)
{
    open_stream("pocl");
    tonn_driver_memory refused;
    const uint64_t sizes[] = {(uint64_t)1 << 50, UINT64_MAX};
    for (size_t i = 0; i < 2; i++) {
        expect_failure(backend->memory_alloc(device, REQUEST(.bytes = sizes[i]), &refused),
                       TONN_OUT_OF_MEMORY, "largest single allocation");
        expect_failure(backend->memory_alloc(device, PINNED(sizes[i]), &refused),
                       TONN_OUT_OF_MEMORY, "largest single allocation");
    }
}

Test(opencl_streams, a_failed_command_fails_later_events_but_not_earlier_ones)
{
    open_stream("pocl");
    tonn_driver_event *before;
    tonn_driver_event *after;
    OK(backend->write(stream, AT(memory, 0), ON_HOST("a"), 1));
    OK(backend->event_record(stream, false, &before));
    script.write_outcome = CL_OUT_OF_RESOURCES;
    OK(backend->write(stream, AT(memory, 0), ON_HOST("b"), 1));
    OK(backend->event_record(stream, false, &after));
    expect_failure(backend->event_sync(after), TONN_DRIVER_ERROR, "a queued write");
    OK(backend->event_sync(before));
    backend->event_release(before);
    backend->event_release(after);
}

/* Returns `letter` if every round trip gave it back, else NULL. */
static void *make_round_trips(void *letter)
{
    bool intact = true;
    for (int i = 0; intact && i < 300; i++) {
        tonn_driver_memory own = {0};
        char byte = 0;
        intact = backend->memory_alloc(device, REQUEST(.bytes = BYTES), &own) == TONN_OK &&
                 backend->fill(stream, AT(own, 0), letter, 1, BYTES) == TONN_OK &&
                 backend->read(stream, ON_HOST(&byte), AT(own, BYTES - 1), 1) == TONN_OK &&
                 backend->stream_sync(stream) == TONN_OK && byte == *(char *)letter;
        if (own.handle)
            backend->memory_free(device, REQUEST(.bytes = BYTES), own);
    }
    return intact ? letter : NULL;
}

Test(opencl_streams, threads_may_share_a_driver_that_is_not_safe_for_them)
{
    open_stream("oclgrind");
    char letters[THREADS] = {'a', 'b', 'c', 'd'};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, make_round_trips, &letters[i]), 0);
    for (size_t i = 0; i < THREADS; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        cr_expect_eq(result, &letters[i]);
    }
}
