/* Runs the chosen strategy on a problem, and reports the result. */
#include "placement/problem.h"

#include <math.h>

#include "base/error.h"
#include "placement/optimum.h"
#include "placement/shortfall.h"
#include "util/numbers.h"

static size_t longest_run_end(const tonn_chain *chain, size_t bin, size_t first)
{
    return tonn_chain_extend(chain, bin, (tonn_run){first, first},
                             chain->problem->bins[bin].capacity_bytes, INFINITY);
}

/* Each place_ function gives every bin a run, and returns how many of the chain's first items fit
 * when they are placed that way. */
static size_t place_greedily(const tonn_chain *chain, tonn_run *runs)
{
    size_t first = 0;
    for (size_t bin = 0; bin < chain->problem->bin_count; first = runs[bin++].end)
        runs[bin] = (tonn_run){first, longest_run_end(chain, bin, first)};
    return first;
}

static size_t place_on_one(const tonn_chain *chain, tonn_run *runs)
{
    const tonn_bin *bins = chain->problem->bins;
    size_t best = 0;
    size_t end = longest_run_end(chain, best, 0);
    for (size_t bin = 1; bin < chain->problem->bin_count; bin++) {
        size_t own = longest_run_end(chain, bin, 0);
        if (own > end || (own == end && bins[bin].tier < bins[best].tier)) {
            best = bin;
            end = own;
        }
    }
    for (size_t bin = 0; bin < chain->problem->bin_count; bin++)
        runs[bin] = (tonn_run){bin > best ? end : 0, bin < best ? 0 : end};
    return end;
}

/* Gives each bin the fixed number of items. With `by_tier`, the faster tiers get their full number
 * first, and a slower bin gets only the items that are left. */
static size_t assign_fixed(const tonn_chain *chain, bool by_tier, tonn_run *runs)
{
    const tonn_problem *problem = chain->problem;
    size_t left = chain->count;
    for (tonn_tier tier = 0; tier < TONN_TIER_COUNT; tier++) {
        for (size_t bin = 0; bin < problem->bin_count; bin++) {
            if (tier != (by_tier ? problem->bins[bin].tier : 0))
                continue;
            runs[bin] = (tonn_run){0, tonn_min(problem->options.layers_per_stage, left)};
            left -= runs[bin].end;
        }
    }
    size_t first = 0;
    size_t fitting = 0;
    for (size_t bin = 0; bin < problem->bin_count; first = runs[bin++].end) {
        runs[bin] = (tonn_run){first, first + runs[bin].end};
        if (fitting == first)
            fitting = tonn_min(longest_run_end(chain, bin, first), runs[bin].end);
    }
    return fitting;
}

static size_t place_fixed(const tonn_chain *chain, tonn_run *runs)
{
    return assign_fixed(chain, true, runs) == chain->count ? chain->count
                                                           : assign_fixed(chain, false, runs);
}

/* Neither fixed assignment fits. This reports the one that needs the least memory added to one
 * bin. */
static tonn_status refuse_fixed(const tonn_chain *chain, tonn_run *runs, tonn_plan_refusal *refusal)
{
    uint64_t shortfalls[2];
    for (int by_tier = 0; by_tier < 2; by_tier++) {
        assign_fixed(chain, by_tier, runs);
        (void)tonn_chain_refuse(chain, runs, refusal);
        shortfalls[by_tier] =
            refusal->stage == TONN_NO_INDEX ? UINT64_MAX : refusal->shortfall_bytes;
    }
    assign_fixed(chain, shortfalls[true] <= shortfalls[false], runs);
    return tonn_chain_refuse(chain, runs, refusal);
}

static tonn_status place(tonn_chain *chain, tonn_run *runs, tonn_plan_refusal *refusal)
{
    static size_t (*const strategies[])(const tonn_chain *,
                                        tonn_run *) = {[TONN_STRATEGY_ADAPTIVE] = place_greedily,
                                                       [TONN_STRATEGY_SINGLE] = place_on_one,
                                                       [TONN_STRATEGY_FIXED] = place_fixed};
    const tonn_problem *problem = chain->problem;
    uint32_t strategy = problem->options.strategy;
    size_t fitting = strategies[strategy](chain, runs);
    if (problem->options.flags & TONN_PLAN_SPILL) {
        chain->count = fitting;
        strategies[strategy](chain, runs);
    }
    if (strategy == TONN_STRATEGY_FIXED && runs[problem->bin_count - 1].end < chain->count)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "%zu layers are too many for %zu device%s with a fixed %zu on each; put "
                         "%zu on each, or use the adaptive strategy",
                         chain->count, problem->bin_count, problem->bin_count == 1 ? "" : "s",
                         problem->options.layers_per_stage,
                         (chain->count - 1) / problem->bin_count + 1);
    if (fitting < chain->count)
        return strategy == TONN_STRATEGY_FIXED ? refuse_fixed(chain, runs, refusal)
                                               : tonn_chain_refuse(chain, runs, refusal);
    if (strategy == TONN_STRATEGY_ADAPTIVE && !tonn_chain_optimize(chain, runs))
        return TONN_FAIL_HOST_MEMORY("a plan");
    return TONN_OK;
}

static tonn_stage_info report_run(const tonn_chain *chain, size_t bin, tonn_run run,
                                  tonn_layer_info *layers)
{
    const tonn_problem *problem = chain->problem;
    size_t after_all = chain->count ? chain->layer_of[chain->count - 1] + 1 : 0;
    tonn_stage_info stage = {.first_layer =
                                 run.first < chain->count ? chain->layer_of[run.first] : after_all,
                             .layer_count = run.end - run.first,
                             .bytes = run.first < run.end ? problem->bins[bin].scratch_bytes : 0,
                             .padded_bytes = tonn_run_bytes(chain, bin, run),
                             .capacity_bytes = problem->bins[bin].capacity_bytes,
                             .time = tonn_run_time(chain, bin, run)};
    for (size_t item = run.first; item < run.end; item++) {
        size_t layer = chain->layer_of[item];
        layers[layer].stage = bin;
        if (!tonn_run_is_whole(chain, run))
            layers[layer].bytes = tonn_layer_bytes_with_copy(problem, layer);
        stage.bytes += layers[layer].bytes + problem->layers[layer].cache_bytes;
    }
    return stage;
}

static void report(const tonn_chain *chain, const tonn_run *runs, tonn_layer_info *layers,
                   tonn_stage_info *stages)
{
    const tonn_problem *problem = chain->problem;
    for (size_t i = 0; i < problem->layer_count; i++)
        layers[i] = (tonn_layer_info){.stage = TONN_NO_INDEX, .bytes = problem->layers[i].bytes};
    for (size_t bin = 0; bin < problem->bin_count; bin++)
        stages[bin] = report_run(chain, bin, runs[bin], layers);
    size_t last = problem->layer_count - 1;
    if (layers[last].stage != layers[0].stage)
        layers[last].bytes = tonn_layer_bytes_with_copy(problem, last);
}

tonn_status tonn_problem_solve(const tonn_problem *problem, tonn_layer_info *layers,
                               tonn_stage_info *stages, tonn_plan_refusal *refusal)
{
    tonn_chain chain;
    tonn_run *runs = calloc(problem->bin_count, sizeof *runs);
    tonn_status status = tonn_chain_init(&chain, problem) && runs ? place(&chain, runs, refusal)
                                                                  : TONN_FAIL_HOST_MEMORY("a plan");
    if (status == TONN_OK)
        report(&chain, runs, layers, stages);
    tonn_chain_destroy(&chain);
    free(runs);
    return status;
}
