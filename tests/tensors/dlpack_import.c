/* Imports: what is taken or refused, and when the producer gets it back. */
#include "dlpack_support.h"
#include "support/hold.h"
#include "support/pattern.h"

enum {
    OFFSET = 8,
    BYTES = 96
};

/* Offers an int32[2, 3, 4] that lies OFFSET bytes into a buffer which the case keeps. */
typedef struct producer {
    DLManagedTensorVersioned managed;
    DLManagedTensor legacy;
    int64_t shape[TONN_MAX_RANK + 1];
    int64_t strides[TONN_MAX_RANK + 1];
    tonn_buffer buffer;
    unsigned delete_count;
} producer;

static void count_versioned(DLManagedTensorVersioned *self)
{
    ((producer *)self->manager_ctx)->delete_count++;
}

static void count_legacy(DLManagedTensor *self)
{
    ((producer *)self->manager_ctx)->delete_count++;
}

static producer *new_producer(const fixture *f)
{
    producer *p = case_memory(sizeof *p);
    *p = (producer){.shape = {2, 3, 4, 1, 1, 1, 1, 1, 1},
                    .strides = {12, 4, 1},
                    .buffer = new_dedicated_buffer(f->stream, OFFSET + BYTES)};
    CHECK_OK(tonn_write(f->stream, p->buffer, OFFSET, new_pattern(BYTES, 1), BYTES));
    DLTensor tensor = {.data = buffer_info(f->context, p->buffer).memory,
                       .device = dlpack_device_of(f->device),
                       .ndim = 3,
                       .dtype = {kDLInt, 32, 1},
                       .shape = p->shape,
                       .strides = p->strides,
                       .byte_offset = OFFSET};
    p->legacy = (DLManagedTensor){.dl_tensor = tensor, .manager_ctx = p, .deleter = count_legacy};
    p->managed = (DLManagedTensorVersioned){.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                                            .manager_ctx = p,
                                            .deleter = count_versioned,
                                            .dl_tensor = tensor};
    return p;
}

static tonn_tensor new_import(tonn_device *device, DLManagedTensorVersioned *managed,
                              uint32_t flags)
{
    tonn_tensor tensor = {.struct_size = sizeof tensor};
    CHECK_OK(tonn_dlpack_import(device, managed, flags, &tensor));
    return tensor;
}

CASE(dlpack_import, both_structs_share_the_memory_until_the_free)
{
    fixture f = open_target("");
    for (int is_legacy = 0; is_legacy < 2; is_legacy++) {
        producer *p = new_producer(&f);
        uint64_t live_bytes = stats_of(f.device).live_bytes;
        tonn_tensor tensor = {.struct_size = sizeof tensor};
        CHECK_OK(is_legacy ? tonn_dlpack_import_legacy(f.device, &p->legacy, 0, &tensor)
                           : tonn_dlpack_import(f.device, &p->managed, 0, &tensor));
        CHECK(tensor.device == f.device && tensor.type == TONN_INT32 && tensor.rank == 3);
        CHECK(tensor.shape[0] == 2 && tensor.shape[2] == 4 && tensor.element_count == 24);
        CHECK_EQ(stats_of(f.device).live_bytes, live_bytes);
        check_painted(f.stream, tensor.buffer, BYTES, 1);
        CHECK_OK(tonn_tensor_write(f.stream, &tensor, new_pattern(BYTES, 2), BYTES));
        check_pattern(read_back(f.stream, p->buffer, OFFSET + BYTES) + OFFSET, BYTES, 2);
        CHECK_EQ(p->delete_count, 0);
        CHECK_OK(tonn_free(f.stream, tensor.buffer));
        CHECK_FAILS(tonn_free(f.stream, tensor.buffer), TONN_STALE_HANDLE);
        CHECK_EQ(p->delete_count, 1);
    }
}

