/* A program for the recorder. It makes seeded random calls on arenas and growing buffers, and on
 * the CUDA stand-in it also captures graphs. All of that is in the named budget "all". It prints
 * its figures as JSON. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>

#ifdef WITH_GRAPHS
#include <cuda_runtime_api.h>
#endif

#define MIB ((size_t)1 << 20)

enum {
    ARENA_COUNT = 3,
    BUFFER_COUNT = 24,
    CALL_COUNT = 600,
    MAX_BYTES = 24 << 20
};

static tonn_device *device;
static tonn_stream *stream;
static tonn_arena *arenas[ARENA_COUNT + 1]; /* the last stays NULL, for the device's pool */
static tonn_buffer buffers[BUFFER_COUNT];
static uint64_t random_state, refusal_count;

static size_t draw(size_t count)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(random_state >> 33) % count;
}

static void count(tonn_status status)
{
    refusal_count += status == TONN_OVER_BUDGET;
    if (status == TONN_OK || status == TONN_OVER_BUDGET || status == TONN_PAUSED)
        return;
    fprintf(stderr, "%s\n", tonn_last_error());
    _Exit(EXIT_FAILURE);
}

static tonn_arena *draw_arena(void)
{
    tonn_arena **arena = &arenas[draw(ARENA_COUNT)];
    tonn_arena_options options = {.struct_size = sizeof options,
                                  .label = arena == arenas ? "first model" : NULL};
    if (!*arena)
        count(tonn_arena_create(device, &options, arena));
    return *arena;
}

/* The first third can grow, and half of those start empty. */
static void replace_buffer(void)
{
    tonn_device_info info = {.struct_size = sizeof info};
    count(tonn_device_describe(device, &info));
    size_t index = draw(BUFFER_COUNT);
    bool grows = index < BUFFER_COUNT / 3;
    tonn_alloc_options options = {.struct_size = sizeof options,
                                  .budget = index % 4 == 3 ? "all/cache" : "all",
                                  .max_bytes = grows ? MAX_BYTES : 0,
                                  .may_move = 1,
                                  .shareable = index == BUFFER_COUNT - 1 &&
                                               info.capabilities & TONN_CAN_SEND};
    count(tonn_free(stream, buffers[index]));
    count(tonn_stream_set_arena(stream, draw(4) ? draw_arena() : NULL));
    count(tonn_alloc_with(stream, grows && index % 2 ? 0 : 1 + draw(8 * MIB), &options,
                          &buffers[index]));
}

static void call_at_random(void)
{
    size_t choice = draw(40);
    tonn_buffer growing = buffers[draw(BUFFER_COUNT / 3)];
    if (choice < 16) {
        replace_buffer();
    } else if (choice < 24) {
        count(growing.id ? tonn_buffer_resize(stream, growing, draw(MAX_BYTES)) : TONN_OK);
    } else if (choice < 32) {
        count(tonn_arena_resume(draw_arena(), 0));
    } else if (choice < 36) {
        count(tonn_arena_offer(draw_arena()));
    } else if (choice < 39) {
        count(tonn_arena_pause(draw_arena(), choice % 2 ? TONN_PAUSE_KEEP : TONN_PAUSE_DISCARD,
                               UINT64_MAX));
    } else {
        tonn_arena **arena = &arenas[draw(ARENA_COUNT)];
        count(tonn_arena_destroy(*arena));
        *arena = NULL;
    }
}

static tonn_stats read_stats(void)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    count(tonn_device_stats(device, &stats));
    return stats;
}

#ifdef WITH_GRAPHS
static cudaGraph_t capture(cudaStream_t native, tonn_stream *lent)
{
    tonn_buffer held[4] = {0};
    cudaGraph_t graph = NULL;
    cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal);
    for (size_t i = 0; i < 40; i++) {
        count(tonn_free(lent, held[i % 4]));
        count(tonn_alloc(lent, 1 + draw(4 * MIB), &held[i % 4]));
    }
    for (size_t i = 0; i < 4; i++)
        count(tonn_free(lent, held[i]));
    if (cudaStreamEndCapture(native, &graph) != cudaSuccess)
        count(TONN_INVALID_ARGUMENT);
    return graph;
}

/* One graph stays in the pool. Two share an arena, which sleeps while the room is used. With
 * `ends_paused`, they go while it is paused. */
static void capture_graphs(bool ends_paused)
{
    cudaStream_t native;
    tonn_stream *lent;
    tonn_buffer large;
    cudaStreamCreateWithFlags(&native, cudaStreamNonBlocking);
    count(tonn_stream_lend(device, native, 0, &lent));
    count(tonn_stream_set_budget(lent, "all"));
    (void)capture(native, lent);
    tonn_arena *arena = draw_arena();
    count(tonn_stream_set_arena(lent, arena));
    const cudaGraph_t graphs[] = {capture(native, lent), capture(native, lent)};
    count(tonn_arena_pause(arena, TONN_PAUSE_KEEP, UINT64_MAX));
    count(tonn_alloc(stream, 64 * MIB, &large));
    count(tonn_free(stream, large));
    if (ends_paused) {
        cudaGraphDestroy(graphs[0]);
        cudaGraphDestroy(graphs[1]);
        for (tonn_arena_info info = {sizeof info, .live_bytes = 1}; info.live_bytes;) {
            count(tonn_stream_sync(stream));
            count(tonn_arena_describe(arena, &info));
        }
    }
    count(tonn_arena_resume(arena, 0));
}
#endif

int main(int argc, char **argv)
{
    tonn_context *context;
    random_state = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    count(tonn_open(NULL, &context));
    device = tonn_device_at(context, 0);
    count(tonn_stream_create(device, &stream));
    count(tonn_budget_set(device, "all/cache", 24 * MIB));
#ifdef WITH_GRAPHS
    capture_graphs(random_state % 2);
#endif
    for (size_t i = 0; i < CALL_COUNT; i++)
        call_at_random();
    tonn_stats stats = read_stats();
    printf("{\"live\": %" PRIu64 ", \"peak_live\": %" PRIu64 ", \"peak_reserved\": %" PRIu64
           ", \"refusals\": %" PRIu64 "}\n",
           stats.live_bytes, stats.peak_live_bytes, stats.peak_reserved_bytes, refusal_count);
    return tonn_close(context) == TONN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
