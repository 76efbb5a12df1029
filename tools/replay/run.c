/* Runs a trace once, on a context of its own. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/progress.h"
#include "internal.h"

enum {
    EVENTS_PER_PROGRESS = 1024
};

typedef struct runner {
    const run_config *config;
    const trace *trace;
    run_result *result;
    tonn_context *context;
    device_map map;
    bool tries_rmm_refusals;
    uint32_t pass_count;
    uint32_t pass;
    tonn_size_text budget; /* for the progress line */
    tonn_buffer *buffers;  /* one for each slot */
    tonn_stream *streams[TRACE_MAX_STREAMS];
    given_budgets given[TRACE_MAX_DEVICES];
    uint64_t calls_before_pass[TRACE_MAX_DEVICES];
} runner;

static bool is_refusal(tonn_status status)
{
    return status == TONN_OVER_BUDGET || status == TONN_OUT_OF_MEMORY;
}

/* A later failure replaces a refusal. It does not replace an error, which probably caused it. */
static bool fail(runner *run, exit_code code, const trace_event *event, const char *error)
{
    run_result *result = run->result;
    if (result->code == EXIT_ERROR)
        return false;
    result->code = code;
    result->pass = run->pass;
    snprintf(result->error, sizeof result->error, "%s", error);
    result->failed = (failed_event){0};
    if (event)
        result->failed = (failed_event){event->line, event->bytes,
                                        trace_device_of(run->trace, event), event->kind, ""};
    if (event && event_label(event))
        snprintf(result->failed.label, sizeof result->failed.label, "%s", event_label(event));
    return false;
}

static bool succeeds_at(runner *run, const trace_event *event, tonn_status status)
{
    return status == TONN_OK ||
           fail(run, is_refusal(status) ? EXIT_DOES_NOT_FIT : EXIT_ERROR, event, tonn_last_error());
}

static bool succeeds(runner *run, tonn_status status)
{
    return succeeds_at(run, NULL, status);
}

static bool open_run_context(runner *run)
{
    const run_config *config = run->config;
    short_text budget = {""};
    if (config->trial_selector)
        budget = short_format("budget=%s=%" PRIu64, config->trial_selector, config->trial_bytes);
    tonn_status status = context_open(&run->context, config->setup->defaults, RECORD_OFF "%s%s",
                                      config->setup->args->overrides, budget.text);
    /* The other options are known to be good, so the budget is below pool.reserve. */
    if (config->trial_selector && status == TONN_BAD_CONFIG)
        return fail(run, EXIT_DOES_NOT_FIT, NULL, tonn_last_error());
    return succeeds(run, status) && (map_devices(config->setup, run->context, &run->map) ||
                                     fail(run, EXIT_ERROR, NULL, run->map.error));
}

static bool read_stats(runner *run, size_t device, tonn_stats *out)
{
    out->struct_size = sizeof *out;
    return succeeds(run, tonn_device_stats(run->map.devices[device], out));
}

static bool open_devices(runner *run)
{
    const trace *played = run->trace;
    for (size_t i = 0; i < played->device_count; i++)
        if (!succeeds(run, given_budgets_read(run->map.devices[i], &run->given[i])))
            return false;
    for (size_t i = 0; i < played->stream_count; i++) {
        tonn_device *device = run->map.devices[played->stream_devices[i]];
        if (!succeeds(run, tonn_stream_create(device, &run->streams[i])))
            return false;
    }
    return true;
}

static tonn_status allocate_with_extras(runner *run, const trace_event *event, tonn_buffer *out)
{
    tonn_stream *stream = run->streams[event->target];
    const trace_extras *extras = event->extras;
    tonn_alloc_options options = {.struct_size = sizeof options,
                                  .label = extras->label,
                                  .alignment = extras->alignment_bytes,
                                  .budget = extras->budget,
                                  .kind = extras->is_managed ? TONN_MEMORY_MANAGED : 0,
                                  .dedicated = extras->is_dedicated};
    tonn_status status = tonn_alloc_with(stream, tonn_min(event->bytes, SIZE_MAX), &options, out);
    if (status != TONN_UNSUPPORTED || !options.dedicated || !run->trace->is_recording)
        return status;
    /* The recorded driver allowed a larger alignment than this one. The size is the same. */
    options.alignment = 0;
    return tonn_alloc_with(stream, tonn_min(event->bytes, SIZE_MAX), &options, out);
}

static inline tonn_status allocate(runner *run, const trace_event *event, tonn_buffer *out)
{
    return event->extras
               ? allocate_with_extras(run, event, out)
               : tonn_alloc(run->streams[event->target], tonn_min(event->bytes, SIZE_MAX), out);
}

static bool observe_event(runner *run, const trace_event *event, tonn_buffer got)
{
    tonn_stats stats;
    tonn_buffer_info info = {.struct_size = sizeof info};
    if (!read_stats(run, trace_device_of(run->trace, event), &stats) ||
        !succeeds(run, tonn_buffer_describe(run->context, got, &info)))
        return false;
    event_sample sample = {stats.reserved_bytes, info.memory, info.offset};
    const char *error = run->config->observe(run->config->observer, &sample);
    return !error || fail(run, EXIT_ERROR, event, error);
}

/* Any error means that it was not served, as the size may be one that no allocator takes. */
static tonn_status play_rmm_refusal(runner *run, const trace_event *event, tonn_buffer *out)
{
    if (run->tries_rmm_refusals && allocate(run, event, out) == TONN_OK)
        run->result->rmm_served_count++;
    return TONN_OK;
}