CASE(dlpack_import, what_the_specification_leaves_open_is_taken)
{
    fixture f = open_target("");
    producer *p = new_producer(&f);
    p->managed.version.minor = 1000;
    p->managed.flags = DLPACK_FLAG_BITMASK_IS_COPIED;
    p->managed.deleter = NULL;
    p->managed.dl_tensor.ndim = TONN_MAX_RANK;
    p->strides[5] = -77;
    CHECK_OK(tonn_free(f.stream, new_import(f.device, &p->managed, 0).buffer));
    p->managed.dl_tensor.strides = NULL;
    CHECK_EQ(new_import(f.device, &p->managed, 0).bytes, BYTES);
    if (p->managed.dl_tensor.device.device_type == kDLCUDA) {
        p->managed.dl_tensor.device.device_type = kDLCUDAManaged;
        CHECK_EQ(new_import(f.device, &p->managed, 0).bytes, BYTES);
    }

    p = new_producer(&f);
    p->managed.dl_tensor.data = NULL;
    p->shape[1] = 0;
    p->strides[2] = 5;
    CHECK(!new_import(f.device, &p->managed, 0).buffer.id);
    CHECK_EQ(p->delete_count, 1);
}

CASE(dlpack_import, free_waits_for_a_use_on_any_stream_and_for_its_own)
{
    fixture f = open_target("");
    tonn_stream *other = new_stream(f.device), *remote = new_stream(second_device(&f));
    const struct {
        tonn_stream *held, *freer;
    } rows[] = {{other, f.stream}, {other, other}, {remote, remote}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        case_note("row %zu", i);
        producer *p = new_producer(&f);
        tonn_tensor tensor = new_import(f.device, &p->managed, 0);
        hold *held = hold_stream(rows[i].held);
        if (rows[i].held != rows[i].freer)
            CHECK_OK(tonn_buffer_use(rows[i].held, tensor.buffer));
        hold_release_soon(held);
        CHECK_OK(tonn_free(rows[i].freer, tensor.buffer));
        CHECK(hold_has_ended(held));
        CHECK_EQ(p->delete_count, 1);
    }
}

CASE(dlpack_import, export_puts_the_deleter_off_past_the_free_and_the_close)
{
    fixture f = open_target("");
    producer *p[] = {new_producer(&f), new_producer(&f), new_producer(&f), new_producer(&f)};
    tonn_context *context = open_beside(f.device);
    tonn_device *device = tonn_device_at(context, 0);
    tonn_stream *stream = default_stream(device);
    tonn_tensor tensors[COUNT(p)];
    DLManagedTensorVersioned *exports[COUNT(p)];
    for (size_t i = 0; i < COUNT(p); i++) {
        tensors[i] = new_import(device, &p[i]->managed, 0);
        exports[i] = new_export(stream, &tensors[i], 0);
    }
    CHECK_OK(tonn_free(stream, tensors[0].buffer));
    CHECK_EQ(p[0]->delete_count, 0);
    exports[0]->deleter(exports[0]);
    CHECK_EQ(p[0]->delete_count, 1);

    exports[1]->deleter(exports[1]);
    CHECK_EQ(p[1]->delete_count, 0);
    CHECK_OK(tonn_free(stream, tensors[2].buffer));
    CHECK_OK(tonn_close(context));
    CHECK_EQ(p[1]->delete_count, 1);

    for (size_t i = 2; i < COUNT(p); i++) {
        CHECK_EQ(p[i]->delete_count, 0);
        exports[i]->deleter(exports[i]);
    }
    for (size_t i = 0; i < COUNT(p); i++)
        CHECK_EQ(p[i]->delete_count, 1);
}

CASE(dlpack_import, chain_through_a_contexts_own_exports_unwinds)
{
    fixture f = open_target("");
    for (int is_closed = 0; is_closed < 2; is_closed++) {
        producer *p = new_producer(&f);
        tonn_context *context = open_beside(f.device);
        tonn_device *device = tonn_device_at(context, 0);
        DLManagedTensorVersioned *managed = &p->managed;
        for (int link = 0; link < 3; link++) {
            tonn_tensor tensor = new_import(device, managed, 0);
            managed = new_export(default_stream(device), &tensor, 0);
            CHECK_OK(tonn_free(default_stream(device), tensor.buffer));
        }
        CHECK_OK(tonn_close(is_closed ? context : NULL));
        CHECK_EQ(p->delete_count, 0);
        managed->deleter(managed);
        CHECK_EQ(p->delete_count, 1);
        CHECK_OK(tonn_close(is_closed ? NULL : context));
    }
}

static void check_refused(tonn_device *device, producer *p, uint32_t flags, tonn_status status,
                          const char *words)
{
    tonn_tensor tensor = {.struct_size = sizeof tensor, .rank = 1, .buffer = {1}};
    CHECK_FAILS(tonn_dlpack_import(device, &p->managed, flags, &tensor), status);
    CHECK_SAYS(words);
    CHECK(!tensor.rank && !tensor.buffer.id && !tensor.device);
    CHECK_EQ(p->delete_count, 0);
}

