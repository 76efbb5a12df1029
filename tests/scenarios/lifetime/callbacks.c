/* Callbacks that throw, or whose thread is cancelled. A lock left held shows as a hang, and a leak
 * shows under LeakSanitizer. */
#include <pthread.h>

#include "support/fixture.h"
#include "support/hold.h"
#include "support/pattern.h"
#include "support/throwing.h"
#include "tensor/dlpack_abi.h"
#include "unwinding.h"

#define BYTES (4 * MIB)

typedef struct submission {
    tonn_stream *stream;
    tonn_kernel kernel;
    tonn_use use;
    tonn_status status;
} submission;

static void submit(void *argument)
{
    submission *self = argument;
    self->status = tonn_submit(self->stream, &(tonn_work){.struct_size = sizeof(tonn_work),
                                                          .label = "thrower",
                                                          .kernels = &self->kernel,
                                                          .kernel_count = 1,
                                                          .uses = &self->use,
                                                          .use_count = 1});
}

static int launch_and_unwind(const tonn_launch *launch)
{
    (void)launch;
    unwind();
    return 0;
}

/* The held stream stands for work that the callback queued. The budget has room for one buffer, so
 * the next allocation reuses the same memory. */
static void check_launch_unwinds(const fixture *f, tonn_stream *runner, tonn_stream *owner)
{
    if (f->info.type == TONN_DEVICE_EMULATED)
        case_skip("an emulated kernel does not run on the caller's thread");
    tonn_buffer buffer = new_painted_buffer(owner, BYTES, 1);
    CHECK_OK(tonn_stream_sync(owner));
    hold *held = can(runner, TONN_CAN_DEFER) ? hold_stream(runner) : NULL;
    check_unwinds(submit, &(submission){.stream = runner,
                                        .kernel = {f->info.backend, launch_and_unwind},
                                        .use = {buffer, TONN_WRITES, 0, 0}});
    CHECK_OK(tonn_free(owner, buffer));
    buffer = new_buffer(owner, BYTES);
    if (held)
        check_ordered_after(owner, held);
    CHECK_OK(tonn_free(owner, buffer));
    check_usable(runner);
    CHECK_OK(tonn_stream_destroy(runner));
}

static void launch_unwinds_at_home(void)
{
    fixture f = open_target("budget=4MiB");
    tonn_stream *lent;
    void *native;
    check_launch_unwinds(&f, new_stream(f.device), f.stream);
    CHECK_OK(tonn_stream_native(new_stream(f.device), &native));
    CHECK_OK(tonn_stream_lend(f.device, native, 0, &lent));
    check_launch_unwinds(&f, lent, f.stream);
}

CASE(callbacks, launch_that_unwinds_counts_as_submitted)
{
    for_each_unwinding(launch_unwinds_at_home);
}

static void launch_unwinds_on_other_device(void)
{
    fixture f = open_target("budget=4MiB");
    tonn_device *there = second_device(&f);
    if (tonn_peer_enable(f.device, there) == TONN_UNSUPPORTED)
        case_skip("the devices have no peer access");
    check_launch_unwinds(&f, new_stream(f.device), default_stream(there));
    CHECK_OK(tonn_peer_disable(f.device, there));
}

CASE(callbacks, launch_that_unwinds_on_a_peers_buffer_counts_there_too)
{
    for_each_unwinding(launch_unwinds_on_other_device);
}

static void throw_from_host_function(void *unused)
{
    (void)unused;
    throw_exception();
}

static void count_uncaught(void *count)
{
    *(int *)count = uncaught_exception_count();
}

static void check_discarded(tonn_stream *stream, const char *words)
{
    int *uncaught = case_memory(sizeof *uncaught);
    CHECK_OK(tonn_stream_call(stream, count_uncaught, uncaught));
    CHECK_FAILS(tonn_stream_sync(stream), TONN_DRIVER_ERROR);
    CHECK_SAYS(words);
    CHECK(*uncaught == 0 && live_exception_count() == 0);
    check_usable(stream);
}

CASE(callbacks, exception_from_a_host_function_is_reported_by_the_sync)
{
    fixture f = open_target("");
    CHECK_OK(tonn_stream_call(f.stream, throw_from_host_function, NULL));
    check_discarded(f.stream, "a host function threw an exception");
}

static int throw_from_kernel(const tonn_launch *launch)
{
    (void)launch;
    throw_exception();
    return 0;
}

