/* tonnage on a Vulkan driver, beside the Vulkan Memory Allocator and hand-recorded commands. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "measure.h"
#include "meter.h"
#include "pool.h"
#include "support.h"

static const char usage[] =
    "usage: tonnage-bench-vulkan REPEATS COMMAND\n"
    "  work          best ns for a large copy and for many fills, by hand and through tonnage\n"
    "  trace PATH    best and median ns for an allocation and its free, and the most bytes held\n";

/* Here the driver's time is part of every figure. */
double meter_driver_ns(void)
{
    return 0;
}

static void *open_tonnage(uint64_t capacity_bytes)
{
    (void)capacity_bytes;
    const tonn_vulkan_context *handles;
    return pool_with_stream(vulkan_open(&handles));
}

static void close_tonnage(void *state)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    must(tonn_device_stats(tonn_stream_device(((pool_state *)state)->stream), &stats));
    printf("tonnage held\t%" PRIu64 "\n", stats.peak_reserved_bytes);
    pool_close(state);
}

/* It leaves a quarter of the free memory for what either allocator adds to the live bytes. */
static bool fits(const script *played)
{
    const tonn_vulkan_context *handles;
    tonn_context *context = vulkan_open(&handles);
    tonn_device_info info = {.struct_size = sizeof info};
    must(tonn_device_describe(tonn_device_at(context, 0), &info));
    must(tonn_close(context));
    for (size_t i = 0; i < script_step_count(played); i++)
        if (played->steps[i].bytes > info.largest_allocation_bytes)
            return false;
    return played->peak_live_bytes <=
           (info.free_known ? info.free_bytes : info.total_bytes) / 4 * 3;
}

/* A trace that the device cannot hold gives only its live bytes. */
static void measure_trace(const char *path, size_t repeats)
{
    static const allocator ours = {"tonnage", open_tonnage, close_tonnage, pool_play, pool_address};
    static const allocator *const allocators[] = {
        &ours,
#ifdef BENCH_HAVE_VMA
        &bench_vma_buffers,
#endif
    };
    script played = script_make(path, 1);
    printf("live\t%" PRIu64 "\n", played.peak_live_bytes);
    if (fits(&played))
        measure_time(&played, allocators, sizeof allocators / sizeof(allocator *), repeats);
    script_free(&played);
}

int main(int argc, char **argv)
{
    size_t repeats = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (repeats && argc == 3 && strcmp(argv[2], "work") == 0) {
        measure_work(repeats);
    } else if (repeats && argc == 4 && strcmp(argv[2], "trace") == 0) {
        measure_trace(argv[3], repeats);
    } else {
        fputs(usage, stderr);
        return 2;
    }
    return 0;
}
