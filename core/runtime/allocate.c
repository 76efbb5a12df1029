/* Allocation and free. The fast paths serve a stream from its own lane's main heap; they make no
 * call but as their last step, so they need no stack frame. */
#include <string.h>

#include "base/numbers.h"
#include "base/structs.h"
#include "base/text.h"
#include "runtime/budgets.h"
#include "runtime/buffer.h"
#include "runtime/free.h"
#include "runtime/lending.h"
#include "runtime/pressure.h"
#include "runtime/stream.h"

enum {
    LONGEST_LABEL_BYTES = 1023
};
#define MOST_ALIGNMENT_BYTES TONN_GIB

static TONN_NOINLINE tonn_status wake_sleeper(tonn_device *device)
{
    tonn_lock_wake(&device->port.lock);
    return TONN_OK;
}

TONN_INLINE tonn_status unlock_and_succeed(tonn_device *device)
{
    return TONN_UNLIKELY(tonn_lock_open(&device->port.lock)) ? wake_sleeper(device) : TONN_OK;
}

/* Needs the lock, and releases it. */
static tonn_status allocate(tonn_stream *stream, const tonn_pool_request *request,
                            uint64_t timeout_ms, const char *caller, tonn_buffer *out)
{
    tonn_device *device = stream->device;
    tonn_ref ref = 0;
    bool is_patient = timeout_ms || device->reclaimers;
    if (is_patient)
        device->patient_count++;
    if (request->budget)
        request->budget->holds++;
    tonn_status status = stream->is_open ? tonn_check_size(request->bytes, caller)
                                         : tonn_stream_refuse_stale(caller);
    if (status == TONN_OK && stream->timeline.is_eager)
        status = tonn_loan_admit(stream, caller);
    if (status == TONN_OK && request->bytes)
        status = tonn_pressure_alloc(stream, request, timeout_ms, &ref);
    if (request->budget)
        request->budget->holds--;
    tonn_stream_tune(stream);
    out->id = status == TONN_OK ? tonn_block_at(&device->pool.blocks, ref)->id : 0;
    tonn_device_unlock(device);
    if (is_patient)
        device->patient_count--;
    return status;
}

static TONN_NOINLINE tonn_status allocate_slowly(tonn_stream *stream, size_t bytes,
                                                 tonn_buffer *out, tonn_budget *budget)
{
    return allocate(stream, &(tonn_pool_request){.bytes = bytes, .budget = budget}, 0, "tonn_alloc",
                    out);
}

static TONN_NOINLINE tonn_status allocate_large(tonn_stream *stream, size_t bytes, tonn_buffer *out)
{
    out->id = stream->fast_limit_bytes
                  ? tonn_pool_reissue_large(&stream->device->pool, stream->lane, bytes)
                  : 0;
    return out->id ? unlock_and_succeed(stream->device) : allocate_slowly(stream, bytes, out, NULL);
}

/* A block of the lane's main heap, in the caller's hands; 0 if it has none. */
TONN_INLINE tonn_ref take_from_heap(tonn_blocks *blocks, tonn_lane *lane, uint64_t size)
{
    tonn_heap *heap = &lane->heaps[TONN_HEAP_MAIN];
    if (lane->latest) {
        tonn_heap_add_newest(heap, blocks, lane->latest);
        lane->latest = 0;
    }
    tonn_ref ref = tonn_heap_find(heap, blocks, size);
    return TONN_UNLIKELY(!ref || !blocks->spare) ? 0 : tonn_heap_carve(heap, blocks, ref, size);
}

static TONN_NOINLINE tonn_status allocate_from_heap(tonn_stream *stream, size_t bytes,
                                                    tonn_buffer *out, uint64_t size)
{
    tonn_device *device = stream->device;
    tonn_blocks *blocks = &device->pool.blocks;
    tonn_ref ref = take_from_heap(blocks, stream->lane, size);
    if (TONN_UNLIKELY(!ref))
        return allocate_slowly(stream, bytes, out, NULL);
    out->id = tonn_pool_issue(&device->pool, tonn_block_at(blocks, ref), stream->live_owner,
                              stream->timeline.epoch, bytes);
    return unlock_and_succeed(device);
}

/* Whether the fast path for named budgets is open to the request, and passes no limit or peak. */
TONN_INLINE bool is_calm(const tonn_stream *stream, const tonn_budget *budget, size_t bytes)
{
    if (TONN_UNLIKELY(bytes - 1 >= stream->counted_limit_bytes))
        return false;
    do {
        if (TONN_UNLIKELY(budget->live_bytes + bytes > budget->calm_bytes))
            return false;
    } while ((budget = budget->parent));
    return true;
}

