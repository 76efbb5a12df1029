#include "busy.h"

#include <stdatomic.h>
#include <unistd.h>

#include "card.h"
#include "driver.h"
#include "support.h"

#define BUSY_NS 500000000

/* As PTX, which the driver compiles, so that the build needs no nvcc. */
static const char spin_source[] = ".version 6.0\n"
                                  ".target sm_52\n"
                                  ".address_size 64\n"
                                  ".visible .entry spin(.param .u64 length_ns)\n"
                                  "{\n"
                                  "    .reg .u64 now, end;\n"
                                  "    .reg .pred is_early;\n"
                                  "    ld.param.u64 end, [length_ns];\n"
                                  "    mov.u64 now, %globaltimer;\n"
                                  "    add.u64 end, end, now;\n"
                                  "AGAIN:\n"
                                  "    mov.u64 now, %globaltimer;\n"
                                  "    setp.lt.u64 is_early, now, end;\n"
                                  "    @is_early bra AGAIN;\n"
                                  "    ret;\n"
                                  "}\n";

static cudaStream_t stream;
static CUfunction spin;
static atomic_bool may_end;

static CUresult launch_spin(uint64_t length_ns)
{
    void *arguments[] = {&length_ns};
    return cu.LaunchKernel(spin, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

static void sleep_on_host(void *unused)
{
    (void)unused;
    for (double end_ns = now_ns() + BUSY_NS; !may_end && now_ns() < end_ns;)
        usleep(1000);
}

const char *busy_open(void)
{
    driver_open();
    stream = card_new_stream();
    CUmodule module;
    /* The first launch loads the kernel. Do it now, so that the delay is not mistaken for a
     * wait. */
    if (cu.ModuleLoadData(&module, spin_source) != CUDA_SUCCESS ||
        cu.ModuleGetFunction(&spin, module, "spin") != CUDA_SUCCESS ||
        launch_spin(0) != CUDA_SUCCESS)
        spin = NULL;
    CUDA_MUST(cudaStreamSynchronize(stream));
    return spin ? "a kernel" : "a host function";
}

static bool is_idle(void)
{
    cudaError_t state = cudaStreamQuery(stream);
    if (state != cudaErrorNotReady)
        CUDA_MUST(state);
    return state == cudaSuccess;
}

void busy_start(void)
{
    may_end = false;
    if (spin)
        DRIVER_MUST(launch_spin(BUSY_NS));
    else
        CUDA_MUST(cudaLaunchHostFunc(stream, sleep_on_host, NULL));
    /* The query also makes a driver that batches its launches submit this one. */
    if (is_idle())
        die("the work that should keep a stream busy ended at once");
}

bool busy_stop(void)
{
    bool had_ended = is_idle();
    may_end = true;
    CUDA_MUST(cudaStreamSynchronize(stream));
    return had_ended;
}
