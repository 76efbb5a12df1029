/* The layers that are to go on devices, with running totals that price any run in constant time.
 *
 * Every search here rests on one fact: what holds a run holds any part of it. So a stage loses
 * nothing by taking all that it can. */
#ifndef TONN_PLACEMENT_CHAIN_H
#define TONN_PLACEMENT_CHAIN_H

#include "placement/problem.h"

/* Of the links before one, on one kind of bin. */
typedef struct tonn_totals {
    uint64_t padded_bytes;
    uint64_t oversized_count; /* links with a buffer past the bin's largest */
} tonn_totals;

typedef struct tonn_chain {
    const tonn_problem *problem;
    size_t count;         /* of links; spilling lowers it */
    size_t *layer_of;     /* by link */
    double *costs;        /* of the links before each */
    tonn_totals **totals; /* by bin; bins that round and limit buffers alike share theirs */
} tonn_chain;

/* Links [first, end). */
typedef struct tonn_run {
    size_t first;
    size_t end;
} tonn_run;

/* Leaves out the layers that fit nowhere, if they may spill. False if memory ran out; either way
 * the chain is to be destroyed. */
bool tonn_chain_init(tonn_chain *chain, const tonn_problem *problem);
void tonn_chain_destroy(tonn_chain *chain);

/* Of a layer that is not beside the first, so with any copy of the tied bytes. */
uint64_t tonn_layer_bytes_apart(const tonn_problem *problem, size_t layer);
/* With the layer alone on the bin: the padded bytes, scratch included, and the largest buffer. */
uint64_t tonn_layer_need(const tonn_problem *problem, size_t layer, const tonn_bin *bin);
uint64_t tonn_layer_largest(const tonn_problem *problem, size_t layer, const tonn_bin *bin);
bool tonn_layer_fits_somewhere(const tonn_problem *problem, size_t layer);

/* Whether the run has both the first layer and the last, which then needs no copy. */
bool tonn_run_is_whole(const tonn_chain *chain, tonn_run run);
/* Padded, with scratch; 0 if the run is empty. */
uint64_t tonn_run_bytes(const tonn_chain *chain, size_t bin, tonn_run run);
double tonn_run_time(const tonn_chain *chain, size_t bin, tonn_run run);
bool tonn_run_is_oversized(const tonn_chain *chain, size_t bin, tonn_run run);
bool tonn_run_fits(const tonn_chain *chain, size_t bin, tonn_run run);

/* The end of the longest run from `run.first` that the bin takes within these limits, or `run.end`
 * if that is further. */
size_t tonn_chain_extend(const tonn_chain *chain, size_t bin, tonn_run run, uint64_t most_bytes,
                         double most_time);

#endif
