/* The fragment allocates `buffer` near `device`. */
#include "../frame.h"

void frame(void)
{
    const size_t bytes = 4096;
    tonn_buffer buffer;
    device = tonn_device_at(context, 1);
#include "block.c"
    assert(buffer.id && tonn_stream_device(stream) == device);
}
