/* Tells the race checker of the application's streams, waits and syncs. Without one, these do
 * nothing. The library's own waits all have a proxy on one side, which the checker does not know.
 */
#ifndef TONN_RUNTIME_CHECKING_H
#define TONN_RUNTIME_CHECKING_H

#include "runtime/stream.h"

/* These need the device's lock. The first is false if memory ran out. */
bool tonn_check_new_stream(tonn_stream *stream, tonn_stream_kind kind,
                           const tonn_stream_origin *origin);
void tonn_check_end_stream(tonn_stream *stream);
void tonn_check_expose_stream(tonn_stream *stream);

/* Taken before the wait or the sync that it is for. The caller frees its entries. */
static inline tonn_clock tonn_check_mark(tonn_stream *stream)
{
    tonn_actor *actor = stream->actor;
    return actor ? tonn_order_mark(tonn_checker_order(stream->device->context->checker), actor)
                 : (tonn_clock){0};
}

/* These pass on `status`, that of the wait or the sync. The second needs no lock to be held. */
tonn_status tonn_check_wait(tonn_stream *waiter, const tonn_clock *mark, tonn_status status);
tonn_status tonn_check_sync(tonn_context *context, const tonn_clock *mark, const char *caller,
                            tonn_site site, tonn_status status);

#endif
