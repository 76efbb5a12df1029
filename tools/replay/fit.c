/* Searches for the smallest budget in which a trace completes. A budget can fail although a smaller
 * one completes. So the search climbs from the peak live bytes before it bisects, and its answer
 * is always a budget that it has seen complete. */
#include "internal.h"

typedef struct search {
    run_config config;
    run_result *best; /* the completed run with the smallest budget, or one that had an error */
    uint64_t refused_bytes; /* the largest budget below that which failed */
} search;

static void try_budget(search *state, uint64_t budget_bytes)
{
    run_result result;
    state->config.trial_selector = state->best->selector.text;
    state->config.trial_bytes = budget_bytes;
    run_trace(&state->config, &result);
    if (result.code == EXIT_DOES_NOT_FIT)
        state->refused_bytes = budget_bytes;
    else
        *state->best = result;
}

/* The distance from the budget that failed to the one that completed; 0 after an error. */
static uint64_t gap_bytes(const search *state)
{
    const run_result *best = state->best;
    return best->code == EXIT_OK ? best->stats.budget_bytes - state->refused_bytes : 0;
}

static uint64_t precision_bytes(uint64_t bytes)
{
    return tonn_max(bytes / 1000, 1);
}

void run_in_smallest_budget(const run_config *config, run_result *out)
{
    run_trace(config, out);
    uint64_t live_bytes = config->setup->trace.devices[out->device].peak_awake_bytes;
    search state = {*config, out, live_bytes ? live_bytes - 1 : 0};
    /* A success narrows the gap to the step, which ends the climb. */
    for (uint64_t step = precision_bytes(state.refused_bytes); step < gap_bytes(&state); step *= 2)
        try_budget(&state, state.refused_bytes + step);
    while (gap_bytes(&state) > precision_bytes(state.refused_bytes))
        try_budget(&state, state.refused_bytes + gap_bytes(&state) / 2);
    /* Memory is reserved in pages or slabs, so the best run may have left some budget unused. */
    if (out->code == EXIT_OK && out->stats.peak_reserved_bytes < out->stats.budget_bytes)
        try_budget(&state, out->stats.peak_reserved_bytes);
}
