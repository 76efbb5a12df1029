/* Runs a grid on the calling thread. compile.py puts this after device.hpp. Each thread of a block
 * is a coroutine, which stops at each barrier. */
#include <dlfcn.h>
#include <ucontext.h>

namespace standin
{

enum {
    MOST_THREADS = 1024,
    STACK_BYTES = 64 << 10
};

static struct coroutine {
    ucontext_t context;
    bool is_started, is_waiting;
    char stack[STACK_BYTES];
} coroutines[MOST_THREADS], *current;

static ucontext_t scheduler;
static const standin_kernel *kernel;
static void *const *arguments;
static bool has_stray_barrier;

/* The C library's own, since AddressSanitizer's prints a warning. */
static void swap(ucontext_t *from, ucontext_t *to)
{
    static auto function = (decltype(&swapcontext))dlsym(RTLD_NEXT, "swapcontext");
    function(from, to);
}

static void serve()
{
    for (;;) {
        kernel->call(arguments);
        swap(&current->context, &scheduler);
    }
}

static dim3 index_in(dim3 size, unsigned long n)
{
    return {unsigned(n % size.x), unsigned(n / size.x % size.y), unsigned(n / size.x / size.y)};
}

/* Runs a thread until its next barrier or its end, and returns whether that was a barrier. */
static bool resume(unsigned thread)
{
    threadIdx = index_in(blockDim, thread);
    current = &coroutines[thread];
    if (!current->is_started) {
        getcontext(&current->context);
        current->context.uc_stack = {.ss_sp = current->stack, .ss_size = STACK_BYTES};
        makecontext(&current->context, serve, 0);
    }
    current->is_started = true;
    current->is_waiting = false;
    swap(&scheduler, &current->context);
    return current->is_waiting;
}

/* If the first thread meets no barrier, the others need no coroutine. */
static bool run_block(unsigned count)
{
    bool has_barrier = resume(0);
    current = nullptr;
    has_stray_barrier = false;
    for (unsigned i = count - 1; !has_barrier && i > 0; i--) {
        threadIdx = index_in(blockDim, i);
        kernel->call(arguments);
    }
    for (bool is_waiting = has_barrier; has_barrier; is_waiting = resume(0)) {
        for (unsigned i = count - 1; i > 0; i--)
            if (resume(i) != is_waiting)
                return false;
        if (!is_waiting)
            break;
    }
    return !has_stray_barrier;
}

/* The last block goes first, so that a kernel which counts on their order fails. */
static int run(const standin_kernel *chosen, const unsigned *grid, const unsigned *block,
               void *const *values)
{
    kernel = chosen;
    arguments = values;
    gridDim = {grid[0], grid[1], grid[2]};
    blockDim = {block[0], block[1], block[2]};
    for (unsigned long n = 1UL * grid[0] * grid[1] * grid[2]; n-- > 0;) {
        blockIdx = index_in(gridDim, n);
        if (!run_block(block[0] * block[1] * block[2]))
            return 0;
    }
    return 1;
}

} // namespace standin

static void __syncthreads()
{
    using namespace standin;
    if (!current) {
        has_stray_barrier = true;
        return;
    }
    current->is_waiting = true;
    swap(&current->context, &scheduler);
}

extern "C" {
__attribute__((weak, visibility("hidden"))) extern const standin_kernel __start_standin_kernels[],
    __stop_standin_kernels[];
standin_image standin_contents = {STANDIN_ARCHITECTURE, __start_standin_kernels,
                                  __stop_standin_kernels, standin::run};
}
