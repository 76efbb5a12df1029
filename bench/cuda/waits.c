/* Measures which calls wait for a busy stream. NVIDIA documents only that several of them may. */
#include <pthread.h>
#include <unistd.h>

#include "busy.h"
#include "card.h"
#include "cells.h"
#include "driver.h"
#include "measurements.h"
#include "support.h"

enum {
    BYTES = 8 << 20,
    HEAD_START_US = 50000
};

static const char *busy_with;
static double start_ns;

static void begin(const char *call)
{
    print_row(call);
    busy_start();
    start_ns = now_ns();
}

static void end(void)
{
    double call_ns = now_ns() - start_ns;
    print_cell("waits", "%s", busy_stop() ? "yes" : "no");
    print_ms("call", call_ns);
    print_cell("the stream runs", "%s", busy_with);
}

#define ASK(name, call) (begin(name), (call), end())

/* The pool releases memory on a background thread, which helps only if other threads' calls are not
 * blocked meanwhile. */
static void ask_beside(const char *name, void *(*give_back)(void *), void *memory)
{
    cudaStream_t stream = card_new_stream();
    void *scratch;
    CUDA_MUST(cudaMalloc(&scratch, sizeof(int)));
    CUDA_MUST(cudaMemsetAsync(scratch, 0, sizeof(int), stream));
    CUDA_MUST(cudaStreamSynchronize(stream));
    pthread_t thread;
    begin(name);
    if (pthread_create(&thread, NULL, give_back, memory) != 0)
        die("cannot start a thread");
    usleep(HEAD_START_US);
    start_ns = now_ns();
    CUDA_MUST(cudaMemsetAsync(scratch, 0, sizeof(int), stream));
    CUDA_MUST(cudaStreamSynchronize(stream));
    end();
    pthread_join(thread, NULL);
}

static void *unmap_on_thread(void *address)
{
    CUDA_MUST(cudaSetDevice(0));
    DRIVER_MUST(cu.MemUnmap((uintptr_t)address, BYTES));
    return NULL;
}

static void *free_on_thread(void *address)
{
    CUDA_MUST(cudaFree(address));
    return NULL;
}

static void ask_virtual_memory(void)
{
    CUdeviceptr address;
    CUmemGenericAllocationHandle handle;
    DRIVER_MUST(cu.MemAddressReserve(&address, BYTES, 0, 0, 0));
    ASK("cuMemCreate", DRIVER_MUST(driver_create(BYTES, false, &handle)));
    ASK("cuMemMap", DRIVER_MUST(cu.MemMap(address, BYTES, 0, handle, 0)));
    ASK("cuMemSetAccess", DRIVER_MUST(driver_allow_access(address, BYTES)));
    ASK("cuMemUnmap", DRIVER_MUST(cu.MemUnmap(address, BYTES)));
    DRIVER_MUST(cu.MemMap(address, BYTES, 0, handle, 0));
    DRIVER_MUST(driver_allow_access(address, BYTES));
    ask_beside("a memset and its sync, during another thread's cuMemUnmap", unmap_on_thread,
               (void *)(uintptr_t)address);
    ASK("cuMemRelease", DRIVER_MUST(cu.MemRelease(handle)));
}

static void ask_runtime(void)
{
    void *memory;
    ASK("cudaMalloc", CUDA_MUST(cudaMalloc(&memory, BYTES)));
    ASK("cudaFree", CUDA_MUST(cudaFree(memory)));
    CUDA_MUST(cudaMalloc(&memory, BYTES));
    ask_beside("a memset and its sync, during another thread's cudaFree", free_on_thread, memory);
    ASK("cudaHostAlloc", CUDA_MUST(cudaHostAlloc(&memory, BYTES, 0)));
    ASK("cudaFreeHost", CUDA_MUST(cudaFreeHost(memory)));
}

static void ask_tonnage(void)
{
    const stream_pool *pool = stream_pool_open("tonnage");
    pool->create_stream(0);
    uint64_t block;
    ASK("tonn_alloc, as the pool grows", block = pool->allocate(0, BYTES));
    ASK("tonn_free and tonn_stream_sync", (pool->release(0, block), pool->sync(0)));
    ASK("tonn_device_trim", pool->trim());
}

void measure_waits(void)
{
    busy_with = busy_open();
    /* Two controls, whose answers are known. */
    ASK("no call", (void)0);
    ASK("cudaDeviceSynchronize", CUDA_MUST(cudaDeviceSynchronize()));
    if (driver_page_bytes())
        ask_virtual_memory();
    ask_runtime();
    ask_tonnage();
}
