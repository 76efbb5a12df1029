/* What watches a context: the log, the leak report, the checker, the recording and injected faults.
 */
#ifndef TONN_RUNTIME_WATCHING_H
#define TONN_RUNTIME_WATCHING_H

#include "runtime/objects.h"

/* Once the devices are listed, and once they have stopped. The second reports leaks, and gives
 * `earlier` if that is a failure. */
tonn_status tonn_watch_begin(tonn_context *context);
tonn_status tonn_watch_end(tonn_context *context, tonn_site site, tonn_status earlier);

/* These need the device's lock, and may release it meanwhile. */
/* Counts an allocation, and refuses it if it is the one. */
tonn_status tonn_watch_inject(tonn_device *device, const tonn_pool_request *request,
                              tonn_site site);
/* After an allocation. If the pool was wrong to give that block, frees it and fails. */
tonn_status tonn_watch_alloc(tonn_stream *stream, tonn_ref ref, const tonn_pool_request *request,
                             const char *caller, tonn_site site);

/* leaks.c */
void tonn_leaks_report(tonn_device *device);

#endif
