/* Searches for the smallest budget in which a trace completes. A budget can fail though a smaller
 * one completes, so the search climbs from the least that is possible before it bisects, and its
 * answer is always a run that it saw. */
#include "run.h"

typedef struct search {
    run_plan plan;
    run_result *best;       /* the completed run with the smallest budget, or one that broke */
    uint64_t refused_bytes; /* the largest budget below that which failed */
} search;

static void try_budget(search *state, uint64_t budget_bytes)
{
    run_result result;
    state->plan.trial_selector = state->best->selector;
    state->plan.trial_bytes = budget_bytes;
    run_trace(&state->plan, &result);
    if (result.code == EXIT_DOES_NOT_FIT)
        state->refused_bytes = budget_bytes;
    else
        *state->best = result;
}

/* Between the budget that failed and the one that completed; 0 once a run has broken. */
static uint64_t gap_bytes(const search *state)
{
    const run_result *best = state->best;
    return best->code == EXIT_OK ? best->stats.budget_bytes - state->refused_bytes : 0;
}

static uint64_t a_thousandth(uint64_t bytes)
{
    return bytes < 1000 ? 1 : bytes / 1000;
}

void run_in_smallest_budget(const run_plan *plan, run_result *out)
{
    run_trace(plan, out);
    uint64_t live_bytes = plan->stage->trace.devices[out->device].peak_live_bytes;
    search state = {*plan, out, live_bytes ? live_bytes - 1 : 0};
    /* A success narrows the gap to the step, which ends the climb. */
    for (uint64_t step = a_thousandth(state.refused_bytes); step < gap_bytes(&state); step *= 2)
        try_budget(&state, state.refused_bytes + step);
    while (gap_bytes(&state) > a_thousandth(state.refused_bytes))
        try_budget(&state, state.refused_bytes + gap_bytes(&state) / 2);
    /* Memory is reserved in pages or slabs, so the best run may have left some budget unused. */
    if (out->code == EXIT_OK && out->stats.peak_reserved_bytes < out->stats.budget_bytes)
        try_budget(&state, out->stats.peak_reserved_bytes);
}
