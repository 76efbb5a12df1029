/* The entry points of examples/pytorch_allocator.c, called in the ways that PyTorch calls them. */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "pytorch_allocator.h"
#include "standins/app/app.h"
#include "standins/app/child.h"

typedef struct child_task {
    void (*body)(void);
} child_task;

static void run_child_task(void *argument)
{
    ((child_task *)argument)->body();
}

/* The allocator lasts as long as its process, so each case has one to itself. */
static child_report in_new_process(void (*body)(void))
{
    return run_child(run_child_task, &(child_task){body});
}

static void check_quiet_success(child_report report)
{
    CHECK_TEXT(report.output, "");
    CHECK_EQ(report.signal, 0);
    CHECK_EQ(report.exit_status, 0);
}

static void check_aborts(child_report report, const char *words)
{
    CHECK_CONTAINS(report.output, words);
    CHECK_EQ(report.signal, SIGABRT);
}

#define PROCESS_CASE(name, verdict)                                                                \
    static void name(void);                                                                        \
    CASE(pytorch, name)                                                                            \
    {                                                                                              \
        child_report report = in_new_process(name);                                                \
        verdict;                                                                                   \
    }                                                                                              \
    static void name(void)

#define QUIET_CASE(name) PROCESS_CASE(name, check_quiet_success(report))
#define FATAL_CASE(name, words) PROCESS_CASE(name, check_aborts(report, words))

static tonn_stats stats_on(int device)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    CHECK_OK(tonnage_torch_stats(device, &stats));
    return stats;
}

static unsigned char *filled_tensor(size_t bytes, int device, cudaStream_t stream, int value)
{
    unsigned char *made = tonnage_torch_alloc(bytes, device, stream);
    GPU_OK(cudaMemsetAsync(made, value, bytes, stream));
    return made;
}

QUIET_CASE(empty_tensor_is_null_and_opens_no_device)
{
    CHECK(tonnage_torch_alloc(0, 0, NULL) == NULL);
    tonnage_torch_record_stream(NULL, NULL);
    tonnage_torch_free(NULL, 0, 0, NULL);
    tonnage_torch_empty_cache();
    CHECK_EQ(machine_device(0).contexts_made, 0);
}

QUIET_CASE(default_stream_reuses_memory_with_no_call_to_the_runtime)
{
    unsigned char *first = filled_tensor(MIB, 0, NULL, 7);
    check_device_bytes(NULL, first, MIB, 7);
    uint64_t calls = MACHINE->call_count(NULL);
    tonnage_torch_free(first, MIB, 0, NULL);
    CHECK(tonnage_torch_alloc(MIB, 0, NULL) == first);
    CHECK_EQ(MACHINE->call_count(NULL), calls);
}

QUIET_CASE(device_is_a_cuda_ordinal_whatever_the_options_say)
{
    case_variable("TONNAGE_OPTIONS", "devices=cuda:1,cuda:0");
    case_variable("TONNAGE_BACKEND", "emu");
    struct cudaPointerAttributes where;
    void *made = tonnage_torch_alloc(MIB, 1, NULL);
    CHECK_EQ(machine_device(0).contexts_made, 0);
    GPU_OK(cudaPointerGetAttributes(&where, made));
    CHECK_EQ(where.device, 1);
    CHECK_EQ(stats_on(1).live_bytes, MIB);
}

QUIET_CASE(kernels_reach_the_tensors_of_another_device)
{
    unsigned char *here = filled_tensor(MIB, 0, NULL, 1);
    GPU_OK(cudaDeviceSynchronize());
    GPU_OK(cudaSetDevice(1));
    unsigned char *there = filled_tensor(MIB, 1, NULL, 2);
    GPU_OK(MACHINE->launch_copy(NULL, there, here, KIB));
    check_device_bytes(NULL, there, KIB, 1);
    GPU_OK(cudaSetDevice(0));
    GPU_OK(MACHINE->launch_copy(NULL, here, there + KIB, KIB));
    check_device_bytes(NULL, here, KIB, 2);
}

/* In a budget that holds one large tensor, `reader` is slow to read the first, and `writer` fills
 * the second. PyTorch may record a stream before it queues the work. */
