#include "placement/chain.h"

#include "util/numbers.h"

uint64_t tonn_layer_bytes_with_copy(const tonn_problem *problem, size_t layer)
{
    bool is_tied = layer > 0 && layer == problem->layer_count - 1;
    return problem->layers[layer].bytes + (is_tied ? problem->options.tied_bytes : 0);
}

static uint64_t padded(const tonn_bin *bin, uint64_t bytes)
{
    return tonn_round_up(bytes, bin->alignment_bytes);
}

static uint64_t padded_layer(const tonn_problem *problem, size_t layer, const tonn_bin *bin)
{
    return padded(bin, tonn_layer_bytes_with_copy(problem, layer)) +
           padded(bin, problem->layers[layer].cache_bytes);
}

uint64_t tonn_layer_need(const tonn_problem *problem, size_t layer, const tonn_bin *bin)
{
    return padded_layer(problem, layer, bin) + padded(bin, bin->scratch_bytes);
}

uint64_t tonn_layer_largest(const tonn_problem *problem, size_t layer, const tonn_bin *bin)
{
    uint64_t own =
        tonn_max(tonn_layer_bytes_with_copy(problem, layer), problem->layers[layer].cache_bytes);
    return padded(bin, tonn_max(own, bin->scratch_bytes));
}

bool tonn_layer_fits_somewhere(const tonn_problem *problem, size_t layer)
{
    for (const tonn_bin *bin = problem->bins; bin < problem->bins + problem->bin_count; bin++)
        if (tonn_layer_need(problem, layer, bin) <= bin->capacity_bytes &&
            tonn_layer_largest(problem, layer, bin) <= bin->largest_bytes)
            return true;
    return false;
}

/* Returns the first bin that can share this bin's prefix sums. */
static size_t first_alike(const tonn_problem *problem, size_t index)
{
    const tonn_bin *bin = &problem->bins[index];
    size_t first = 0;
    while (problem->bins[first].alignment_bytes != bin->alignment_bytes ||
           problem->bins[first].largest_bytes != bin->largest_bytes)
        first++;
    return first;
}

static tonn_totals *prefix_sums(const tonn_chain *chain, tonn_bin kind)
{
    kind.scratch_bytes = 0; /* scratch differs among the bins that share these sums */
    tonn_totals *totals = calloc(chain->count + 1, sizeof *totals);
    for (size_t i = 0; totals && i < chain->count; i++) {
        size_t layer = chain->layer_of[i];
        bool is_oversized = tonn_layer_largest(chain->problem, layer, &kind) > kind.largest_bytes;
        totals[i + 1] =
            (tonn_totals){totals[i].padded_bytes + padded_layer(chain->problem, layer, &kind),
                          totals[i].oversized_count + is_oversized};
    }
    return totals;
}

static void collect_layers(tonn_chain *chain)
{
    const tonn_problem *problem = chain->problem;
    bool has_costs = false;
    for (size_t i = 0; i < problem->layer_count && !has_costs; i++)
        has_costs = problem->layers[i].cost > 0;
    for (size_t i = 0; i < problem->layer_count; i++) {
        if ((problem->options.flags & TONN_PLAN_SPILL) && !tonn_layer_fits_somewhere(problem, i))
            continue;
        double cost = has_costs ? problem->layers[i].cost : (double)problem->layers[i].bytes;
        chain->costs[chain->count + 1] = chain->costs[chain->count] + cost;
        chain->layer_of[chain->count++] = i;
    }
}

bool tonn_chain_init(tonn_chain *chain, const tonn_problem *problem)
{
    *chain = (tonn_chain){.problem = problem,
                          .layer_of = calloc(problem->layer_count, sizeof *chain->layer_of),
                          .costs = calloc(problem->layer_count + 1, sizeof *chain->costs),
                          .totals = calloc(problem->bin_count, sizeof(tonn_totals *))};
    if (!chain->layer_of || !chain->costs || !chain->totals)
        return false;
    collect_layers(chain);
    for (size_t bin = 0; bin < problem->bin_count; bin++) {
        size_t first = first_alike(problem, bin);
        chain->totals[bin] =
            first < bin ? chain->totals[first] : prefix_sums(chain, problem->bins[bin]);
        if (!chain->totals[bin])
            return false;
    }
    return true;
}

void tonn_chain_destroy(tonn_chain *chain)
{
    for (size_t bin = 0; chain->totals && bin < chain->problem->bin_count; bin++)
        if (first_alike(chain->problem, bin) == bin)
            free(chain->totals[bin]);
    free(chain->totals);
    free(chain->costs);
    free(chain->layer_of);
}

bool tonn_run_is_whole(const tonn_chain *chain, tonn_run run)
{
    return run.first == 0 && run.end > 0 && chain->layer_of[0] == 0 &&
           chain->layer_of[run.end - 1] == chain->problem->layer_count - 1;
}

uint64_t tonn_run_bytes(const tonn_chain *chain, size_t bin, tonn_run run)
{
    if (run.first == run.end)
        return 0;
    const tonn_problem *problem = chain->problem;
    const tonn_bin *own = &problem->bins[bin];
    const tonn_totals *totals = chain->totals[bin];
    uint64_t bytes = totals[run.end].padded_bytes - totals[run.first].padded_bytes +
                     padded(own, own->scratch_bytes);
    if (!tonn_run_is_whole(chain, run))
        return bytes;
    size_t last = problem->layer_count - 1;
    return bytes - padded(own, tonn_layer_bytes_with_copy(problem, last)) +
           padded(own, problem->layers[last].bytes);
}

double tonn_run_time(const tonn_chain *chain, size_t bin, tonn_run run)
{
    return (chain->costs[run.end] - chain->costs[run.first]) / chain->problem->bins[bin].speed;
}

bool tonn_run_is_oversized(const tonn_chain *chain, size_t bin, tonn_run run)
{
    const tonn_bin *own = &chain->problem->bins[bin];
    const tonn_totals *totals = chain->totals[bin];
    return totals[run.end].oversized_count > totals[run.first].oversized_count ||
           (run.first < run.end && padded(own, own->scratch_bytes) > own->largest_bytes);
}

bool tonn_run_fits(const tonn_chain *chain, size_t bin, tonn_run run)
{
    return tonn_run_bytes(chain, bin, run) <= chain->problem->bins[bin].capacity_bytes &&
           !tonn_run_is_oversized(chain, bin, run);
}

static bool is_within(const tonn_chain *chain, size_t bin, tonn_run run, uint64_t max_bytes,
                      double max_time)
{
    return tonn_run_bytes(chain, bin, run) <= max_bytes &&
           !tonn_run_is_oversized(chain, bin, run) && tonn_run_time(chain, bin, run) <= max_time;
}

/* This is a galloping search, in which the step doubles until one fails and then halves. It beats
 * plain bisection because most runs grow by few items or none. */
size_t tonn_chain_extend(const tonn_chain *chain, size_t bin, tonn_run run, uint64_t max_bytes,
                         double max_time)
{
    size_t step = 1;
    bool is_rising = true;
    while (step > 0) {
        tonn_run longer = {run.first, run.end + step};
        if (longer.end <= chain->count && is_within(chain, bin, longer, max_bytes, max_time))
            run = longer;
        else
            is_rising = false;
        step = is_rising ? 2 * step : step / 2;
    }
    return run.end;
}
