/* Sends a greeting to the first device and back, within a budget. Emulates if there is no GPU. */
#include <stdio.h>
#include <tonnage/tonnage.h>

int main(void)
{
    const char sent[] = "hello, device";
    char received[sizeof sent];
    tonn_context *context = NULL;
    tonn_stream *stream = NULL;
    tonn_buffer buffer = {0};

    /* Every call returns TONN_OK, which is 0, or sets the message in tonn_last_error(). */
    int failed = tonn_open("fallback=emu; budget=64MiB", &context) ||
                 tonn_device_stream(tonn_device_at(context, 0), &stream) ||
                 tonn_alloc(stream, sizeof sent, &buffer) ||
                 tonn_write(stream, buffer, 0, sent, sizeof sent) ||
                 tonn_read(stream, received, buffer, 0, sizeof received) ||
                 tonn_free(stream, buffer);
    if (failed)
        fprintf(stderr, "%s\n", tonn_last_error());
    else
        puts(received);
    tonn_close(context);
    return failed;
}
