/* The fragment makes y = factor * x, and frees x. */
#include "../frame.h"

static int scale_cpu(const tonn_launch *launch)
{
    float *y = launch->views[0].pointer;
    const float *x = launch->views[1].pointer, *factor = launch->arguments;
    for (size_t i = 0; i < launch->views[0].bytes / sizeof *y; i++)
        y[i] = *factor * x[i];
    return 0;
}

static int scale_cuda(const tonn_launch *launch)
{
    (void)launch;
    return 1;
}

#define scale_opencl scale_cuda

void frame(void)
{
    const float factor = 3;
    float value = 2;
    tonn_buffer x, y;
    tonn_stream *other_stream;
    tonn_stream_create(device, &other_stream);
    tonn_alloc(stream, sizeof value, &x);
    tonn_alloc(stream, sizeof value, &y);
    tonn_write(stream, x, 0, &value, sizeof value);
#include "block.c"
    tonn_read(stream, &value, y, 0, sizeof value);
    assert(value == 6);
}
