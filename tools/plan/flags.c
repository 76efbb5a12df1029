/* Checks the flags of tonnage plan, and turns them into the library's options and stages. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "plan.h"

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

exit_code read_plan_flags(planner *job)
{
    const plan_request *given = job->request;
    tonn_plan_options *options = &job->options;
    if (read_strategy(job) != EXIT_OK)
        return EXIT_ERROR;
    job->tie = !given->tied ? TIE_BY_NAMES : strcasecmp(given->tied, "yes") ? TIE_NO : TIE_YES;
    if (given->tied && job->tie == TIE_NO && strcasecmp(given->tied, "no") != 0)
        return complain("--tied takes yes or no, not \"%s\"", given->tied);
    options->flags = (given->fewest_devices ? TONN_PLAN_FEWEST_STAGES : 0U) |
                     (given->fastest || given->speeds ? TONN_PLAN_FASTEST : 0U);
    if (options->flags && options->strategy != TONN_STRATEGY_ADAPTIVE)
        return complain("--fewest-devices, --fastest and --speeds need --strategy adaptive");
    options->flags |= given->spill ? TONN_PLAN_SPILL : 0U;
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
    for (size_t i = 0; i < job->stage_count; i++)
        job->stages[i] = (tonn_stage){.struct_size = sizeof *job->stages,
                                      .device = tonn_device_at(context, i),
                                      .capacity_bytes = TONN_NO_LIMIT};
    const char *scratch = job->request->scratch;
    if (scratch && may_have_decimal_comma(scratch))
        return complain("--scratch \"%s\" is ambiguous: give each size a unit, and write a "
                        "fraction with a point",
                        scratch);
    exit_code code = read_list(job, "--scratch", scratch, read_scratch);
    return code == EXIT_OK ? read_list(job, "--speeds", job->request->speeds, read_speed) : code;
}