TONN_INLINE tonn_status issue_counted(tonn_stream *stream, size_t bytes, tonn_buffer *out,
                                      tonn_budget *budget, tonn_block *block)
{
    tonn_device *device = stream->device;
    block->budget = budget;
    budget->allocation_count++;
    do
        budget->live_bytes += bytes;
    while ((budget = budget->parent));
    out->id = tonn_pool_issue(&device->pool, block, stream->live_owner | TONN_OWNER_BUDGETED,
                              stream->timeline.epoch, bytes);
    return unlock_and_succeed(device);
}

static TONN_NOINLINE tonn_status count_from_heap(tonn_stream *stream, size_t bytes,
                                                 tonn_buffer *out, tonn_budget *budget,
                                                 uint64_t size)
{
    tonn_blocks *blocks = &stream->device->pool.blocks;
    tonn_ref ref = take_from_heap(blocks, stream->lane, size);
    if (TONN_UNLIKELY(!ref))
        return allocate_slowly(stream, bytes, out, budget);
    return issue_counted(stream, bytes, out, budget, tonn_block_at(blocks, ref));
}

static TONN_NOINLINE tonn_status allocate_counted(tonn_stream *stream, size_t bytes,
                                                  tonn_buffer *out, tonn_budget *budget)
{
    if (TONN_UNLIKELY(!is_calm(stream, budget, bytes)))
        return allocate_slowly(stream, bytes, out, budget);
    tonn_pool *pool = &stream->device->pool;
    uint64_t size = tonn_round_up(bytes, pool->settings.alignment_bytes);
    tonn_block *latest = tonn_block_at(&pool->blocks, stream->lane->latest);
    if (latest->size != size)
        return count_from_heap(stream, bytes, out, budget, size);
    stream->lane->latest = 0;
    return issue_counted(stream, bytes, out, budget, latest);
}

TONN_INLINE tonn_status allocate_locked(tonn_stream *stream, size_t bytes, tonn_buffer *out)
{
    tonn_device *device = stream->device;
    if (TONN_UNLIKELY(bytes - 1 >= stream->fast_limit_bytes))
        return stream->budget ? allocate_counted(stream, bytes, out, stream->budget)
                              : allocate_large(stream, bytes, out);
    uint64_t size = tonn_round_up(bytes, device->pool.settings.alignment_bytes);
    tonn_block *latest = tonn_block_at(&device->pool.blocks, stream->lane->latest);
    if (latest->size != size)
        return allocate_from_heap(stream, bytes, out, size);
    stream->lane->latest = 0;
    out->id =
        tonn_pool_issue(&device->pool, latest, stream->live_owner, stream->timeline.epoch, bytes);
    return unlock_and_succeed(device);
}

static TONN_NOINLINE tonn_status queue_to_allocate(tonn_stream *stream, size_t bytes,
                                                   tonn_buffer *out)
{
    if (out)
        out->id = 0;
    if (!stream || !out)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_alloc: %s is NULL", out ? "stream" : "out");
    tonn_status status = tonn_device_admit(stream->device, "tonn_alloc");
    if (status != TONN_OK)
        return status;
    tonn_device_lock(stream->device);
    return allocate_locked(stream, bytes, out);
}

tonn_status tonn_alloc(tonn_stream *stream, size_t bytes, tonn_buffer *out)
{
    if (TONN_UNLIKELY(!stream || !out || !tonn_lock_try(&stream->device->port.lock)))
        return queue_to_allocate(stream, bytes, out);
    return allocate_locked(stream, bytes, out);
}

static tonn_status check_options(const tonn_device *device, const tonn_alloc_options *options)
{
    if (options->label && !memchr(options->label, '\0', LONGEST_LABEL_BYTES + 1))
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_alloc_with: the label is over %d bytes long",
                         LONGEST_LABEL_BYTES);
    if (options->alignment &&
        (!tonn_is_power_of_two(options->alignment) || options->alignment > MOST_ALIGNMENT_BYTES))
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "tonn_alloc_with: the alignment, %zu, is not a power of two up to 1 GiB",
                         options->alignment);
    if (options->kind > TONN_MEMORY_MANAGED)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_alloc_with: %u is not a tonn_memory_kind",
                         options->kind);
    if ((options->dedicated || options->kind != TONN_MEMORY_DEVICE) &&
        tonn_device_can(device, TONN_CAN_POINT) &&
        options->alignment > device->pool.settings.alignment_bytes)
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "cannot align a dedicated buffer to %s: the driver of %s promises only %s",
                         TONN_SIZE(options->alignment), device->name,
                         TONN_SIZE(device->pool.settings.alignment_bytes));
    if (options->kind == TONN_MEMORY_MANAGED && !tonn_device_can(device, TONN_CAN_MANAGE))
        return TONN_FAIL(TONN_UNSUPPORTED, "cannot allocate managed memory: %s has none",
                         device->name);
    return TONN_OK;
}

