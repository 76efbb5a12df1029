/* An arena: its cached allocations, and its pauses and resumes. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "measure.h"
#include "pool.h"
#include "sleep.h"
#include "support.h"

static void *open_in_arena(uint64_t capacity_bytes, const char *options)
{
    pool_state *pool = pool_with_stream(pool_open_context(1, capacity_bytes, "%s", options));
    tonn_arena *arena; /* the close destroys it */
    must(tonn_arena_create(tonn_stream_device(pool->stream), NULL, &arena));
    must(tonn_stream_set_arena(pool->stream, arena));
    return pool;
}

static void *open_remapping(uint64_t capacity_bytes)
{
    return open_in_arena(capacity_bytes, POOL_DEFAULTS);
}

static void *open_slabs(uint64_t capacity_bytes)
{
    return open_in_arena(capacity_bytes, POOL_SLABS);
}

const allocator bench_in_arena[ARENA_ARRANGEMENTS] = {
    {"tonnage-arena", open_remapping, pool_close, pool_play, pool_address},
    {"tonnage-slabs-arena", open_slabs, pool_close, pool_play, pool_address},
};

/* These devices work on the host's threads. So their CPU time is all that a copy takes, and a busy
 * machine does not add to it. */
static double process_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

void measure_sleep(const char *options, size_t mebibytes, size_t repeats)
{
    static const struct {
        const char *name;
        size_t buffer_count;
        bool has_holes;
    } layouts[] = {{"few", 4, false}, {"many", 8192, false}, {"scattered", 8192, true}};
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        tonn_context *context = pool_open_context(1, 0, "%s", options);
        const sleep_plan plan = {(uint64_t)mebibytes << 20, layouts[i].buffer_count,
                                 layouts[i].has_holes, TONN_PAUSE_KEEP, process_ns};
        sleep_times times = time_sleep(tonn_device_at(context, 0), &plan, repeats);
        printf("%s\t%" PRIu64 "\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\n", layouts[i].name,
               times.live_bytes, times.pause_ns, times.resume_ns, times.read_ns, times.write_ns,
               times.reread_ns, times.rewrite_ns);
        must(tonn_close(context));
    }
}
