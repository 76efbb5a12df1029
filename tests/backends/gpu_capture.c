/* The capture id that stream_check gives for a lent stream, on a vendor's stand-in. */
#include "plugin.h"

#include <criterion/criterion.h>

#include "standins/names.h"

#define NATIVE(call) cr_assert_eq(GPU(call), 0)

static tonn_driver_device *device;
static GPU(Stream_t) streams[3];

static void open_streams(void)
{
    plugin_open(GPU_PLUGIN, 0, 0);
    OK(backend->device_open(driver, 0, &device));
    for (size_t i = 0; i < 3; i++)
        NATIVE(StreamCreateWithFlags(&streams[i], 0));
}

TestSuite(gpu_capture, .init = open_streams, .timeout = 60);

static uint64_t capture_id_of(GPU(Stream_t) native)
{
    tonn_driver_stream *stream;
    uint64_t id = 12345;
    OK(backend->stream_borrow(device, native, 0, &stream));
    OK(backend->stream_check(stream, &id));
    backend->stream_return(stream);
    return id;
}

Test(gpu_capture, streams_share_an_id_only_within_one_capture)
{
    GPU(Event_t) fork;
    NATIVE(EventCreateWithFlags(&fork, GPU(EventDisableTiming)));
    NATIVE(StreamBeginCapture(streams[0], GPU(StreamCaptureModeRelaxed)));
    cr_expect_eq(capture_id_of(streams[1]), 0);
    NATIVE(EventRecord(fork, streams[0]));
    NATIVE(StreamWaitEvent(streams[1], fork, 0));
    NATIVE(StreamBeginCapture(streams[2], GPU(StreamCaptureModeRelaxed)));

    uint64_t first = capture_id_of(streams[0]), second = capture_id_of(streams[2]);
    cr_expect(first != 0 && second != 0 && first != second);
    cr_expect_eq(capture_id_of(streams[1]), first);

    GPU(Graph_t) graph;
    NATIVE(StreamEndCapture(streams[2], &graph));
    cr_expect_eq(capture_id_of(streams[2]), 0);
}

Test(gpu_capture, capture_that_the_driver_gives_no_id_for_still_counts)
{
    NATIVE(StreamBeginCapture(streams[0], GPU(StreamCaptureModeGlobal)));
    cr_expect_eq(capture_id_of(NULL), UINT64_MAX, "the capture blocks the legacy default stream");
    cr_assert_neq(GPU(StreamSynchronize)(streams[0]), 0);
    cr_expect_eq(capture_id_of(streams[0]), UINT64_MAX, "the sync has invalidated the capture");
}
