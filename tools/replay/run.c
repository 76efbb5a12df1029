/* One run of a trace. */
#include "run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "../output.h"

#define GIB (UINT64_C(1) << 30)

enum {
    EVENTS_PER_PROGRESS = 1024
};

typedef struct runner {
    const run_plan *plan;
    run_result *result;
    tonn_context *context;
    tonn_device *device;
    tonn_buffer *buffers; /* one for each block; zero unless it is live */
    tonn_stream *streams[TRACE_MOST_STREAMS];
} runner;

static bool fail(runner *run, exit_code code, const char *trouble)
{
    if (run->result->code == EXIT_OK) {
        run->result->code = code;
        snprintf(run->result->trouble, sizeof run->result->trouble, "%s", trouble);
    }
    return false;
}

static bool succeeds(runner *run, tonn_status status)
{
    bool is_refusal = status == TONN_OVER_BUDGET || status == TONN_OUT_OF_MEMORY;
    return status == TONN_OK ||
           fail(run, is_refusal ? EXIT_DOES_NOT_FIT : EXIT_TROUBLE, tonn_last_error());
}

/* Roomy enough that the emulated device's size is not what a replay measures. */
static uint64_t emulated_gib(uint64_t peak_live_bytes)
{
    const uint64_t least = 80;
    const uint64_t most = 16384;
    uint64_t gib = peak_live_bytes / (GIB / 4) + 1;
    return gib < least ? least : gib > most ? most : gib;
}

static bool open_context(runner *run)
{
    const run_plan *plan = run->plan;
    char defaults[64];
    snprintf(defaults, sizeof defaults, "backend=emu;emu.devices=%" PRIu64 "GiB",
             emulated_gib(plan->trace->peak_live_bytes));
    tonn_open_options options = {sizeof options, defaults, plan->asked->overrides};
    char *with_budget = NULL;
    if (plan->trial_selector) {
        if (asprintf(&with_budget, "%sbudget=%s=%" PRIu64,
                     options.overrides ? options.overrides : "", plan->trial_selector,
                     plan->trial_bytes) < 0)
            return fail(run, EXIT_TROUBLE, "the host has no memory left");
        options.overrides = with_budget;
    }
    tonn_status status = tonn_open_with(&options, &run->context);
    free(with_budget);
    /* The other options are known to be good, so the budget is below pool.reserve. */
    if (plan->trial_selector && status == TONN_BAD_CONFIG)
        return fail(run, EXIT_DOES_NOT_FIT, tonn_last_error());
    return succeeds(run, status);
}

static bool choose_device(runner *run)
{
    const char *selector = run->plan->asked->device;
    run->device = tonn_device_at(run->context, 0);
    if (!run->device)
        return fail(run, EXIT_TROUBLE,
                    "there is no device to replay on: tonnage info says why, and -o backend=emu "
                    "emulates one");
    if (selector && !succeeds(run, tonn_device_find(run->context, selector, &run->device)))
        return false;
    tonn_device_info info = {.struct_size = sizeof info};
    if (!succeeds(run, tonn_device_describe(run->device, &info)))
        return false;
    run_result *result = run->result;
    result->remaps = info.page_bytes > 0;
    snprintf(result->selector, sizeof result->selector, "%s:%" PRIu32, info.backend,
             info.native_ordinal);
    snprintf(result->device_name, sizeof result->device_name, "%s", info.name ? info.name : "");
    return true;
}

static void show_progress(const runner *run, size_t events_done)
{
    const run_plan *plan = run->plan;
    progress_show(plan->progress, "replaying in %s: pass %" PRIu32 " of %" PRIu32 ", %d%%",
                  format_size(run->result->stats.budget_bytes).text, run->result->pass,
                  plan->asked->passes,
                  (int)(UINT64_C(100) * events_done / plan->trace->event_count));
}

static tonn_status free_block(runner *run, const trace_event *event)
{
    tonn_buffer buffer = run->buffers[event->block];
    run->buffers[event->block] = (tonn_buffer){0};
    return tonn_free(run->streams[event->stream], buffer);
}

static tonn_status allocate_block(runner *run, const trace_event *event)
{
    size_t bytes = event->bytes < SIZE_MAX ? (size_t)event->bytes : SIZE_MAX;
    return tonn_alloc(run->streams[event->stream], bytes, &run->buffers[event->block]);
}

static bool play_events(runner *run)
{
    const trace *played = run->plan->trace;
    for (size_t i = 0; i < played->event_count; i++) {
        const trace_event *event = &played->events[i];
        if (i % EVENTS_PER_PROGRESS == 0)
            show_progress(run, i);
        if (!succeeds(run, event->is_free ? free_block(run, event) : allocate_block(run, event))) {
            run->result->line = event->line;
            return false;
        }
    }
    return true;
}

static bool free_leftovers(runner *run)
{
    const trace *played = run->plan->trace;
    for (size_t i = 0; i < played->event_count; i++) {
        const trace_event *event = &played->events[i];
        if (run->buffers[event->block].id && !succeeds(run, free_block(run, event)))
            return false;
    }
    for (size_t i = 0; i < played->stream_count; i++)
        if (!succeeds(run, tonn_stream_sync(run->streams[i])))
            return false;
    return true;
}

static bool read_stats(runner *run)
{
    run->result->stats.struct_size = sizeof run->result->stats;
    return succeeds(run, tonn_device_stats(run->device, &run->result->stats));
}

static bool play_pass(runner *run)
{
    run_result *result = run->result;
    if ((++result->pass > 1 && !free_leftovers(run)) || !read_stats(run))
        return false;
    uint64_t calls_before = result->stats.driver_call_count;
    bool played = play_events(run);
    if (!read_stats(run))
        return false;
    result->last_pass_driver_calls = result->stats.driver_call_count - calls_before;
    return played;
}

void run_trace(const run_plan *plan, run_result *out)
{
    *out = (run_result){0};
    runner run = {.plan = plan, .result = out};
    run.buffers = calloc(plan->trace->block_count, sizeof *run.buffers);
    bool going = run.buffers || fail(&run, EXIT_TROUBLE, "the host has no memory left");
    going = going && open_context(&run) && choose_device(&run) && read_stats(&run);
    for (size_t i = 0; going && i < plan->trace->stream_count; i++)
        going = succeeds(&run, tonn_stream_create(run.device, &run.streams[i]));
    while (going && out->pass < plan->asked->passes)
        going = play_pass(&run);
    succeeds(&run, tonn_close(run.context));
    free(run.buffers);
}
