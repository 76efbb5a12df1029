/* Prints a plan as flags for llama.cpp. */
#include <inttypes.h>
#include <string.h>

#include "plan.h"

enum {
    MAX_SEQUENCES = 256
};

exit_code check_llama_flags(const planner *job)
{
    if (!job->model.is_one_stack)
        return complain("--tensor-split needs one stack of layers, numbered from 0 with no gap");
    if (job->sequences > MAX_SEQUENCES)
        return complain("llama.cpp runs at most %d sequences", MAX_SEQUENCES);
    if (job->context * job->sequences > INT32_MAX)
        return complain("llama.cpp takes at most %d tokens for all sequences together", INT32_MAX);
    return EXIT_OK;
}

/* llama.cpp offloads its last blocks and the output layer, and divides them among the devices by
 * count, in the given proportions. So it follows the counts themselves exactly. */
static size_t print_split(const planner *job)
{
    const model *read = &job->model;
    const placed_layer *placed = job->layout.layers;
    size_t last = read->layer_count - 1, total = 0;
    fputs("--tensor-split ", stdout);
    for (size_t i = 0; i < job->stage_count; i++) {
        size_t count = job->layout.stages[i].info.layer_count;
        count -= read->layers[0].role == ROLE_EMBEDDING && placed[0].stage == i;
        count += read->layers[last].role != ROLE_HEAD && placed[last].stage == i;
        printf("%s%zu", i ? "," : "", count);
        total += count;
    }
    return total;
}

/* Left to itself, llama-server runs four sequences, and each has its own windows and states. */
static bool keeps_more_for_each_sequence(const planner *job)
{
    for (size_t i = 0; job->shape.blocks && i < job->model.layer_count; i++)
        if (job->shape.blocks[i].window > 0 || job->shape.blocks[i].conv_kernel > 0)
            return true;
    return false;
}

void print_llama_flags(const planner *job)
{
    printf(" --n-gpu-layers %zu", print_split(job));
    if (job->layout.offload.expert_blocks)
        printf(" --n-cpu-moe %zu", job->layout.offload.expert_blocks);
    if (estimates_cache(job) || (job->context && job->request->context)) {
        printf(" --ctx-size %" PRIu64, job->context * job->sequences);
        if (job->sequences > 1 || keeps_more_for_each_sequence(job))
            printf(" --parallel %" PRIu64, job->sequences);
        const char *type = job->cache_type->name;
        if (strcmp(type, "f16") != 0)
            printf(" --cache-type-k %s --cache-type-v %s", type, type);
    }
    putchar('\n');
}
