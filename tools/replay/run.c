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
    uint32_t *slot_arenas; /* NULL unless a run with arenas is observed */
    arena_table arenas;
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
    const char *label = event ? event_label(event) : NULL;
    if (event && event->kind >= TRACE_CREATE_ARENA)
        label = arena_table_describe(&run->arenas, event->arena).label;
    if (label)
        snprintf(result->failed.label, sizeof result->failed.label, "%s", label);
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

/* The library takes a larger size for a mistake, and not for a request that it must refuse. */
static size_t to_size(uint64_t bytes)
{
    return tonn_min(bytes, PTRDIFF_MAX);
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
                                  .dedicated = extras->is_dedicated,
                                  .max_bytes = to_size(extras->max_bytes),
                                  .shareable = extras->is_shareable,
                                  .may_move = 1};
    tonn_status status = tonn_alloc_with(stream, to_size(event->bytes), &options, out);
    if (status != TONN_UNSUPPORTED || !run->trace->is_recording)
        return status;
    /* The recorded driver allowed a larger alignment than this one, or could share memory. The size
     * is the same, since a growing buffer has pages of its own too. */
    options.alignment = 0;
    options.max_bytes = options.shareable ? to_size(event->bytes) : options.max_bytes;
    options.shareable = 0;
    return tonn_alloc_with(stream, to_size(event->bytes), &options, out);
}

static inline tonn_status allocate(runner *run, const trace_event *event, tonn_buffer *out)
{
    tonn_stream *stream = run->streams[event->target];
    tonn_status status =
        run->trace->arena_count ? arena_table_choose(&run->arenas, stream, event) : TONN_OK;
    if (status != TONN_OK)
        return status;
    return event->extras ? allocate_with_extras(run, event, out)
                         : tonn_alloc(stream, to_size(event->bytes), out);
}

static tonn_status resize(runner *run, const trace_event *event, uint64_t bytes)
{
    return tonn_buffer_resize(run->streams[event->target], run->buffers[event->slot],
                              to_size(bytes));
}

/* Completes the sample with the place of a buffer, which may be the zero one. */
static bool observe(runner *run, const trace_event *event, event_sample sample, tonn_buffer buffer)
{
    tonn_stats stats;
    tonn_buffer_info info = {.struct_size = sizeof info};
    if (!read_stats(run, trace_device_of(run->trace, event), &stats) ||
        !succeeds(run, tonn_buffer_describe(run->context, buffer, &info)))
        return false;
    sample.reserved_bytes = stats.reserved_bytes;
    sample.memory = info.memory;
    sample.offset = info.offset;
    const char *error = run->config->observe(run->config->observer, &sample);
    return !error || fail(run, EXIT_ERROR, event, error);
}

static bool observe_moves(runner *run, const trace_event *event)
{
    if (!run->slot_arenas || arena_table_describe(&run->arenas, event->arena).keeps_addresses)
        return true;
    for (uint32_t slot = 0; slot < run->trace->slot_count; slot++)
        if (run->slot_arenas[slot] == event->arena &&
            !observe(run, event, (event_sample){.kind = SAMPLE_MOVE, .subject = slot},
                     run->buffers[slot]))
            return false;
    return true;
}

static bool observe_event(runner *run, const trace_event *event, bool is_served, tonn_buffer tried)
{
    if (run->slot_arenas && event->kind <= TRACE_FREE)
        run->slot_arenas[event->slot] = event->arena;
    if (is_served && event->kind >= TRACE_RESUME && !observe_moves(run, event))
        return false;
    bool has_slot = event->kind == TRACE_ALLOCATE || event->kind == TRACE_RESIZE ||
                    event->kind == TRACE_REFUSED_RESIZE;
    return observe(run, event, (event_sample){.is_served = is_served},
                   has_slot ? run->buffers[event->slot] : tried);
}

/* What it takes to undo a request that the recorded program was refused. */
typedef struct attempt {
    tonn_buffer buffer;
    uint64_t old_bytes; /* of a buffer that is resized */
} attempt;

/* Any error means that it was not served, as the size may be one that no allocator takes. */
static tonn_status play_rmm_refusal(runner *run, const trace_event *event, tonn_buffer *out)
{
    if (run->tries_rmm_refusals && allocate(run, event, out) == TONN_OK)
        run->result->rmm_served_count++;
    return TONN_OK;
}

