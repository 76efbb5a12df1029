/* tonnage as PyTorch's CUDA allocator: the entry points of libtonnage-pytorch.so, which
 * pytorch_allocator.py registers. A device is a CUDA ordinal, and a stream is a cudaStream_t.
 * Options such as `budget` come from TONNAGE_OPTIONS.
 *
 * - An allocation that fails prints the reason and aborts. PyTorch would hand a null pointer to a
 *   kernel, and C cannot raise its OutOfMemoryError.
 * - A graph of torch.cuda.graph keeps its own memory, whatever `pool` it is given.
 * - A torch.cuda.ExternalStream must outlive the tensors allocated or recorded on it. If it is the
 *   per-thread default stream, only one thread may use it.
 *
 * With any pluggable allocator, PyTorch raises a RuntimeError in:
 * - convolutions under torch.backends.cudnn.benchmark = True, which ask for `cacheInfo`;
 * - torch.cuda.memory_snapshot and _record_memory_history; the option `record` does that job;
 * - torch.cuda.memory_stats and what reads it, such as max_memory_allocated;
 * - CUDA IPC, as when torch.multiprocessing sends a tensor to another process;
 * - the graphs of torch.compile(mode="reduce-overhead"). */
#ifndef PYTORCH_ALLOCATOR_H
#define PYTORCH_ALLOCATOR_H

#include <tonnage/tonnage.h>

/* Returns NULL only for a size of zero. */
TONN_EXPORT void *tonnage_torch_alloc(size_t bytes, int device, void *stream);

/* May be called from any thread. `device` and `stream` are those of the allocation. */
TONN_EXPORT void tonnage_torch_free(void *pointer, size_t bytes, int device, void *stream);

/* Implements Tensor.record_stream. The memory is not reused until the work that is queued on
 * `stream` at the time of the free has run. A pointer from another allocator is ignored. */
TONN_EXPORT void tonnage_torch_record_stream(void *pointer, void *stream);

/* Implements torch.cuda.empty_cache. */
TONN_EXPORT void tonnage_torch_empty_cache(void);

/* Replaces torch.cuda.memory_stats, which does not work with a pluggable allocator. */
TONN_EXPORT tonn_status tonnage_torch_stats(int device, tonn_stats *out);

#endif
