/* Allocation with options. */
#include <string.h>

#include "base/structs.h"
#include "budget/budget.h"
#include "buffer/internal.h"
#include "text/text.h"

enum {
    LONGEST_LABEL_BYTES = 1023
};
#define MOST_ALIGNMENT_BYTES TONN_GIB

static tonn_status check_options(const tonn_device *device, size_t bytes,
                                 const tonn_alloc_options *options, const char *caller)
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
    if ((options->max_bytes || options->shareable) && options->kind != TONN_MEMORY_DEVICE)
        return TONN_FAIL(TONN_UNSUPPORTED, "%s: managed memory cannot grow or be shareable",
                         caller);
    if (options->max_bytes && options->shareable)
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "%s: a shareable buffer cannot grow, since the other process would not "
                         "see its new pages",
                         caller);
    if (options->max_bytes && bytes > options->max_bytes)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: %zu bytes pass its max_bytes of %llu", caller,
                         bytes, (unsigned long long)options->max_bytes);
    if (options->shareable && !tonn_device_can(device, TONN_CAN_SEND))
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "cannot allocate a shareable buffer: %s cannot export its memory",
                         device->name);
    if ((options->dedicated || options->max_bytes || options->shareable ||
         options->kind != TONN_MEMORY_DEVICE) &&
        tonn_device_can(device, TONN_CAN_POINT) &&
        options->alignment > tonn_pool_settings_of(device->pool)->alignment_bytes)
        return TONN_FAIL(TONN_UNSUPPORTED,
                         "cannot align a dedicated buffer to %s: the driver of %s promises only %s",
                         TONN_SIZE(options->alignment), device->name,
                         TONN_SIZE(tonn_pool_settings_of(device->pool)->alignment_bytes));
    if (options->kind == TONN_MEMORY_MANAGED && !tonn_device_can(device, TONN_CAN_MANAGE))
        return TONN_FAIL(TONN_UNSUPPORTED, "cannot allocate managed memory: %s has none",
                         device->name);
    return TONN_OK;
}

/* Needs the lock. */
static tonn_status choose_memory(const tonn_device *device, const tonn_alloc_options *options,
                                 tonn_pool_request *request)
{
    request->has_own_pages =
        options->shareable || (options->max_bytes && tonn_device_keeps_addresses(device));
    if (!options->max_bytes || request->has_own_pages || options->may_move)
        return TONN_OK;
    return TONN_FAIL(TONN_UNSUPPORTED,
                     "cannot allocate a buffer that grows in place: %s does not remap pages; set "
                     "may_move to let it grow by copying",
                     device->name);
}

tonn_status tonn_alloc_at(tonn_stream *stream, size_t bytes, const tonn_alloc_options *options,
                          const char *caller, tonn_site site, tonn_buffer *out)
{
    tonn_alloc_options known;
    tonn_status status = tonn_struct_load(&known, sizeof known, options, caller);
    if (status == TONN_OK)
        status = tonn_device_check(stream->device, caller);
    if (status == TONN_OK)
        status = check_options(stream->device, bytes, &known, caller);
    if (status != TONN_OK)
        return status;
    tonn_pool_request request = {.bytes = bytes,
                                 .alignment = known.alignment,
                                 .label = known.label,
                                 .kind = (tonn_memory_kind)known.kind,
                                 .max_bytes = known.max_bytes,
                                 .is_shareable = known.shareable != 0,
                                 .is_ready = known.ready != 0,
                                 .dedicated = known.dedicated || known.kind != TONN_MEMORY_DEVICE};
    tonn_device_lock(stream->device);
    if (known.max_bytes)
        tonn_device_try_pages(stream->device);
    request.budget = stream->budget;
    status = choose_memory(stream->device, &known, &request);
    if (status == TONN_OK && known.budget)
        status = tonn_budget_find(stream->device, known.budget, caller, &request.budget);
    if (status != TONN_OK) {
        tonn_device_unlock(stream->device);
        return status;
    }
    /* The fast path would name tonn_alloc to the observers as the caller. */
    return tonn_request_is_plain(&request, known.timeout_ms) && !known.arena &&
                   !stream->device->is_observed
               ? tonn_alloc_locked(stream, bytes, out, request.budget, site)
               : tonn_alloc_slowly(stream, known.arena, &request, known.timeout_ms, caller, site,
                                   out);
}

tonn_status tonn_alloc_packed(tonn_stream *stream, size_t bytes, const char *label,
                              const char *caller, tonn_site site, tonn_buffer *out)
{
    tonn_status status = tonn_device_check(stream->device, caller);
    if (status != TONN_OK)
        return status;
    tonn_device_lock(stream->device);
    tonn_pool_request request = {
        .bytes = bytes, .label = label, .budget = stream->budget, .is_packed = true};
    return tonn_alloc_slowly(stream, NULL, &request, 0, caller, site, out);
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

tonn_status tonn_malloc_ready(tonn_device *device, size_t bytes, void **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_status status = tonn_device_check(device, __func__);
    if (status != TONN_OK || (status = tonn_check_pointers(device, __func__)) != TONN_OK ||
        (status = tonn_device_open(device)) != TONN_OK)
        return status;
    const tonn_alloc_options options = {.struct_size = sizeof options, .ready = 1};
    tonn_buffer buffer = {0};
    status = tonn_alloc_at(device->default_stream, bytes, &options, __func__, TONN_SITE, &buffer);
    return status == TONN_OK
               ? tonn_point_to_new(device->default_stream, buffer, __func__, TONN_SITE, out)
               : status;
}
