/* Allocation past the fast paths: with options, under pressure, or while something checks it. */
#include <string.h>

#include "base/structs.h"
#include "runtime/allocate.h"
#include "runtime/budgets.h"
#include "runtime/buffer.h"
#include "runtime/lending.h"
#include "runtime/pressure.h"
#include "runtime/recording.h"
#include "runtime/stream.h"
#include "runtime/watching.h"
#include "text/text.h"
#include "util/numbers.h"

enum {
    LONGEST_LABEL_BYTES = 1023
};
#define MOST_ALIGNMENT_BYTES TONN_GIB

static bool is_plain(const tonn_pool_request *request, uint64_t timeout_ms)
{
    return !request->label && !request->alignment && !request->dedicated && !request->is_packed &&
           !timeout_ms;
}

/* The block that a fast path would have issued, or 0: watching must not change where blocks go. */
static tonn_ref issue_as_if_unwatched(const tonn_stream *stream, const tonn_pool_request *request)
{
    tonn_pool *pool = &stream->device->pool;
    tonn_budget *budget = request->budget;
    size_t bytes = request->bytes;
    if (bytes > stream->counted_limit_bytes ||
        (budget && !tonn_stream_is_calm(stream, budget, bytes)))
        return 0;
    tonn_ref ref =
        tonn_pool_take(pool, stream->cache, tonn_round_up(bytes, pool->settings.alignment_bytes));
    if (!ref)
        return 0;
    tonn_block *block = tonn_block_at(&pool->blocks, ref);
    if (budget)
        tonn_block_count_in(block, budget, bytes);
    tonn_pool_issue(pool, block, stream->cache->live_owner | (budget ? TONN_OWNER_BUDGETED : 0),
                    stream->timeline.epoch, bytes);
    return ref;
}

static tonn_status allocate_watched(tonn_stream *stream, const tonn_pool_request *request,
                                    uint64_t timeout_ms, const char *caller, tonn_site site,
                                    tonn_ref *out)
{
    tonn_status status = tonn_watch_inject(stream->device, request, site);
    if (status != TONN_OK)
        return status;
    if (!is_plain(request, timeout_ms) || !(*out = issue_as_if_unwatched(stream, request)))
        status = tonn_pressure_alloc(stream, request, timeout_ms, out);
    if (tonn_is_refusal(status) || status == TONN_TIMEOUT)
        tonn_record_request(stream, 0, request);
    return status == TONN_OK ? tonn_watch_alloc(stream, *out, request, caller, site) : status;
}

tonn_status tonn_alloc_slowly(tonn_stream *stream, const tonn_pool_request *request,
                              uint64_t timeout_ms, const char *caller, tonn_site site,
                              tonn_buffer *out)
{
    tonn_device *device = stream->device;
    tonn_ref ref = 0;
    bool is_patient = timeout_ms || device->reclaimers;
    if (is_patient)
        device->patient_count++;
    if (request->budget)
        request->budget->holds++;
    tonn_alloc_holds holds = {device, request->budget, is_patient};
    TONN_UNWIND_GUARD guard = {tonn_alloc_holds_unwind, &holds};
    tonn_status status = stream->is_open ? tonn_check_size(request->bytes, caller)
                                         : tonn_stream_refuse_stale(caller);
    if (status == TONN_OK && stream->timeline.fences_every_call)
        status = tonn_loan_admit(stream, caller);
    if (status == TONN_OK && request->bytes)
        status = device->is_watched
                     ? allocate_watched(stream, request, timeout_ms, caller, site, &ref)
                     : tonn_pressure_alloc(stream, request, timeout_ms, &ref);
    tonn_unwind_guard_dismiss(&guard);
    if (request->budget)
        request->budget->holds--;
    tonn_stream_update_fast_path(stream);
    out->id = status == TONN_OK ? tonn_block_at(&device->pool.blocks, ref)->id : 0;
    tonn_device_unlock(device);
    if (is_patient)
        device->patient_count--;
    return status;
}

static tonn_status check_options(const tonn_device *device, const tonn_alloc_options *options,
                                 const char *caller)
{
    if (options->label && !memchr(options->label, '\0', LONGEST_LABEL_BYTES + 1))
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: the label is over %d bytes long", caller,
                         LONGEST_LABEL_BYTES);
    if (options->alignment &&
        (!tonn_is_power_of_two(options->alignment) || options->alignment > MOST_ALIGNMENT_BYTES))
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "%s: the alignment, %zu, is not a power of two up to 1 GiB", caller,
                         options->alignment);
    if (options->kind > TONN_MEMORY_MANAGED)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: %u is not a tonn_memory_kind", caller,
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

tonn_status tonn_alloc_at(tonn_stream *stream, size_t bytes, const tonn_alloc_options *options,
                          const char *caller, tonn_site site, tonn_buffer *out)
{
    tonn_alloc_options known;
    tonn_status status = tonn_struct_load(&known, sizeof known, options, caller);
    if (status == TONN_OK)
        status = tonn_device_admit(stream->device, caller);
    if (status == TONN_OK)
        status = check_options(stream->device, &known, caller);
    if (status != TONN_OK)
        return status;
    tonn_pool_request request = {.bytes = bytes,
                                 .alignment = known.alignment,
                                 .label = known.label,
                                 .kind = (tonn_memory_kind)known.kind,
                                 .dedicated = known.dedicated || known.kind != TONN_MEMORY_DEVICE};
    tonn_device_lock(stream->device);
    request.budget = stream->budget;
    if (known.budget && (status = tonn_budget_find(stream->device, known.budget, caller,
                                                   &request.budget)) != TONN_OK) {
        tonn_device_unlock(stream->device);
        return status;
    }
    /* The plain way does not tell the checker who called. */
    return is_plain(&request, known.timeout_ms) && !stream->device->is_checked
               ? tonn_alloc_plainly(stream, bytes, out, request.budget, site)
               : tonn_alloc_slowly(stream, &request, known.timeout_ms, caller, site, out);
}

tonn_status tonn_alloc_packed(tonn_stream *stream, size_t bytes, const char *label,
                              const char *caller, tonn_site site, tonn_buffer *out)
{
    tonn_status status = tonn_device_admit(stream->device, caller);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(stream->device);
    const tonn_pool_request request = {
        .bytes = bytes, .label = label, .budget = stream->budget, .is_packed = true};
    return tonn_alloc_slowly(stream, &request, 0, caller, site, out);
}

tonn_status tonn_alloc_with(tonn_stream *stream, size_t bytes, const tonn_alloc_options *options,
                            tonn_buffer *out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    out->id = 0;
    if (!stream)
        return TONN_FAIL_NULL("stream");
    return tonn_alloc_at(stream, bytes, options, __func__, TONN_SITE, out);
}
