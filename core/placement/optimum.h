/* The adaptive strategy. */
#ifndef TONN_PLACEMENT_OPTIMUM_H
#define TONN_PLACEMENT_OPTIMUM_H

#include "placement/chain.h"

/* Finds the best placement, and gives each bin its run. The chain must be known to fit. Returns
 * false if host memory ran out. */
bool tonn_chain_optimize(const tonn_chain *chain, tonn_run *runs);

#endif
