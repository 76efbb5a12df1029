/* Allocates, writes and reads, with a guard page after each struct. Its argument is the options. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tonnage/tonnage.h>

#include "guard_page.h"

#define SIZED(type, variable)                                                                      \
    type *variable = before_guard_page(sizeof(type));                                              \
    variable->struct_size = sizeof(type)

int main(int argc, char **argv)
{
    SIZED(tonn_open_options, opening);
    SIZED(tonn_alloc_options, asking);
    SIZED(tonn_buffer_info, about_buffer);
    SIZED(tonn_device_info, about_device);
    SIZED(tonn_stats, figures);
    opening->options = argv[argc - 1];
    asking->label = "greeting";

    const char sent[] = "hello, device";
    char received[sizeof sent];
    tonn_context *context = NULL;
    tonn_stream *stream = NULL;
    tonn_buffer buffer = {0};
    int failed = tonn_open_with(opening, &context) ||
                 tonn_device_describe(tonn_device_at(context, 0), about_device) ||
                 tonn_device_stream(tonn_device_at(context, 0), &stream) ||
                 tonn_alloc_with(stream, sizeof sent, asking, &buffer) ||
                 tonn_write(stream, buffer, 0, sent, sizeof sent) ||
                 tonn_read(stream, received, buffer, 0, sizeof received) ||
                 tonn_buffer_describe(context, buffer, about_buffer) ||
                 tonn_device_stats(tonn_device_at(context, 0), figures);
    if (failed)
        fprintf(stderr, "%s\n", tonn_last_error());
    else
        printf("%s on %s: %s, %" PRIu64 " bytes\n", about_buffer->label, about_device->backend,
               received, figures->live_bytes);
    tonn_close(context);
    return failed;
}
