#include "placement/shortfall.h"

#include <stdio.h>

#include "base/error.h"
#include "text/text.h"
#include "util/numbers.h"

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

static uint64_t bytes_over(uint64_t bytes, uint64_t limit)
{
    return bytes - tonn_min(bytes, limit);
}

static uint64_t excess(const tonn_chain *chain, size_t bin, tonn_run run)
{
    return bytes_over(tonn_run_bytes(chain, bin, run), chain->problem->bins[bin].capacity_bytes);
}

/* Records this bin as the one to enlarge, if it needs the least extra memory so far. A bin is no
 * candidate if the run has a buffer above its largest allocation, which more memory would not
 * fix. */
static void consider_enlarging(const tonn_chain *chain, size_t bin, tonn_run run,
                               tonn_plan_refusal *best)
{
    uint64_t bytes = excess(chain, bin, run);
    if (!tonn_run_is_oversized(chain, bin, run) &&
        (best->stage == TONN_NO_INDEX || bytes <= best->shortfall_bytes)) {
        best->stage = bin;
        best->shortfall_bytes = bytes;
    }
}

static size_t longest_run_start(const tonn_chain *chain, size_t bin, size_t end)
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

/* For each bin, finds the run that is left for it when the bins before and after it have taken all
 * that they can. */
static void find_shortfall_adaptive(const tonn_chain *chain, const tonn_run *runs,
                                    tonn_plan_refusal *out)
{
    size_t end = chain->count;
    for (size_t bin = chain->problem->bin_count; bin-- > 0;
         end = longest_run_start(chain, bin, end))
        consider_enlarging(chain, bin, (tonn_run){runs[bin].first, end}, out);
}

static void find_shortfall_single(const tonn_chain *chain, tonn_plan_refusal *out)
{
    for (size_t bin = chain->problem->bin_count; bin-- > 0;)
        consider_enlarging(chain, bin, (tonn_run){0, chain->count}, out);
}

static void find_shortfall_fixed(const tonn_chain *chain, const tonn_run *runs,
                                 tonn_plan_refusal *out)
{
    size_t overfull_count = 0;
    uint64_t total = 0;
    for (size_t bin = 0; bin < chain->problem->bin_count; bin++) {
        if (tonn_run_fits(chain, bin, runs[bin]))
            continue;
        overfull_count++;
        total = tonn_min(total + excess(chain, bin, runs[bin]), INT64_MAX);
        consider_enlarging(chain, bin, runs[bin], out);
    }
    if (overfull_count > 1)
        out->stage = TONN_NO_INDEX;
    out->shortfall_bytes = total;
}

/* By how many bytes the layer, alone on the bin, exceeds its capacity or largest allocation. */
static uint64_t layer_excess(const tonn_problem *problem, size_t layer, const tonn_bin *bin)
{
    return tonn_max(bytes_over(tonn_layer_need(problem, layer, bin), bin->capacity_bytes),
                    bytes_over(tonn_layer_largest(problem, layer, bin), bin->largest_bytes));
}

/* Returns "cache" or "scratch", whichever keeps the layer from fitting the bin, or NULL if the
 * layer's own weights are too large. */
static const char *extra_to_blame(const tonn_problem *problem, size_t layer, const tonn_bin *bin)
{
    uint64_t own = tonn_round_up(tonn_layer_bytes_with_copy(problem, layer), bin->alignment_bytes);
    if (own > tonn_min(bin->capacity_bytes, bin->largest_bytes))
        return NULL;
    tonn_bin bare = *bin;
    bare.scratch_bytes = 0;
    return layer_excess(problem, layer, &bare) ? "cache" : "scratch";
}

static phrase layer_parts(const tonn_problem *problem, size_t layer, const tonn_bin *bin)
{
    bool has_copy = tonn_layer_bytes_with_copy(problem, layer) > problem->layers[layer].bytes;
    bool has_cache = problem->layers[layer].cache_bytes > 0;
    phrase parts;
    (void)snprintf(parts.text, sizeof parts.text, "%s%s%s", has_copy ? " with the tied bytes" : "",
                   !has_cache ? ""
                   : has_copy ? " and its cache"
                              : " with its cache",
                   !bin->scratch_bytes     ? ""
                   : has_copy || has_cache ? " and the scratch"
                                           : " with the scratch");
    return parts;
}

/* Reports one layer and the bin's limit that it exceeds. The shortfall is still the whole
 * plan's. */
static tonn_status refuse_layer(const tonn_problem *problem, size_t layer, size_t index,
                                const char *verdict, tonn_plan_refusal *out)
{
    const tonn_bin *bin = &problem->bins[index];
    if (!out->shortfall_bytes)
        out->shortfall_bytes = layer_excess(problem, layer, bin);
    if (bin->scratch_bytes > bin->capacity_bytes)
        return TONN_FAIL(TONN_OVER_BUDGET,
                         "the scratch alone needs %s, and %s has room for %s; the whole plan is %s "
                         "short; use less scratch",
                         TONN_SIZE(bin->scratch_bytes), bin_name(problem, index).text,
                         TONN_SIZE(bin->capacity_bytes), TONN_SIZE(out->shortfall_bytes));
    const char *given = problem->layers[layer].name;
    phrase name = {""};
    if (given)
        (void)snprintf(name.text, sizeof name.text, " (%s)", TONN_QUOTE(tonn_span_of(given)));
    const char *extra = extra_to_blame(problem, layer, bin);
    phrase ending;
    (void)snprintf(ending.text, sizeof ending.text,
                   "the whole plan is %s short; %s%s, or let it spill to the host",
                   TONN_SIZE(out->shortfall_bytes), extra ? "use less " : "split the layer",
                   extra ? extra : "");
    uint64_t largest = tonn_layer_largest(problem, layer, bin);
    if (largest > bin->largest_bytes)
        return TONN_FAIL(TONN_OVER_BUDGET,
                         "layer %zu%s %s: it needs a buffer of %s, and the largest single "
                         "allocation of %s is %s; %s",
                         layer, name.text, verdict, TONN_SIZE(largest),
                         bin_name(problem, index).text, TONN_SIZE(bin->largest_bytes), ending.text);
    return TONN_FAIL(TONN_OVER_BUDGET, "layer %zu%s %s: it needs %s%s, and %s has room for %s; %s",
                     layer, name.text, verdict, TONN_SIZE(tonn_layer_need(problem, layer, bin)),
                     layer_parts(problem, layer, bin).text, bin_name(problem, index).text,
                     TONN_SIZE(bin->capacity_bytes), ending.text);
}

