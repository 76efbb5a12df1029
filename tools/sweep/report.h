/* Judges a run, and tells of one that failed. */
#ifndef TONNAGE_TOOLS_SWEEP_REPORT_H
#define TONNAGE_TOOLS_SWEEP_REPORT_H

#include "../json.h"
#include "findings.h"

/* What is expected of a run. */
typedef struct standard {
    uint64_t most_leaks;
    uint32_t timeout_s;
    bool needs_success;
} standard;

bool run_has_failed(const findings *found, const standard *expected);

/* With no `repeat_line`, it prints only what went wrong and where. */
void run_print(const findings *found, const standard *expected, const char *repeat_line);

json_t *run_json(const findings *found, const standard *expected, const char *repeat_line);

#endif
