#include "work/redzones.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/numbers.h"
#include "work/internal.h"

static bool is_guarded(const tonn_access *access)
{
    return access->buffer.id && access->bytes && access->mode & TONN_WRITES;
}

size_t tonn_redzones_bytes(const tonn_operation *kernel)
{
    size_t count = 0;
    for (size_t i = 0; i < kernel->access_count; i++)
        count += is_guarded(&kernel->accesses[i]) ? 2 : 0;
    return count ? sizeof(tonn_redzones) + count * sizeof(tonn_redzone) : 0;
}

/* How many bytes beside a range the kernel may not write, up to `most`. */
static uint64_t gap_beside(const tonn_operation *kernel, const tonn_access *range, bool is_after,
                           uint64_t most)
{
    const tonn_extent own = tonn_extent_of_access(range);
    for (size_t i = 0; i < kernel->access_count; i++) {
        const tonn_extent other = tonn_extent_of_access(&kernel->accesses[i]);
        if (other.handle != own.handle || !is_guarded(&kernel->accesses[i]))
            continue;
        if (is_after && other.end > own.end)
            most = tonn_min(most, tonn_sub_or_zero(other.start, own.end));
        else if (!is_after && other.start < own.start)
            most = tonn_min(most, tonn_sub_or_zero(own.start, other.end));
    }
    return most;
}

/* Whether no work that is already queued, or that the library cannot see, may write there. */
static bool is_quiet(const tonn_operation *kernel, const tonn_access *range, tonn_redzone_kind kind)
{
    const tonn_stream *stream = kernel->stream;
    if (kind == TONN_REDZONE_MARGIN)
        return true;
    /* The application can queue work on such a stream, and name its buffers only afterwards. */
    if (stream->device->native_stream_count > (size_t)stream->is_native)
        return false;
    return kind == TONN_REDZONE_SAME_BUFFER ? !tonn_may_be_used_elsewhere(kernel, range)
                                            : !tonn_device_may_be_used_elsewhere(kernel);
}

static void plan_side(const tonn_operation *kernel, size_t index, bool is_after, tonn_redzones *out)
{
    const tonn_access *range = &kernel->accesses[index];
    const tonn_block_side side = tonn_pool_look_beside(range->pool, range->ref, is_after);
    uint64_t buffer_bytes = tonn_pool_describe(range->pool, range->ref).bytes;
    uint64_t rest = is_after ? buffer_bytes - range->offset - range->bytes : range->offset;
    tonn_redzone_kind kind = rest                ? TONN_REDZONE_SAME_BUFFER
                             : side.margin_bytes ? TONN_REDZONE_MARGIN
                                                 : TONN_REDZONE_NEIGHBOURS;
    uint64_t room = rest ? rest : side.margin_bytes ? side.margin_bytes : side.backed_bytes;
    uint64_t bytes = gap_beside(kernel, range, is_after, tonn_min(room, TONN_MARGIN_BYTES));
    if (!bytes && !rest && is_after)
        tonn_note_unchecked(out->context, TONN_UNCHECKED_NO_MARGIN);
    if (!bytes)
        return;
    if (!is_quiet(kernel, range, kind)) {
        tonn_note_unchecked(out->context, TONN_UNCHECKED_BUSY_RANGE);
        return;
    }
    out->items[out->count++] =
        (tonn_redzone){.access = index,
                       .offset = is_after ? (int64_t)range->bytes : -(int64_t)bytes,
                       .bytes = bytes,
                       .range_bytes = range->bytes,
                       .buffer_name = tonn_pool_block_name(range->pool, range->ref),
                       .kind = kind};
}

void tonn_redzones_plan(const tonn_operation *kernel, tonn_redzones *out)
{
    tonn_device *device = kernel->stream->device;
    *out = (tonn_redzones){.context = device->context, .site = kernel->site};
    snprintf(out->kernel, sizeof out->kernel, "%s",
             kernel->label && kernel->label[0] ? kernel->label : "with no label");
    for (size_t i = 0; i < kernel->access_count; i++) {
        if (!is_guarded(&kernel->accesses[i]))
            continue;
        if (tonn_buffer_device(device->context, kernel->accesses[i].buffer) != device) {
            tonn_note_unchecked(device->context, TONN_UNCHECKED_NO_MARGIN);
            continue;
        }
        plan_side(kernel, i, true, out);
        plan_side(kernel, i, false, out);
    }
}

/* Of a redzone that has changed: the offset of the changed byte that is nearest to the range. */
static int64_t nearest_change(const tonn_redzone *zone)
{
    int64_t step = zone->offset < 0 ? -1 : 1, at = step < 0 ? (int64_t)zone->bytes - 1 : 0;
    while (zone->before[at] == zone->after[at])
        at += step;
    return zone->offset + at;
}

void tonn_redzones_check(void *outcome)
{
    const tonn_redzones *zones = tonn_outcome_call(outcome)->user_data;
    /* An overrun can change the redzones of two ranges that lie side by side. It is taken to have
     * run past the end of the first. */
    const tonn_redzone *blamed = NULL;
    for (size_t i = 0; i < zones->count; i++) {
        const tonn_redzone *zone = &zones->items[i];
        if (memcmp(zone->before, zone->after, zone->bytes) == 0)
            continue;
        if (zone->is_void)
            tonn_note_unchecked(zones->context, TONN_UNCHECKED_BUSY_RANGE);
        else if (!blamed || (blamed->offset < 0 && zone->offset > 0))
            blamed = zone;
    }
    if (blamed)
        tonn_outcome_fail(outcome, TONN_DRIVER_ERROR,
                          "the kernel %s, submitted at %s, wrote outside its use of %s: at offset "
                          "%" PRId64 " of a range of %" PRIu64 " bytes",
                          zones->kernel, tonn_name_site(zones->context, zones->site).text,
                          blamed->buffer_name.text, nearest_change(blamed), blamed->range_bytes);
    tonn_outcome_end(outcome);
}
