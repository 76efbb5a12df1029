/* Explains why a chain does not fit, and how much more memory it needs. */
#ifndef TONN_PLACEMENT_SHORTFALL_H
#define TONN_PLACEMENT_SHORTFALL_H

#include "placement/chain.h"

/* Fills `out`, sets the last error and returns TONN_OVER_BUDGET. `runs` is what the strategy tried:
 * the fixed runs, or those from each bin taking all that it can. */
tonn_status tonn_chain_refuse(const tonn_chain *chain, const tonn_run *runs,
                              tonn_plan_refusal *out);

#endif
