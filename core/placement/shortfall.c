#include "placement/shortfall.h"

#include <stdio.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"

typedef struct phrase {
    char text[400];
} phrase;

static phrase bin_name(const tonn_problem *problem, size_t bin)
{
    phrase name;
    if (problem->bins[bin].name)
        (void)snprintf(name.text, sizeof name.text, "%s", problem->bins[bin].name);
    else
        (void)snprintf(name.text, sizeof name.text, "stage %zu", bin);
    return name;
}

static uint64_t past(uint64_t bytes, uint64_t limit)
{
    return bytes - tonn_min(bytes, limit);
}

static uint64_t excess(const tonn_chain *chain, size_t bin, tonn_run run)
{
    return past(tonn_run_bytes(chain, bin, run), chain->problem->bins[bin].capacity_bytes);
}

/* Keeps the bin as the one to enlarge if it lacks the least so far. No memory added helps with a
 * buffer past the largest. */
static void consider(const tonn_chain *chain, size_t bin, tonn_run run, tonn_plan_refusal *best)
{
    uint64_t bytes = excess(chain, bin, run);
    if (!tonn_run_is_oversized(chain, bin, run) &&
        (best->stage == TONN_NO_INDEX || bytes <= best->shortfall_bytes)) {
        best->stage = bin;
        best->shortfall_bytes = bytes;
    }
}

static size_t reach_back(const tonn_chain *chain, size_t bin, size_t end)
{
    size_t high = end;
    for (size_t low = 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (tonn_run_fits(chain, bin, (tonn_run){middle, end}))
            high = middle;
        else
            low = middle + 1;
    }
    return high;
}

/* Each bin would have to take what is left once those on either side have taken all they can. */
static void weigh_adaptive(const tonn_chain *chain, const tonn_run *runs, tonn_plan_refusal *out)
{
    size_t end = chain->count;
    for (size_t bin = chain->problem->bin_count; bin-- > 0; end = reach_back(chain, bin, end))
        consider(chain, bin, (tonn_run){runs[bin].first, end}, out);
}

static void weigh_single(const tonn_chain *chain, tonn_plan_refusal *out)
{
    for (size_t bin = chain->problem->bin_count; bin-- > 0;)
        consider(chain, bin, (tonn_run){0, chain->count}, out);
}

static void weigh_fixed(const tonn_chain *chain, const tonn_run *runs, tonn_plan_refusal *out)
{
    size_t overfull_count = 0;
    uint64_t total = 0;
    for (size_t bin = 0; bin < chain->problem->bin_count; bin++) {
        if (tonn_run_fits(chain, bin, runs[bin]))
            continue;
        overfull_count++;
        total = tonn_min(total + excess(chain, bin, runs[bin]), INT64_MAX);
        consider(chain, bin, runs[bin], out);
    }
    if (overfull_count > 1)
        out->stage = TONN_NO_INDEX;
    out->shortfall_bytes = total;
}

/* How far the layer, alone on the bin, passes the tighter of its limits. */
static uint64_t layer_excess(const tonn_problem *problem, size_t layer, const tonn_bin *bin)
{
    return tonn_max(past(tonn_layer_need(problem, layer, bin), bin->capacity_bytes),
                    past(tonn_layer_largest(problem, layer, bin), bin->largest_bytes));
}

