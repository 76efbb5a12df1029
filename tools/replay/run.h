/* Runs a trace through the public API, on a context opened for that run alone. */
#ifndef TONNAGE_TOOLS_RUN_H
#define TONNAGE_TOOLS_RUN_H

#include <tonnage/tonnage.h>

#include "../command.h"
#include "../progress.h"
#include "trace.h"

typedef struct run_plan {
    const request *asked;
    const trace *trace;
    progress *progress;
    /* A budget to try on one device, after a run with the options' own budget has completed. */
    const char *trial_selector; /* NULL if there is none */
    uint64_t trial_bytes;
} run_plan;

typedef struct run_result {
    exit_code code;
    uint32_t line; /* of the event that failed; 0 if it was something else, or nothing */
    uint32_t pass; /* the last one begun, from 1 */
    bool remaps;
    tonn_stats stats; /* at the end, or at the refusal */
    uint64_t last_pass_driver_calls;
    char selector[96]; /* "emu:0" */
    char device_name[256];
    char trouble[1024]; /* unless `code` is EXIT_OK */
} run_result;

void run_trace(const run_plan *plan, run_result *out);

/* The run in the smallest budget that was seen to complete, which is stats.budget_bytes. If the
 * trace does not complete within the options' own budget, that run. */
void run_in_smallest_budget(const run_plan *plan, run_result *out);

#endif
