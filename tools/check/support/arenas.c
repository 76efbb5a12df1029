/* Wraps the calls on arenas and growing buffers in checks. */
#include "support/arenas.h"

tonn_arena *new_arena(tonn_device *device, const char *label)
{
    const tonn_arena_options options = {.struct_size = sizeof options, .label = label};
    tonn_arena *arena;
    CHECK_OK(tonn_arena_create(device, &options, &arena));
    return arena;
}

arena_stream new_arena_stream(tonn_device *device, const char *label)
{
    arena_stream made = {new_arena(device, label), new_stream(device)};
    CHECK_OK(tonn_stream_set_arena(made.stream, made.arena));
    return made;
}

tonn_arena_info arena_info(tonn_arena *arena)
{
    tonn_arena_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_arena_describe(arena, &info));
    /* These hold at any moment, so they are checked on every read. */
    if (info.state != TONN_ARENA_PAUSED) {
        CHECK_AT_MOST(info.live_bytes, info.reserved_bytes);
        CHECK_EQ(info.host_bytes, 0);
    }
    return info;
}

void pause_and_resume(tonn_arena *arena)
{
    CHECK_OK(tonn_arena_pause(arena, TONN_PAUSE_KEEP, FOREVER));
    CHECK_EQ(arena_info(arena).reserved_bytes, 0);
    CHECK_OK(tonn_arena_resume(arena, 0));
}

tonn_buffer new_growing_buffer(tonn_stream *stream, size_t bytes, size_t max_bytes)
{
    const tonn_alloc_options options = {
        .struct_size = sizeof options, .max_bytes = max_bytes, .may_move = 1};
    tonn_buffer buffer;
    CHECK_OK(tonn_alloc_with(stream, bytes, &options, &buffer));
    return buffer;
}
