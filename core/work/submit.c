/* tonn_submit. On a real backend the launch callback runs now; on emulation it runs in the
 * stream. */
#include <inttypes.h>
#include <stdalign.h>
#include <string.h>

#include "base/structs.h"
#include "text/text.h"
#include "util/numbers.h"
#include "work/internal.h"

#define CALLER "tonn_submit"

enum {
    MOST_USES = 1024,
    MOST_ARGUMENT_BYTES = 1 << 20,
    LABEL_BYTES = 128
};

/* One allocation: this, the copy of the arguments, the views and their modes. */
typedef struct job {
    tonn_device *device;
    int (*kernel)(const tonn_launch *launch);
    tonn_launch launch;
    tonn_view *views;
    uint64_t *modes; /* of each view: TONN_READS and TONN_WRITES */
    char label[LABEL_BYTES];
    tonn_site site;
    int code;
    bool has_thrown;
    alignas(max_align_t) char tail[];
} job;

typedef struct submission {
    job *work; /* NULL once the stream has it */
    tonn_access *accesses;
} submission;

static const char *name_of(const job *work)
{
    return work->label[0] ? work->label : "with no label";
}

static void launch_now(void *argument)
{
    job *work = argument;
    work->code = work->kernel(&work->launch);
}

static void launch_catching(void *argument)
{
    job *work = argument;
    work->has_thrown = !tonn_call_catching(launch_now, work);
}

static void note_overrun(tonn_outcome *outcome, const job *work, tonn_driver_overrun overrun)
{
    tonn_outcome_fail(outcome, TONN_DRIVER_ERROR,
                      "the kernel %s, submitted at %s, wrote outside its use %" PRIu64
                      ": at offset %" PRId64 " of a range of %" PRIu64 " bytes",
                      name_of(work), tonn_name_site(work->device->context, work->site).text,
                      overrun.view, overrun.offset, work->views[overrun.view].bytes);
}

static void run_in_stream(void *argument)
{
    tonn_outcome *outcome = argument;
    job *work = tonn_outcome_call(outcome)->user_data;
    const tonn_driver_link *driver = &work->device->driver;
    tonn_driver_overrun overrun;
    bool is_intact = true;
    if (driver->backend->kernel_run)
        is_intact = driver->backend->kernel_run(driver->device, launch_catching, work, work->views,
                                                work->launch.view_count, &overrun);
    else
        launch_catching(work);
    if (!is_intact)
        note_overrun(outcome, work, overrun);
    else if (work->has_thrown)
        tonn_outcome_fail(outcome, TONN_DRIVER_ERROR, "the kernel %s threw an exception",
                          name_of(work));
    else if (work->code)
        tonn_outcome_fail(outcome, TONN_DRIVER_ERROR, "the kernel %s returned %d", name_of(work),
                          work->code);
    tonn_outcome_end(outcome);
    free(work);
}

static tonn_status queue_work(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    submission *handed = (submission *)operation->details;
    job *work = handed->work;
    const tonn_device *device = operation->stream->device;
    for (size_t i = 0; i < operation->access_count; i++) {
        const tonn_access *access = &operation->accesses[i];
        work->views[i] = (tonn_view){access->start.address, access->start.handle,
                                     access->start.offset, access->bytes};
        work->modes[i] = access->mode;
    }
    work->launch.native_stream = tonn_native_stream(&device->driver, stream);
    work->launch.native_device = tonn_device_handle(device);
    work->launch.native_context = tonn_device_driver_context(device);
    if (backend->flags & TONN_BACKEND_EMULATED) {
        tonn_status status = tonn_operation_queue_call(operation, stream, run_in_stream,
                                                       (tonn_host_call){.user_data = work});
        handed->work = status == TONN_OK ? NULL : work;
        return status;
    }
    if (backend->stream_launch)
        return backend->stream_launch(stream, &(tonn_driver_launch){sizeof(tonn_driver_launch),
                                                                    &work->launch, work->modes,
                                                                    launch_now, work});
    launch_now(work);
    return TONN_OK;
}

