/* A driver's threads do not survive a fork, so in the child its calls fail or hang. */
#ifndef TONN_COMMON_PROCESS_H
#define TONN_COMMON_PROCESS_H

#include <tonnage/backend.h>

/* Call it once the driver is running. */
void tonn_plugin_note_process(void);

/* TONN_UNAVAILABLE if this process was forked from one that was noted. */
tonn_status tonn_plugin_check_process(const tonn_backend_host *host);

#endif
