/* Searches for the least that must stay on the host, and for the largest context. */
#include "plan.h"
#include "util/numbers.h"

#define UNSTATED_CONTEXT ((uint64_t)1 << 20) /* where to stop if the model states no length */

/* The number of blocks up to the last one that has experts. */
static size_t count_expert_blocks(const model *read)
{
    size_t count = 0;
    for (size_t i = 0; i < read->layer_count; i++)
        count = read->layers[i].expert_bytes ? read->layers[i].number + 1 : count;
    return tonn_min(count, count_main_blocks(read));
}

/* Each step leaves more on the host. A token reads few of the experts, so they go first. */
static offload offload_at(const planner *job, size_t step, size_t expert_blocks)
{
    if (!job->is_for_llama_cpp)
        return (offload){.last_layers = step};
    return (offload){tonn_min(step, expert_blocks), tonn_sub_or_zero(step, expert_blocks), 0};
}

static layout offload_least(const planner *job)
{
    size_t expert_blocks = count_expert_blocks(&job->model);
    size_t too_few = 0;
    size_t enough = job->is_for_llama_cpp ? expert_blocks + count_main_blocks(&job->model) + 1
                                          : job->model.layer_count;
    while (enough - too_few > 1) {
        size_t step = too_few + (enough - too_few) / 2;
        layout tried = lay_out(job, job->context, offload_at(job, step, expert_blocks), false);
        *(tried.fits ? &enough : &too_few) = step;
        layout_free(&tried);
    }
    return lay_out(job, job->context, offload_at(job, enough, expert_blocks), false);
}

layout find_layout(const planner *job, bool may_use_host)
{
    /* Where no program's rules apply, the library spills by its own. */
    bool has_rules = job->is_for_llama_cpp || estimates_working_memory(job);
    layout whole = lay_out(job, job->context, (offload){0}, may_use_host && !has_rules);
    if (whole.fits || !may_use_host || !has_rules)
        return whole;
    layout_free(&whole);
    return offload_least(job);
}

static bool fits_with(const planner *job, uint64_t context)
{
    layout tried = lay_out(job, context, (offload){0}, false);
    layout_free(&tried);
    return tried.fits;
}

uint64_t find_largest_context(const planner *job)
{
    uint64_t trained = (uint64_t)job->shape.trained_context;
    uint64_t too_many = tonn_max(trained ? trained : UNSTATED_CONTEXT, job->context), fitting = 0;
    if (fits_with(job, too_many))
        return too_many;
    while (too_many - fitting > 1) {
        uint64_t context = fitting + (too_many - fitting) / 2;
        *(fits_with(job, context) ? &fitting : &too_many) = context;
    }
    return fitting;
}
