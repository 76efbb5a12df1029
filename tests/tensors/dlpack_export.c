/* Exports: what a consumer sees, and how long it lasts. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dlpack_support.h"
#include "support/hold.h"
#include "support/pattern.h"

CASE(dlpack_export, both_structs_describe_a_view_as_the_specification_asks)
{
    fixture f = open_target("");
    tonn_device *device = second_device(&f);
    tonn_stream *stream = default_stream(device);
    new_buffer(stream, 1000);
    tonn_buffer buffer = new_buffer(stream, 1000);
    tonn_tensor view = {.struct_size = sizeof view};
    CHECK_OK(tonn_tensor_view(f.context, buffer, 40, TONN_FLOAT32, (int64_t[]){2, 3, 5}, 3, &view));
    CHECK_OK(tonn_tensor_write(stream, &view, new_pattern(120, 1), 120));

    DLManagedTensorVersioned *managed = new_export(stream, &view, 0);
    CHECK(managed->version.major == DLPACK_MAJOR_VERSION && managed->flags == 0);
    DLManagedTensor *legacy;
    CHECK_OK(tonn_dlpack_export_legacy(stream, &view, 0, &legacy));
    const DLTensor *both[] = {&managed->dl_tensor, &legacy->dl_tensor};
    for (size_t i = 0; i < COUNT(both); i++) {
        CHECK_EQ(both[i]->device.device_type, dlpack_device_of(device).device_type);
        CHECK_EQ(both[i]->device.device_id, dlpack_device_of(device).device_id);
        CHECK_EQ(both[i]->ndim, 3);
        CHECK(memcmp(both[i]->shape, (int64_t[]){2, 3, 5}, 24) == 0);
        CHECK(memcmp(both[i]->strides, (int64_t[]){15, 5, 1}, 24) == 0);
        CHECK_EQ(both[i]->byte_offset == 0, can(stream, TONN_CAN_POINT));
        check_shared_bytes(stream, both[i], 120, 1);
    }
    managed->deleter(managed);
    legacy->deleter(legacy);
}

CASE(dlpack_export, each_type_has_its_code_both_ways)
{
    static const DLDataType types[] = {
        [TONN_BOOL] = {kDLBool, 8, 1},
        [TONN_INT8] = {kDLInt, 8, 1},
        [TONN_INT16] = {kDLInt, 16, 1},
        [TONN_INT32] = {kDLInt, 32, 1},
        [TONN_INT64] = {kDLInt, 64, 1},
        [TONN_UINT8] = {kDLUInt, 8, 1},
        [TONN_UINT16] = {kDLUInt, 16, 1},
        [TONN_UINT32] = {kDLUInt, 32, 1},
        [TONN_UINT64] = {kDLUInt, 64, 1},
        [TONN_FLOAT16] = {kDLFloat, 16, 1},
        [TONN_BFLOAT16] = {kDLBfloat, 16, 1},
        [TONN_FLOAT32] = {kDLFloat, 32, 1},
        [TONN_FLOAT64] = {kDLFloat, 64, 1},
        [TONN_COMPLEX64] = {kDLComplex, 64, 1},
        [TONN_COMPLEX128] = {kDLComplex, 128, 1},
        [TONN_FLOAT8_E4M3FN] = {kDLFloat8_e4m3fn, 8, 1},
        [TONN_FLOAT8_E5M2] = {kDLFloat8_e5m2, 8, 1},
    };
    fixture f = open_target("");
    for (unsigned type = TONN_BOOL; type < COUNT(types); type++) {
        case_note("type %u", type);
        tonn_tensor tensor = {.struct_size = sizeof tensor}, back = tensor;
        CHECK_OK(tonn_tensor_alloc(f.stream, type, NULL, 0, NULL, &tensor));
        DLManagedTensorVersioned *managed = new_export(f.stream, &tensor, 0);
        CHECK(memcmp(&managed->dl_tensor.dtype, &types[type], sizeof(DLDataType)) == 0);
        CHECK_OK(tonn_dlpack_import(f.device, managed, 0, &back));
        CHECK(back.type == type && back.rank == 0 && back.bytes == tensor.bytes);
    }
}

CASE(dlpack_export, empty_tensor_has_no_data)
{
    fixture f = open_target("");
    tonn_tensor empty = {.struct_size = sizeof empty};
    CHECK_OK(tonn_tensor_view(f.context, new_buffer(f.stream, 64), 8, TONN_INT32, (int64_t[]){3, 0},
                              2, &empty));
    DLManagedTensorVersioned *managed = new_export(f.stream, &empty, 0);
    CHECK(!managed->dl_tensor.data && !managed->dl_tensor.byte_offset);
    CHECK(managed->dl_tensor.shape[0] == 3 && managed->dl_tensor.shape[1] == 0);
    managed->deleter(managed);
}

CASE(dlpack_export, memory_lives_until_the_free_and_every_deleter_in_any_order)
{
    fixture f = open_target("");
    tonn_stream *freers[] = {f.stream, new_stream(f.device), default_stream(second_device(&f))};
    for (unsigned round = 0; round < 3 * COUNT(freers); round++) {
        case_note("round %u", round);
        tonn_stream *freer = freers[round / 3];
        tonn_tensor tensor = new_painted_tensor(f.stream, KIB, round);
        DLManagedTensorVersioned *exports[] = {new_export(f.stream, &tensor, 0),
                                               new_export(f.stream, &tensor, 0)};
        DLTensor shared = exports[0]->dl_tensor;
        for (unsigned step = 0, ended = 0; step < 3; step++) {
            CHECK_EQ(stats_of(f.device).live_bytes, KIB);
            CHECK_OK(tonn_free(f.stream, new_painted_buffer(f.stream, KIB, 99)));
            check_shared_bytes(f.stream, &shared, KIB, round);
            if (step == round % 3) {
                CHECK_OK(tonn_free(freer, tensor.buffer));
                CHECK_FAILS(tonn_free(freer, tensor.buffer), TONN_STALE_HANDLE);
            } else {
                DLManagedTensorVersioned *managed = exports[ended++];
                managed->deleter(managed);
            }
        }
        CHECK_EQ(stats_of(f.device).live_bytes, 0);
    }
}

CASE(dlpack_export, memory_outlives_its_context)
{
    tonn_context *context = open_by_hand();
    tonn_stream *stream = default_stream(tonn_device_at(context, 0));
    tonn_tensor tensor = new_painted_tensor(stream, KIB, 1);
    DLManagedTensorVersioned *first = new_export(stream, &tensor, 0),
                             *second = new_export(stream, &tensor, TONN_DLPACK_ON_STREAM);
    tonn_context *consumer = open_beside(tonn_device_at(context, 0));
    CHECK_OK(tonn_close(context));
    first->deleter(first);
    check_shared_bytes(default_stream(tonn_device_at(consumer, 0)), &second->dl_tensor, KIB, 1);
    CHECK_OK(tonn_close(consumer));
    second->deleter(second);
}

CASE(dlpack_export, waits_for_its_stream_unless_the_consumer_works_there)
{
    fixture f = open_target("");
    tonn_tensor tensor = new_painted_tensor(f.stream, KIB, 1);
    hold *held = hold_stream(f.stream);
    DLManagedTensorVersioned *managed = new_export(f.stream, &tensor, TONN_DLPACK_ON_STREAM);
    managed->deleter(managed);
    hold_release_soon(held);
    managed = new_export(f.stream, &tensor, 0);
    CHECK(hold_has_ended(held));
    managed->deleter(managed);
}

/* The budget has no room for a second such buffer. */
#define LARGE_BYTES (6 * MIB)