static void check_reuse_waits(cudaStream_t home, cudaStream_t reader, int reader_device,
                              cudaStream_t writer)
{
    static const size_t large = 12 * MIB;
    case_variable("TONNAGE_OPTIONS", "budget=16MiB");
    unsigned char *result = tonnage_torch_alloc(KIB, reader_device, reader);
    unsigned char *first = filled_tensor(large, 0, home, 1);
    GPU_OK(cudaStreamSynchronize(home));
    if (reader != home || reader_device != 0)
        tonnage_torch_record_stream(first, reader);
    GPU_OK(cudaSetDevice(reader_device));
    stall *slow = stall_stream(reader);
    GPU_OK(MACHINE->launch_copy(reader, result, first + large / 2, KIB));
    GPU_OK(cudaSetDevice(0));
    tonnage_torch_free(first, large, 0, home);
    stall_end_soon(slow);
    check_device_bytes(writer, filled_tensor(large, 0, writer, 2), KIB, 2);
    GPU_OK(cudaSetDevice(reader_device));
    check_device_bytes(reader, result, KIB, 1);
}

QUIET_CASE(other_stream_waits_for_the_default_streams_kernels)
{
    check_reuse_waits(NULL, NULL, 0, app_stream());
}

QUIET_CASE(default_stream_waits_for_another_streams_kernels)
{
    cudaStream_t side = app_stream();
    check_reuse_waits(side, side, 0, NULL);
}

QUIET_CASE(recorded_stream_covers_work_queued_after_the_record)
{
    check_reuse_waits(NULL, app_stream(), 0, NULL);
}

QUIET_CASE(default_stream_can_be_recorded)
{
    cudaStream_t side = app_stream();
    check_reuse_waits(side, NULL, 0, side);
}

QUIET_CASE(stream_of_another_device_can_be_recorded)
{
    GPU_OK(cudaSetDevice(1));
    cudaStream_t remote = app_stream();
    GPU_OK(cudaSetDevice(0));
    check_reuse_waits(NULL, remote, 1, NULL);
}

QUIET_CASE(default_stream_of_another_device_can_be_recorded)
{
    check_reuse_waits(NULL, NULL, 1, NULL);
}

QUIET_CASE(foreign_pointer_can_be_recorded)
{
    tonnage_torch_record_stream(app_memory(KIB), app_stream());
    CHECK_EQ(stats_on(0).allocation_count, 0);
}

QUIET_CASE(free_during_a_capture_leaves_the_graph_its_memory)
{
    cudaStream_t side = app_stream();
    unsigned char *input = filled_tensor(MIB, 0, side, 1), *output = filled_tensor(MIB, 0, side, 0);
    begin_capture(side);
    GPU_OK(MACHINE->launch_copy(side, output, input, MIB));
    tonnage_torch_free(input, MIB, 0, side);
    cudaGraphExec_t graph = instantiate(end_capture(side));
    filled_tensor(MIB, 0, side, 2);
    GPU_OK(cudaGraphLaunch(graph, side));
    check_device_bytes(side, output, MIB, 1);
}

QUIET_CASE(tensor_made_during_a_capture_stays_the_graphs)
{
    cudaStream_t side = app_stream();
    unsigned char *input = filled_tensor(MIB, 0, side, 1), *output = filled_tensor(MIB, 0, side, 0);
    begin_capture(side);
    unsigned char *between = tonnage_torch_alloc(MIB, 0, side);
    GPU_OK(MACHINE->launch_copy(side, between, input, MIB));
    GPU_OK(MACHINE->launch_copy(side, output, between, MIB));
    tonnage_torch_free(between, MIB, 0, side);
    cudaGraphExec_t graph = instantiate(end_capture(side));
    unsigned char *later = filled_tensor(MIB, 0, side, 2);
    GPU_OK(cudaGraphLaunch(graph, side));
    check_device_bytes(side, output, MIB, 1);
    check_device_bytes(side, later, MIB, 2);
}

QUIET_CASE(empty_cache_gives_back_what_no_tensor_holds)
{
    void *kept = filled_tensor(KIB, 0, NULL, 3);
    tonnage_torch_free(filled_tensor(64 * MIB, 0, NULL, 1), 64 * MIB, 0, NULL);
    CHECK_AT_LEAST(stats_on(0).reserved_bytes, 64 * MIB);
    tonnage_torch_empty_cache();
    CHECK_AT_MOST(stats_on(0).reserved_bytes, 4 * MIB);
    check_device_bytes(NULL, kept, KIB, 3);
}

enum {
    THREADS = 4,
    ROUNDS = 200
};