/* `*out` is NULL for work that is checked and not run. */
static tonn_status find_kernel(const tonn_device *device, const tonn_work *work,
                               const tonn_kernel **out)
{
    const char *backend = device->entry->plugin->name;
    *out = NULL;
    for (size_t i = work->kernel_count; i-- > 0;) {
        const tonn_kernel *kernel = &work->kernels[i];
        if (!kernel->backend || !kernel->launch)
            return TONN_FAIL(TONN_INVALID_ARGUMENT, CALLER ": kernel %zu has a NULL %s", i,
                             kernel->backend ? "launch" : "backend");
        if (strcmp(kernel->backend, backend) == 0)
            *out = kernel;
    }
    bool is_emulated = tonn_device_is_emulated(device);
    if (*out || (is_emulated && device->context->skips_kernels))
        return TONN_OK;
    return TONN_FAIL(TONN_UNSUPPORTED, "cannot run %.200s on %s: it has no kernel for \"%s\"%s",
                     work->label ? work->label : "the work", device->name, backend,
                     is_emulated ? "; emu.skip_kernels=on checks such work without running it"
                                 : "");
}

static tonn_status check_work(const tonn_work *work)
{
    const char *missing = work->kernel_count && !work->kernels       ? "kernels"
                          : work->use_count && !work->uses           ? "uses"
                          : work->argument_bytes && !work->arguments ? "arguments"
                                                                     : NULL;
    if (missing)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, CALLER ": %s is NULL", missing);
    if (work->use_count > MOST_USES)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, CALLER ": there are %zu uses; the most is %d",
                         work->use_count, MOST_USES);
    if (work->argument_bytes > MOST_ARGUMENT_BYTES)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, CALLER ": the arguments are %s; the most is 1 MiB",
                         TONN_SIZE(work->argument_bytes));
    return TONN_OK;
}

/* Sets `is_remote` if the buffer is on another device. */
static tonn_status take_use(const tonn_device *device, const tonn_use *use, tonn_access *out,
                            bool *is_remote)
{
    if (!use->access || (use->access & ~(uint64_t)(TONN_READS | TONN_WRITES)))
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": a use's access must be TONN_READS, TONN_WRITES or both");
    tonn_buffer_info info = {0};
    tonn_status status =
        use->buffer.id ? tonn_buffer_inspect(device->context, use->buffer, CALLER, &info) : TONN_OK;
    if (status != TONN_OK)
        return status;
    *is_remote |= info.device && info.device != device;
    uint64_t rest = info.bytes - tonn_min(use->offset, info.bytes);
    *out = (tonn_access){.buffer = use->buffer,
                         .offset = use->offset,
                         .bytes = use->bytes ? use->bytes : rest,
                         .mode = use->access};
    return tonn_check_range(out, info.bytes, CALLER);
}

static job *make_job(tonn_stream *stream, const tonn_work *work, const tonn_kernel *kernel,
                     tonn_site site)
{
    size_t argument_room = tonn_round_up(work->argument_bytes, alignof(tonn_view));
    job *made = malloc(sizeof *made + argument_room +
                       work->use_count * (sizeof(tonn_view) + sizeof(uint64_t)));
    if (!made)
        return NULL;
    *made = (job){.device = stream->device,
                  .kernel = kernel ? kernel->launch : NULL,
                  .site = site,
                  .views = (tonn_view *)(void *)(made->tail + argument_room)};
    made->modes = (uint64_t *)(made->views + work->use_count);
    made->launch = (tonn_launch){.struct_size = sizeof made->launch,
                                 .views = made->views,
                                 .view_count = work->use_count,
                                 .arguments = work->argument_bytes ? made->tail : work->arguments,
                                 .device_index = stream->device->index};
    if (work->argument_bytes)
        memcpy(made->tail, work->arguments, work->argument_bytes);
    if (work->label)
        memcpy(made->label, work->label, strnlen(work->label, sizeof made->label - 1));
    return made;
}

