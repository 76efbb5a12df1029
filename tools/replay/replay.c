/* tonnage replay: reads a trace, has it run, and reports. */
#include <inttypes.h>

#include "../json.h"
#include "../output.h"
#include "../table.h"
#include "run.h"

static json_t *describe_refusal(const run_result *run)
{
    if (run->code == EXIT_OK)
        return json_null();
    const field fields[] = {
        {"line", figure_if(run->line > 0, run->line)},
        {"pass", figure_if(run->pass > 0, run->pass)},
        {"message", text_or_null(run->trouble)},
        {NULL, NULL},
    };
    return with_fields(json_object(), fields);
}

static json_t *describe_run(const request *asked, const trace *played, const run_result *run)
{
    const tonn_stats *stats = &run->stats;
    bool fits = run->code == EXIT_OK;
    uint64_t live_bytes = fits ? stats->peak_live_bytes : played->peak_live_bytes;
    const field fields[] = {
        {"trace", text_or_null(played->name)},
        {"device", text_or_null(run->selector)},
        {"device_name", text_or_null(run->device_name)},
        {"pool", json_string(run->remaps ? "remap" : "slabs")},
        {"budget_bytes", figure_if(true, stats->budget_bytes)},
        {"events", figure_if(true, played->event_count)},
        {"passes", json_integer(asked->passes)},
        {"fits", json_boolean(fits)},
        {"refusal", describe_refusal(run)},
        {"peak_live_bytes", figure_if(true, live_bytes)},
        {"peak_reserved_bytes", figure_if(fits, stats->peak_reserved_bytes)},
        {"reserved_over_live",
         fits ? json_real((double)stats->peak_reserved_bytes / (double)live_bytes) : json_null()},
        {"allocations", figure_if(fits, stats->allocation_count)},
        {"driver_calls", figure_if(fits, stats->driver_call_count)},
        {"last_pass_driver_calls", figure_if(fits, run->last_pass_driver_calls)},
        {"pages_mapped", figure_if(fits, stats->mapped_page_count)},
        {NULL, NULL},
    };
    json_t *report = with_fields(json_object(), fields);
    if (!asked->fit)
        return report;
    const field fit[] = {
        {"smallest_budget_bytes", figure_if(fits, stats->budget_bytes)},
        {NULL, NULL},
    };
    return with_fields(report, fit);
}

static exit_code report_run(const request *asked, const trace *played, const run_result *run)
{
    static const column lines[] = {
        {"trace", "trace"},
        {"device", "device"},
        {"device_name", "device name"},
        {"pool", "pool"},
        {"events", "events"},
        {"passes", "passes"},
        {"allocations", "allocations"},
        {"driver_calls", "driver calls"},
        {"last_pass_driver_calls", "  in the last pass"},
        {"pages_mapped", "pages mapped"},
        {"peak_live_bytes", "peak live"},
        {"peak_reserved_bytes", "peak reserved"},
        {"reserved_over_live", "reserved / live"},
        {"budget_bytes", "budget"},
        {"smallest_budget_bytes", "smallest budget"},
        {NULL, NULL},
    };
    json_t *report = describe_run(asked, played, run);
    exit_code code = EXIT_OK;
    if (!report) {
        code = complain_of_memory();
    } else if (asked->json) {
        code = put_json(report);
    } else if (run->code == EXIT_OK) {
        if (asked->fit) /* it is the smallest budget */
            json_object_del(report, "budget_bytes");
        if (asked->passes == 1) {
            json_object_del(report, "passes");
            json_object_del(report, "last_pass_driver_calls");
        }
        table_print_fields(report, lines);
    }
    json_decref(report);
    return code == EXIT_OK ? run->code : code;
}

static void explain_failure(const request *asked, const trace *played, const run_result *run)
{
    char pass[32] = "";
    if (run->pass > 1)
        snprintf(pass, sizeof pass, "in pass %" PRIu32 ", ", run->pass);
    if (run->line)
        put_message("%s:%" PRIu32 ": %s%s", played->name, run->line, pass, run->trouble);
    else
        put_message("%s", run->trouble);
    if (run->code == EXIT_DOES_NOT_FIT)
        put_message("the trace, whose live bytes peak at %s, does not fit in %s%s",
                    format_size(played->peak_live_bytes).text,
                    format_size(run->stats.budget_bytes).text,
                    asked->fit ? ", the most that the device and its budget allow" : "");
}

exit_code answer_replay(const request *asked)
{
    trace played;
    char error[TRACE_ERROR_BYTES];
    if (!trace_read(asked->trace_path, &played, error))
        return complain("%s", error);
    progress line = progress_start();
    run_plan plan = {.asked = asked, .trace = &played, .progress = &line};
    run_result run;
    (asked->fit ? run_in_smallest_budget : run_trace)(&plan, &run);
    progress_clear(&line);
    if (run.code != EXIT_OK)
        explain_failure(asked, &played, &run);
    exit_code code = run.code == EXIT_TROUBLE ? run.code : report_run(asked, &played, &run);
    trace_free(&played);
    return code;
}
