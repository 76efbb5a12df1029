/* A user's test for tonnage sweep. It makes one allocation for each argument, which names what it
 * does if that allocation is refused. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tonnage/tonnage.h>

enum {
    MOST_BUFFERS = 64
};

static void write_from_two_streams(tonn_stream *stream, tonn_buffer buffer)
{
    tonn_stream *other;
    if (tonn_stream_create(tonn_stream_device(stream), &other) != TONN_OK)
        abort();
    (void)tonn_fill(stream, buffer, 0, "a", 1, 1);
    (void)tonn_fill(other, buffer, 0, "b", 1, 1);
}

static void overflow(size_t bytes)
{
    volatile char *block = malloc(bytes);
    block[bytes] = 0;
    free((void *)block);
}

int main(int argc, char **argv)
{
    tonn_context *context;
    tonn_stream *stream;
    if (argc > MOST_BUFFERS || tonn_open(getenv("CARELESS_OPTIONS"), &context) != TONN_OK ||
        tonn_device_stream(tonn_device_at(context, 0), &stream) != TONN_OK)
        return 5;
    tonn_buffer buffers[MOST_BUFFERS] = {{0}};
    const char *action = NULL;
    for (int i = 1; argv[i] && !action; i++) {
        const tonn_alloc_options options = {.struct_size = sizeof options, .label = argv[i]};
        if (tonn_alloc_with(stream, 1000, &options, &buffers[i]) != TONN_OK)
            action = argv[i];
    }
    fprintf(stderr, "about to %s\n", action ? action : "finish");
    action = action ? action : "recover";
    if (strcmp(action, "crash") == 0)
        abort();
    if (strcmp(action, "race") == 0)
        write_from_two_streams(stream, buffers[1]);
    if (strcmp(action, "overflow") == 0)
        overflow(strlen(action));
    int first_freed =
        argv[1] && strcmp(argv[1], "keep") == 0 ? 2 : 1; /* "keep" leaks in each run */
    for (int i = first_freed; i < argc && strcmp(action, "leak") != 0; i++)
        (void)tonn_free(stream, buffers[i]);
    (void)tonn_close(context);
    return strcmp(action, "report") == 0;
}
