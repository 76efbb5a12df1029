/* Allocating what a plan places: all of it, or none. */
#include <string.h>

#include "base/structs.h"
#include "base/unwind.h"
#include "plan/internal.h"

/* What is done to each of a stage's buffers. */
typedef tonn_status (*buffer_step)(tonn_stream *stream, uint64_t bytes, const char *label,
                                   tonn_site site, tonn_buffer *buffer);

static tonn_status allocate_as(tonn_stream *stream, uint64_t bytes, const char *label,
                               tonn_site site, bool dedicated, tonn_buffer *out)
{
    tonn_alloc_options options = {
        .struct_size = sizeof options, .label = label, .dedicated = dedicated};
    return tonn_alloc_at(stream, bytes, &options, "tonn_plan_apply", site, out);
}

static tonn_status allocate_pooled(tonn_stream *stream, uint64_t bytes, const char *label,
                                   tonn_site site, tonn_buffer *out)
{
    return allocate_as(stream, bytes, label, site, false, out);
}

static tonn_status allocate_packed(tonn_stream *stream, uint64_t bytes, const char *label,
                                   tonn_site site, tonn_buffer *out)
{
    return tonn_alloc_packed(stream, bytes, label, "tonn_plan_apply", site, out);
}

static tonn_status allocate_dedicated(tonn_stream *stream, uint64_t bytes, const char *label,
                                      tonn_site site, tonn_buffer *out)
{
    return allocate_as(stream, bytes, label, site, true, out);
}

static tonn_status release(tonn_stream *stream, uint64_t bytes, const char *label, tonn_site site,
                           tonn_buffer *buffer)
{
    (void)bytes;
    (void)label;
    (void)site;
    /* The failure that led here is the one to report. */
    (void)tonn_free(stream, *buffer);
    buffer->id = 0;
    return TONN_OK;
}

static tonn_status for_each_buffer(const tonn_plan *plan, size_t stage, buffer_step step,
                                   const tonn_plan_buffers *buffers, tonn_site site)
{
    size_t left = plan->placed_stages[stage].layer_count;
    if (!left)
        return TONN_OK;
    tonn_stream *stream;
    tonn_status status = tonn_device_stream(plan->stages[stage].device, &stream);
    for (size_t i = plan->placed_stages[stage].first_layer; status == TONN_OK && left; i++) {
        if (plan->placed_layers[i].stage != stage)
            continue;
        left--;
        const tonn_layer *layer = &plan->layers[i];
        if (buffers->layers)
            status =
                step(stream, plan->placed_layers[i].bytes, layer->name, site, &buffers->layers[i]);
        if (status == TONN_OK && buffers->caches)
            status = step(stream, layer->cache_bytes, layer->name, site, &buffers->caches[i]);
    }
    if (status == TONN_OK && buffers->scratch)
        status = step(stream, plan->stages[stage].scratch_bytes, "scratch", site,
                      &buffers->scratch[stage]);
    return status;
}

/* Three tries. The first uses the pool's cache as it is. The second trims, which merges what
 * several streams have freed, and packs the buffers together. The third makes each buffer
 * dedicated, which wastes nothing. A plan's capacities are what one of the last two is sure to
 * get. */
static tonn_status allocate_stage(const tonn_plan *plan, size_t stage,
                                  const tonn_plan_buffers *buffers, tonn_site site)
{
    static const buffer_step retries[] = {allocate_packed, allocate_dedicated};
    tonn_status status = for_each_buffer(plan, stage, allocate_pooled, buffers, site);
    for (size_t i = 0; i < TONN_COUNT_OF(retries) && tonn_is_refusal(status); i++) {
        status = for_each_buffer(plan, stage, release, buffers, site);
        if (status == TONN_OK)
            status = tonn_device_trim(plan->stages[stage].device, 0);
        if (status == TONN_OK)
            status = for_each_buffer(plan, stage, retries[i], buffers, site);
    }
    return status;
}

static void clear(tonn_buffer *buffers, size_t count)
{
    if (buffers)
        memset(buffers, 0, count * sizeof *buffers);
}

typedef struct progress {
    const tonn_plan *plan;
    const tonn_plan_buffers *buffers;
    size_t begun; /* stages */
} progress;

static void roll_back(void *argument)
{
    progress *done = argument;
    while (done->begun > 0)
        (void)for_each_buffer(done->plan, --done->begun, release, done->buffers, NULL);
}

/* Stages that draw on the host's memory compete for it. So if one is refused, they all start again
 * with dedicated buffers, which waste none. */
static tonn_status repack_on_host(const progress *done, tonn_status refusal, tonn_site site)
{
    const tonn_plan *plan = done->plan;
    if (!tonn_stage_draws_on_host(&plan->stages[done->begun - 1]))
        return refusal;
    static const buffer_step steps[] = {release, allocate_dedicated};
    tonn_status status = TONN_OK;
    for (size_t step = 0; step < TONN_COUNT_OF(steps); step++)
        for (size_t i = 0; status == TONN_OK && i < done->begun; i++)
            if (tonn_stage_draws_on_host(&plan->stages[i]))
                status = for_each_buffer(plan, i, steps[step], done->buffers, site);
    return status;
}

tonn_status tonn_plan_apply(const tonn_plan *plan, const tonn_plan_buffers *buffers)
{
    if (!plan || !buffers)
        return TONN_FAIL_NULL(plan ? "buffers" : "plan");
    tonn_plan_buffers known;
    tonn_status status = tonn_struct_load(&known, sizeof known, buffers, __func__);
    if (status != TONN_OK)
        return status;
    clear(known.layers, plan->layer_count);
    clear(known.caches, plan->layer_count);
    clear(known.scratch, plan->stage_count);
    status = tonn_plan_check_computed(plan, __func__);
    for (size_t i = 0; status == TONN_OK && i < plan->stage_count; i++)
        if (plan->placed_stages[i].layer_count && !plan->stages[i].device)
            status = TONN_FAIL(TONN_INVALID_ARGUMENT,
                               "tonn_plan_apply: stage %zu has layers, but no device", i);

    tonn_error_message message = tonn_error_save();
    progress done = {plan, &known, 0};
    TONN_UNWIND_GUARD guard = {roll_back, &done};
    while (status == TONN_OK && done.begun < plan->stage_count) {
        status = allocate_stage(plan, done.begun++, &known, TONN_SITE);
        if (tonn_is_refusal(status))
            status = repack_on_host(&done, status, TONN_SITE);
    }
    tonn_unwind_guard_dismiss(&guard);
    if (status != TONN_OK) {
        message = tonn_error_save();
        roll_back(&done);
    }
    tonn_error_restore(&message);
    return status;
}