static tonn_status refuse_unplaceable_layer(const tonn_problem *problem, tonn_plan_refusal *out)
{
    size_t nearest = 0;
    for (size_t bin = 1; bin < problem->bin_count; bin++)
        if (layer_excess(problem, out->layer, &problem->bins[bin]) <
            layer_excess(problem, out->layer, &problem->bins[nearest]))
            nearest = bin;
    return refuse_layer(problem, out->layer, nearest, "fits on no device", out);
}

/* The plan has enough memory, so some bin was given a buffer above its largest allocation. This
 * finds that layer and reports it. */
static tonn_status refuse_oversized(const tonn_chain *chain, const tonn_run *runs,
                                    tonn_plan_refusal *out)
{
    const tonn_problem *problem = chain->problem;
    uint32_t strategy = problem->options.strategy;
    size_t bin = problem->bin_count - 1;
    while (strategy == TONN_STRATEGY_FIXED && !tonn_run_is_oversized(chain, bin, runs[bin]))
        bin--;
    size_t item = strategy == TONN_STRATEGY_SINGLE ? 0 : runs[bin].first;
    while (!tonn_run_is_oversized(chain, bin, (tonn_run){item, item + 1}))
        item++;
    return refuse_layer(problem, chain->layer_of[item], bin, "does not fit on its assigned device",
                        out);
}

/* Describes the total size of the layers and their caches, and the bins' room after scratch. */
static phrase totals_of(const tonn_problem *problem)
{
    uint64_t need = 0;
    uint64_t room = 0;
    for (size_t i = 0; i < problem->layer_count; i++)
        need += problem->layers[i].bytes + problem->layers[i].cache_bytes;
    for (const tonn_bin *bin = problem->bins; bin < problem->bins + problem->bin_count; bin++)
        room = tonn_min(room + bytes_over(bin->capacity_bytes, bin->scratch_bytes), INT64_MAX);
    phrase totals;
    bool is_tied = problem->options.tied_bytes > 0;
    (void)snprintf(totals.text, sizeof totals.text,
                   "they need %s%s%s, and there is room for %s in all; ", TONN_SIZE(need),
                   is_tied ? " and a tied copy of " : "",
                   is_tied ? TONN_SIZE(problem->options.tied_bytes) : "", TONN_SIZE(room));
    return totals;
}

static tonn_status refuse_whole(const tonn_problem *problem, const tonn_plan_refusal *why)
{
    uint32_t strategy = problem->options.strategy;
    size_t count = problem->bin_count;
    const char *remedy = strategy == TONN_STRATEGY_ADAPTIVE || count == 1
                             ? "add a device"
                             : "use the adaptive strategy";
    if (why->stage == TONN_NO_INDEX)
        return TONN_FAIL(TONN_OVER_BUDGET,
                         "the layers do not fit with a fixed number on each device: %sthe plan is "
                         "%s short on the "
                         "overfull devices together; %s, or let layers spill to the host",
                         totals_of(problem).text, TONN_SIZE(why->shortfall_bytes), remedy);
    const tonn_bin *bin = &problem->bins[why->stage];
    uint64_t need = bin->capacity_bytes + why->shortfall_bytes;
    bool is_single = strategy == TONN_STRATEGY_SINGLE;
    return TONN_FAIL(TONN_OVER_BUDGET,
                     "the layers do not fit on %s%zu device%s: %sthe plan is %s short: %s would "
                     "need %s, and has room for %s; %s%s, or let layers spill to the host",
                     is_single && count > 1 ? "any one of " : "", count, count == 1 ? "" : "s",
                     is_single || count == 1 ? "" : totals_of(problem).text,
                     TONN_SIZE(why->shortfall_bytes), bin_name(problem, why->stage).text,
                     TONN_SIZE(need), TONN_SIZE(bin->capacity_bytes),
                     need <= bin->total_bytes ? "make that much room there, " : "", remedy);
}

tonn_status tonn_chain_refuse(const tonn_chain *chain, const tonn_run *runs, tonn_plan_refusal *out)
{
    const tonn_problem *problem = chain->problem;
    uint32_t strategy = problem->options.strategy;
    *out = (tonn_plan_refusal){sizeof *out, TONN_NO_INDEX, TONN_NO_INDEX, 0};
    if (strategy == TONN_STRATEGY_ADAPTIVE)
        find_shortfall_adaptive(chain, runs, out);
    else if (strategy == TONN_STRATEGY_SINGLE)
        find_shortfall_single(chain, out);
    else
        find_shortfall_fixed(chain, runs, out);
    for (size_t layer = 0; layer < problem->layer_count; layer++) {
        if (!tonn_layer_fits_somewhere(problem, layer)) {
            out->layer = layer;
            return refuse_unplaceable_layer(problem, out);
        }
    }
    return out->shortfall_bytes ? refuse_whole(problem, out) : refuse_oversized(chain, runs, out);
}
