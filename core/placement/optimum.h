/* The adaptive strategy. */
#ifndef TONN_PLACEMENT_OPTIMUM_H
#define TONN_PLACEMENT_OPTIMUM_H

#include "placement/chain.h"

/* Gives each bin its run in the best placement of a chain that fits. False if memory ran out. */
bool tonn_chain_optimize(const tonn_chain *chain, tonn_run *runs);

#endif
