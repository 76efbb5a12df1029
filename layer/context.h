/* The layer's own tonnage context, on the backend that allocates nothing. It opens at its first
 * use, with the options of the environment, and closes at exit. */
#ifndef TONN_LAYER_CONTEXT_H
#define TONN_LAYER_CONTEXT_H

#include "observe/log.h"

/* The context does no more than the process has needed so far, and is reopened for more. So a
 * program that only lists devices takes no recording, and one that only uses tonnage has no second
 * row in a shared budget. It has buffers only with NEED_ALL. */
typedef enum context_need {
    NEED_NOTHING, /* does not open it */
    NEED_BUDGETS,
    NEED_LEDGER,
    NEED_ALL
} context_need;

/* Keeps it open until context_leave. NULL if it cannot be opened, or the process is exiting. */
tonn_context *context_enter(context_need need);
void context_leave(void);
/* Whether the options could not be used. The user has been told why. */
bool context_has_failed(void);

/* Call these two while it is entered. The first gives an allocation's label, in `place` or not. */
const char *context_label(const char *kind, tonn_site site, tonn_site_text *place);
void context_log_refusal(const char *reason);

void context_reset_in_child(void);

#endif
