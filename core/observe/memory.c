/* Allocations and frees, passed on to each observer. */
#include "observe/internal.h"

void tonn_on_refusal(const tonn_observed_stream *stream, tonn_pool *pool,
                     const tonn_pool_request *request)
{
    tonn_record_request(pool, stream->timeline->slot, 0, request);
}

static void tell_checker(tonn_pool *pool, tonn_ref ref, tonn_actor *actor, const char *caller,
                         tonn_site site)
{
    tonn_checker *checker = tonn_pool_device(pool)->context->observers->checker;
    if (!checker)
        return;
    tonn_block_info block = tonn_pool_describe(pool, ref);
    uintptr_t address = block.start.address ? (uintptr_t)block.start.address
                                            : (uintptr_t)block.start.handle + block.start.offset;
    bool host_may_touch = block.wrapped || block.kind == TONN_MEMORY_MANAGED;
    tonn_checker_add_buffer(checker,
                            &(tonn_allocation_info){.buffer = {block.id},
                                                    .bytes = block.bytes,
                                                    .label = block.label,
                                                    .call = caller,
                                                    .site = site,
                                                    .actor = actor,
                                                    .host_address = host_may_touch ? address : 0});
}

tonn_status tonn_on_alloc(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref,
                          const tonn_pool_request *request, const char *caller, tonn_site site)
{
    if (tonn_observers_of(stream->device)->keeps_sites)
        tonn_pool_set_site(pool, ref, site);
    if (stream->device->context->observers->recorder)
        tonn_record_request(pool, stream->timeline->slot, tonn_pool_id_of(pool, ref), request);
    if (!stream->device->context->observers->reuse)
        return TONN_OK;
    tonn_status status = tonn_reuse_check(stream, pool, ref, caller, site);
    if (status == TONN_OK)
        tell_checker(pool, ref, request->is_ready || request->is_captured ? NULL : stream->actor,
                     caller, site);
    return status;
}

void tonn_on_wrap(tonn_pool *pool, tonn_ref ref, tonn_site site)
{
    tell_checker(pool, ref, NULL, NULL, site);
}

void tonn_on_receive(tonn_pool *pool, tonn_ref ref, tonn_site site)
{
    if (tonn_observers_of(tonn_pool_device(pool))->keeps_sites)
        tonn_pool_set_site(pool, ref, site);
    tell_checker(pool, ref, NULL, NULL, site);
}

void tonn_on_resize(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref, uint64_t old_bytes,
                    tonn_site site)
{
    tonn_checker *checker = stream->device->context->observers->checker;
    const tonn_block_info block = tonn_pool_describe(pool, ref);
    tonn_record_resize(stream, block.id, block.bytes);
    if (block.bytes > old_bytes)
        tonn_mark_growth(stream, pool, ref, old_bytes, site);
    if (checker)
        tonn_checker_resize_buffer(checker, (tonn_buffer){block.id}, block.bytes, stream->actor,
                                   site);
}

void tonn_on_move(tonn_observed_stream *stream, tonn_pool *pool, tonn_ref ref, tonn_site site)
{
    tonn_checker *checker = stream->device->context->observers->checker;
    const tonn_block_info block = tonn_pool_describe(pool, ref);
    tonn_mark_growth(stream, pool, ref, 0, site);
    if (!checker)
        return;
    /* The stream has waited for all the earlier work, and now writes every byte. */
    tonn_checker_resize_buffer(checker, (tonn_buffer){block.id}, 0, stream->actor, site);
    tonn_checker_resize_buffer(checker, (tonn_buffer){block.id}, block.bytes, stream->actor, site);
}

void tonn_on_pool_idle(tonn_pool *pool)
{
    tonn_checker *checker = tonn_pool_device(pool)->context->observers->checker;
    for (tonn_ref ref = 0; checker && (ref = tonn_pool_next_live(pool, ref));)
        tonn_checker_settle_buffer(checker, (tonn_buffer){tonn_pool_id_of(pool, ref)});
}

void tonn_on_handle_end(tonn_context *context, tonn_buffer buffer, tonn_site site)
{
    if (context->observers->checker)
        tonn_checker_drop_buffer(context->observers->checker, buffer, site);
}

void tonn_on_host_alloc(tonn_device *device, tonn_ref ref, tonn_site site)
{
    if (tonn_observers_of(device)->keeps_sites)
        tonn_pool_set_site(device->host_pool, ref, site);
}

static tonn_byte_access pinned_extent(const tonn_device *device, tonn_ref ref)
{
    tonn_block_info block = tonn_pool_describe(device->host_pool, ref);
    return tonn_byte_access_of((uintptr_t)block.start.address, block.bytes, true);
}

tonn_status tonn_on_host_free_request(tonn_device *device, const tonn_observed_stream *stream,
                                      const void *pointer, const char *caller, tonn_site site)
{
    tonn_checker *checker = device->context->observers->checker;
    const tonn_actor *actor = stream ? stream->actor : NULL;
    if (!checker || (stream && !actor))
        return TONN_OK;
    tonn_device_lock(device);
    tonn_ref ref = tonn_pool_find(device->host_pool, pointer, false);
    tonn_byte_access memory = ref ? pinned_extent(device, ref) : (tonn_byte_access){0};
    tonn_device_unlock(device);
    return memory.start == (uintptr_t)pointer
               ? tonn_checker_check_host_free(checker, actor, memory, caller, site)
               : TONN_OK;
}

void tonn_on_host_free(tonn_device *device, tonn_ref ref)
{
    if (device->context->observers->checker)
        tonn_checker_drop_host(device->context->observers->checker, pinned_extent(device, ref));
}