CASE(callbacks, exception_from_an_emulated_kernel_is_reported_and_its_guard_lifted)
{
    fixture f = open_fixture("backend=emu;emu.hostile=on");
    tonn_buffer buffer = new_buffer(f.stream, KIB),
                neighbour = new_painted_buffer(f.stream, KIB, 1);
    submission work = {.stream = f.stream,
                       .kernel = {"emu", throw_from_kernel},
                       .use = {buffer, TONN_WRITES, 0, 0}};
    submit(&work);
    CHECK_OK(work.status);
    check_discarded(f.stream, "the kernel thrower threw an exception");
    check_painted(f.stream, neighbour, KIB, 1);
}

typedef struct product {
    struct DLManagedTensor managed;
    int64_t length;
    char bytes[256];
    unsigned delete_count;
    void (*leave)(void);
    tonn_stream *stream;
    tonn_tensor tensor;
} product;

static void delete_and_leave(struct DLManagedTensor *managed)
{
    product *self = managed->owner;
    self->delete_count++;
    self->leave();
}

static product *new_import(tonn_stream *stream, void (*leave)(void))
{
    product *self = case_memory(sizeof *self);
    *self = (product){.managed = {.tensor = {.data = self->bytes,
                                             .device_type = TONN_DL_CPU,
                                             .rank = 1,
                                             .type_code = TONN_DL_UINT,
                                             .type_bits = 8,
                                             .type_lanes = 1,
                                             .shape = &self->length},
                                  .owner = self,
                                  .deleter = delete_and_leave},
                      .length = sizeof self->bytes,
                      .leave = leave,
                      .stream = stream,
                      .tensor.struct_size = sizeof self->tensor};
    CHECK_OK(
        tonn_dlpack_import_legacy(tonn_stream_device(stream), &self->managed, 0, &self->tensor));
    return self;
}

static void free_import(void *argument)
{
    const product *self = argument;
    (void)tonn_free(self->stream, self->tensor.buffer);
}

static void deleter_unwinds_a_free(void)
{
    fixture f = open_fixture("backend=emu");
    product *imported = new_import(f.stream, unwind);
    check_unwinds(free_import, imported);
    CHECK_FAILS(tonn_free(f.stream, imported->tensor.buffer), TONN_STALE_HANDLE);
    CHECK_EQ(imported->delete_count, 1);
    check_usable(f.stream);
}

CASE(callbacks, deleter_that_unwinds_a_free_leaves_the_buffer_freed)
{
    for_each_unwinding(deleter_unwinds_a_free);
}

CASE(callbacks, exception_from_a_deleter_stops_neither_a_close_nor_the_end_of_an_export)
{
    tonn_context *context;
    struct DLManagedTensor *exported;
    CHECK_OK(tonn_open("environment=off;backend=emu", &context));
    tonn_stream *stream = default_stream(tonn_device_at(context, 0));
    product *imports[3];
    for (size_t i = 0; i < COUNT(imports); i++)
        imports[i] = new_import(stream, throw_exception);
    CHECK_OK(tonn_dlpack_export_legacy(stream, &imports[0]->tensor, 0, &exported));
    CHECK_OK(tonn_free(stream, imports[0]->tensor.buffer));
    exported->deleter(exported);
    CHECK_OK(tonn_close(context));
    for (size_t i = 0; i < COUNT(imports); i++)
        CHECK_EQ(imports[i]->delete_count, 1);
}

static void reclaim_and_unwind(const tonn_pressure *pressure, void *unused)
{
    (void)pressure;
    (void)unused;
    unwind();
}

static void free_buffer(const tonn_pressure *pressure, void *buffer)
{
    CHECK_OK(tonn_free(default_stream(pressure->device), *(tonn_buffer *)buffer));
}

typedef struct request {
    tonn_stream *stream;
    tonn_alloc_options options;
} request;

static void allocate(void *argument)
{
    const request *self = argument;
    tonn_buffer buffer;
    (void)tonn_alloc_with(self->stream, BYTES, &self->options, &buffer);
}

static void reclaim_unwinds(void)
{
    for (uint64_t timeout_ms = 0; timeout_ms < 2; timeout_ms++) {
        fixture f = open_target("budget=4MiB;budget.named=job=4MiB");
        tonn_buffer held = new_buffer(f.stream, BYTES);
        CHECK_OK(tonn_reclaim_add(f.device, 0, reclaim_and_unwind, NULL));
        check_unwinds(allocate, &(request){f.stream,
                                           {.struct_size = sizeof(tonn_alloc_options),
                                            .budget = "job",
                                            .timeout_ms = timeout_ms}});
        CHECK_EQ(stats_of(f.device).waiting_count, 0);
        CHECK_OK(tonn_reclaim_remove(f.device, reclaim_and_unwind, NULL));
        CHECK_OK(tonn_budget_remove(f.device, "job"));
        CHECK_OK(tonn_reclaim_add(f.device, 0, free_buffer, &held));
        new_buffer(f.stream, BYTES);
    }
}

