/* Describing, finding and wrapping buffers. */
#include "runtime/buffer.h"

#include "base/structs.h"
#include "runtime/device.h"

void tonn_buffer_explain_stale(tonn_context *context, tonn_buffer buffer, const char *caller)
{
    tonn_error_message story = context->checker ? tonn_checker_recall_free(context->checker, buffer)
                                                : (tonn_error_message){""};
    if (story.text[0])
        tonn_error_set("%s: %s", caller, story.text);
    else
        tonn_error_set("%s: buffer %#llx was freed already, or is not of this context", caller,
                       (unsigned long long)buffer.id);
}

static tonn_buffer_info describe_block(tonn_device *device, tonn_ref ref)
{
    const tonn_block *block = tonn_block_at(&device->pool.blocks, ref);
    const tonn_region *region = tonn_pool_region(&device->pool, ref);
    return (tonn_buffer_info){.device = device,
                              .label = tonn_pool_label(&device->pool, ref),
                              .pointer = region->base ? region->base + block->offset : NULL,
                              .memory = region->memory,
                              .offset = block->offset,
                              .bytes = block->requested,
                              .kind = region->memory_kind,
                              .dedicated = region->dedicated,
                              .wrapped = region->kind == TONN_REGION_WRAPPED};
}

tonn_status tonn_buffer_inspect(tonn_context *context, tonn_buffer buffer, const char *caller,
                                tonn_buffer_info *out)
{
    tonn_status status = tonn_context_admit(context, caller);
    if (status != TONN_OK)
        return status;
    tonn_device *device = tonn_buffer_home(context, buffer);
    if (!device)
        return tonn_buffer_refuse_stale(context, buffer, caller);
    tonn_device_lock(device);
    tonn_ref ref = tonn_blocks_lookup(&device->pool.blocks, buffer.id);
    if (ref)
        *out = describe_block(device, ref);
    tonn_device_unlock(device);
    return ref ? TONN_OK : tonn_buffer_refuse_stale(context, buffer, caller);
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

static bool find_on(tonn_device *device, const void *pointer, bool wrapped, tonn_buffer *out,
                    size_t *offset)
{
    tonn_device_lock(device);
    tonn_ref ref = tonn_pool_find(&device->pool, pointer, wrapped);
    if (ref) {
        out->id = tonn_block_at(&device->pool.blocks, ref)->id;
        *offset = (uintptr_t)pointer - (uintptr_t)describe_block(device, ref).pointer;
    }
    tonn_device_unlock(device);
    return ref != 0;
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
    tonn_status status = tonn_context_admit(context, __func__);
    if (status != TONN_OK)
        return status;
    size_t owner = tonn_address_map_find(&context->address_map, pointer);
    if (owner != SIZE_MAX && find_on(&context->devices[owner], pointer, false, out, offset))
        return TONN_OK;
    /* It is wrapped or stale, or two drivers' addresses overlap. */
    for (int wrapped = 0; wrapped < 2; wrapped++)
        for (size_t i = 0; i < context->device_count; i++)
            if (find_on(&context->devices[i], pointer, wrapped, out, offset))
                return TONN_OK;
    return TONN_FAIL(TONN_STALE_HANDLE, "no live buffer of this context holds the address %p",
                     pointer);
}

tonn_status tonn_buffer_wrap_at(tonn_device *device, void *memory, size_t offset, size_t bytes,
                                tonn_site site, tonn_buffer *out)
{
    if (offset > PTRDIFF_MAX || bytes > PTRDIFF_MAX - offset ||
        offset + bytes > UINTPTR_MAX - (uintptr_t)memory)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "cannot wrap memory: %zu bytes at offset %zu overflow", bytes, offset);
    tonn_status status = bytes ? tonn_device_open(device) : TONN_OK;
    if (!bytes || status != TONN_OK)
        return status;
    const tonn_driver_link *driver = &device->driver;
    tonn_driver_memory wrapped = {memory, tonn_device_can(device, TONN_CAN_POINT) ? memory : NULL};
    if (driver->backend->memory_check)
        status = driver->backend->memory_check(driver->device, &wrapped, offset + bytes);
    if (status != TONN_OK)
        return tonn_device_explain(device, status, "wrap that memory");
    tonn_ref ref;
    tonn_device_lock(device);
    status = tonn_pool_wrap(&device->pool, wrapped, offset, bytes, &ref);
    if (status == TONN_OK)
        out->id = tonn_block_at(&device->pool.blocks, ref)->id;
    if (status == TONN_OK && device->context->checker)
        tonn_checker_add_buffer(
            device->context->checker,
            &(tonn_allocation_info){.buffer = *out,
                                    .bytes = bytes,
                                    .site = site,
                                    .host_address = (uintptr_t)memory + offset});
    tonn_device_unlock(device);
    return status;
}

tonn_status tonn_buffer_wrap(tonn_device *device, void *memory, size_t offset, size_t bytes,
                             tonn_buffer *out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    out->id = 0;
    if (!device || (bytes && !memory))
        return TONN_FAIL_NULL(device ? "memory" : "device");
    return tonn_buffer_wrap_at(device, memory, offset, bytes, TONN_SITE, out);
}