typedef struct tensor {
    void *pointer;
    size_t bytes;
    cudaStream_t stream;
} tensor;

typedef struct worker {
    cudaStream_t stream;
    _Atomic(tensor *) *mailbox;
    tensor made[ROUNDS];
    unsigned char seen[ROUNDS];
    int errors;
} worker;

static void drop(const tensor *dropped)
{
    if (dropped)
        tonnage_torch_free(dropped->pointer, dropped->bytes, 0, dropped->stream);
}

/* As autograd's threads do, each frees what another allocated. */
static void *trade_tensors(void *argument)
{
    worker *self = argument;
    for (size_t round = 0; round < ROUNDS; round++) {
        tensor *made = &self->made[round];
        size_t bytes = 1 + round * 977;
        *made = (tensor){tonnage_torch_alloc(bytes, 0, self->stream), bytes, self->stream};
        self->errors += cudaMemsetAsync(made->pointer, (int)round, bytes, self->stream) != 0;
        self->errors += cudaMemcpyAsync(&self->seen[round], made->pointer, 1,
                                        cudaMemcpyDeviceToHost, self->stream) != 0;
        tensor *taken = atomic_exchange(self->mailbox, made);
        if (taken)
            tonnage_torch_record_stream(taken->pointer, self->stream);
        drop(taken);
    }
    return NULL;
}

QUIET_CASE(threads_free_each_others_tensors)
{
    _Atomic(tensor *) mailbox = NULL;
    worker *workers = case_memory(THREADS * sizeof *workers);
    for (size_t i = 0; i < THREADS; i++)
        workers[i] = (worker){.stream = i ? app_stream() : NULL, .mailbox = &mailbox};
    run_threads(trade_tensors, workers, sizeof *workers, THREADS);
    drop(mailbox);
    GPU_OK(cudaDeviceSynchronize());
    for (size_t i = 0; i < THREADS; i++) {
        CHECK_EQ(workers[i].errors, 0);
        for (size_t round = 0; round < ROUNDS; round++)
            CHECK_EQ(workers[i].seen[round], round);
    }
    CHECK_EQ(stats_on(0).allocation_count, THREADS * ROUNDS);
    CHECK_EQ(stats_on(0).live_bytes, 0);
}

static tensor survivors[2];

static void make_survivors(void)
{
    cudaStream_t side = app_stream();
    survivors[0] = (tensor){filled_tensor(MIB, 0, NULL, 1), MIB, NULL};
    survivors[1] = (tensor){filled_tensor(MIB, 0, side, 1), MIB, side};
    tonnage_torch_record_stream(survivors[0].pointer, side);
    GPU_OK(cudaDeviceSynchronize());
}

static void drop_survivors(void)
{
    drop(&survivors[0]);
    drop(&survivors[1]);
}

static void drop_survivors_at_exit(void)
{
    bool has_unloaded = cudaDeviceSynchronize() == cudaErrorCudartUnloading;
    drop_survivors();
    _exit(has_unloaded ? 0 : 1);
}

QUIET_CASE(frees_after_the_runtime_has_unloaded_are_quiet)
{
    CHECK(atexit(drop_survivors_at_exit) == 0);
    make_survivors();
    exit(1);
}

QUIET_CASE(frees_in_a_forked_data_loader_are_quiet)
{
    make_survivors();
    check_quiet_success(in_new_process(drop_survivors));
    CHECK_EQ(stats_on(0).live_bytes, 2 * MIB);
}

PROCESS_CASE(free_after_a_kernels_fault_warns_and_returns,
             (CHECK_CONTAINS(report.output, "stays allocated"), CHECK_EQ(report.exit_status, 0)))
{
    make_survivors();
    MACHINE->fail_device(0, cudaErrorIllegalAddress);
    drop_survivors();
}

FATAL_CASE(full_device_aborts_rather_than_give_null, "cannot allocate 768 MiB")
{
    MACHINE->set_foreign_bytes(0, 512 * MIB);
    tonnage_torch_alloc(768 * MIB, 0, NULL);
}

FATAL_CASE(budget_from_the_environment_holds, "budget")
{
    case_variable("TONNAGE_OPTIONS", "budget=8MiB");
    tonnage_torch_alloc(9 * MIB, 0, NULL);
}

FATAL_CASE(absent_device_aborts, "cuda:2")
{
    tonnage_torch_alloc(KIB, 2, NULL);
}
