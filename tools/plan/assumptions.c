/* Says what a plan counted besides the weights, and what it assumed. */
#include <inttypes.h>
#include <stdlib.h>

#include "plan.h"

char *describe_doubt(const planner *job)
{
    const model_shape *shape = &job->shape;
    bool lacks_cache = !job->request->cache, lacks_scratch = !job->request->scratch;
    if (!shape->doubt || (!lacks_cache && !lacks_scratch))
        return NULL;
    short_text name = short_format("architecture \"%.60s\"", shape->architecture);
    const char *subject = *shape->architecture ? name.text : "this model";
    if (shape->certainty == SHAPE_GUESSED)
        return formatted("cannot be sure of the size of %s: %s", subject, shape->doubt);
    bool lacks_both = lacks_cache && lacks_scratch;
    return formatted("cannot size %s: %s. The plan leaves out %s%s%s, so a run may not fit; give "
                     "%s%s%s",
                     subject, shape->doubt, lacks_cache ? "the cache" : "",
                     lacks_both ? " and " : "", lacks_scratch ? "the working memory" : "",
                     lacks_cache ? "--cache" : "", lacks_both ? " and " : "",
                     lacks_scratch ? "--scratch" : "");
}

static void print_context(const planner *job, FILE *stream)
{
    const char *type = job->cache_type ? job->cache_type->name
                       : job->dtype    ? job->dtype
                                       : "the weights' dtype";
    uint64_t cache_bytes = total_cache_bytes(job);
    short_text cache = short_format("%s of cache in %s", TONN_SIZE(cache_bytes), type);
    if (estimates_cache(job))
        say(stream, "counted %" PRIu64 " sequence%s of %" PRIu64 " tokens: %s", job->sequences,
            plural(job->sequences), job->context, cache_bytes ? cache.text : "no cache");
    if (estimates_working_memory(job) && job->is_for_llama_cpp)
        say(stream, "assumed llama.cpp, with flash attention and batches of %d tokens",
            LLAMA_CPP_BATCH_TOKENS);
    else if (estimates_working_memory(job))
        say(stream, "assumed Transformers, reading up to %" PRIu64 " tokens of a prompt at once",
            job->shape.is_encoder || job->context < TRANSFORMERS_CHUNK_TOKENS
                ? job->context
                : (uint64_t)TRANSFORMERS_CHUNK_TOKENS);
    if (job->shape.trained_context > 0 && (double)job->context > job->shape.trained_context)
        say(stream, "the model was trained for only %.0f tokens", job->shape.trained_context);
}

static void print_largest_context(const planner *job, FILE *stream)
{
    if (!job->largest_context)
        say(stream, "no context fits on the devices alone%s",
            job->request->spill || job->request->tensor_split ? "" : "; --spill uses the host too");
    else
        say(stream, "the largest context that fits on the devices is %" PRIu64 " tokens%s",
            job->largest_context,
            (double)job->largest_context == job->shape.trained_context ? ", its trained length"
                                                                       : "");
}

static bool has_tower(const model *read)
{
    for (size_t i = 0; i < read->layer_count; i++)
        if (read->layers[i].is_tower && is_tower_name(read->layers[i].name))
            return true;
    return false;
}

void print_assumptions(const planner *job, FILE *stream)
{
    const plan_request *given = job->request;
    if (given->weights_only && (given->context || given->sequences || given->cache_type))
        say(stream, "counted nothing for the context, because of --weights-only");
    if (job->context)
        print_context(job, stream);
    if (estimates_working_memory(job) && !job->is_for_llama_cpp && has_tower(&job->model))
        say(stream, "counted no working memory for images or audio");
    for (size_t i = 0; i < job->stage_count; i++) {
        if (!job->driver_bytes[i])
            continue;
        say(stream, "assumed that the driver takes %s of each card, and allocates whole pages",
            TONN_SIZE(job->driver_bytes[i]));
        break;
    }
    if (estimates_cache(job))
        print_largest_context(job, stream);
    char *doubt = describe_doubt(job);
    if (doubt)
        say(stream, "%s", doubt);
    free(doubt);
}
