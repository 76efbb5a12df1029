/* A sync releases the cache that a one-off peak left, and keeps what a loop needs. */
#include "defaults/defaults.h"
#include "stress/random.h"
#include "support/hold.h"

#define BYTES (96 * MIB)

typedef enum sync_call {
    STREAM_SYNC,
    EVENT_SYNC,
    BLOCKING_READ,
    SYNC_CALL_COUNT
} sync_call;

typedef struct loop {
    fixture f;
    sync_call call;
    tonn_stream *side;
    tonn_buffer loss;
    tonn_buffer results[80]; /* of the step before */
} loop;

static loop open_loop(const char *options, sync_call call)
{
    loop l = {.f = open_large(case_format(DISTANT_DECAY ";%s", options)), .call = call};
    l.side = new_stream(l.f.device);
    l.loss = new_buffer(l.f.stream, KIB);
    touch(l.f.stream, l.loss);
    return l;
}

static void synchronize(const loop *l)
{
    if (l->call == STREAM_SYNC)
        CHECK_OK(tonn_stream_sync(l->f.stream));
    else if (l->call == EVENT_SYNC)
        CHECK_OK(tonn_event_sync(new_event(l->f.stream)));
    else
        CHECK_OK(tonn_read(l->f.stream, case_memory(16), l->loss, 0, 16));
}

static void one_buffer(loop *l)
{
    use_scratch(l->f.stream, 2 * BYTES);
}

/* Activations pile up, and gradients replace them in reverse. */
static void forward_and_backward(loop *l, bool syncs_between)
{
    tonn_buffer activations[40];
    for (size_t i = 0; i < COUNT(activations); i++) {
        activations[i] = new_buffer(l->f.stream, (BYTES / 4) >> i % 8 * 2);
        touch(l->f.stream, activations[i]);
    }
    if (syncs_between)
        synchronize(l);
    for (size_t i = COUNT(activations); i-- > 0;) {
        use_scratch(l->f.stream, (BYTES / 3) >> i % 8 * 2);
        CHECK_OK(tonn_free(l->f.stream, activations[i]));
    }
}

static void training(loop *l)
{
    forward_and_backward(l, false);
}

static void training_that_reads_the_loss_midway(loop *l)
{
    forward_and_backward(l, true);
}

static void result_kept_until_the_next(loop *l)
{
    tonn_buffer scratch = new_buffer(l->f.stream, BYTES), result = new_buffer(l->f.stream, BYTES);
    touch(l->f.stream, result);
    CHECK_OK(tonn_free(l->f.stream, scratch));
    CHECK_OK(tonn_free(l->f.stream, l->results[0]));
    l->results[0] = result;
}

static void result_replaced_after_a_sync(loop *l)
{
    tonn_buffer result = new_buffer(l->f.stream, BYTES);
    touch(l->f.stream, result);
    synchronize(l);
    CHECK_OK(tonn_free(l->f.stream, l->results[0]));
    l->results[0] = result;
}

static void many_results_kept_until_the_next(loop *l)
{
    tonn_buffer results[COUNT(l->results)];
    for (size_t i = 0; i < COUNT(results); i++) {
        results[i] = new_buffer(l->f.stream, BYTES / 16);
        touch(l->f.stream, results[i]);
    }
    for (size_t i = 0; i < COUNT(results); i++) {
        CHECK_OK(tonn_free(l->f.stream, l->results[i]));
        l->results[i] = results[i];
    }
}

static void large_phase_then_small_phase(loop *l)
{
    use_scratch(l->f.stream, 3 * BYTES);
    synchronize(l);
    use_scratch(l->f.stream, BYTES / 2);
}

static void small_phase_then_large_phase(loop *l)
{
    use_scratch(l->f.stream, BYTES);
    synchronize(l);
    use_scratch(l->f.stream, 3 * BYTES);
}

/* Only the main stream is ever synced. The hold keeps the work behind the host, as on a GPU. */
static void work_on_a_side_stream(loop *l)
{
    hold *held = hold_stream(l->side);
    use_scratch(l->side, BYTES);
    use_scratch(l->f.stream, BYTES);
    CHECK_OK(tonn_stream_wait(l->f.stream, l->side));
    hold_release(held);
}

