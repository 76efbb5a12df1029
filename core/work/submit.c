/* tonn_submit. On a real backend the launch callback runs now; on emulation it runs in the
 * stream. */
#include <string.h>

#include "base/structs.h"
#include "text/text.h"
#include "util/numbers.h"
#include "work/internal.h"

#define CALLER "tonn_submit"

enum {
    MOST_USES = 1024,
    MOST_ARGUMENT_BYTES = 1 << 20,
    MOST_ARGUMENT_ALIGNMENT = 4096,
    LABEL_BYTES = 128
};

/* One allocation: this, the views, their modes and the copy of the arguments. */
typedef struct job {
    tonn_device *device;
    int (*kernel)(const tonn_launch *launch);
    tonn_launch launch;
    uint64_t *modes; /* of each view: TONN_READS and TONN_WRITES; 0 for an input that may change */
    char label[LABEL_BYTES];
    tonn_site site;
    int code;
    bool has_thrown;
    size_t changed_input; /* the index of its use, plus 1; or 0 */
    tonn_view views[];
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

static void launch_guarding_inputs(void *argument)
{
    job *work = argument;
    uint64_t hashes[MOST_USES];
    const size_t count = work->launch.view_count;
    for (size_t i = 0; i < count; i++)
        hashes[i] = tonn_input_hash(&work->launch, work->modes, i);
    launch_catching(work);
    for (size_t i = 0; i < count && !work->changed_input; i++)
        if (hashes[i] != tonn_input_hash(&work->launch, work->modes, i))
            work->changed_input = i + 1;
}

static void run_in_stream(void *argument)
{
    tonn_outcome *outcome = argument;
    job *work = tonn_outcome_call(outcome)->user_data;
    const tonn_cpu_kernel kernel = {.device = work->device,
                                    .name = name_of(work),
                                    .site = work->site,
                                    .function = work->device->guards_inputs ? launch_guarding_inputs
                                                                            : launch_catching,
                                    .user_data = work,
                                    .views = work->views,
                                    .view_count = work->launch.view_count};
    const bool is_intact = tonn_kernel_emulate(&kernel, outcome);
    if (is_intact && work->has_thrown)
        tonn_outcome_fail(outcome, TONN_DRIVER_ERROR, "the kernel %s threw an exception",
                          name_of(work));
    else if (is_intact && work->code)
        tonn_outcome_fail(outcome, TONN_DRIVER_ERROR, "the kernel %s returned %d", name_of(work),
                          work->code);
    else if (is_intact && work->changed_input)
        tonn_outcome_fail(outcome, TONN_DRIVER_ERROR,
                          "the kernel %s, submitted at %s, changed its use %zu, which it declared "
                          "as only read; add TONN_WRITES",
                          name_of(work), tonn_name_site(work->device->context, work->site).text,
                          work->changed_input - 1);
    tonn_outcome_end(outcome);
    free(work);
}

static tonn_status queue_work(const tonn_operation *operation, const tonn_backend *backend,
                              tonn_driver_stream *stream)
{
    submission *handed = (submission *)operation->details;
    job *work = handed->work;
    const tonn_device *device = operation->stream->device;
    for (size_t i = 0; i < operation->access_count; i++)
        work->views[i] = tonn_view_of(&operation->accesses[i]);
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

static tonn_status take_use(const tonn_device *device, const tonn_use *use, tonn_access *out)
{
    if (!use->access || (use->access & ~(uint64_t)(TONN_READS | TONN_WRITES)))
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         CALLER ": a use's access must be TONN_READS, TONN_WRITES or both");
    return tonn_kernel_take_use(device, use, CALLER, out);
}

/* Their type is not known, so the copy of the arguments is aligned as well as the original is. */
static size_t alignment_of(const tonn_work *work)
{
    const uintptr_t bits = (uintptr_t)work->arguments | MOST_ARGUMENT_ALIGNMENT;
    return work->argument_bytes ? bits & -bits : 1;
}

static job *make_job(tonn_stream *stream, const tonn_work *work, const tonn_kernel *kernel,
                     tonn_site site)
{
    const size_t alignment = alignment_of(work);
    job *made = malloc(sizeof *made + work->use_count * (sizeof(tonn_view) + sizeof(uint64_t)) +
                       alignment - 1 + work->argument_bytes);
    if (!made)
        return NULL;
    *made = (job){.device = stream->device, .kernel = kernel ? kernel->launch : NULL, .site = site};
    made->modes = (uint64_t *)(made->views + work->use_count);
    char *copy = (char *)(made->modes + work->use_count);
    copy += -(uintptr_t)copy & (alignment - 1);
    made->launch = (tonn_launch){.struct_size = sizeof made->launch,
                                 .views = made->views,
                                 .view_count = work->use_count,
                                 .arguments = work->argument_bytes ? copy : work->arguments,
                                 .device_index = stream->device->index};
    if (work->argument_bytes)
        memcpy(copy, work->arguments, work->argument_bytes);
    if (work->label)
        memcpy(made->label, work->label, strnlen(work->label, sizeof made->label - 1));
    return made;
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
    for (size_t i = 0; status == TONN_OK && i < work->use_count; i++)
        status = take_use(stream->device, &work->uses[i], &accesses[i]);
    if (status != TONN_OK)
        return status;
    for (size_t i = 0; i < work->use_count; i++) {
        const bool may_change =
            stream->device->guards_inputs && accesses[i].mode == TONN_READS &&
            !tonn_input_is_fixed(stream->device->context, accesses[i].buffer, CALLER);
        handed->work->modes[i] = may_change ? 0 : accesses[i].mode;
    }
    tonn_operation operation = {.caller = CALLER,
                                .what = "submit work",
                                .site = handed->work->site,
                                .label = work->label,
                                .stream = stream,
                                .capture = *capture,
                                .accesses = accesses,
                                .access_count = work->use_count,
                                .queue = handed->work->kernel ? queue_work : NULL,
                                .details = handed};
    status = tonn_kernel_issue(&operation);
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
