/* Releasing memory must not make a sync or an allocation wait for another stream's work, even
 * though the driver's free waits for the whole device. A call that waited would outlast the stall,
 * which fails the case. */
#include "defaults/defaults.h"
#include "vendors/vendor.h"

#define BYTES (256 * MIB)

typedef enum stalled_stream {
    KNOWN,   /* the library's */
    UNKNOWN, /* the application's own */
    STALLED_STREAM_COUNT
} stalled_stream;

static void beside_each_stall(const char *options, void (*run)(const fixture *f))
{
    case_variable("STANDIN_BLOCKING", "1");
    for (stalled_stream which = 0; which < STALLED_STREAM_COUNT; which++) {
        case_note("beside a stream that the library %s", which == KNOWN ? "knows" : "cannot see");
        fixture f = open_first(options);
        stall *stalled =
            stall_stream(which == KNOWN ? native_of(new_stream(f.device)) : app_stream());
        run(&f);
        stall_end(stalled);
        /* The postponed release happens without a further call. */
        await_reserved(f.device, BYTES / 2);
    }
}

static void peak_and_sync(const fixture *f)
{
    use_scratch(f->stream, BYTES);
    CHECK_OK(tonn_stream_sync(f->stream));
    check_usable(f->stream);
    CHECK_OK(tonn_event_sync(new_event(f->stream)));
}

GPU_CASE(blocking_free, sync_after_a_peak_does_not_wait_for_another_stream)
{
    beside_each_stall(DISTANT_DECAY, peak_and_sync);
}

static void free_private_memory_behind_work(const fixture *f)
{
    for (buffer_kind kind = DEDICATED; kind <= MANAGED; kind++) {
        tonn_buffer buffer = new_buffer_of(f->stream, BYTES, kind);
        touch(f->stream, buffer);
        CHECK_OK(tonn_free(f->stream, buffer));
    }
    CHECK_OK(tonn_stream_sync(f->stream));
    new_dedicated_buffer(f->stream, MIB);
    check_usable(f->stream);
}

GPU_CASE(blocking_free, sync_that_finishes_dedicated_frees_does_not_wait_for_another_stream)
{
    beside_each_stall(DISTANT_DECAY, free_private_memory_behind_work);
}

/* Each buffer is larger than the cache, so the pool releases some cache as it grows. */
static void grow_and_outgrow(const fixture *f)
{
    for (size_t bytes = 16 * MIB; bytes < 2 * GIB; bytes += bytes / 2) {
        CHECK_OK(tonn_free(f->stream, new_buffer(f->stream, bytes)));
        tonn_buffer small[64];
        for (size_t i = 0; bytes > GIB && i < 2 * COUNT(small); i++) {
            if (i < COUNT(small))
                small[i] = new_buffer(f->stream, 2 * MIB);
            else
                CHECK_OK(tonn_free(f->stream, small[i - COUNT(small)]));
        }
    }
}

GPU_CASE(blocking_free, allocation_that_outgrows_the_cache_does_not_wait_for_another_stream)
{
    beside_each_stall(QUICK_DECAY, grow_and_outgrow);
}

static uint64_t frees_begun(void)
{
    return MACHINE->call_count(GPU_TEXT(Free)) +
           MACHINE->call_count(GPU_EITHER("cuMemUnmap", "hipMemUnmap"));
}

/* Waits until the library's thread is stuck in a free, and then allocates that memory again. */
static void allocate_during_decay(const fixture *f, size_t bytes)
{
    uint64_t before = frees_begun();
    CHECK_OK(tonn_host_free(f->device, new_host_memory(f->device, MIB)));
    CHECK_OK(tonn_free(f->stream, new_buffer(f->stream, bytes)));
    for (uint64_t end = deadline(); frees_begun() == before;)
        pause_until(end, "the cache to decay");
    use_scratch(f->stream, bytes);
    CHECK_OK(tonn_host_free(f->device, new_host_memory(f->device, MIB)));
    check_usable(new_stream(f->device));
    CHECK_OK(tonn_stream_sync(f->stream));
}

static void allocate_a_little_during_decay(const fixture *f)
{
    allocate_during_decay(f, BYTES);
}

GPU_CASE(blocking_free, calls_go_on_while_the_decay_waits_in_the_driver)
{
    beside_each_stall(QUICK_DECAY, allocate_a_little_during_decay);
}

static void allocate_most_during_decay(const fixture *f)
{
    allocate_during_decay(f, 12 * GIB);
}

GPU_CASE(blocking_free, memory_that_the_device_cannot_spare_stays_usable_while_the_decay_waits)
{
    beside_each_stall(QUICK_DECAY, allocate_most_during_decay);
}

static void allocate_during_decay_on_a_nearly_full_device(const fixture *f)
{
    if (machine_device(0).free_bytes > 9 * GIB)
        app_memory(9 * GIB);
    allocate_during_decay(f, 4 * GIB);
}

GPU_CASE(blocking_free, cache_stays_usable_while_the_decay_waits_and_others_hold_the_rest)
{
    beside_each_stall(QUICK_DECAY, allocate_during_decay_on_a_nearly_full_device);
}

GPU_CASE(blocking_free, loop_beside_another_library_is_not_refused_what_it_gave_back)
{
    case_variable("STANDIN_BLOCKING", "1");
    fixture f = open_first(DISTANT_DECAY);
    app_memory(9 * GIB);
    stall *stalled = stall_stream(app_stream());
    for (size_t step = 0; step < 3; step++) {
        use_scratch(f.stream, 4 * GIB);
        CHECK_OK(tonn_stream_sync(f.stream));
    }
    stall_end(stalled);
}
