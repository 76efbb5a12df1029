/* tonnage plan: reads a model, has it planned for the devices, and reports. */
#include <stdlib.h>
#include <string.h>

#include "../output.h"
#include "outcome.h"

static tonn_status draw_up(const model *read, const plan_flags *flags, tonn_plan **out)
{
    tonn_status status = tonn_plan_create(out);
    for (size_t i = 0; status == TONN_OK && i < flags->stage_count; i++)
        status = tonn_plan_add_stage(*out, &flags->stages[i]);
    for (size_t i = 0; status == TONN_OK && i < read->layer_count; i++) {
        const model_layer *row = &read->layers[i];
        tonn_layer layer = {.struct_size = sizeof layer,
                            .name = row->name,
                            .bytes = row->bytes,
                            .cache_bytes = row->role == ROLE_BLOCK ? flags->cache_bytes : 0,
                            .cost = row->cost};
        status = tonn_plan_add_layer(*out, &layer);
    }
    return status;
}

static exit_code put_fitting(const outcome *made)
{
    const char *const *given = made->asked->plan;
    if (!given[PLAN_DEVICE_MAP] && !given[PLAN_TENSOR_SPLIT])
        return made->asked->json ? put_plan_json(made) : put_plan_bars(made);
    exit_code code = given[PLAN_DEVICE_MAP] ? put_device_map(made) : put_tensor_split(made);
    if (code == EXIT_OK)
        put_plan_notes(made);
    return code;
}

static exit_code put_refusal(outcome *made)
{
    char *reason = or_exit(strdup(tonn_last_error()));
    made->reason = reason;
    put_message("%s", reason);
    put_plan_notes(made);
    exit_code code = made->asked->json ? put_plan_json(made) : EXIT_OK;
    free(reason);
    return code == EXIT_OK ? EXIT_DOES_NOT_FIT : code;
}

static exit_code plan_model(const request *asked, const model *read, plan_flags *flags)
{
    outcome made = {asked, read, flags, .refusal.struct_size = sizeof made.refusal};
    tonn_plan *plan = NULL;
    flags->options.tied_bytes = read->tied_bytes;
    tonn_status status = draw_up(read, flags, &plan);
    if (status == TONN_OK)
        status = tonn_plan_compute(plan, &flags->options, &made.refusal);
    made.plan = status == TONN_OK ? plan : NULL;
    exit_code code = EXIT_TROUBLE;
    if (made.plan)
        code = put_fitting(&made);
    else if (made.refusal.shortfall_bytes)
        code = put_refusal(&made);
    else
        put_message("%s", tonn_last_error());
    tonn_plan_destroy(plan);
    return code;
}

static const char *const machine_keys[] = {"emu.devices", "emu.profile", "emu.topology", NULL};

static bool overrides_name_machine(const char *overrides)
{
    for (const char *at = overrides; at && *at; at += strcspn(at, ";\n")) {
        at += strspn(at, "; \t\n");
        for (const char *const *key = machine_keys; *key; key++)
            if (strncasecmp(at, *key, strlen(*key)) == 0)
                return true;
    }
    return false;
}

static bool is_any_set(const tonn_context *context, const char *const *keys)
{
    for (size_t i = 0; i < tonn_option_count(); i++) {
        tonn_option_info option = {.struct_size = sizeof option};
        if (tonn_option_describe(context, i, &option) != TONN_OK ||
            strcmp(option.origin, "default") == 0)
            continue;
        for (const char *const *key = keys; *key; key++)
            if (strcmp(option.key, *key) == 0)
                return true;
    }
    return false;
}

/* Describing a machine implies emulation. That is only a default, so a named backend wins. What the
 * environment describes shows only once a context is open. */
static tonn_status open_machine(const request *asked, tonn_context **out)
{
    static const char *const choosing_keys[] = {"backend", "fallback", NULL};
    tonn_open_options options = {.struct_size = sizeof options, .overrides = asked->overrides};
    if (!overrides_name_machine(asked->overrides)) {
        tonn_status status = tonn_open_with(&options, out);
        if (status != TONN_OK || !is_any_set(*out, machine_keys) || is_any_set(*out, choosing_keys))
            return status;
        tonn_close(*out);
    }
    options.options = "backend=emu";
    return tonn_open_with(&options, out);
}

static exit_code plan_on_devices(const request *asked, const model *read, plan_flags *flags)
{
    tonn_context *context;
    if (open_machine(asked, &context) != TONN_OK)
        return complain("%s", tonn_last_error());
    exit_code code = plan_flags_read_stages(asked, context, flags);
    if (code == EXIT_OK)
        code = plan_model(asked, read, flags);
    free(flags->stages);
    tonn_close(context);
    return code;
}

exit_code answer_plan(const request *asked)
{
    plan_flags flags;
    if (plan_flags_read(asked, &flags) != EXIT_OK)
        return EXIT_TROUBLE;
    model read;
    exit_code code = EXIT_TROUBLE;
    if (model_read(asked->model_path, flags.tie, &read))
        code = plan_on_devices(asked, &read, &flags);
    else
        put_message("%s", read.error);
    model_free(&read);
    return code;
}