static void input_from_a_side_stream(loop *l)
{
    hold *held = hold_stream(l->side);
    tonn_buffer input = new_buffer(l->side, BYTES);
    touch(l->side, input);
    CHECK_OK(tonn_stream_wait(l->f.stream, l->side));
    touch(l->f.stream, input);
    use_scratch(l->f.stream, BYTES);
    CHECK_OK(tonn_free(l->f.stream, input));
    hold_release(held);
}

static void pinned_staging(loop *l)
{
    void *staging = new_host_memory(l->f.device, BYTES);
    CHECK_OK(tonn_read_async(l->f.stream, staging, l->loss, 0, 16));
    CHECK_OK(tonn_host_free_async(l->f.stream, staging));
}

static void check_steady_from_the_third_step(void (*step)(loop *))
{
    for (sync_call call = 0; call < SYNC_CALL_COUNT; call++) {
        loop l = open_loop("", call);
        for (int number = 1; number <= 8; number++) {
            case_note("sync call %d, step %d", call, number);
            uint64_t before = driver_calls(l.f.device);
            step(&l);
            synchronize(&l);
            if (number >= 3)
                CHECK_EQ(driver_calls(l.f.device) - before, 0);
        }
        CHECK_OK(tonn_device_trim(l.f.device, 0));
    }
}

