/* tonnage plan: reads a model, places its layers on the devices, and prints the plan. */
#include "plan.h"

#include <stdlib.h>

static plan_request request;

static const flag flags[] = {
    {"context", "N", "tokens for each sequence (default 4096, or the trained length if less)",
     .text = &request.context},
    {"sequences", "N", "sequences that run at once (default 1)", .count = &request.sequences},
    {"cache-type", "TYPE", "f16, q8_0 or q4_0 (default: f16 for GGUF, or else the dtype)",
     .text = &request.cache_type},
    {"dtype", "NAME", "what safetensors are loaded as, such as bfloat16 (default: by config.json)",
     .text = &request.dtype},
    {"weights-only", "", "estimate no cache, working memory or driver's share",
     .is_set = &request.weights_only},
    {"strategy", "NAME", "adaptive (default), which fills the fullest device least; single; fixed",
     .text = &request.strategy},
    {"layers-per-device", "N", "for fixed (default 4)", .count = &request.layers_per_device},
    {"fewest-devices", "", "first, use as few devices as possible",
     .is_set = &request.fewest_devices},
    {"fastest", "", "then, minimize the slowest device's cost over its speed",
     .is_set = &request.fastest},
    {"speeds", "LIST", "each device's relative speed; implies --fastest", .text = &request.speeds},
    {"cache", "SIZE", "each block's cache, in place of the estimate", .text = &request.cache},
    {"scratch", "SIZES", "working memory, in place of the estimate: one size, or one per device",
     .text = &request.scratch},
    {"spill", "", "leave what does not fit on the host", .is_set = &request.spill},
    {"tied", "yes|no", "whether the head needs the embedding too (default: by the files)",
     .text = &request.tied},
    {"device-map", "", "print a device_map for Accelerate", .is_set = &request.device_map},
    {"module-prefix", "P", "put P before the device_map's names, as in transformer.h.0",
     .text = &request.module_prefix},
    {"tensor-split", "", "print flags for llama.cpp", .is_set = &request.tensor_split},
    {0},
};

static exit_code print_plan(const planner *job)
{
    if (!request.device_map && !request.tensor_split) {
        (job->args->json ? print_plan_json : print_plan_table)(job);
        return EXIT_OK;
    }
    if (request.tensor_split)
        print_llama_flags(job);
    else if (print_device_map(job) != EXIT_OK)
        return EXIT_ERROR;
    print_plan_notes(job);
    return EXIT_OK;
}

static exit_code plan_and_print(planner *job)
{
    job->layout = find_layout(job, request.spill);
    if (is_error(&job->layout))
        return complain("%s", job->layout.message);
    if (estimates_cache(job))
        job->largest_context = find_largest_context(job);
    if (job->layout.fits)
        return print_plan(job);
    put_message("%s", job->layout.message);
    /* llama.cpp can still run the model, partly on the host. */
    if (request.tensor_split) {
        layout_free(&job->layout);
        job->layout = find_layout(job, true);
        print_llama_flags(job);
    }
    print_plan_notes(job);
    if (job->args->json)
        print_plan_json(job);
    return EXIT_DOES_NOT_FIT;
}

static bool overrides_describe_machine(const char *overrides)
{
    for (tonn_span rest = tonn_span_of(overrides), key; tonn_span_split(&rest, ";\n", &key);) {
        key.length = tonn_span_find(key, " \t=");
        if (tonn_span_is(key, "emu.devices") || tonn_span_is(key, "emu.profile") ||
            tonn_span_is(key, "emu.topology"))
            return true;
    }
    return false;
}

/* Describing a machine makes emulation the default backend, so a named backend still wins. What
 * the environment describes is only known once a context has been opened. */
static tonn_status open_machine(const char *overrides, tonn_context **out)
{
    if (!overrides_describe_machine(overrides)) {
        tonn_status status = context_open(out, NULL, RECORD_OFF "%s", overrides);
        if (status != TONN_OK || !user_set_machine(*out) || user_set_option(*out, "backend") ||
            user_set_option(*out, "fallback"))
            return status;
        tonn_close(*out);
    }
    return context_open(out, "backend=emu", RECORD_OFF "%s", overrides);
}

static exit_code run_plan(const arguments *args)
{
    planner job = {args, &request, .options.struct_size = sizeof job.options};
    tonn_context *context = NULL;
    exit_code code = read_plan_flags(&job);
    if (code == EXIT_OK && !model_read(args->path, job.tie, &job.model))
        code = complain("%s", job.model.error);
    if (code == EXIT_OK)
        code = read_model_flags(&job);
    if (code == EXIT_OK && request.device_map)
        code = check_device_map(&job);
    if (code == EXIT_OK && request.tensor_split)
        code = check_llama_flags(&job);
    if (code == EXIT_OK && open_machine(args->overrides, &context) != TONN_OK)
        code = complain("%s", tonn_last_error());
    if (code == EXIT_OK)
        code = read_stage_flags(&job, context);
    if (code == EXIT_OK)
        code = plan_and_print(&job);
    layout_free(&job.layout);
    shape_free(&job.shape);
    free(job.driver_bytes);
    free(job.stages);
    tonn_close(context);
    model_free(&job.model);
    return code;
}

const subcommand plan_subcommand = {
    .name = "plan",
    .usage = "MODEL [FLAGS]",
    .summary = "place a model's layers on the devices",
    .help =
        "Places a model's layers on the devices, in order, and says whether it fits. MODEL\n"
        "is GGUF, safetensors (a file, an index or a folder) or a CSV table (name,bytes,cost).\n"
        "For a model's own files, it also counts the cache and the working memory of a run.\n"
        "The options emu.devices, emu.profile and emu.topology imply emulation, unless a\n"
        "backend is named. To choose devices, give -o devices=LIST.\n",
    .examples = "    tonnage plan model.safetensors -o emu.devices=2x24GiB\n"
                "    tonnage plan model.gguf --context 32k --spill --tensor-split\n",
    .input = "a model: a CSV table, safetensors or GGUF",
    .flags = flags,
    .run = run_plan,
};
