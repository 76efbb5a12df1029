/* Describing a buffer, and finding one by address. */
#include "buffer/internal.h"

#include "base/structs.h"

static tonn_buffer_info describe_block(const tonn_pool *pool, tonn_ref ref)
{
    tonn_block_info block = tonn_pool_describe(pool, ref);
    return (tonn_buffer_info){.device = tonn_pool_device(pool),
                              .label = block.label,
                              .pointer = block.start.address,
                              .memory = block.start.handle,
                              .offset = block.start.offset,
                              .bytes = block.bytes,
                              .kind = block.kind,
                              .dedicated = block.dedicated,
                              .wrapped = block.wrapped,
                              .max_bytes = block.max_bytes,
                              .shareable = block.is_shareable,
                              .received = block.is_received,
                              .read_only = block.is_read_only};
}

tonn_status tonn_buffer_inspect(tonn_context *context, tonn_buffer buffer, const char *caller,
                                tonn_buffer_info *out)
{
    tonn_status status = tonn_context_check(context, caller);
    if (status != TONN_OK)
        return status;
    const tonn_pool *pool = tonn_buffer_pool(context, buffer);
    if (!pool)
        return tonn_refuse_stale_buffer(context, buffer, caller);
    tonn_device *device = tonn_pool_device(pool);
    tonn_device_lock(device);
    tonn_ref ref = tonn_pool_lookup(pool, buffer.id);
    if (ref)
        *out = describe_block(pool, ref);
    tonn_device_unlock(device);
    return ref ? TONN_OK : tonn_refuse_stale_buffer(context, buffer, caller);
}

tonn_status tonn_buffer_describe(tonn_context *context, tonn_buffer buffer, tonn_buffer_info *out)
{
    tonn_status status = tonn_struct_clear(out, __func__);
    if (status == TONN_OK && !context)
        return TONN_FAIL_NULL("context");
    if (status != TONN_OK || !buffer.id)
        return status;
    tonn_buffer_info info;
    status = tonn_buffer_inspect(context, buffer, __func__, &info);
    if (status == TONN_OK)
        tonn_struct_store(out, &info, sizeof info);
    return status;
}

typedef enum search {
    ALLOCATED_IN_SETTLED_POOLS,
    ALLOCATED,
    WRAPPED
} search;

static bool find_on(tonn_device *device, const void *pointer, search among, tonn_buffer *out,
                    size_t *offset)
{
    tonn_ref ref = 0;
    tonn_device_lock(device);
    for (tonn_pool *pool = device->limits.first_pool; pool && !ref; pool = tonn_pool_next(pool)) {
        if (among == ALLOCATED_IN_SETTLED_POOLS && tonn_pool_is_frozen(pool))
            continue;
        if ((ref = tonn_pool_find(pool, pointer, among == WRAPPED))) {
            tonn_block_info block = tonn_pool_describe(pool, ref);
            out->id = block.id;
            *offset = (uintptr_t)pointer - (uintptr_t)block.start.address;
        }
    }
    tonn_device_unlock(device);
    return ref != 0;
}

static bool find_anywhere(tonn_context *context, const void *pointer, search among,
                          tonn_buffer *out, size_t *offset)
{
    size_t owner =
        among == WRAPPED ? SIZE_MAX : tonn_address_map_find(&context->address_map, pointer);
    if (owner != SIZE_MAX && find_on(&context->devices[owner], pointer, among, out, offset))
        return true;
    /* The address map has no wrapped memory, and two drivers' addresses may overlap, so search them
     * all. */
    for (size_t i = 0; i < context->device_count; i++)
        if (find_on(&context->devices[i], pointer, among, out, offset))
            return true;
    return false;
}

/* A frozen pool may still list an address that is now another's, so it comes last. */
static bool find_allocated(tonn_context *context, const void *pointer, tonn_buffer *out,
                           size_t *offset)
{
    return find_anywhere(context, pointer, ALLOCATED_IN_SETTLED_POOLS, out, offset) ||
           find_anywhere(context, pointer, ALLOCATED, out, offset);
}

tonn_status tonn_buffer_find(tonn_context *context, const void *pointer, tonn_buffer *out,
                             size_t *offset)
{
    size_t unwanted;
    offset = offset ? offset : &unwanted;
    *offset = 0;
    if (!out)
        return TONN_FAIL_NULL("out");
    out->id = 0;
    tonn_status status = tonn_context_check(context, __func__);
    if (status != TONN_OK)
        return status;
    if (find_allocated(context, pointer, out, offset) ||
        find_anywhere(context, pointer, WRAPPED, out, offset))
        return TONN_OK;
    return TONN_FAIL(TONN_STALE_HANDLE, "no live buffer of this context holds the address %p",
                     pointer);
}

tonn_status tonn_check_pointers(const tonn_device *device, const char *caller)
{
    if (tonn_device_can(device, TONN_CAN_POINT))
        return TONN_OK;
    return TONN_FAIL(TONN_UNSUPPORTED,
                     "%s: %s has no device pointers; use tonn_alloc and tonn_buffer_native", caller,
                     device->name);
}

tonn_status tonn_find_allocated(tonn_stream *stream, const void *pointer, const char *caller,
                                tonn_buffer *out, size_t *offset)
{
    if (find_allocated(stream->device->context, pointer, out, offset))
        return TONN_OK;
    tonn_status status = tonn_check_pointers(stream->device, caller);
    if (status != TONN_OK)
        return status;
    return TONN_FAIL(TONN_STALE_HANDLE,
                     "%s: no allocated buffer of this context holds the address %p; was it freed "
                     "already, or allocated elsewhere?",
                     caller, pointer);
}
