/* Native work on CUDA and HIP, and the cases that need their graphs. */
#include "checks/checks.h"
#include "standins/app/app.h"
#include "support/pattern.h"

int store_natively(void *native_stream, const tonn_view *view, int64_t offset, size_t bytes)
{
    return (int)GPU(MemsetAsync)((char *)view->pointer + offset, STORED, bytes, native_stream);
}

void read_natively(void *native_stream, const tonn_buffer_info *where, void *out, size_t bytes)
{
    GPU_OK(GPU(MemcpyAsync)(out, where->pointer, bytes, GPU(MemcpyDeviceToHost), native_stream));
    GPU_OK(GPU(StreamSynchronize)(native_stream));
}

GPU_CASE(capture, is_left_as_it_is_and_the_log_says_so)
{
    fixture f = open_target("check=on");
    listener *log = listen_to(f.context);
    gpu_stream native = app_stream();
    tonn_stream *lent;
    CHECK_OK(tonn_stream_lend(f.device, native, TONN_LEND_CHECKED, &lent));
    tonn_buffer output = new_buffer(f.stream, KIB);
    CHECK_OK(tonn_stream_sync(f.stream));

    begin_capture(native);
    tonn_buffer input = new_buffer(lent, KIB);
    CHECK_OK(tonn_copy(lent, output, 0, input, 0, KIB));
    CHECK_OK(submit_store(lent, (tonn_use){input, TONN_WRITES, 0, 0}, 0, KIB));
    gpu_executable executable = instantiate(end_capture(native));

    /* Nothing has run, so this is no race. Nor may the launch poison the input again. */
    paint(f.stream, input, KIB, 1);
    GPU_OK(GPU(GraphLaunch)(executable, native));
    CHECK_OK(tonn_stream_sync(lent));
    check_painted(f.stream, output, KIB, 1);
    check_only_notice(log, "that a graph captures");
    CHECK_OK(tonn_context_set_log(f.context, NULL, NULL));
}

GPU_CASE(pointers, start_after_the_margin_and_a_recorded_stream_keeps_the_poison_off)
{
    fixture f = open_target("check=on;log=off");
    gpu_stream native = app_stream();
    tonn_stream *reader;
    void *pointer;
    unsigned char *copy = app_pinned(KIB);
    CHECK_OK(tonn_stream_lend(f.device, native, 0, &reader));
    CHECK_OK(tonn_malloc(f.stream, KIB, &pointer));
    CHECK_OK(tonn_stream_sync(f.stream));
    CHECK_OK(tonn_record_stream(reader, pointer));
    GPU_OK(GPU(MemsetAsync)(pointer, 1, KIB, native));
    CHECK_OK(tonn_stream_sync(reader));

    stall *stalled = stall_stream(native);
    GPU_OK(MACHINE->launch_copy(native, copy, pointer, KIB));
    CHECK_OK(tonn_free_pointer(f.stream, pointer));
    CHECK_OK(tonn_stream_sync(f.stream));
    stall_end(stalled);
    CHECK_OK(tonn_stream_sync(reader));
    CHECK(all_bytes_are(copy, KIB, 1));
}
