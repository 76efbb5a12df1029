/* What replay and report both say of a run. */
#ifndef TONNAGE_TOOLS_REPLAY_OUTCOME_H
#define TONNAGE_TOOLS_REPLAY_OUTCOME_H

#include "../json.h"
#include "run.h"

/* What ran, where, and whether it fitted. NULL if memory ran out. */
json_t *outcome_describe(const stage *set, const run_result *run);

/* Whether the recorded program was refused, but the run never. */
bool outcome_escapes_refusal(const stage *set, const run_result *run);

/* On standard error, if the run failed or escaped a refusal. */
void outcome_explain(const stage *set, const run_result *run);

#endif
