/* Checks the flags of tonnage plan, and turns them into the library's options and stages. */
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "plan.h"
#include "util/numbers.h"

enum {
    DEFAULT_CONTEXT = 4096,
    MAX_CONTEXT = 1 << 30
};

static const cache_type cache_types[] = {{"f16", 1, 2}, {"q8_0", 32, 34}, {"q4_0", 32, 18}};

static exit_code read_strategy(planner *job)
{
    static const char *const names[] = {[TONN_STRATEGY_ADAPTIVE] = "adaptive",
                                        [TONN_STRATEGY_SINGLE] = "single",
                                        [TONN_STRATEGY_FIXED] = "fixed"};
    const char *name = job->request->strategy;
    if (!name)
        name = job->request->layers_per_device ? "fixed" : "adaptive";
    for (uint32_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcasecmp(name, names[i]) == 0) {
            job->options.strategy = i;
            job->strategy = names[i];
            return EXIT_OK;
        }
    }
    return complain("--strategy takes adaptive, single or fixed, not \"%s\"", name);
}

static exit_code read_size(const char *flag_name, const char *text, uint64_t *out)
{
    if (tonn_size_parse(text, out) == TONN_OK)
        return EXIT_OK;
    return complain("%s takes a size, and %s", flag_name, tonn_last_error());
}

/* Contexts are spoken of as 32k or 1M, in powers of two. */
static exit_code read_context(const char *text, uint64_t *out)
{
    char *rest;
    uint64_t count = strtoull(text, &rest, 10);
    unsigned shift = tonn_lower(*rest) == 'k' ? 10 : tonn_lower(*rest) == 'm' ? 20 : 0;
    *out = count << shift;
    if (tonn_is_digit(*text) && !rest[shift > 0] && count &&
        count <= (uint64_t)MAX_CONTEXT >> shift)
        return EXIT_OK;
    return complain("--context takes from 1 to %d tokens, as in 32768 or 32k, not \"%s\"",
                    MAX_CONTEXT, text);
}

static exit_code read_run_flags(planner *job)
{
    const plan_request *given = job->request;
    job->sequences = given->sequences ? given->sequences : 1;
    for (size_t i = 0; given->cache_type && i < sizeof cache_types / sizeof *cache_types; i++)
        if (strcasecmp(given->cache_type, cache_types[i].name) == 0)
            job->cache_type = &cache_types[i];
    if (given->cache_type && !job->cache_type)
        return complain("--cache-type takes f16, q8_0 or q4_0, not \"%s\"", given->cache_type);
    if (given->dtype && !dtype_bytes(given->dtype) && strcasecmp(given->dtype, "auto") != 0)
        return complain("--dtype takes auto, bfloat16, float16, float32 or float64, not \"%s\"",
                        given->dtype);
    return given->context ? read_context(given->context, &job->context) : EXIT_OK;
}

exit_code read_plan_flags(planner *job)
{
    const plan_request *given = job->request;
    tonn_plan_options *options = &job->options;
    if (read_strategy(job) != EXIT_OK || read_run_flags(job) != EXIT_OK)
        return EXIT_ERROR;
    job->tie = !given->tied ? TIE_BY_NAMES : strcasecmp(given->tied, "yes") ? TIE_NO : TIE_YES;
    if (given->tied && job->tie == TIE_NO && strcasecmp(given->tied, "no") != 0)
        return complain("--tied takes yes or no, not \"%s\"", given->tied);
    options->flags = (given->fewest_devices ? TONN_PLAN_FEWEST_STAGES : 0U) |
                     (given->fastest || given->speeds ? TONN_PLAN_FASTEST : 0U);
    if (options->flags && options->strategy != TONN_STRATEGY_ADAPTIVE)
        return complain("--fewest-devices, --fastest and --speeds need --strategy adaptive");
    if (options->strategy == TONN_STRATEGY_FIXED)
        options->layers_per_stage =
            given->layers_per_device ? given->layers_per_device : TONN_DEFAULT_LAYERS_PER_STAGE;
    else if (given->layers_per_device)
        return complain("--layers-per-device needs --strategy fixed");
    if (job->args->json + given->device_map + given->tensor_split > 1)
        return complain("choose one of --json, --device-map and --tensor-split");
    if (given->module_prefix && !given->device_map)
        return complain("--module-prefix needs --device-map");
    return given->cache ? read_size("--cache", given->cache, &job->cache_bytes) : EXIT_OK;
}

/* Activations have the dtype of the weights. With none stated, that is of the largest tensor. */
static exit_code read_dtype(planner *job)
{
    model *read = &job->model;
    const char *given = job->request->dtype;
    if (strcmp(read->format, "safetensors") != 0)
        return given ? complain("--dtype needs safetensors; other weights load as they are stored")
                     : EXIT_OK;
    job->dtype = given && dtype_bytes(given) ? given : model_dtype(read);
    if (job->dtype && !model_convert(read, dtype_bytes(job->dtype)))
        return complain("%s", read->error);
    uint64_t largest = 0;
    job->value_bytes = job->dtype ? dtype_bytes(job->dtype) : 2;
    for (size_t i = 0; !job->dtype && i < read->tensor_count; i++) {
        if (read->tensors[i].float_bytes && read->tensors[i].bytes > largest) {
            largest = read->tensors[i].bytes;
            job->value_bytes = read->tensors[i].float_bytes;
        }
    }
    return EXIT_OK;
}

