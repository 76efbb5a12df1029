/* Detects a fork. A driver's threads do not survive one, so its calls would fail or hang in the
 * child. */
#ifndef TONN_COMMON_PROCESS_H
#define TONN_COMMON_PROCESS_H

#include <tonnage/backend.h>

/* Records that this process has started the driver. */
void tonn_plugin_note_process(void);

/* Fails with TONN_UNAVAILABLE if this process was forked after the driver started. */
tonn_status tonn_plugin_check_process(const tonn_backend_host *host);

#endif