static void check_reuse_waits_for(tonn_stream *stream, hold *held)
{
    hold_release_soon(held);
    tonn_buffer again = new_buffer(stream, LARGE_BYTES);
    CHECK_OK(tonn_fill(stream, again, 0, "", 1, KIB));
    CHECK_OK(tonn_stream_sync(stream));
    CHECK(hold_has_ended(held));
    CHECK_OK(tonn_free(stream, again));
}

CASE(dlpack_export, reuse_waits_for_the_consumers_stream_even_a_destroyed_one)
{
    fixture f = open_target("budget=10MiB");
    for (int is_destroyed = 0; is_destroyed < 2; is_destroyed++) {
        tonn_stream *consumer = new_stream(f.device);
        tonn_tensor tensor = new_painted_tensor(f.stream, LARGE_BYTES, 1);
        DLManagedTensorVersioned *managed = new_export(consumer, &tensor, TONN_DLPACK_ON_STREAM);
        CHECK_OK(tonn_free(f.stream, tensor.buffer));
        CHECK_OK(tonn_stream_sync(consumer));
        hold *held = hold_stream(consumer);
        CHECK_OK(tonn_stream_destroy(is_destroyed ? consumer : NULL));
        managed->deleter(managed);
        check_reuse_waits_for(f.stream, held);
    }
}