CASE(dlpack_import, read_only_tensor_needs_a_promise_and_stays_read_only)
{
    fixture f = open_target("");
    producer *p = new_producer(&f);
    p->managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    check_refused(f.device, p, 0, TONN_INVALID_ARGUMENT, "TONN_DLPACK_READ_ONLY");
    tonn_tensor tensor = new_import(f.device, &p->managed, TONN_DLPACK_READ_ONLY);
    DLManagedTensorVersioned *again = new_export(f.stream, &tensor, 0);
    CHECK_EQ(again->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
    again->deleter(again);
    DLManagedTensor *legacy;
    CHECK_FAILS(tonn_dlpack_export_legacy(f.stream, &tensor, 0, &legacy), TONN_UNSUPPORTED);
}

CASE(dlpack_import, tensor_of_another_device_is_refused)
{
    fixture f = open_target("");
    producer *p = new_producer(&f);
    if (f.info.type != TONN_DEVICE_EMULATED)
        check_refused(second_device(&f), p, 0, TONN_INVALID_ARGUMENT,
                      can(f.stream, TONN_CAN_POINT) ? ", 0), but device 1" : "cl_context");
    DLDevice *device = &p->managed.dl_tensor.device;
    device->device_type = device->device_type == kDLCPU ? kDLCUDA : kDLCPU;
    check_refused(f.device, p, 0, TONN_INVALID_ARGUMENT, "its own device");
}

CASE(dlpack_import, wrong_tensor_is_refused_and_left_to_the_caller)
{
    fixture f = open_target("");
    producer *p = new_producer(&f);
    const producer good = *p;
    DLTensor *t = &p->managed.dl_tensor;
#define REFUSED_IF(change, status, words)                                                          \
    (case_note(#change), (change), check_refused(f.device, p, 0, status, words), *p = good)
    REFUSED_IF(p->managed.version.major = 2, TONN_UNSUPPORTED, "DLPack 2.");
    REFUSED_IF(t->dtype.lanes = 4, TONN_UNSUPPORTED, "4 lanes");
    REFUSED_IF(t->dtype.bits = 4, TONN_UNSUPPORTED, "4 bits");
    REFUSED_IF(t->dtype.code = kDLOpaqueHandle, TONN_UNSUPPORTED, "code 3");
    REFUSED_IF(t->ndim = TONN_MAX_RANK + 1, TONN_UNSUPPORTED, "rank is 9");
    REFUSED_IF(t->ndim = -1, TONN_INVALID_ARGUMENT, "rank is -1");
    REFUSED_IF(t->shape = NULL, TONN_INVALID_ARGUMENT, "shape is NULL");
    REFUSED_IF(p->shape[1] = -3, TONN_INVALID_ARGUMENT, "negative");
    REFUSED_IF(p->shape[0] = INT64_MAX / 4, TONN_INVALID_ARGUMENT, "overflows");
    REFUSED_IF(p->strides[0] = 13, TONN_UNSUPPORTED, "axis 0");
    REFUSED_IF(p->strides[1] = 0, TONN_UNSUPPORTED, "axis 1");
    REFUSED_IF(p->strides[2] = -1, TONN_UNSUPPORTED, "contiguous");
    REFUSED_IF(t->data = NULL, TONN_INVALID_ARGUMENT, "no data");
    REFUSED_IF(t->byte_offset = UINT64_MAX - 7, TONN_INVALID_ARGUMENT, "overflows");
    check_refused(f.device, p, TONN_DLPACK_ON_STREAM, TONN_INVALID_ARGUMENT, "flags");
    check_refused(NULL, p, 0, TONN_INVALID_ARGUMENT, "device is NULL");

    tonn_tensor tensor = {.struct_size = sizeof tensor};
    CHECK_FAILS(tonn_dlpack_import(f.device, NULL, 0, &tensor), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_dlpack_import_legacy(f.device, NULL, 0, &tensor), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_dlpack_import(f.device, &p->managed, 0, NULL), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_dlpack_import_legacy(f.device, &p->legacy, 0, NULL), TONN_INVALID_ARGUMENT);
    CHECK_EQ(p->delete_count, 0);
}
