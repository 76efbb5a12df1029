/* tonnage replay: runs a trace through the pools, and prints what it took. */
#include "common/progress.h"
#include "internal.h"

static replay_request request = {.passes = 1};

static const flag flags[] = {
    {"fit", "", "find the smallest budget in which the trace completes", .is_set = &request.fit},
    {"passes", "N", "run it N times on the same pool", .count = &request.passes},
    {"device", "SELECTOR", DEVICE_FLAG_HELP, .text = &request.device},
    {0},
};

/* The trace's own figure lacks the second copy of a buffer that moves, and has all of an offered
 * arena that this run had to pause. */
static uint64_t peak_live_bytes(const trace *played, const run_result *run)
{
    uint64_t reached_bytes = run->stats.peak_live_bytes;
    return run->yield_count && run->code == EXIT_OK
               ? reached_bytes
               : tonn_max(reached_bytes, played->devices[run->device].peak_live_bytes);
}

static void print_json(const replay_setup *setup, const run_result *run)
{
    const tonn_stats *stats = &run->stats;
    bool fits = run->code == EXIT_OK, ended = run->reached_end;
    uint64_t live_bytes = peak_live_bytes(&setup->trace, run);
    json_t *ratio = fits && live_bytes
                        ? json_real((double)stats->peak_reserved_bytes / (double)live_bytes)
                        : json_null();
    json_t *report = outcome_json(setup, run);
    ADD_FIELDS(report,
               {
                   {"passes", NUMBER(request.passes)},
                   {"peak_live_bytes", NUMBER(live_bytes)},
                   {"peak_reserved_bytes", number_if(ended, stats->peak_reserved_bytes)},
                   {"reserved_over_live", ratio},
                   {"allocations", number_if(ended, stats->allocation_count)},
                   {"driver_calls", number_if(ended, stats->driver_call_count)},
                   {"last_pass_driver_calls", number_if(ended, run->last_pass_driver_calls)},
                   {"pages_mapped", number_if(ended, stats->mapped_page_count)},
               });
    if (setup->trace.arena_count)
        ADD_FIELDS(report, {{"added_yields", NUMBER(run->yield_count)}});
    if (request.fit)
        ADD_FIELDS(report, {{"smallest_budget_bytes", number_if(fits, stats->budget_bytes)}});
    put_json(report);
}

static short_text exact_size(uint64_t bytes)
{
    return bytes < 1024 ? short_format("%s", TONN_SIZE(bytes))
                        : short_format("%s (%s bytes)", TONN_SIZE(bytes), NUMBER_CELL(bytes));
}

static void print_figure(bool applies, const char *name, const char *value)
{
    if (applies)
        put_line("%-20s%s", name, *value ? value : "-");
}

static void print_text(const trace *played, const run_result *run)
{
    const tonn_stats *stats = &run->stats;
    uint64_t live_bytes = peak_live_bytes(played, run);
    double ratio = (double)stats->peak_reserved_bytes / (double)tonn_max(live_bytes, 1);
    print_figure(true, "trace", played->name);
    print_figure(played->device_count > 1, "devices", NUMBER_CELL(played->device_count));
    print_figure(true, "device", run->selector.text);
    print_figure(true, "device name", run->device_name);
    print_figure(true, "pool", run->remaps ? "remap" : "slabs");
    print_figure(true, "events", NUMBER_CELL(played->events.count));
    print_figure(request.passes > 1, "passes", NUMBER_CELL(request.passes));
    print_figure(true, "allocations", NUMBER_CELL(stats->allocation_count));
    print_figure(true, "driver calls", NUMBER_CELL(stats->driver_call_count));
    print_figure(request.passes > 1, "  in the last pass",
                 NUMBER_CELL(run->last_pass_driver_calls));
    print_figure(true, "pages mapped", NUMBER_CELL(stats->mapped_page_count));
    print_figure(run->yield_count, "added yields", NUMBER_CELL(run->yield_count));
    print_figure(true, "peak live", exact_size(live_bytes).text);
    print_figure(true, "peak reserved", exact_size(stats->peak_reserved_bytes).text);
    print_figure(true, "reserved / live", live_bytes ? short_format("%.4f", ratio).text : "");
    print_figure(true, request.fit ? "smallest budget" : "budget",
                 stats->budget_bytes > INT64_MAX ? "" : exact_size(stats->budget_bytes).text);
    print_figure(played->is_rmm_log, "refused by RMM", NUMBER_CELL(played->rmm_refusals.count));
    print_figure(run->tried_rmm_refusals, "  served here", NUMBER_CELL(run->rmm_served_count));
}

static exit_code run_replay(const arguments *args)
{
    replay_setup setup;
    run_result run = {.code = setup_open(args, request, &setup)};
    if (run.code == EXIT_OK) {
        (request.fit ? run_in_smallest_budget : run_trace)(&(run_config){.setup = &setup}, &run);
        progress_clear();
        outcome_explain(&setup, &run);
    }
    if (args->json && run.code != EXIT_ERROR)
        print_json(&setup, &run);
    else if (run.code == EXIT_OK)
        print_text(&setup.trace, &run);
    setup_close(&setup);
    return run.code;
}

const subcommand replay_subcommand = {
    .name = "replay",
    .usage = "TRACE [FLAGS]",
    .summary = "run a trace through the pools, or find its smallest budget",
    .help = "Runs a trace through the pools, on emulation unless a backend is named. TRACE is a\n"
            "recording from the option record=FILE, RMM's CSV log, or lines of\n"
            "\"a ID BYTES STREAM\" and \"f ID STREAM\"; - is standard input. tonnage-from-pytorch\n"
            "makes a trace from a PyTorch memory snapshot.\n",
    .examples = "    tonnage replay run.trace -o budget=8GiB\n"
                "    tonnage replay run.trace --fit\n",
    .input = TRACE_INPUT,
    .flags = flags,
    .run = run_replay,
};
