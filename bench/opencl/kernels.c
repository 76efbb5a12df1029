/* tonn_run beside the same kernel through plain OpenCL, on the first OpenCL device. It prints the
 * median nanoseconds of each, plain first: for a queued launch, a launch and a sync, and a triad.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>

#include "support.h"

#define CL(call) ((call) == CL_SUCCESS ? (void)0 : die("%s failed", #call))

enum {
    ARRAYS = 3,
    LARGE_COUNT = 1 << 24,
    PIECE_BYTES = 1 << 20
};

extern const char kernel_triad[];

static const float scale = 3;

/* The plain side is as a program with no other needs has it: its own context, a queue without
 * profiling, a cl_mem for each array, and no event. */
typedef struct sides {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem memories[ARRAYS];
    tonn_stream *stream;
    tonn_program *program;
    tonn_buffer buffers[ARRAYS];
} sides;

static void open_plain(sides *both, cl_device_id id)
{
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char *[]){kernel_triad}, NULL, NULL);
    CL(clBuildProgram(program, 1, &id, "", NULL, NULL));
    both->queue = clCreateCommandQueue(context, id, 0, NULL);
    both->kernel = clCreateKernel(program, "triad", NULL);
    for (size_t i = 0; i < ARRAYS; i++)
        both->memories[i] = clCreateBuffer(context, 0, LARGE_COUNT * sizeof scale, NULL, NULL);
}

/* The sides take turns, since the host's earlier pages can be several percent slower. */
static void fill(const sides *both, size_t array)
{
    for (size_t at = 0; at < LARGE_COUNT * sizeof scale; at += PIECE_BYTES) {
        CL(clEnqueueFillBuffer(both->queue, both->memories[array], &scale, sizeof scale, at,
                               PIECE_BYTES, 0, NULL, NULL));
        CL(clFinish(both->queue));
        must(tonn_fill(both->stream, both->buffers[array], at, &scale, sizeof scale, PIECE_BYTES));
        must(tonn_stream_sync(both->stream));
    }
}

static sides open_sides(void)
{
    sides both;
    tonn_context *context = NULL;
    void *id = NULL;
    must(tonn_open("backend=opencl", &context));
    must(tonn_device_stream(tonn_device_at(context, 0), &both.stream));
    must(tonn_device_native(tonn_device_at(context, 0), &id, NULL));
    must(tonn_program_create(context, kernel_triad, NULL, &both.program));
    open_plain(&both, id);
    for (size_t i = 0; i < ARRAYS; i++) {
        must(tonn_alloc(both.stream, LARGE_COUNT * sizeof scale, &both.buffers[i]));
        fill(&both, i);
    }
    return both;
}

static void run_plain(const sides *both, size_t count, size_t launches)
{
    for (size_t n = 0; n < launches; n++) {
        for (cl_uint i = 0; i < ARRAYS; i++)
            CL(clSetKernelArg(both->kernel, i, sizeof(cl_mem), &both->memories[i]));
        CL(clSetKernelArg(both->kernel, ARRAYS, sizeof scale, &scale));
        CL(clEnqueueNDRangeKernel(both->queue, both->kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
    }
    CL(clFinish(both->queue));
}

static void run_tonnage(const sides *both, size_t count, size_t launches)
{
    const tonn_grid grid = {.global = {count}};
    for (size_t n = 0; n < launches; n++) {
        const tonn_arg args[] = {
            tonn_arg_buffer(both->buffers[0]), tonn_arg_buffer(both->buffers[1]),
            tonn_arg_buffer(both->buffers[2]), tonn_arg_value(&scale, sizeof scale)};
        must(tonn_run(both->stream, both->program, "triad", &grid, args, ARRAYS + 1));
    }
    must(tonn_stream_sync(both->stream));
}

/* A shared host changes speed from one moment to the next. So each sample is a pair of runs, in
 * alternating order, and tonnage's time is the plain median scaled by the median of the ratios. */
static void compare(const sides *both, const char *name, size_t count, size_t launches,
                    size_t syncs, size_t pairs)
{
    void (*const runs[])(const sides *, size_t, size_t) = {run_plain, run_tonnage};
    double *plain = zeroed(pairs, sizeof *plain);
    double *ratios = zeroed(pairs, sizeof *ratios);
    for (size_t side = 0; side < 2; side++)
        runs[side](both, count, 1);
    for (size_t i = 0; i < pairs; i++) {
        double times[2];
        for (size_t turn = i; turn < i + 2; turn++) {
            const double start = now_ns();
            for (size_t n = 0; n < syncs; n++)
                runs[turn % 2](both, count, launches);
            times[turn % 2] = (now_ns() - start) / (double)(launches * syncs);
        }
        plain[i] = times[0];
        ratios[i] = times[1] / times[0];
    }
    sort_ascending(plain, pairs);
    sort_ascending(ratios, pairs);
    printf("%s\t%.0f\t%.0f\n", name, plain[pairs / 2], plain[pairs / 2] * ratios[pairs / 2]);
    free(plain);
    free(ratios);
}

int main(int argc, char **argv)
{
    const size_t repeats = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (!repeats)
        die("usage: tonnage-bench-kernels REPEATS");
    const sides both = open_sides();
    compare(&both, "queued", 64, 1000, 1, 20 * repeats);
    compare(&both, "synced", 64, 1, 200, 5 * repeats);
    compare(&both, "triad", LARGE_COUNT, 2, 1, 10 * repeats);
    return 0;
}