/* Returns whether to go on. */
static bool play_event(runner *run, const trace_event *event)
{
    tonn_buffer tried = {0};
    tonn_status status;
    if (event->kind == TRACE_ALLOCATE)
        status = allocate(run, event, &run->buffers[event->slot]);
    else if (event->kind == TRACE_FREE)
        status = tonn_free(run->streams[event->target], run->buffers[event->slot]);
    else if (event->kind == TRACE_REFUSED)
        status = (run->trace->is_rmm_log ? play_rmm_refusal : allocate)(run, event, &tried);
    else if (event->kind == TRACE_RELEASE && run->pass > 1)
        status = TONN_OK; /* the pool would have kept that memory for a repeat */
    else
        status = call_device(run->map.devices[event->target], &run->given[event->target], event);
    /* The recorded program went on after such a refusal, but a trial budget has failed. */
    bool goes_on =
        succeeds_at(run, event, status) ||
        (event->kind == TRACE_REFUSED && is_refusal(status) && !run->config->trial_selector);
    if (run->config->observe &&
        !observe_event(run, event,
                       event->kind == TRACE_ALLOCATE ? run->buffers[event->slot] : tried))
        return false;
    return tried.id ? succeeds_at(run, event, tonn_free(run->streams[event->target], tried))
                    : goes_on;
}

static bool play_events(runner *run)
{
    const event_list *events = &run->trace->events;
    event_cursor cursor = event_cursor_open(events);
    bool going = true;
    const trace_event *event;
    for (uint64_t done = 0; going && (event = event_next(&cursor)); done++) {
        if (done % EVENTS_PER_PROGRESS == 0)
            progress_show("replaying in %s: pass %" PRIu32 " of %" PRIu32 ", %d%%",
                          run->budget.text, run->pass, run->pass_count,
                          (int)(100 * done / events->count));
        going = play_event(run, event);
    }
    spool_cursor_close(&cursor.records);
    return cursor.records.error ? fail(run, EXIT_ERROR, NULL, cursor.records.error) : going;
}

static bool reset_for_next_pass(runner *run)
{
    const trace *played = run->trace;
    for (size_t i = 0; i < played->leftover_count; i++) {
        const trace_block *block = &played->leftovers[i];
        if (!succeeds(run, tonn_free(run->streams[block->stream], run->buffers[block->slot])))
            return false;
    }
    for (size_t i = 0; i < played->stream_count; i++)
        if (!succeeds(run, tonn_stream_sync(run->streams[i])))
            return false;
    for (size_t i = 0; i < played->device_count; i++)
        if (!succeeds(run, given_budgets_restore(run->map.devices[i], &run->given[i])))
            return false;
    return true;
}

static bool play_pass(runner *run)
{
    if (++run->pass > 1 && !reset_for_next_pass(run))
        return false;
    for (size_t i = 0; i < run->trace->device_count; i++) {
        tonn_stats stats;
        if (!read_stats(run, i, &stats))
            return false;
        run->calls_before_pass[i] = stats.driver_call_count;
        if (i == run->map.reported)
            run->budget = tonn_format_size(stats.budget_bytes);
    }
    return play_events(run);
}

static void fill_result(runner *run)
{
    run_result *result = run->result;
    result->device = run->map.reported;
    if (result->failed.line) {
        result->failed_selector = device_selector(run->map.devices[result->failed.device]);
        if (!run->config->setup->request.device)
            result->device = result->failed.device;
    }
    result->selector = device_selector(run->map.devices[result->device]);
    read_stats(run, result->device, &result->stats);
    tonn_device_info info = describe_device(run->map.devices[result->device]);
    snprintf(result->device_name, sizeof result->device_name, "%s", info.name ? info.name : "");
    result->total_bytes = info.total_bytes;
    result->remaps = info.page_bytes > 0;
    result->last_pass_driver_calls =
        result->stats.driver_call_count - run->calls_before_pass[result->device];
}

static void run_once(const run_config *config, bool tries_rmm_refusals, run_result *out)
{
    *out = (run_result){0};
    runner run = {.config = config,
                  .trace = &config->setup->trace,
                  .result = out,
                  .tries_rmm_refusals = tries_rmm_refusals,
                  .pass_count = tries_rmm_refusals ? 1 : config->setup->request.passes};
    run.buffers = or_exit(calloc(run.trace->slot_count + 1, sizeof *run.buffers));
    if (open_run_context(&run)) {
        bool going = open_devices(&run);
        while (going && run.pass < run.pass_count)
            going = play_pass(&run);
        out->reached_end = going;
        fill_result(&run);
    }
    succeeds(&run, tonn_close(run.context));
    for (size_t i = 0; i < run.trace->device_count; i++)
        free(run.given[i].items);
    free(run.buffers);
}

/* Trying the requests that RMM refused would grow the pool past what the program held, so they get
 * a separate run. It comes first, so that record=FILE ends up with the run that is reported. */
void run_trace(const run_config *config, run_result *out)
{
    const replay_setup *setup = config->setup;
    run_result trial = {0};
    if (setup->trace.rmm_refusals.count && !setup->request.fit)
        run_once(&(run_config){.setup = setup}, true, &trial);
    run_once(config, false, out);
    out->tried_rmm_refusals = trial.reached_end;
    out->rmm_served_count = trial.rmm_served_count;
}
