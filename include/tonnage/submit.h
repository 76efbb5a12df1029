/* Running your own kernels. You declare what each kernel reads and writes, so that the pool does
 * not reuse memory too early, and so that the emulator can find races. */
#ifndef TONNAGE_SUBMIT_H
#define TONNAGE_SUBMIT_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* Bits of `access`. */
enum {
    TONN_READS = 1 << 0,
    TONN_WRITES = 1 << 1
};

/* A range of a buffer that the work accesses. The buffer must be on the stream's device, or on a
 * device that you have given it access to with tonn_peer_enable. */
typedef struct tonn_use {
    tonn_buffer buffer;
    uint64_t access;
    uint64_t offset;
    uint64_t bytes; /* 0 means from `offset` to the end of the buffer */
} tonn_use;

/* Where the range of a tonn_use is in memory. For the zero buffer, every member is zero. */
typedef struct tonn_view {
    void *pointer;   /* its first byte; NULL without TONN_CAN_POINT */
    void *memory;    /* the driver allocation that contains it; a shared cl_mem or VkBuffer */
    uint64_t offset; /* of its first byte, in `memory` */
    uint64_t bytes;
} tonn_view;

/* What a launch callback receives. It is valid only during the callback. The native handles are the
 * ones that tonn_stream_native and tonn_device_native return.
 *
 * On Vulkan, `native_stream` is a VkCommandBuffer that is recording. Bind what you need and add
 * your commands, but do not end it. Barriers already order them after the stream's earlier work on
 * the same bytes. Work that declares no uses is ordered against all the stream's work. */
typedef struct tonn_launch {
    size_t struct_size;
    void *native_stream;
    void *native_device;
    void *native_context;
    const tonn_view *views; /* one for each use, in order */
    size_t view_count;
    const void *arguments;
    size_t device_index;
} tonn_launch;

/* A kernel for one backend. On a real backend, `launch` runs inside tonn_submit with the device
 * current, and queues work on the native stream. On "emu" it is the kernel itself, and runs later,
 * in stream order, on any thread.
 *
 * `launch` must not call tonnage, and must leave the device current. It returns 0 on success, or an
 * error code of your choice, which makes tonn_submit return TONN_DRIVER_ERROR. On "emu", the call
 * that waits for the kernel returns that error instead; see tonn_stream_sync.
 *
 * If `launch` throws a C++ exception, or its thread is cancelled, the stack unwinds through
 * tonn_submit. Any work that it had queued counts as submitted, and the stream, the buffers and the
 * thread's current device are left as after a normal return. On "emu", an exception is discarded
 * and reported like an error code. `launch` must not exit with longjmp, and on "emu" it must not
 * end its thread. */
typedef struct tonn_kernel {
    const char *backend; /* "cuda", "hip", "opencl", "vulkan", "emu" */
    int (*launch)(const tonn_launch *launch);
} tonn_kernel;

typedef struct tonn_work {
    size_t struct_size;
    const char *label; /* for messages; may be NULL */
    const tonn_kernel *kernels;
    size_t kernel_count;
    const tonn_use *uses;
    size_t use_count;      /* at most 1,024 */
    const void *arguments; /* copied, if the kernel runs later */
    size_t argument_bytes; /* at most 1 MiB; if 0, the pointer is passed on without a copy */
} tonn_work;

/* Queues the work, using the first kernel that matches the stream's backend. If none matches, it
 * returns TONN_UNSUPPORTED, unless the option emu.skip_kernels is on. Nothing that `work` points to
 * has to outlive the call, except `arguments` when `argument_bytes` is 0. */
TONN_API tonn_status tonn_submit(tonn_stream *stream, const tonn_work *work);

TONN_END_DECLS

#endif
