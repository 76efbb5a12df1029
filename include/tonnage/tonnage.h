/* tonnage: memory pools, budgets, placement and copies for GPUs of any vendor.
 *
 * These rules apply to every function, unless its comment says otherwise.
 * - Threads. You may call it from any thread, even on a stream or buffer that another thread is
 *   using. You may not call it while or after its context closes, or from a host function, a kernel
 *   or the log callback.
 * - Ownership. It does not keep the pointers that you pass, and the library owns what it returns.
 *   tonn_close frees whatever is left of a context.
 * - Errors. Besides the errors that its comment lists, it may return TONN_INVALID_ARGUMENT (for a
 *   NULL, a bad range or a bad struct_size), TONN_OUT_OF_HOST_MEMORY, and TONN_STALE_HANDLE (for a
 *   freed buffer, or for a destroyed stream, event or arena whose address has not been reused). A
 *   function that opens a device, queues work or waits may also return TONN_UNAVAILABLE,
 *   TONN_DEVICE_LOST, TONN_DRIVER_ERROR and, when the race checker is on, TONN_RACE. One that
 *   allocates or uses a buffer returns TONN_PAUSED if its arena is paused or offered.
 * - Failure. A call that fails changes nothing, zeroes its outputs, and sets the message that
 *   tonn_last_error() returns.
 * - Structs. If a struct starts with `struct_size`, set that to the struct's sizeof. Such structs
 *   only grow at the end, and in a struct of options zero means the default. Setting a member that
 *   the loaded library is too old to know gives TONN_UNSUPPORTED.
 * - Driver state. A call leaves the thread's current CUDA or HIP device and context as it found
 *   them, and leaves no error of its own for cudaGetLastError.
 * - Fork. In a forked child, a call on one of the parent's contexts returns TONN_CLOSED and does
 *   nothing. You can still describe that context's backends and options.
 * - Exit. After a driver has been unloaded at exit, calls that free, destroy or close still
 *   succeed. Other calls that need the driver return TONN_CLOSED. */
#ifndef TONNAGE_TONNAGE_H
#define TONNAGE_TONNAGE_H

#include <tonnage/arena.h>
#include <tonnage/budget.h>
#include <tonnage/buffer.h>
#include <tonnage/context.h>
#include <tonnage/device.h>
#include <tonnage/dlpack.h>
#include <tonnage/event.h>
#include <tonnage/host_memory.h>
#include <tonnage/lending.h>
#include <tonnage/log.h>
#include <tonnage/peer.h>
#include <tonnage/placement.h>
#include <tonnage/plan.h>
#include <tonnage/pointer.h>
#include <tonnage/pool.h>
#include <tonnage/program.h>
#include <tonnage/reclaim.h>
#include <tonnage/sending.h>
#include <tonnage/sharing.h>
#include <tonnage/status.h>
#include <tonnage/stream.h>
#include <tonnage/submit.h>
#include <tonnage/tensor.h>
#include <tonnage/transfer.h>
#include <tonnage/vulkan.h>

#endif