static tonn_status play_resize_refusal(runner *run, const trace_event *event, attempt *tried)
{
    tonn_buffer_info info = {.struct_size = sizeof info};
    tonn_status status = tonn_buffer_describe(run->context, run->buffers[event->slot], &info);
    tried->old_bytes = info.bytes;
    return status == TONN_OK ? resize(run, event, event->bytes) : status;
}

static inline tonn_status make_call(runner *run, const trace_event *event, attempt *tried)
{
    if (event->kind == TRACE_ALLOCATE)
        return allocate(run, event, &run->buffers[event->slot]);
    if (event->kind == TRACE_FREE)
        return tonn_free(run->streams[event->target], run->buffers[event->slot]);
    if (event->kind == TRACE_REFUSED)
        return (run->trace->is_rmm_log ? play_rmm_refusal : allocate)(run, event, &tried->buffer);
    if (event->kind == TRACE_RESIZE)
        return resize(run, event, event->bytes);
    if (event->kind == TRACE_REFUSED_RESIZE)
        return play_resize_refusal(run, event, tried);
    if (event->kind == TRACE_RELEASE && run->pass > 1)
        return TONN_OK; /* the pool would have kept that memory for a repeat */
    tonn_device *device = run->map.devices[event->target];
    return event->kind >= TRACE_CREATE_ARENA
               ? arena_table_call(&run->arenas, device, event)
               : call_device(device, &run->given[event->target], event);
}

static tonn_status undo(runner *run, const trace_event *event, const attempt *tried)
{
    if (event->kind == TRACE_REFUSED)
        return tonn_free(run->streams[event->target], tried->buffer);
    return event->kind == TRACE_REFUSED_RESIZE ? resize(run, event, tried->old_bytes)
                                               : arena_table_pause(&run->arenas, event->arena);
}

/* The recorded library had paused all that could help before it refused. So only a larger limit can
 * change that, and then only if the offered arenas hold what is missing. */
static bool could_serve_now(runner *run, size_t device, uint64_t bytes, uint64_t offered_bytes)
{
    const trace_device *recorded = &run->trace->devices[device];
    tonn_stats stats;
    return read_stats(run, device, &stats) &&
           stats.budget_bytes > tonn_min(recorded->total_bytes, recorded->budget_bytes) &&
           bytes <= tonn_sub_or_zero(stats.budget_bytes + offered_bytes, stats.live_bytes);
}

/* After a refusal, pauses the arena that was offered first. Returns whether to try again. */
static bool yield_for(runner *run, const trace_event *event, const attempt *tried)
{
    size_t device = trace_device_of(run->trace, event);
    uint64_t offered_bytes, bytes = tonn_sub_or_zero(event->bytes, tried->old_bytes);
    uint32_t arena = arena_table_find_offered(&run->arenas, device, &offered_bytes);
    if (!arena || describe_device(run->map.devices[device]).unified_memory ||
        (is_recorded_refusal(event->kind) && !could_serve_now(run, device, bytes, offered_bytes)) ||
        !succeeds_at(run, event, arena_table_pause(&run->arenas, arena)))
        return false;
    run->result->yield_count++;
    return !run->config->observe ||
           observe(run, event, (event_sample){.kind = SAMPLE_YIELD, .subject = arena},
                   (tonn_buffer){0});
}

/* Returns whether to go on. */
static bool play_event(runner *run, const trace_event *event)
{
    attempt tried = {0};
    tonn_status status;
    do
        status = make_call(run, event, &tried);
    while (is_refusal(status) && yield_for(run, event, &tried));
    bool was_refused = is_recorded_refusal(event->kind);
    bool is_served = event->kind == TRACE_REFUSED ? tried.buffer.id != 0 : status == TONN_OK;
    /* The recorded program went on after such a refusal, but a trial budget has failed. */
    bool goes_on = succeeds_at(run, event, status) ||
                   (was_refused && is_refusal(status) && !run->config->trial_selector);
    if (run->config->observe && !observe_event(run, event, is_served, tried.buffer))
        return false;
    return was_refused && is_served ? succeeds_at(run, event, undo(run, event, &tried)) : goes_on;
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
    if (!succeeds(run, arena_table_reset(&run->arenas)))
        return false;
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
    if (config->observe && run.trace->arena_count)
        run.slot_arenas = or_exit(calloc(run.trace->slot_count + 1, sizeof *run.slot_arenas));
    arena_table_init(&run.arenas, run.trace);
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
    free(run.arenas.items);
    free(run.slot_arenas);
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
