/* Who else may be using a buffer. Poison and the guard keep away from its contents if anyone may.
 */
#include "work/internal.h"

static bool is_being_queued_by_another(const tonn_operation *operation, tonn_buffer buffer)
{
    for (const tonn_operation *other = operation->stream->device->operations; other;
         other = other->next)
        for (size_t i = 0; other != operation && i < other->access_count; i++)
            if (other->accesses[i].buffer.id == buffer.id)
                return true;
    return false;
}

bool tonn_may_be_used_elsewhere(const tonn_operation *operation, const tonn_access *access)
{
    const tonn_block_info block = tonn_pool_describe(access->pool, access->ref);
    return block.wrapped || block.kind == TONN_MEMORY_MANAGED || block.is_shared ||
           tonn_pool_share(access->pool, access->ref) ||
           tonn_pool_recorded_stream(access->pool, access->ref, 0) ||
           tonn_pool_is_busy_elsewhere(access->pool, access->ref, &operation->stream->timeline) ||
           is_being_queued_by_another(operation, access->buffer);
}

bool tonn_device_may_be_used_elsewhere(const tonn_operation *operation)
{
    const tonn_device *device = operation->stream->device;
    for (const tonn_timeline *each = device->driver.last_advanced; each; each = each->earlier)
        if (each != &operation->stream->timeline && !tonn_timeline_is_idle(each))
            return true;
    return device->operations != operation || operation->next || device->shares ||
           device->graph_mailbox;
}
