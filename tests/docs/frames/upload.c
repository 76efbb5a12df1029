/* The fragment puts `data` in `buffer`. */
#include "../frame.h"

void frame(void)
{
    const char data[] = "hello, device";
    const size_t bytes = sizeof data;
    tonn_buffer buffer;
    tonn_alloc(stream, bytes, &buffer);
#include "block.c"
    char back[sizeof data];
    tonn_read(stream, back, buffer, 0, bytes);
    assert(strcmp(back, data) == 0);
}