#define LOOP_CASE(step)                                                                            \
    CASE(syncs, no_driver_call_from_the_third_step_of_##step)                                      \
    {                                                                                              \
        check_steady_from_the_third_step(step);                                                    \
    }

LOOP_CASE(one_buffer)
LOOP_CASE(training)
LOOP_CASE(training_that_reads_the_loss_midway)
LOOP_CASE(result_kept_until_the_next)
LOOP_CASE(result_replaced_after_a_sync)
LOOP_CASE(many_results_kept_until_the_next)
LOOP_CASE(large_phase_then_small_phase)
LOOP_CASE(small_phase_then_large_phase)
LOOP_CASE(work_on_a_side_stream)
LOOP_CASE(input_from_a_side_stream)
LOOP_CASE(pinned_staging)

/* Buffers of any size come and go, with an occasional sync. The same seed gives the same step. */
static void random_step(const loop *l, uint64_t seed)
{
    rng random = {seed};
    tonn_buffer buffers[24] = {0};
    for (size_t i = 0; i < 80; i++) {
        tonn_buffer *buffer = &buffers[random_below(&random, COUNT(buffers))];
        if (buffer->id) {
            CHECK_OK(tonn_free(l->f.stream, *buffer));
            *buffer = (tonn_buffer){0};
        } else {
            *buffer = new_buffer(l->f.stream, 16 + random_size(&random, 2 * BYTES));
            touch(l->f.stream, *buffer);
        }
        if (random_percent(&random, 5))
            synchronize(l);
    }
    for (size_t i = 0; i < COUNT(buffers); i++)
        CHECK_OK(tonn_free(l->f.stream, buffers[i]));
    synchronize(l);
}

/* Some fragment memory so badly that the pool needs a step or two more to find its layout. */
CASE(syncs, random_loops_settle)
{
    /* Few seeds, since each context uses up address space. The last ones make the pool raise its
     * cap on cache. */
    static const uint64_t seeds[] = {1, 2, 3, 4, 5, 6, 7, 8, 315, 263, 334, 400};
    for (size_t i = 0; i < COUNT(seeds); i++) {
        uint64_t seed = seeds[i];
        loop l = open_loop("", STREAM_SYNC);
        for (int number = 1; number <= 8; number++) {
            case_note("seed %d, step %d", (int)seed, number);
            uint64_t before = driver_calls(l.f.device);
            random_step(&l, seed);
            if (number >= 7)
                CHECK_EQ(driver_calls(l.f.device) - before, 0);
        }
        CHECK_OK(tonn_device_trim(l.f.device, 0));
    }
}

CASE(syncs, each_kind_gives_back_a_one_off_peak)
{
    for (sync_call call = 0; call < SYNC_CALL_COUNT; call++) {
        case_note("sync call %d", call);
        loop l = open_loop("", call);
        use_scratch(l.f.stream, 4 * BYTES);
        synchronize(&l);
        await_reserved(l.f.device, BYTES);
    }
}

CASE(syncs, peak_that_was_live_at_earlier_syncs_is_one_off_too)
{
    for (size_t count = 1; count <= 8; count *= 8) {
        case_note("%zu buffers", count);
        loop l = open_loop("", BLOCKING_READ);
        new_buffer(l.f.stream, BYTES);
        for (size_t i = 0; i < count; i++) {
            l.results[i] = new_buffer(l.f.stream, 4 * BYTES / count);
            synchronize(&l);
        }
        for (size_t i = 0; i < count; i++)
            CHECK_OK(tonn_free(l.f.stream, l.results[i]));
        synchronize(&l);
        await_reserved(l.f.device, 2 * BYTES);
    }
}

CASE(syncs, one_off_peak_goes_back_from_the_streams_that_the_synced_one_waited_for)
{
    loop l = open_loop("", STREAM_SYNC);
    tonn_stream *chain[] = {new_stream(l.f.device), l.side, l.f.stream};
    hold *held = hold_stream(chain[0]);
    for (size_t i = 0; i + 1 < COUNT(chain); i++) {
        use_scratch(chain[i], 2 * BYTES);
        CHECK_OK(tonn_stream_wait(chain[i + 1], chain[i]));
    }
    hold_release(held);
    synchronize(&l);
    await_reserved(l.f.device, BYTES);
}

CASE(syncs, one_off_peak_goes_back_though_another_stream_syncs_and_grows_first)
{
    loop l = open_loop("", STREAM_SYNC);
    hold *held = hold_stream_aside(l.f.stream);
    use_scratch(l.f.stream, 4 * BYTES);
    CHECK_OK(tonn_stream_sync(l.side));
    new_buffer(l.side, MIB);
    hold_release(held);
    synchronize(&l);
    await_reserved(l.f.device, BYTES);
}

CASE(syncs, one_off_burst_of_pending_frees_goes_back)
{
    loop l = open_loop("", STREAM_SYNC);
    tonn_stream *streams[16];
    hold *held = hold_stream(l.f.stream);
    for (size_t i = 0; i < COUNT(streams); i++) {
        streams[i] = new_stream(l.f.device);
        CHECK_OK(tonn_stream_wait(streams[i], l.f.stream));
        use_scratch(streams[i], BYTES / 4);
    }
    hold_release(held);
    for (size_t i = 0; i < COUNT(streams); i++)
        CHECK_OK(tonn_stream_sync(streams[i]));
    await_reserved(l.f.device, BYTES);
}

CASE(syncs, work_that_the_synced_point_did_not_wait_for_keeps_its_memory)
{
    loop l = open_loop("", STREAM_SYNC);
    use_scratch(l.side, KIB);
    tonn_event *early = new_event(l.side);
    hold *held = hold_stream(l.side);
    use_scratch(l.side, 2 * BYTES);
    CHECK_OK(tonn_stream_wait_event(l.f.stream, early));
    synchronize(&l);
    touch(l.f.stream, l.loss);
    tonn_event *before_wait = new_event(l.f.stream);
    CHECK_OK(tonn_stream_wait(l.f.stream, l.side));
    CHECK_OK(tonn_event_sync(before_wait));
    new_buffer(new_stream(l.f.device), 2 * BYTES);
    CHECK_AT_LEAST(reserved_bytes(l.f.device), 4 * BYTES);
    hold_release(held);
}

CASE(syncs, one_off_peak_amid_a_loop_goes_back_and_the_loop_settles_again)
{
    loop l = open_loop("", STREAM_SYNC);
    for (int number = 1; number <= 12; number++) {
        case_note("step %d", number);
        uint64_t before = driver_calls(l.f.device);
        use_scratch(l.f.stream, number == 5 ? 5 * BYTES : BYTES);
        synchronize(&l);
        await_reserved(l.f.device, 5 * BYTES / 2);
        if (number >= 8)
            CHECK_EQ(driver_calls(l.f.device) - before, 0);
    }
}

CASE(syncs, reserved_memory_stays)
{
    loop l = open_loop("pool.reserve=96MiB", STREAM_SYNC);
    use_scratch(l.f.stream, 4 * BYTES);
    synchronize(&l);
    await_reserved(l.f.device, 2 * BYTES);
    CHECK_AT_LEAST(reserved_bytes(l.f.device), 96 * MIB);
}