tonn_status tonn_alloc_with(tonn_stream *stream, size_t bytes, const tonn_alloc_options *options,
                            tonn_buffer *out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    out->id = 0;
    if (!stream)
        return TONN_FAIL_NULL("stream");
    tonn_alloc_options known;
    tonn_status status = tonn_struct_load(&known, sizeof known, options, __func__);
    if (status == TONN_OK)
        status = tonn_device_admit(stream->device, __func__);
    if (status == TONN_OK)
        status = check_options(stream->device, &known);
    if (status != TONN_OK)
        return status;
    tonn_pool_request request = {.bytes = bytes,
                                 .alignment = known.alignment,
                                 .label = known.label,
                                 .kind = (tonn_memory_kind)known.kind,
                                 .dedicated = known.dedicated || known.kind != TONN_MEMORY_DEVICE};
    tonn_device_lock(stream->device);
    request.budget = stream->budget;
    if (known.budget && (status = tonn_budget_find(stream->device, known.budget, __func__,
                                                   &request.budget)) != TONN_OK) {
        tonn_device_unlock(stream->device);
        return status;
    }
    if (!known.label && !known.alignment && !request.dedicated && !known.timeout_ms)
        return request.budget ? allocate_counted(stream, bytes, out, request.budget)
                              : allocate_locked(stream, bytes, out);
    return allocate(stream, &request, known.timeout_ms, __func__, out);
}

static TONN_NOINLINE tonn_status merge_and_unlock(tonn_device *device, tonn_lane *lane,
                                                  tonn_ref ref)
{
    tonn_heap_add_newest(&lane->heaps[TONN_HEAP_MAIN], &device->pool.blocks, ref);
    return unlock_and_succeed(device);
}

TONN_INLINE tonn_status put_back(tonn_stream *stream, tonn_block *block, tonn_ref ref)
{
    tonn_device *device = stream->device;
    device->pool.live_bytes -= block->requested;
    block->owner = TONN_OWNER_NONE;
    block->epoch = stream->timeline.epoch;
    tonn_lane *lane = stream->lane;
    tonn_ref earlier = lane->latest;
    lane->latest = ref;
    return earlier ? merge_and_unlock(device, lane, earlier) : unlock_and_succeed(device);
}

static TONN_NOINLINE tonn_status free_large(tonn_stream *stream, tonn_buffer buffer)
{
    bool is_freed =
        stream->fast_limit_bytes &&
        tonn_pool_free_large(&stream->device->pool, stream->lane, tonn_id_ref(buffer.id));
    return is_freed ? unlock_and_succeed(stream->device) : tonn_free_slowly(stream, buffer);
}

/* The id is the block's, and not its last. */
static TONN_NOINLINE tonn_status free_counted(tonn_stream *stream, tonn_buffer buffer,
                                              tonn_block *block)
{
    if (block->owner != (stream->live_owner | TONN_OWNER_BUDGETED))
        return free_large(stream, buffer);
    tonn_budget *budget = block->budget;
    uint64_t bytes = block->requested;
    do
        budget->live_bytes -= bytes;
    while ((budget = budget->parent));
    return put_back(stream, block, tonn_id_ref(buffer.id));
}

TONN_INLINE tonn_status free_locked(tonn_stream *stream, tonn_buffer buffer)
{
    const tonn_pool *pool = &stream->device->pool;
    tonn_ref ref = tonn_id_ref(buffer.id);
    if (TONN_UNLIKELY(ref >= pool->blocks.used_bytes))
        return tonn_free_slowly(stream, buffer);
    tonn_block *block = tonn_block_at(&pool->blocks, ref);
    if (TONN_UNLIKELY(block->id != buffer.id || buffer.id >= TONN_LAST_GENERATION))
        return tonn_free_slowly(stream, buffer);
    if (TONN_UNLIKELY(block->owner != stream->live_owner))
        return free_counted(stream, buffer, block);
    return put_back(stream, block, ref);
}

static TONN_NOINLINE tonn_status queue_to_free(tonn_stream *stream, tonn_buffer buffer)
{
    if (!stream)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_free: the stream is NULL");
    tonn_status status = tonn_device_admit(stream->device, "tonn_free");
    if (status != TONN_OK)
        return status;
    tonn_device_lock(stream->device);
    return free_locked(stream, buffer);
}

tonn_status tonn_free(tonn_stream *stream, tonn_buffer buffer)
{
    if (TONN_UNLIKELY(!stream || !tonn_lock_try(&stream->device->port.lock)))
        return queue_to_free(stream, buffer);
    return free_locked(stream, buffer);
}
