/* The pool releases memory during a global-mode capture, which a plain cudaFree would break. */
#include "defaults/defaults.h"
#include "vendors/vendor.h"

#define BYTES (256 * MIB)

static void check_capture_is_valid(gpu_stream native)
{
    GPU_OK(GPU(GraphDestroy)(end_capture(native)));
    GPU_OK(GPU(GetLastError)());
}

GPU_CASE(capture, stays_valid_while_cache_decays)
{
    fixture f = open_first(QUICK_DECAY);
    gpu_stream native = app_stream();
    tonn_buffer pooled = new_buffer(f.stream, BYTES);
    tonn_buffer dedicated = new_dedicated_buffer(f.stream, MIB);
    void *pinned = new_host_memory(f.device, MIB);
    touch(f.stream, pooled);
    touch(f.stream, dedicated);
    begin_capture(native);
    CHECK_OK(tonn_free(f.stream, pooled));
    CHECK_OK(tonn_free(f.stream, dedicated));
    CHECK_OK(tonn_host_free(f.device, pinned));
    for (uint64_t end = deadline(); stats_of(f.device).host_reserved_bytes;)
        pause_until(end, "the pinned cache to go back");
    await_reserved(f.device, 0);
    check_capture_is_valid(native);
}

GPU_CASE(capture, stays_valid_while_a_sync_gives_back_a_peak)
{
    fixture f = open_first(DISTANT_DECAY);
    gpu_stream native = app_stream();
    begin_capture(native);
    use_scratch(f.stream, BYTES);
    CHECK_OK(tonn_stream_sync(f.stream));
    await_reserved(f.device, BYTES / 2);
    check_capture_is_valid(native);
}

static void check_capture_on_lent_stream(void)
{
    fixture f = open_first(QUICK_DECAY);
    gpu_stream native = app_stream();
    tonn_stream *lent = lend(f.device, native, 0);
    tonn_buffer idle = new_buffer(f.stream, BYTES);
    /* The free's event is still pending when the capture begins, so the decay must query it. */
    stall *stalled = stall_stream(native);
    use_scratch(lent, BYTES);
    begin_capture(native);
    stall_end(stalled);
    CHECK_OK(tonn_free(f.stream, idle));
    await_reserved(f.device, BYTES + BYTES / 2);
    pause_ms(6 * DECAY_MS);
    check_capture_is_valid(native);
    await_reserved(f.device, 0);
}

GPU_CASE(capture, on_a_lent_stream_stays_valid_while_its_earlier_frees_decay)
{
    check_capture_on_lent_stream();
}

#if FOR_HIP
GPU_CASE(capture, on_a_lent_stream_stays_valid_where_a_query_of_its_events_would_break_it)
{
    case_variable("STANDIN_TIED_EVENTS", "1");
    check_capture_on_lent_stream();
}
#endif

GPU_CASE(capture, buffer_freed_during_it_does_not_decay_from_under_the_graph)
{
    fixture f = open_first(QUICK_DECAY);
    gpu_stream native = app_stream();
    tonn_stream *lent = lend(f.device, native, 0);
    tonn_buffer used = new_buffer(lent, BYTES), idle = new_buffer(f.stream, BYTES);
    unsigned char *pointer = pointer_of(f.context, used);
    begin_capture(native);
    GPU_OK(GPU(MemsetAsync)(pointer, 1, KIB, native));
    CHECK_OK(tonn_free(lent, used));
    gpu_executable executable = instantiate(end_capture(native));
    CHECK_OK(tonn_stream_sync(lent));
    CHECK_OK(tonn_free(f.stream, idle));
    await_reserved(f.device, BYTES + BYTES / 2);
    GPU_OK(GPU(GraphLaunch)(executable, native));
    check_device_bytes(native, pointer, KIB, 1);
}
