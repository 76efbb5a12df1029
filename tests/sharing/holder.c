/* holder OPTIONS SIZE [awake|offered]: holds that much of each device until its standard input
 * ends. With a state, it holds it in an arena. */
#include <stdio.h>
#include <string.h>
#include <tonnage/tonnage.h>

static bool hold(tonn_device *device, uint64_t bytes, const char *state)
{
    if (!state)
        return tonn_device_reserve(device, bytes) == TONN_OK;
    tonn_stream *stream;
    tonn_arena *arena;
    tonn_buffer buffer;
    return tonn_device_stream(device, &stream) == TONN_OK &&
           tonn_arena_create(device, NULL, &arena) == TONN_OK &&
           tonn_stream_set_arena(stream, arena) == TONN_OK &&
           tonn_alloc(stream, bytes, &buffer) == TONN_OK &&
           (strcmp(state, "awake") == 0 || tonn_arena_offer(arena) == TONN_OK);
}

int main(int argc, char **argv)
{
    tonn_context *context = NULL;
    uint64_t bytes = 0;
    bool holds = argc >= 3 && tonn_size_parse(argv[2], &bytes) == TONN_OK &&
                 tonn_open(argv[1], &context) == TONN_OK;
    for (size_t i = 0; holds && i < tonn_device_count(context); i++)
        holds = hold(tonn_device_at(context, i), bytes, argv[3]);
    puts(holds ? "ready" : tonn_last_error());
    fflush(stdout);
    while (holds && getchar() != EOF)
        continue;
    return tonn_close(context) != TONN_OK || !holds;
}
