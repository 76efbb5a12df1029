/* The fragment plans and allocates the layers. */
#include "../frame.h"

void frame(void)
{
    const size_t layer_count = 10;
    const char *names[10] = {"embed"};
    const uint64_t sizes[10] = {512, 512, 512, 512, 512, 512, 512, 512, 512, 512};
    tonn_buffer buffers[10];
#include "block.c"
    assert(info.device == tonn_device_at(context, 1) && buffers[layer_count - 1].id);
}
