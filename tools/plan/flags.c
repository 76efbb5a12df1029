#include "flags.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "../output.h"

static exit_code read_strategy(const char *const *given, plan_flags *out)
{
    static const char *const names[] = {[TONN_STRATEGY_ADAPTIVE] = "adaptive",
                                        [TONN_STRATEGY_SINGLE] = "single",
                                        [TONN_STRATEGY_FIXED] = "fixed"};
    const char *name = given[PLAN_STRATEGY];
    if (!name)
        name = given[PLAN_LAYERS_PER_DEVICE] ? "fixed" : "adaptive";
    for (uint32_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcasecmp(name, names[i]) == 0) {
            out->options.strategy = i;
            out->strategy = names[i];
            return EXIT_OK;
        }
    }
    return complain("--strategy takes adaptive, single or fixed, not \"%s\"", name);
}

static exit_code read_tie(const char *text, model_tie *out)
{
    if (!text)
        *out = TIE_BY_NAMES;
    else if (strcasecmp(text, "yes") == 0)
        *out = TIE_YES;
    else if (strcasecmp(text, "no") == 0)
        *out = TIE_NO;
    else
        return complain("--tied takes yes or no, not \"%s\"", text);
    return EXIT_OK;
}

static exit_code read_size(const char *flag, const char *text, uint64_t *out)
{
    if (tonn_size_parse(text, out) == TONN_OK)
        return EXIT_OK;
    return complain("%s takes a size, and %s", flag, tonn_last_error());
}

exit_code plan_flags_read(const request *asked, plan_flags *out)
{
    const char *const *given = asked->plan;
    *out = (plan_flags){.options.struct_size = sizeof out->options};
    tonn_plan_options *options = &out->options;
    options->flags = (given[PLAN_FEWEST_DEVICES] ? TONN_PLAN_FEWEST_STAGES : 0U) |
                     (given[PLAN_FASTEST] || given[PLAN_SPEEDS] ? TONN_PLAN_FASTEST : 0U);
    if (read_strategy(given, out) != EXIT_OK || read_tie(given[PLAN_TIED], &out->tie) != EXIT_OK)
        return EXIT_TROUBLE;
    if (options->flags && options->strategy != TONN_STRATEGY_ADAPTIVE)
        return complain("--fewest-devices, --fastest and --speeds need --strategy adaptive");
    options->flags |= given[PLAN_SPILL] ? TONN_PLAN_SPILL : 0U;
    if (given[PLAN_LAYERS_PER_DEVICE] && options->strategy != TONN_STRATEGY_FIXED)
        return complain("--layers-per-device needs --strategy fixed");
    if (asked->json + !!given[PLAN_DEVICE_MAP] + !!given[PLAN_TENSOR_SPLIT] > 1)
        return complain("choose one of --json, --device-map and --tensor-split");
    if (given[PLAN_MODULE_PREFIX] && !given[PLAN_DEVICE_MAP])
        return complain("--module-prefix needs --device-map");
    uint32_t count = options->strategy == TONN_STRATEGY_FIXED ? TONN_DEFAULT_LAYERS_PER_STAGE : 0;
    if (given[PLAN_LAYERS_PER_DEVICE] &&
        request_read_count(&count, "--layers-per-device", given[PLAN_LAYERS_PER_DEVICE]) != EXIT_OK)
        return EXIT_TROUBLE;
    options->layers_per_stage = count;
    return given[PLAN_CACHE] ? read_size("--cache", given[PLAN_CACHE], &out->cache_bytes) : EXIT_OK;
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
static exit_code read_list(const char *flag, const char *list,
                           exit_code (*read)(const char *, tonn_stage *), plan_flags *out)
{
    if (!list)
        return EXIT_OK;
    size_t count = 1;
    for (const char *at = list; *at; at++)
        count += *at == ',';
    if (count != 1 && count != out->stage_count)
        return complain("%s lists %zu values for %zu device%s; give one, or one for each", flag,
                        count, out->stage_count, out->stage_count == 1 ? "" : "s");
    exit_code code = EXIT_OK;
    for (size_t i = 0; code == EXIT_OK && i < out->stage_count; i++) {
        size_t length = strcspn(list, ",");
        char *item = or_exit(strndup(list, length));
        code = read(item, &out->stages[i]);
        free(item);
        list += list[length] ? length + 1 : 0;
    }
    return code;
}

/* "1,5GiB" would be one byte and 5 GiB. */
static bool has_bare_number(const char *list)
{
    for (const char *comma = strchr(list, ','); comma; comma = strchr(list, ',')) {
        size_t digits = strspn(list, "0123456789");
        if (list + digits == comma && digits <= 3)
            return true;
        list = comma + 1;
    }
    return false;
}

exit_code plan_flags_read_stages(const request *asked, tonn_context *context, plan_flags *out)
{
    out->stage_count = tonn_device_count(context);
    if (!out->stage_count)
        return complain("there is no device to plan for; describe a machine, as in "
                        "-o emu.devices=2x24GiB");
    out->stages = or_exit(calloc(out->stage_count, sizeof *out->stages));
    for (size_t i = 0; i < out->stage_count; i++)
        out->stages[i] = (tonn_stage){.struct_size = sizeof *out->stages,
                                      .device = tonn_device_at(context, i),
                                      .capacity_bytes = TONN_NO_LIMIT};
    const char *scratch = asked->plan[PLAN_SCRATCH];
    if (scratch && has_bare_number(scratch))
        return complain("--scratch \"%s\" is ambiguous: give each size a unit, and write a "
                        "fraction with a point",
                        scratch);
    exit_code code = read_list("--scratch", scratch, read_scratch, out);
    return code == EXIT_OK ? read_list("--speeds", asked->plan[PLAN_SPEEDS], read_speed, out)
                           : code;
}
