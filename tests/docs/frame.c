#include "frame.h"

tonn_context *context;
tonn_device *device;
tonn_stream *stream;

static char expected[4096];

void expect_last_error(void)
{
    assert(tonn_last_error()[0]);
    snprintf(expected, sizeof expected, "%s", tonn_last_error());
}

int main(void)
{
    if (tonn_open(NULL, &context) == TONN_OK) {
        device = tonn_device_at(context, 0);
        if (tonn_device_stream(device, &stream) == TONN_OK)
            frame();
    }
    tonn_close(context);
    if (strcmp(tonn_last_error(), expected) == 0)
        return 0;
    fprintf(stderr, "a call failed: %s\n", tonn_last_error());
    return 1;
}