static tonn_status refuse_reach(const tonn_operation *operation, const tonn_access *access)
{
    const tonn_device *here = operation->stream->device;
    tonn_context *context = here->context;
    tonn_error_set(CALLER ": the buffer of use %zu is on %s, which %s cannot reach; call "
                          "tonn_peer_enable, or copy it over",
                   (size_t)(access - operation->accesses),
                   tonn_buffer_device(context, access->buffer)->name, here->name);
    return tonn_report_out_of_reach(operation->stream->device, access->buffer, operation->label,
                                    operation->site);
}

static void release_links(void *device)
{
    tonn_peer_release(device);
}

static tonn_status run_with_peers(tonn_operation *operation)
{
    tonn_device *here = operation->stream->device;
    const tonn_access *out_of_reach = NULL;
    tonn_peer_hold(here);
    TONN_UNWIND_GUARD guard = {release_links, here};
    for (size_t i = 0; !out_of_reach && i < operation->access_count; i++) {
        const tonn_device *home = tonn_buffer_device(here->context, operation->accesses[i].buffer);
        if (home && home != here && !tonn_peer_is_enabled(here, home))
            out_of_reach = &operation->accesses[i];
    }
    tonn_status status = out_of_reach || operation->is_refused
                             ? TONN_OK
                             : tonn_operation_run_across(operation, NULL);
    tonn_unwind_guard_dismiss(&guard);
    tonn_peer_release(here);
    return out_of_reach ? refuse_reach(operation, out_of_reach) : status;
}

static void discard(void *argument)
{
    const submission *handed = argument;
    free(handed->work);
    free(handed->accesses);
}

static tonn_status submit(tonn_stream *stream, const tonn_capture *capture, const tonn_work *work,
                          submission *handed)
{
    tonn_access *accesses = handed->accesses;
    tonn_status status = TONN_OK;
    bool is_remote = false;
    for (size_t i = 0; status == TONN_OK && i < work->use_count; i++)
        status = take_use(stream->device, &work->uses[i], &accesses[i], &is_remote);
    if (status != TONN_OK)
        return status;
    if (is_remote && capture->id)
        return tonn_refuse_captured_peer(CALLER);
    tonn_operation operation = {.caller = CALLER,
                                .what = "submit work",
                                .site = handed->work->site,
                                .label = work->label,
                                .stream = stream,
                                .capture = *capture,
                                .accesses = accesses,
                                .access_count = work->use_count,
                                .queue = handed->work->kernel ? queue_work : NULL,
                                .details = handed,
                                .is_kernel = true};
    status = tonn_operation_issue(&operation, is_remote ? run_with_peers : tonn_operation_run);
    /* This is reported only now that the uses are stamped: the callback may have queued some work
     * before it failed. */
    if (status == TONN_OK && handed->work && handed->work->code)
        return TONN_FAIL(TONN_DRIVER_ERROR, "cannot launch the kernel %s on %s: it returned %d",
                         name_of(handed->work), stream->device->name, handed->work->code);
    return status;
}

tonn_status tonn_submit(tonn_stream *stream, const tonn_work *work)
{
    if (!work)
        return TONN_FAIL_NULL("work");
    TONN_SCOPED_PIN pin = {0};
    tonn_capture capture = {0};
    tonn_status status = tonn_stream_pin_capturable(stream, CALLER, &capture, &pin);
    if (status != TONN_OK)
        return status;
    tonn_work known;
    const tonn_kernel *kernel = NULL;
    if ((status = tonn_struct_load(&known, sizeof known, work, CALLER)) != TONN_OK ||
        (status = check_work(&known)) != TONN_OK ||
        (status = find_kernel(stream->device, &known, &kernel)) != TONN_OK)
        return status;
    submission handed = {.work = make_job(stream, &known, kernel, TONN_SITE),
                         .accesses = malloc((known.use_count + 1) * sizeof(tonn_access))};
    TONN_UNWIND_GUARD guard = {discard, &handed};
    status = handed.accesses && handed.work ? submit(stream, &capture, &known, &handed)
                                            : TONN_FAIL_HOST_MEMORY("submitted work");
    tonn_unwind_guard_dismiss(&guard);
    discard(&handed);
    return status;
}
