/* Reads a trace, and works out the options that it runs with. */
#ifndef TONNAGE_TOOLS_STAGE_H
#define TONNAGE_TOOLS_STAGE_H

#include <tonnage/tonnage.h>

#include "../command.h"
#include "trace.h"

typedef struct stage {
    const request *asked;
    trace trace;
    char *defaults;   /* what the trace implies; the environment and -o win over these */
    char *overrides;  /* ends with a line end */
    int profile_file; /* the recorded devices, for emulation to become; or -1 */
} stage;

/* On failure, says what is wrong. Either way the caller ends it. */
exit_code stage_set(const request *asked, stage *out);
void stage_end(stage *set);

bool would_overwrite_trace(const request *asked, const char *path);

#endif
