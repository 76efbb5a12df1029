/* tonn_buffer_native: what a kernel takes for a range of a buffer. */
#include <inttypes.h>

#include "buffer/internal.h"

#define CALLER "tonn_buffer_native"

static tonn_status check_range(uint64_t buffer_bytes, size_t offset, size_t bytes)
{
    if (offset <= buffer_bytes && bytes <= buffer_bytes - offset)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT,
                     CALLER ": %zu bytes at offset %zu pass the end of a buffer of %" PRIu64
                            " bytes",
                     bytes, offset, buffer_bytes);
}

/* Needs the lock. */
static tonn_status find_native(tonn_pool *pool, tonn_ref ref, size_t offset, size_t bytes,
                               void **out)
{
    const tonn_device *device = tonn_pool_device(pool);
    const tonn_backend *backend = device->driver.backend;
    const tonn_block_info block = tonn_pool_describe(pool, ref);
    tonn_status status = check_range(block.bytes, offset, bytes);
    if (status != TONN_OK || (status = tonn_pool_check_awake(pool, CALLER)) != TONN_OK ||
        offset == block.bytes)
        return status;
    bytes = bytes ? bytes : block.bytes - offset;
    if (block.start.address) {
        *out = (char *)block.start.address + offset;
        return TONN_OK;
    }
    if (block.dedicated && bytes == block.bytes) {
        *out = block.start.handle;
        return TONN_OK;
    }
    if (!backend->alias_create || !backend->alias_release)
        return TONN_FAIL(TONN_UNSUPPORTED,
                         CALLER ": %s has neither pointers nor sub-buffers; pass `memory` and "
                                "`offset` from tonn_buffer_describe",
                         device->name);
    status = tonn_pool_alias(pool, ref, offset, bytes, out);
    if (status != TONN_OK)
        return TONN_FAIL(status, "cannot make a sub-buffer at offset %zu of %s on %s: %s", offset,
                         tonn_pool_block_name(pool, ref).text, device->name, tonn_driver_message());
    return TONN_OK;
}

tonn_status tonn_buffer_native(tonn_context *context, tonn_buffer buffer, size_t offset,
                               size_t bytes, void **out)
{
    if (!out)
        return TONN_FAIL_NULL("out");
    *out = NULL;
    tonn_status status = tonn_context_check(context, CALLER);
    if (status != TONN_OK || !buffer.id)
        return status == TONN_OK ? check_range(0, offset, bytes) : status;
    tonn_pool *pool = tonn_buffer_pool(context, buffer);
    if (!pool)
        return tonn_refuse_stale_buffer(context, buffer, CALLER);
    tonn_device *device = tonn_pool_device(pool);
    tonn_device_lock(device);
    tonn_ref ref = tonn_pool_lookup(pool, buffer.id);
    status = ref ? find_native(pool, ref, offset, bytes, out)
                 : tonn_refuse_stale_buffer(context, buffer, CALLER);
    tonn_device_unlock(device);
    return status;
}
