/* Queues the waits that a use of a buffer needs. */
#include "order.h"

#include "stop.h"

static void wait_for(tonn_stream *stream, dependency work)
{
    if (work.event)
        CHECK_OK(tonn_stream_wait_event(stream, work.event));
    else if (work.stream != stream)
        CHECK_OK(tonn_stream_wait(stream, work.stream));
}

static bool reads(const order *uses, const tonn_stream *stream)
{
    for (size_t i = 0; i < uses->reader_count; i++)
        if (uses->readers[i].stream == stream)
            return true;
    return false;
}

bool order_includes(const order *uses, const tonn_stream *stream)
{
    return uses->writer.stream == stream || reads(uses, stream);
}

void order_read(order *uses, tonn_stream *stream)
{
    if (order_includes(uses, stream))
        return;
    if (uses->reader_count == READER_LIMIT) {
        order_write(uses, stream);
        return;
    }
    wait_for(stream, uses->writer);
    uses->readers[uses->reader_count++] = (dependency){.stream = stream};
}

void order_write(order *uses, tonn_stream *stream)
{
    wait_for(stream, uses->writer);
    for (size_t i = 0; i < uses->reader_count; i++)
        wait_for(stream, uses->readers[i]);
    order_clear(uses);
    uses->writer.stream = stream;
}

static void detach(dependency *work, tonn_stream *stream)
{
    if (work->stream != stream)
        return;
    CHECK_OK(tonn_event_record(stream, &work->event));
    work->stream = NULL;
}

void order_detach(order *uses, tonn_stream *stream)
{
    detach(&uses->writer, stream);
    for (size_t i = 0; i < uses->reader_count; i++)
        detach(&uses->readers[i], stream);
}

void order_clear(order *uses)
{
    CHECK_OK(tonn_event_destroy(uses->writer.event));
    for (size_t i = 0; i < uses->reader_count; i++)
        CHECK_OK(tonn_event_destroy(uses->readers[i].event));
    *uses = (order){0};
}
