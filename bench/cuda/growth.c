/* What it costs a pool to take much of the card, and to give it back. */
#include <math.h>
#include <stdlib.h>

#include "busy.h"
#include "card.h"
#include "cells.h"
#include "measurements.h"
#include "support.h"

enum {
    STEADY_BYTES = 8 << 20,
    STEADY_STEPS = 10,
    PEAK_BLOCK_BYTES = 64 << 20
};

typedef struct block_list {
    uint64_t *handles;
    size_t count;
    double total_ns;
    double slowest_ns;
} block_list;

/* Allocates on stream 0: at least one block, and at most `most`. */
static block_list blocks_allocate(const stream_pool *pool, size_t most, uint64_t block_bytes,
                                  double seconds)
{
    block_list made = {.handles = zeroed(most, sizeof *made.handles)};
    do {
        double start_ns = now_ns();
        made.handles[made.count++] = pool->allocate(0, block_bytes);
        double call_ns = now_ns() - start_ns;
        made.total_ns += call_ns;
        made.slowest_ns = fmax(made.slowest_ns, call_ns);
    } while (made.count < most && made.total_ns < seconds * 1e9);
    return made;
}

/* Returns the time that the frees took. */
static double blocks_free(const stream_pool *pool, block_list *blocks)
{
    double start_ns = now_ns();
    for (size_t i = 0; i < blocks->count; i++)
        pool->release(0, blocks->handles[i]);
    free(blocks->handles);
    return now_ns() - start_ns;
}

static double time_sync(const stream_pool *pool)
{
    double start_ns = now_ns();
    pool->sync(0);
    return now_ns() - start_ns;
}

void measure_growth(const stream_pool *pool, uint64_t block_bytes, double seconds)
{
    pool->create_stream(0);
    card_need_room(4 * block_bytes);
    uint64_t free_bytes = card_free_bytes();
    size_t most = card_room_bytes() / 10 * 9 / block_bytes;
    block_list blocks = blocks_allocate(pool, most, block_bytes, seconds);
    print_cell("ended by", "%s", blocks.count < most ? "the clock" : "a full card");
    print_mib("live", (double)(blocks.count * block_bytes));
    print_mib("held", (double)pool->held_bytes());
    print_mib("fall in free memory", (double)free_bytes - (double)card_free_bytes());
    print_ms("grow", blocks.total_ns + time_sync(pool));
    print_ms("slowest call", blocks.slowest_ns);

    double free_ns = blocks_free(pool, &blocks);
    print_ms("free and sync", free_ns + time_sync(pool));
    double start_ns = now_ns();
    pool->trim();
    print_ms("trim", now_ns() - start_ns);
    print_mib("held after", (double)pool->held_bytes());
    print_mib("not back", (double)free_bytes - (double)card_free_bytes());
}

/* Returns the time that it took. */
static double take_steady_step(const stream_pool *pool, cudaStream_t native)
{
    double start_ns = now_ns();
    uint64_t block = pool->allocate(0, STEADY_BYTES);
    CUDA_MUST(cudaMemsetAsync(pool->address(block), 0, sizeof(int), native));
    pool->release(0, block);
    pool->sync(0);
    return now_ns() - start_ns;
}

void measure_peak(const stream_pool *pool, bool beside_work, double seconds)
{
    cudaStream_t native = pool->create_stream(0);
    card_need_room(8 * (uint64_t)PEAK_BLOCK_BYTES);
    if (beside_work)
        busy_open();
    for (size_t i = 0; i < STEADY_STEPS; i++)
        take_steady_step(pool, native);
    uint64_t free_bytes = card_free_bytes();
    block_list peak =
        blocks_allocate(pool, card_room_bytes() / 2 / PEAK_BLOCK_BYTES, PEAK_BLOCK_BYTES, seconds);
    uint64_t peak_bytes = peak.count * PEAK_BLOCK_BYTES;
    print_mib("peak", (double)peak_bytes);

    if (beside_work)
        busy_start();
    double free_ns = blocks_free(pool, &peak), sync_ns = time_sync(pool), start_ns = now_ns();
    uint64_t held_bytes = pool->held_bytes();
    print_cell("waits for the other stream", "%s", !beside_work ? "" : busy_stop() ? "yes" : "no");
    print_ms("frees", free_ns);
    print_ms("sync", sync_ns);
    print_mib("held after it", (double)held_bytes);

    double slowest_ns = 0;
    do
        slowest_ns = fmax(slowest_ns, take_steady_step(pool, native));
    while (pool->held_bytes() > peak_bytes / 4 && now_ns() < start_ns + seconds * 1e9);
    print_cell("watched for, s", "%.2f", (now_ns() - start_ns) / 1e9);
    print_ms("slowest step", slowest_ns);
    print_mib("held then", (double)pool->held_bytes());
    print_mib("not back", (double)free_bytes - (double)card_free_bytes());
}