CASE(dlpack_export, reuse_waits_for_the_stream_of_the_free)
{
    fixture f = open_target("budget=10MiB");
    tonn_stream *freer = new_stream(f.device);
    tonn_tensor tensor = new_painted_tensor(f.stream, LARGE_BYTES, 1);
    DLManagedTensorVersioned *managed = new_export(f.stream, &tensor, 0);
    hold *held = hold_stream(freer);
    CHECK_OK(tonn_free(freer, tensor.buffer));
    managed->deleter(managed);
    check_reuse_waits_for(f.stream, held);
}

CASE(dlpack_export, named_budget_counts_it_until_the_deleter)
{
    fixture f = open_target("");
    CHECK_OK(tonn_budget_set(f.device, "cache", MIB));
    CHECK_OK(tonn_stream_set_budget(f.stream, "cache"));
    tonn_tensor tensor = new_painted_tensor(f.stream, KIB, 1);
    DLManagedTensorVersioned *managed = new_export(f.stream, &tensor, 0);
    CHECK_OK(tonn_free(f.stream, tensor.buffer));
    tonn_budget_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_budget_describe(f.device, "cache", &info));
    CHECK_EQ(info.live_bytes, KIB);
    managed->deleter(managed);
    CHECK_OK(tonn_budget_describe(f.device, "cache", &info));
    CHECK_EQ(info.live_bytes, 0);
}

/* The pause gives the request time to start waiting. A correct library passes with any length. */
static void *delete_soon(void *argument)
{
    DLManagedTensorVersioned *managed = argument;
    usleep(50000);
    managed->deleter(managed);
    return NULL;
}

CASE(dlpack_export, deleter_wakes_a_request_that_waits_for_room)
{
    fixture f = open_target("budget=10MiB");
    tonn_tensor tensor = new_painted_tensor(f.stream, LARGE_BYTES, 1);
    DLManagedTensorVersioned *managed = new_export(f.stream, &tensor, 0);
    CHECK_OK(tonn_free(f.stream, tensor.buffer));
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, delete_soon, managed), 0);
    /* A request tries once more at its timeout, so the timeout must be longer than the test's
     * own. */
    tonn_alloc_options patient = {.struct_size = sizeof patient, .timeout_ms = 3600000};
    tonn_status status = tonn_alloc_with(f.stream, LARGE_BYTES, &patient, &tensor.buffer);
    pthread_join(thread, NULL);
    CHECK_OK(status);
}

enum {
    BATCH = 50
};

typedef struct batch {
    tonn_context *to_close; /* instead */
    tonn_status status;
    pthread_barrier_t *start;
    DLManagedTensorVersioned *exports[BATCH];
} batch;

static void *end_batch(void *argument)
{
    batch *work = argument;
    pthread_barrier_wait(work->start);
    work->status = tonn_close(work->to_close);
    for (size_t i = 0; i < BATCH && !work->to_close; i++)
        work->exports[i]->deleter(work->exports[i]);
    return NULL;
}

