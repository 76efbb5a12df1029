/* Every free that the fast path leaves: of another stream's buffer, another device's, or on a lent
 * stream. */
#ifndef TONN_RUNTIME_FREE_H
#define TONN_RUNTIME_FREE_H

#include "runtime/objects.h"

/* Needs the lock, and releases it. */
tonn_status tonn_free_slowly(tonn_stream *stream, tonn_buffer buffer, tonn_site site);

#endif
