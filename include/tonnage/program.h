/* Kernels from source: one text that runs on CUDA, HIP, OpenCL and the emulator. The language is a
 * subset of OpenCL C 1.2, which docs/kernel-language.md describes.
 * The compiler defines one of TONN_CUDA, TONN_HIP, TONN_OPENCL and TONN_EMU. */
#ifndef TONNAGE_PROGRAM_H
#define TONNAGE_PROGRAM_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

typedef struct tonn_program tonn_program;

/* The work-items to run. `global` counts them on each axis, and 0 means 1 on the last two axes.
 * `local` is the size of a work-group. Each must divide its `global`, and 0 lets the backend
 * choose. A group has at most 1,024 work-items, or fewer on some devices, and at most 64 on the
 * last axis. There are at most 2^31 - 1 groups on the first axis, and 65,535 on the others. */
typedef struct tonn_grid {
    size_t global[3];
    size_t local[3];
} tonn_grid;

/* An argument of a kernel. Make it with one of the tonn_arg_ functions. */
typedef struct tonn_arg {
    uint64_t kind;
    tonn_buffer buffer;
    uint64_t offset;
    uint64_t bytes;
    const void *value;
} tonn_arg;

/* Creates a program from a copy of `source`, which has at most 16 MiB. `defines` may be NULL. It is
 * a list of -DNAME or -DNAME=VALUE, separated by spaces. Nothing is compiled yet. The program lasts
 * until you destroy it, or until its context closes. */
TONN_API tonn_status tonn_program_create(tonn_context *context, const char *source,
                                         const char *defines, tonn_program **out);

/* Kernels that are already queued still run, and so do those in a captured graph. NULL is fine. */
TONN_API tonn_status tonn_program_destroy(tonn_program *program);

/* Compiles the program for a device, unless that has been done. You need this only to choose when
 * it happens: tonn_run compiles on first use. Other threads' calls continue meanwhile.
 *
 * Errors: TONN_INVALID_ARGUMENT if the source does not compile, with the compiler's first messages;
 * TONN_UNAVAILABLE if the backend's compiler is not installed; TONN_UNSUPPORTED if the backend
 * takes no source. */
TONN_API tonn_status tonn_program_compile(tonn_program *program, tonn_device *device);

/* For a pointer parameter: a whole buffer, or a range of it. `bytes` of 0 means to the end, and
 * `offset` must be aligned for the type that the parameter points to. The zero buffer is a null
 * pointer. A pointer to const counts as a read of the range, and any other as a write. */
TONN_API tonn_arg tonn_arg_buffer(tonn_buffer buffer);
TONN_API tonn_arg tonn_arg_range(tonn_buffer buffer, size_t offset, size_t bytes);

/* For any other parameter, whose size `bytes` must equal. tonn_run copies the value, so it must
 * last until then. */
TONN_API tonn_arg tonn_arg_value(const void *value, size_t bytes);

/* Queues the kernel of that name, to run once for each work-item of the grid. If `global[0]` is 0,
 * the call is only checked. Buffers must be on the stream's device, or on one that you have given
 * it access to with tonn_peer_enable. A kernel has at most 64 parameters, of 1 KiB together; a
 * pointer counts as 16 bytes.
 *
 * Errors: those of tonn_program_compile; TONN_INVALID_ARGUMENT for an unknown kernel, a bad grid,
 * or arguments of the wrong number, kind or size. On the emulator, a kernel that goes outside its
 * buffers fails the call that waits for it; see tonn_stream_sync. */
TONN_API tonn_status tonn_run(tonn_stream *stream, tonn_program *program, const char *kernel,
                              const tonn_grid *grid, const tonn_arg *args, size_t arg_count);

TONN_END_DECLS

#endif