exit_code read_model_flags(planner *job)
{
    const plan_request *given = job->request;
    const model *read = &job->model;
    if (!read->tensor_count && (given->context || given->sequences || given->cache_type))
        return complain("a table does not say what a context takes; give --cache, or the model's "
                        "own files");
    if (read_dtype(job) != EXIT_OK)
        return EXIT_ERROR;
    if (read->tensor_count && !given->weights_only &&
        !shape_read(read, given->tensor_split, &job->shape))
        return complain("the host has no memory left");
    bool is_sized = job->shape.certainty != SHAPE_UNKNOWN;
    job->is_for_llama_cpp = given->tensor_split || (is_sized && strcmp(read->format, "gguf") == 0);
    if (job->is_for_llama_cpp && !job->cache_type)
        job->cache_type = &cache_types[0];
    uint64_t trained = (uint64_t)job->shape.trained_context;
    if (!given->context && is_sized)
        job->context = trained ? tonn_min(trained, DEFAULT_CONTEXT) : DEFAULT_CONTEXT;
    if (!is_sized && !given->tensor_split)
        job->context = 0;
    if (estimates_cache(job) && total_cache_bytes(job) >= MODEL_MAX_BYTES)
        return complain("the cache for %" PRIu64 " sequence%s of %" PRIu64
                        " tokens would take over 1 EiB, the limit",
                        job->sequences, plural(job->sequences), job->context);
    if (job->is_for_llama_cpp && (uint64_t)job->shape.head_size % job->cache_type->block_values)
        return complain("llama.cpp cannot cache this model in %s: its heads have %.0f values, "
                        "which is no multiple of %u",
                        job->cache_type->name, job->shape.head_size, job->cache_type->block_values);
    return EXIT_OK;
}

static exit_code read_scratch(const char *text, tonn_stage *stage)
{
    return read_size("--scratch", text, &stage->scratch_bytes);
}

static exit_code read_speed(const char *text, tonn_stage *stage)
{
    char *rest;
    stage->speed = strtod(text, &rest);
    if (!*rest && stage->speed > 0 && stage->speed <= DBL_MAX)
        return EXIT_OK;
    return complain("--speeds takes numbers above 0, not \"%s\"", text);
}

/* A list has one item for all devices, or one for each. */
static exit_code read_list(planner *job, const char *flag_name, const char *list,
                           exit_code (*read)(const char *, tonn_stage *))
{
    size_t count = 1;
    for (const char *at = list; list && *at; at++)
        count += *at == ',';
    if (count != 1 && count != job->stage_count)
        return complain("%s lists %zu values for %zu device%s; give one, or one for each",
                        flag_name, count, job->stage_count, plural(job->stage_count));
    exit_code code = EXIT_OK;
    for (size_t i = 0; list && code == EXIT_OK && i < job->stage_count; i++) {
        size_t length = strcspn(list, ",");
        char *item = or_exit(strndup(list, length));
        code = read(item, &job->stages[i]);
        free(item);
        list += list[length] ? length + 1 : 0;
    }
    return code;
}

/* Someone who writes "1,5GiB" does not mean one byte and 5 GiB. */
static bool may_have_decimal_comma(const char *list)
{
    for (const char *comma; (comma = strchr(list, ',')); list = comma + 1)
        if (comma - list <= 3 && list + strspn(list, "0123456789") == comma)
            return true;
    return false;
}

exit_code read_stage_flags(planner *job, tonn_context *context)
{
    job->stage_count = tonn_device_count(context);
    if (!job->stage_count)
        return complain("there is no device to plan for; describe a machine, as in "
                        "-o emu.devices=2x24GiB");
    job->stages = or_exit(calloc(job->stage_count, sizeof *job->stages));
    job->driver_bytes = or_exit(calloc(job->stage_count, sizeof *job->driver_bytes));
    for (size_t i = 0; i < job->stage_count; i++) {
        job->stages[i] = (tonn_stage){.struct_size = sizeof *job->stages,
                                      .device = tonn_device_at(context, i),
                                      .capacity_bytes = TONN_NO_LIMIT};
        job->driver_bytes[i] = driver_share(job, job->stages[i].device);
    }
    const char *scratch = job->request->scratch;
    if (scratch && may_have_decimal_comma(scratch))
        return complain("--scratch \"%s\" is ambiguous: give each size a unit, and write a "
                        "fraction with a point",
                        scratch);
    exit_code code = read_list(job, "--scratch", scratch, read_scratch);
    return code == EXIT_OK ? read_list(job, "--speeds", job->request->speeds, read_speed) : code;
}
