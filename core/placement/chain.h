/* The chain: the layers that are to go on devices, in order, with prefix sums that give the size
 * and cost of any run in constant time. An item is a position in the chain. It differs from the
 * layer's index when earlier layers are too large for any bin and stay on the host.
 *
 * Every search in this folder relies on one fact: a bin that holds a run also holds any part of it.
 * So it is never wrong for a bin to take as many items as it can. */
#ifndef TONN_PLACEMENT_CHAIN_H
#define TONN_PLACEMENT_CHAIN_H

#include "placement/problem.h"

/* Sums over the items before some item, for bins of one alignment and largest allocation. */
typedef struct tonn_totals {
    uint64_t padded_bytes;
    uint64_t oversized_count; /* items with a buffer above the bin's largest allocation */
} tonn_totals;

typedef struct tonn_chain {
    const tonn_problem *problem;
    size_t count;         /* of items; lowered when the last layers spill to the host */
    size_t *layer_of;     /* the layer's index, for each item */
    double *costs;        /* for each item, the total cost of those before it */
    tonn_totals **totals; /* for each bin; shared by bins with the same buffer limits */
} tonn_chain;

/* The items [first, end). */
typedef struct tonn_run {
    size_t first;
    size_t end;
} tonn_run;

/* With TONN_PLAN_SPILL, this leaves out the layers that fit on no bin. It returns false if host
 * memory ran out. Destroy the chain in either case. */
bool tonn_chain_init(tonn_chain *chain, const tonn_problem *problem);
void tonn_chain_destroy(tonn_chain *chain);

/* The size of a layer when it is not on the first layer's bin. For the last layer, that includes a
 * copy of the tied bytes. */
uint64_t tonn_layer_bytes_with_copy(const tonn_problem *problem, size_t layer);
/* For a layer that is alone on a bin: the padded bytes that it needs, including the bin's scratch,
 * and the padded size of its largest buffer. */
uint64_t tonn_layer_need(const tonn_problem *problem, size_t layer, const tonn_bin *bin);
uint64_t tonn_layer_largest(const tonn_problem *problem, size_t layer, const tonn_bin *bin);
bool tonn_layer_fits_somewhere(const tonn_problem *problem, size_t layer);

/* Whether the run has both the first layer and the last, so that the tied bytes need no copy. */
bool tonn_run_is_whole(const tonn_chain *chain, tonn_run run);
/* The padded bytes of the run, including the bin's scratch; 0 if the run is empty. */
uint64_t tonn_run_bytes(const tonn_chain *chain, size_t bin, tonn_run run);
double tonn_run_time(const tonn_chain *chain, size_t bin, tonn_run run);
bool tonn_run_is_oversized(const tonn_chain *chain, size_t bin, tonn_run run);
bool tonn_run_fits(const tonn_chain *chain, size_t bin, tonn_run run);

/* Returns the end of the longest run from `run.first` that the bin can take within these limits.
 * The result is never less than `run.end`. */
size_t tonn_chain_extend(const tonn_chain *chain, size_t bin, tonn_run run, uint64_t max_bytes,
                         double max_time);

#endif
