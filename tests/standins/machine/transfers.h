/* Work that moves bytes: copies, fills and kernels. */
#ifndef MACHINE_TRANSFERS_H
#define MACHINE_TRANSFERS_H

#include "standins/machine/queue.h"

/* `kind` is a cudaMemcpyKind. With `synchronous`, it waits as cudaMemcpy does. */
int transfer_copy(void *stream_handle, void *dst, const void *src, size_t bytes, int kind,
                  bool synchronous);
/* `count` times the lowest `width` bytes of `value`. */
int transfer_fill(void *stream_handle, void *dst, uint32_t value, size_t width, size_t count);
int transfer_kernel(void *stream_handle, void *dst, const void *src, size_t bytes);

bool step_is_transfer(const step *s);
/* Whether its memory is there, as it was when the step was made. */
bool transfer_can_reach(const step *s);
/* Adds `change` to the use count of the step's memory. It accepts any kind of step. */
void transfer_hold(const step *s, int change);
void transfer_run(const step *s);

#endif
