/* tonnage plan: reads a model, places its layers on the devices, and prints the plan. */
#include "plan.h"

#include <stdlib.h>
#include <string.h>

static plan_request request;

static const flag flags[] = {
    {"strategy", "NAME", "adaptive (default), which fills the fullest device least; single; fixed",
     .text = &request.strategy},
    {"layers-per-device", "N", "for fixed (default 4)", .count = &request.layers_per_device},
    {"fewest-devices", "", "first, use as few devices as possible",
     .is_set = &request.fewest_devices},
    {"fastest", "", "then, minimize the slowest device's cost over its speed",
     .is_set = &request.fastest},
    {"speeds", "LIST", "each device's relative speed; implies --fastest", .text = &request.speeds},
    {"cache", "SIZE", "extra memory for each layer but the embedding and the head",
     .text = &request.cache},
    {"scratch", "SIZES", "extra memory on each device in use: one size, or one for each",
     .text = &request.scratch},
    {"spill", "", "leave what does not fit on the host", .is_set = &request.spill},
    {"tied", "yes|no", "whether the head needs the embedding too (default: by tensor names)",
     .text = &request.tied},
    {"device-map", "", "print a device_map for Accelerate", .is_set = &request.device_map},
    {"module-prefix", "P", "put P before the device_map's names, as in transformer.h.0",
     .text = &request.module_prefix},
    {"tensor-split", "", "print flags for llama.cpp", .is_set = &request.tensor_split},
    {0},
};

static tonn_status compute_plan(planner *job, tonn_plan **out)
{
    tonn_status status = tonn_plan_create(out);
    for (size_t i = 0; status == TONN_OK && i < job->stage_count; i++)
        status = tonn_plan_add_stage(*out, &job->stages[i]);
    for (size_t i = 0; status == TONN_OK && i < job->model.layer_count; i++) {
        const model_layer *row = &job->model.layers[i];
        tonn_layer layer = {.struct_size = sizeof layer,
                            .name = row->name,
                            .bytes = row->bytes,
                            .cache_bytes = row->role == ROLE_BLOCK ? job->cache_bytes : 0,
                            .cost = row->cost};
        status = tonn_plan_add_layer(*out, &layer);
    }
    job->options.tied_bytes = job->model.tied_bytes;
    return status == TONN_OK ? tonn_plan_compute(*out, &job->options, &job->refusal) : status;
}

static exit_code print_plan(const planner *job)
{
    if (!request.device_map && !request.tensor_split) {
        (job->args->json ? print_plan_json : print_plan_table)(job);
        return EXIT_OK;
    }
    exit_code code = request.device_map ? print_device_map(job) : print_tensor_split(job);
    if (code == EXIT_OK)
        print_plan_notes(job);
    return code;
}

static exit_code print_refusal(planner *job)
{
    job->refusal_message = or_exit(strdup(tonn_last_error()));
    put_message("%s", job->refusal_message);
    if (!job->refusal.shortfall_bytes)
        return EXIT_ERROR;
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
    planner job = {args, &request, .options.struct_size = sizeof job.options,
                   .refusal.struct_size = sizeof job.refusal};
    tonn_context *context = NULL;
    tonn_plan *plan = NULL;
    exit_code code = read_plan_flags(&job);
    if (code == EXIT_OK && !model_read(args->path, job.tie, &job.model))
        code = complain("%s", job.model.error);
    if (code == EXIT_OK && open_machine(args->overrides, &context) != TONN_OK)
        code = complain("%s", tonn_last_error());
    if (code == EXIT_OK)
        code = read_stage_flags(&job, context);
    if (code == EXIT_OK) {
        job.plan = compute_plan(&job, &plan) == TONN_OK ? plan : NULL;
        code = job.plan ? print_plan(&job) : print_refusal(&job);
    }
    tonn_plan_destroy(plan);
    free(job.refusal_message);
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
        "is a CSV table (name,bytes,cost), safetensors (a file, an index or a folder) or GGUF.\n"
        "The options emu.devices, emu.profile and emu.topology imply emulation, unless a\n"
        "backend is named. To choose devices, give -o devices=LIST.\n",
    .examples = "    tonnage plan model.safetensors -o emu.devices=2x24GiB\n"
                "    tonnage plan model.gguf --cache 256MiB --tensor-split\n",
    .input = "a model: a CSV table, safetensors or GGUF",
    .flags = flags,
    .run = run_plan,
};
