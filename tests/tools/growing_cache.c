/* A program that runs out of memory: it serves ever longer requests, and keeps part of each. It
 * prints which allocation was refused and why. */
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>

static tonn_stream *stream;
static unsigned request_count;

static tonn_status allocate(const char *label, size_t bytes, tonn_buffer *out)
{
    request_count++;
    tonn_alloc_options options = {.struct_size = sizeof options, .label = label};
    return tonn_alloc_with(stream, bytes, &options, out);
}

static tonn_status serve(size_t tokens)
{
    tonn_buffer scratch = {0}, cache, logits = {0};
    tonn_status status = allocate("scratch", tokens * 9000, &scratch);
    if (status == TONN_OK)
        status = allocate("kv cache", tokens * 2500, &cache);
    if (status == TONN_OK)
        status = allocate("logits, 100%", tokens * 14000, &logits);
    if (status == TONN_OK)
        status = tonn_free(stream, scratch);
    return status == TONN_OK ? tonn_free(stream, logits) : status;
}

int main(void)
{
    tonn_context *context;
    tonn_buffer weights;
    tonn_status status = tonn_open(NULL, &context);
    if (status == TONN_OK)
        status =
            tonn_device_stream(tonn_device_at(context, tonn_device_count(context) - 1), &stream);
    if (status == TONN_OK)
        status = allocate("weights", 30000000, &weights);
    for (size_t i = 0; status == TONN_OK; i++)
        status = serve(100 + 11 * i + i * i % 97);
    printf("%s\n%u\n%s\n", tonn_status_name(status), request_count, tonn_last_error());
    return tonn_close(context) == TONN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
