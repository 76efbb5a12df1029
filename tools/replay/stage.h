/* Reads a trace, and works out the options and the devices that it runs with. */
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

/* Where each of the trace's devices runs in a context. */
typedef struct casting {
    tonn_device *devices[TRACE_MOST_DEVICES];
    size_t reported; /* the one that --device names, or else the one of most interest */
    char trouble[1024];
} casting;

bool stage_cast(const stage *set, tonn_context *context, casting *out);

#endif