/* Names the layer, and the limit that the bin sets it. */
static tonn_status refuse_layer(const tonn_problem *problem, size_t layer, size_t index,
                                const char *verdict, tonn_plan_refusal *out)
{
    const tonn_bin *bin = &problem->bins[index];
    if (!out->shortfall_bytes)
        out->shortfall_bytes = layer_excess(problem, layer, bin);
    const char *given = problem->layers[layer].name;
    phrase name = {""};
    if (given)
        (void)snprintf(name.text, sizeof name.text, " (%s)", TONN_QUOTE(tonn_span_of(given)));
    uint64_t largest = tonn_layer_largest(problem, layer, bin);
    if (largest > bin->largest_bytes)
        return TONN_FAIL(TONN_OVER_BUDGET,
                         "layer %zu%s %s: it needs a buffer of %s, and the largest single "
                         "allocation of %s is %s; split the layer, or let it spill to the host",
                         layer, name.text, verdict, TONN_SIZE(largest),
                         bin_name(problem, index).text, TONN_SIZE(bin->largest_bytes));
    uint64_t need = tonn_layer_need(problem, layer, bin);
    return TONN_FAIL(TONN_OVER_BUDGET,
                     "layer %zu%s %s: it needs %s%s, which is %s more than %s has room for; split "
                     "the layer, or let it spill to the host",
                     layer, name.text, verdict, TONN_SIZE(need),
                     bin->scratch_bytes ? " with the scratch" : "",
                     TONN_SIZE(need - bin->capacity_bytes), bin_name(problem, index).text);
}

static tonn_status refuse_homeless(const tonn_problem *problem, tonn_plan_refusal *out)
{
    size_t nearest = 0;
    for (size_t bin = 1; bin < problem->bin_count; bin++)
        if (layer_excess(problem, out->layer, &problem->bins[bin]) <
            layer_excess(problem, out->layer, &problem->bins[nearest]))
            nearest = bin;
    return refuse_layer(problem, out->layer, nearest, "fits on no device", out);
}

/* With no shortage of memory to blame, some bin was given a buffer past its largest. */
static tonn_status refuse_oversized(const tonn_chain *chain, const tonn_run *runs,
                                    tonn_plan_refusal *out)
{
    const tonn_problem *problem = chain->problem;
    uint32_t strategy = problem->options.strategy;
    size_t bin = problem->bin_count - 1;
    while (strategy == TONN_STRATEGY_FIXED && !tonn_run_is_oversized(chain, bin, runs[bin]))
        bin--;
    size_t link = strategy == TONN_STRATEGY_SINGLE ? 0 : runs[bin].first;
    while (!tonn_run_is_oversized(chain, bin, (tonn_run){link, link + 1}))
        link++;
    return refuse_layer(problem, chain->layer_of[link], bin, "does not fit in its turn", out);
}

tonn_status tonn_chain_refuse(const tonn_chain *chain, const tonn_run *runs, tonn_plan_refusal *out)
{
    const tonn_problem *problem = chain->problem;
    uint32_t strategy = problem->options.strategy;
    *out = (tonn_plan_refusal){sizeof *out, TONN_NO_INDEX, TONN_NO_INDEX, 0};
    if (strategy == TONN_STRATEGY_ADAPTIVE)
        weigh_adaptive(chain, runs, out);
    else if (strategy == TONN_STRATEGY_SINGLE)
        weigh_single(chain, out);
    else
        weigh_fixed(chain, runs, out);
    for (size_t layer = 0; layer < problem->layer_count; layer++) {
        if (!tonn_layer_fits_somewhere(problem, layer)) {
            out->layer = layer;
            return refuse_homeless(problem, out);
        }
    }
    if (!out->shortfall_bytes)
        return refuse_oversized(chain, runs, out);
    bool has_stage = out->stage != TONN_NO_INDEX;
    return TONN_FAIL(
        TONN_OVER_BUDGET,
        "the layers do not fit on %s%zu device%s: the plan is %s short; free that much "
        "%s%s, %s, or let layers spill to the host",
        strategy == TONN_STRATEGY_SINGLE ? "any one of " : "", problem->bin_count,
        problem->bin_count == 1 ? "" : "s", TONN_SIZE(out->shortfall_bytes),
        has_stage ? "on " : "in all", has_stage ? bin_name(problem, out->stage).text : "",
        strategy == TONN_STRATEGY_ADAPTIVE ? "add a device" : "use the adaptive strategy");
}