/* The even rounds check that nothing is left. The odd ones rely on the sanitizers. */
CASE(dlpack_export, deleters_run_on_many_threads_even_during_the_close)
{
    for (int round = 0; round < 10; round++) {
        tonn_context *context = open_by_hand();
        tonn_device *device = tonn_device_at(context, 0);
        tonn_stream *stream = default_stream(device);
        bool closes = round % 2;
        pthread_barrier_t start;
        pthread_barrier_init(&start, NULL, 2U + closes);
        batch batches[] = {{.start = &start}, {.start = &start}, {context, .start = &start}};
        for (size_t i = 0; i < BATCH; i++) {
            tonn_tensor tensor = {.struct_size = sizeof tensor};
            CHECK_OK(tonn_tensor_alloc(stream, TONN_INT8, NULL, 0, NULL, &tensor));
            batches[0].exports[i] = new_export(stream, &tensor, TONN_DLPACK_ON_STREAM);
            batches[1].exports[i] = new_export(stream, &tensor, TONN_DLPACK_ON_STREAM);
            CHECK_OK(tonn_free(stream, tensor.buffer));
        }
        run_threads(end_batch, batches, sizeof *batches, 2U + closes);
        pthread_barrier_destroy(&start);
        CHECK_OK(batches[2].status);
        if (!closes) {
            CHECK_EQ(stats_of(device).live_bytes, 0);
            CHECK_OK(tonn_close(context));
        }
    }
}

CASE(dlpack_export, deleter_in_a_forked_child_returns)
{
    fixture f = open_target("");
    tonn_tensor tensor = new_painted_tensor(f.stream, KIB, 1);
    DLManagedTensorVersioned *managed = new_export(f.stream, &tensor, 0);
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        managed->deleter(managed);
        _exit(0);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_EQ(status, 0);
    managed->deleter(managed);
}

CASE(dlpack_export, only_the_versioned_struct_can_be_read_only)
{
    fixture f = open_target("");
    tonn_tensor tensor = new_painted_tensor(f.stream, KIB, 1);
    DLManagedTensorVersioned *managed = new_export(f.stream, &tensor, TONN_DLPACK_READ_ONLY);
    CHECK_EQ(managed->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
    managed->deleter(managed);
    DLManagedTensor *legacy = (void *)&tensor;
    CHECK_FAILS(tonn_dlpack_export_legacy(f.stream, &tensor, TONN_DLPACK_READ_ONLY, &legacy),
                TONN_UNSUPPORTED);
    CHECK(!legacy);
    CHECK_OK(tonn_free(f.stream, tensor.buffer));
    CHECK_EQ(stats_of(f.device).live_bytes, 0);
}

static void check_refused(tonn_stream *stream, const tonn_tensor *tensor, uint32_t flags,
                          tonn_status status)
{
    DLManagedTensorVersioned *managed = (void *)&flags;
    CHECK_FAILS(tonn_dlpack_export(stream, tensor, flags, &managed), status);
    CHECK(!managed);
}

CASE(dlpack_export, wrong_request_is_refused_and_holds_nothing)
{
    fixture f = open_target("");
    tonn_tensor tensor = new_painted_tensor(f.stream, KIB, 1), moved = tensor;
    moved.offset = 1;
    check_refused(NULL, &tensor, 0, TONN_INVALID_ARGUMENT);
    check_refused(f.stream, NULL, 0, TONN_INVALID_ARGUMENT);
    check_refused(f.stream, &moved, 0, TONN_INVALID_ARGUMENT);
    check_refused(f.stream, &tensor, 4, TONN_INVALID_ARGUMENT);
    check_refused(default_stream(second_device(&f)), &tensor, 0, TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_dlpack_export(f.stream, &tensor, 0, NULL), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_dlpack_export_legacy(f.stream, &tensor, 0, NULL), TONN_INVALID_ARGUMENT);

    void *native;
    tonn_stream *lent;
    CHECK_OK(tonn_stream_native(f.stream, &native));
    CHECK_OK(tonn_stream_lend(f.device, native, 0, &lent));
    check_refused(lent, &tensor, TONN_DLPACK_ON_STREAM, TONN_UNSUPPORTED);
    CHECK_SAYS("TONN_LEND_STEADY");
    CHECK_OK(tonn_stream_destroy(lent));

    CHECK_OK(tonn_free(f.stream, tensor.buffer));
    CHECK_EQ(stats_of(f.device).live_bytes, 0);
    check_refused(f.stream, &tensor, 0, TONN_STALE_HANDLE);
}