CASE(callbacks, reclaim_callback_that_unwinds_leaves_no_trace_of_the_request)
{
    for_each_unwinding(reclaim_unwinds);
}

static void destroy_plan(void *plan)
{
    CHECK_OK(tonn_plan_destroy(plan));
}

static void apply(void *plan)
{
    tonn_buffer layers[2];
    (void)tonn_plan_apply(
        plan, &(tonn_plan_buffers){.struct_size = sizeof(tonn_plan_buffers), .layers = layers});
}

static void place(void *context)
{
    tonn_buffer buffer;
    (void)tonn_alloc_placed(context, BYTES, NULL, NULL, NULL, &buffer);
}

static void reclaim_unwinds_a_plan(void)
{
    fixture f = open_fixture("backend=emu;emu.devices=8MiB");
    tonn_plan *plan;
    CHECK_OK(tonn_plan_create(&plan));
    case_defer(destroy_plan, plan);
    for (int i = 0; i < 2; i++)
        CHECK_OK(tonn_plan_add_layer(
            plan, &(tonn_layer){.struct_size = sizeof(tonn_layer), .bytes = 2 * MIB}));
    CHECK_OK(tonn_plan_add_stage(plan, &(tonn_stage){.struct_size = sizeof(tonn_stage),
                                                     .device = f.device,
                                                     .capacity_bytes = TONN_NO_LIMIT}));
    CHECK_OK(tonn_plan_compute(plan, NULL, NULL));
    new_buffer(f.stream, 6 * MIB);
    CHECK_OK(tonn_reclaim_add(f.device, 0, reclaim_and_unwind, NULL));
    check_unwinds(apply, plan);
    check_unwinds(place, f.context);
    CHECK_EQ(stats_of(f.device).live_bytes, 6 * MIB);
}

CASE(callbacks, reclaim_callback_that_unwinds_a_plan_leaves_none_of_its_buffers)
{
    for_each_unwinding(reclaim_unwinds_a_plan);
}

static void log_and_unwind(const tonn_log_entry *entry, void *unused)
{
    (void)entry;
    (void)unused;
    unwind();
}

typedef struct racer {
    tonn_stream *stream;
    tonn_buffer buffer;
} racer;

static void fill(void *argument)
{
    const racer *self = argument;
    (void)tonn_fill(self->stream, self->buffer, 0, "x", 1, KIB);
}

static void log_unwinds(void)
{
    fixture f = open_fixture("backend=emu;fault.allocation=2;budget.named=job=4MiB");
    racer unordered = {new_stream(f.device), new_buffer(f.stream, KIB)};
    CHECK_OK(tonn_context_set_log(f.context, log_and_unwind, NULL));
    check_unwinds(
        allocate,
        &(request){f.stream,
                   {.struct_size = sizeof(tonn_alloc_options), .budget = "job", .timeout_ms = 1}});
    check_unwinds(fill, &unordered);
    CHECK_OK(tonn_context_set_log(f.context, NULL, NULL));
    CHECK_OK(tonn_budget_remove(f.device, "job"));
    CHECK_OK(tonn_free(f.stream, unordered.buffer));
}

CASE(callbacks, log_callback_that_unwinds_leaves_the_log_usable)
{
    for_each_unwinding(log_unwinds);
}

static void count_and_throw(const tonn_log_entry *entry, void *count)
{
    *(int *)count += entry->kind == TONN_LOG_LEAK;
    throw_exception();
}

CASE(callbacks, exception_from_the_log_does_not_stop_a_close)
{
    tonn_context *context;
    int leak_count = 0;
    CHECK_OK(tonn_open("environment=off;backend=emu", &context));
    CHECK_OK(tonn_context_set_log(context, count_and_throw, &leak_count));
    for (int i = 0; i < 2; i++)
        new_buffer(default_stream(tonn_device_at(context, 0)), KIB);
    CHECK_OK(tonn_close(context));
    CHECK_EQ(leak_count, 2);
}

typedef struct syncer {
    tonn_stream *stream;
    bool has_returned;
} syncer;

static void *sync_with_cancellation_pending(void *argument)
{
    syncer *self = argument;
    pthread_cancel(pthread_self());
    self->has_returned = tonn_stream_sync(self->stream) == TONN_OK;
    pthread_testcancel();
    return NULL;
}

CASE(callbacks, cancellation_waits_for_a_sync_to_return)
{
    fixture f = open_target("");
    syncer *self = case_memory(sizeof *self);
    self->stream = f.stream;
    hold_release_soon(hold_stream(f.stream));
    run_threads(sync_with_cancellation_pending, self, sizeof *self, 1);
    CHECK(self->has_returned);
    check_usable(f.stream);
}
