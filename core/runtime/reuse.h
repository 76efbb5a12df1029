/* Judges the pool's own reuse of emulated memory, by address and by the order that the drivers were
 * really given; and tells a backend which wants to know where buffers begin and end. Those that
 * take a stream need its device's lock. */
#ifndef TONN_RUNTIME_REUSE_H
#define TONN_RUNTIME_REUSE_H

#include "runtime/operation.h"

static inline bool tonn_device_wants_marks(const tonn_device *device)
{
    return device->entry->info.wants_marks && device->entry->plugin->table.memory_mark;
}

void tonn_reuse_destroy(tonn_context *context);

/* False if memory ran out. */
bool tonn_reuse_add_timeline(tonn_context *context, tonn_timeline *timeline);

/* The addresses of a block; of no bytes if nobody judges them. */
tonn_touch tonn_reuse_extent(const tonn_device *device, tonn_ref ref);

/* After the work is queued. */
void tonn_reuse_note(const tonn_operation *operation);

/* After an allocation. If its stream is not ordered after the earlier uses of its addresses, this
 * frees it and fails, and releases the lock meanwhile. */
tonn_status tonn_reuse_admit(tonn_stream *stream, tonn_ref ref, const char *caller, tonn_site site);

/* Before a free. */
void tonn_reuse_mark_free(tonn_stream *stream, tonn_ref ref, tonn_site site);

#endif
