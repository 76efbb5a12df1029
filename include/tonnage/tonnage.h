/* tonnage: one way to hold, budget, place and move memory on GPUs of any vendor.
 *
 * What holds for every call:
 * - Threads: any thread may make it, also on a stream or buffer that another is using, except while
 *   or after its context closes, or from a host function, a kernel or the log callback.
 * - Ownership: it keeps no pointer that it is given, and what it gives stays the library's, unless
 *   its comment says otherwise. tonn_close ends whatever of the context is left.
 * - Errors: besides those that its comment names, it may give TONN_INVALID_ARGUMENT (a NULL, a bad
 *   range or struct_size), TONN_STALE_HANDLE (a freed buffer; a destroyed stream or event, until a
 *   new one takes its address) and TONN_OUT_OF_HOST_MEMORY. One that opens a device, queues work or
 *   waits may give TONN_UNAVAILABLE, TONN_DEVICE_LOST, TONN_DRIVER_ERROR and, under the checker,
 *   TONN_RACE.
 * - A call that fails changes nothing, clears its outputs and leaves a sentence in
 *   tonn_last_error().
 * - A struct that starts with `struct_size` needs it set to the struct's sizeof by the caller.
 *   Such structs only grow at the end, and in an options struct zero means the default. Setting a
 *   member that the loaded library is too old to have is TONN_UNSUPPORTED.
 * - It leaves the thread's current CUDA or HIP device and context as it found them, and no error of
 *   its own for cudaGetLastError.
 * - In a forked child, a call on one of the parent's contexts is TONN_CLOSED and touches nothing.
 *   Only its backends and options can still be described.
 * - Once a driver has unloaded at exit, the calls that free, destroy or close still succeed, and
 *   others that need the driver are TONN_CLOSED. */
#ifndef TONNAGE_TONNAGE_H
#define TONNAGE_TONNAGE_H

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
#include <tonnage/pool.h>
#include <tonnage/reclaim.h>
#include <tonnage/sharing.h>
#include <tonnage/status.h>
#include <tonnage/stream.h>
#include <tonnage/submit.h>
#include <tonnage/tensor.h>
#include <tonnage/transfer.h>

#endif
