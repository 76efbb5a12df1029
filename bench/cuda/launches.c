/* tonn_run beside the same kernel built by nvcc. That one is launched through the driver, which is
 * the cheapest way. Both sides use the same stream and the same memory. */
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>

#include "card.h"
#include "cells.h"
#include "driver.h"
#include "measurements.h"
#include "support.h"

enum {
    ARRAYS = 3,
    BLOCK_THREADS = 256,
    MOST_IMAGE_BYTES = 4 << 20
};

extern const char kernel_triad[];

static float scale = 3;
static CUfunction function;
static void *native_stream, *pointers[ARRAYS];
static tonn_stream *stream;
static tonn_program *program;
static tonn_buffer buffers[ARRAYS];

static void load_image(const char *path)
{
    void *image = zeroed(MOST_IMAGE_BYTES, 1);
    FILE *file = fopen(path, "rb");
    if (!file || !fread(image, 1, MOST_IMAGE_BYTES, file) || !feof(file) || fclose(file) != 0)
        die("cannot read %s", path);
    CUmodule module;
    DRIVER_MUST(cu.ModuleLoadData(&module, image));
    DRIVER_MUST(cu.ModuleGetFunction(&function, module, "triad"));
    free(image);
}

static void open_tonnage(size_t array_bytes)
{
    tonn_context *context = NULL;
    must(tonn_open(CARD_OPTIONS, &context));
    tonn_device *device = tonn_device_at(context, 0);
    must(tonn_device_stream(device, &stream));
    must(tonn_stream_native(stream, &native_stream));
    must(tonn_program_create(context, kernel_triad, NULL, &program));
    tonn_status status = tonn_program_compile(program, device);
    if (status == TONN_UNAVAILABLE)
        card_skip("%s", tonn_last_error());
    must(status);
    for (size_t i = 0; i < ARRAYS; i++) {
        tonn_buffer_info info = {.struct_size = sizeof info};
        must(tonn_alloc(stream, array_bytes, &buffers[i]));
        must(tonn_fill(stream, buffers[i], 0, &scale, sizeof scale, array_bytes));
        must(tonn_buffer_describe(context, buffers[i], &info));
        pointers[i] = info.pointer;
    }
}

static void launch_nvcc(unsigned count)
{
    void *arguments[] = {&pointers[0], &pointers[1], &pointers[2], &scale, &count};
    DRIVER_MUST(cu.LaunchKernel(function, (count - 1) / BLOCK_THREADS + 1, 1, 1, BLOCK_THREADS, 1,
                                1, 0, native_stream, arguments, NULL));
}

static void launch_source(unsigned count)
{
    const tonn_arg args[] = {tonn_arg_buffer(buffers[0]), tonn_arg_buffer(buffers[1]),
                             tonn_arg_buffer(buffers[2]), tonn_arg_value(&scale, sizeof scale)};
    must(tonn_run(stream, program, "triad", &(tonn_grid){.global = {count}}, args, ARRAYS + 1));
}

/* The sides take turns, and each keeps its best time for a launch. */
static void time_both(unsigned count, unsigned launches, double seconds, double best_ns[2])
{
    const double end_ns = now_ns() + seconds * 1e9;
    best_ns[0] = best_ns[1] = 0;
    for (unsigned turn = 0; turn < 4 || turn % 2 || now_ns() < end_ns; turn++) {
        const double start_ns = now_ns();
        for (unsigned i = 0; i < launches; i++)
            (turn % 2 ? launch_source : launch_nvcc)(count);
        if (turn % 2)
            must(tonn_stream_sync(stream));
        else
            CUDA_MUST(cudaStreamSynchronize(native_stream));
        keep_least(&best_ns[turn % 2], (now_ns() - start_ns) / launches);
    }
}

static void print_sides(const char *row, double nvcc, double source, const char *target,
                        bool is_met)
{
    print_row(row);
    print_cell("nvcc", "%.2f", nvcc);
    print_cell("tonn_run", "%.2f", source);
    print_cell("ratio", "%.3f", source / nvcc);
    print_cell("target", "%s: %s", target, is_met ? "met" : "MISSED");
}

void measure_launches(const char *image_path, uint64_t array_bytes, double seconds)
{
    driver_open();
    card_need_room(ARRAYS * array_bytes);
    load_image(image_path);
    open_tonnage(array_bytes);
    double ns[2];
    time_both(BLOCK_THREADS, 500, seconds / 3, ns);
    print_sides("a queued launch, us", ns[0] / 1e3, ns[1] / 1e3, "at most 1.2",
                ns[1] <= 1.2 * ns[0]);
    time_both(BLOCK_THREADS, 1, seconds / 3, ns);
    print_sides("a launch and a sync, us", ns[0] / 1e3, ns[1] / 1e3, "at most 1.2",
                ns[1] <= 1.2 * ns[0]);
    time_both((unsigned)(array_bytes / sizeof scale), 8, seconds / 3, ns);
    const double moved_bytes = ARRAYS * (double)array_bytes;
    print_sides("triad, GB/s", moved_bytes / ns[0], moved_bytes / ns[1], "at least 0.97",
                ns[0] >= 0.97 * ns[1]);
}
