/* Carries out a plan in workers. Jobs that share no device run side by side. */
#ifndef CHECK_RUNNER_H
#define CHECK_RUNNER_H

#include "plan.h"

/* Each case of the plan ends as passed, failed or skipped, in its run and in the report. */
void runner_carry_out(plan *work, uint32_t timeout_s, report *found);

#endif
