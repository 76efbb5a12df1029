/* Why a chain does not fit, and what would help. */
#ifndef TONN_PLACEMENT_SHORTFALL_H
#define TONN_PLACEMENT_SHORTFALL_H

#include "placement/chain.h"

/* `runs` is what the strategy tried: the fixed runs, or each bin taking all that it can. Fills
 * `out`, sets the message and yields TONN_OVER_BUDGET. */
tonn_status tonn_chain_refuse(const tonn_chain *chain, const tonn_run *runs,
                              tonn_plan_refusal *out);

#endif
