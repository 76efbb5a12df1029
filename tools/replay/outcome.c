/* Describes the outcome of a run, as JSON and as messages. */
#include <inttypes.h>
#include <stdlib.h>

#include "replay.h"

static json_t *refusal_json(const run_result *run)
{
    const failed_event *event = &run->failed;
    return OBJECT({
        {"line", number_if(event->line > 0, event->line)},
        {"pass", number_if(run->pass > 0, run->pass)},
        {"device", text_or_null(event->line ? run->failed_selector.text : NULL)},
        {"bytes", number_if(event->line > 0, event->bytes)},
        {"label", text_or_null(*event->label ? event->label : NULL)},
        {"recorded", json_boolean(is_recorded_refusal(event->kind))},
        {"message", text_or_null(run->error)},
    });
}

json_t *outcome_json(const replay_setup *setup, const run_result *run)
{
    const trace *played = &setup->trace;
    json_t *outcome = OBJECT({
        {"trace", text_or_null(played->name)},
        {"cut_short", json_boolean(played->is_cut_short)},
        {"device_count", NUMBER(played->device_count)},
        {"device", text_or_null(run->selector.text)},
        {"device_name", text_or_null(run->device_name)},
        {"pool", json_string(run->remaps ? "remap" : "slabs")},
        {"budget_bytes", NUMBER(run->stats.budget_bytes)},
        {"events", NUMBER(played->events.count)},
        {"fits", json_boolean(run->code == EXIT_OK)},
        {"refusal", run->code == EXIT_OK ? json_null() : refusal_json(run)},
    });
    json_t *served =
        number_if(played->is_rmm_log && run->tried_rmm_refusals, run->rmm_served_count);
    if (played->is_rmm_log)
        ADD_FIELDS(outcome, {{"rmm_refusals", NUMBER(played->rmm_refusals.count)},
                             {"rmm_refusals_served", served}});
    return outcome;
}

char *outcome_of_rmm_refusals(const replay_setup *setup, const run_result *run)
{
    const trace_tally *refused = &setup->trace.rmm_refusals;
    short_text verb = short_format("serve %" PRIu64 " of them", run->rmm_served_count);
    if (refused->count == 1)
        verb = short_format("%s", run->rmm_served_count ? "serve it" : "refuse it too");
    short_text served =
        short_format("; tonnage would %s in %s", verb.text, TONN_SIZE(run->stats.budget_bytes));
    return formatted("RMM refused %" PRIu64 " %s line %" PRIu64 ", which the figures leave out%s",
                     refused->count, refused->count == 1 ? "request, at" : "requests, from",
                     refused->first_line, run->tried_rmm_refusals ? served.text : "");
}

bool outcome_avoids_refusal(const replay_setup *setup, const run_result *run)
{
    for (size_t i = 0; run->code == EXIT_OK && i < setup->trace.device_count; i++)
        if (setup->trace.devices[i].last_refused_line)
            return true;
    return false;
}

void outcome_explain(const replay_setup *setup, const run_result *run)
{
    if (setup->trace.rmm_refusals.count && run->code != EXIT_ERROR) {
        char *summary = outcome_of_rmm_refusals(setup, run);
        bool needs_budget = run->tried_rmm_refusals && run->rmm_served_count &&
                            run->stats.budget_bytes >= run->total_bytes;
        put_message(
            "%s%s", summary,
            needs_budget
                ? "; the log does not say how much memory RMM had, which -o budget=SIZE sets"
                : "");
        free(summary);
    }
    if (!setup->request.fit && outcome_avoids_refusal(setup, run))
        put_message("what the recorded program was refused fits here; %s",
                    setup->trace.devices[run->device].total_bytes
                        ? "if other programs held that memory, -o emu.profile=FILE brings them in"
                        : "the file does not say how much memory it had, which -o budget=SIZE "
                          "sets and replay --fit finds");
    if (run->code == EXIT_OK)
        return;
    const trace *played = &setup->trace;
    const failed_event *event = &run->failed;
    short_text pass = short_format("in pass %" PRIu32 ", ", run->pass);
    if (event->line)
        put_message("%s:%" PRIu64 ": %s%s", played->name, event->line,
                    run->pass > 1 ? pass.text : "", run->error);
    else
        put_message("%s", run->error);
    if (run->code != EXIT_DOES_NOT_FIT)
        return;
    if (is_recorded_refusal(event->kind))
        put_message("the recorded program was refused there too");
    else if (!event->line || event->device == run->device)
        put_message("the trace, whose live bytes peak at %s, does not fit in %s%s",
                    TONN_SIZE(played->devices[run->device].peak_live_bytes),
                    TONN_SIZE(run->stats.budget_bytes),
                    setup->request.fit ? ", the most that the device and its budget allow" : "");
}
