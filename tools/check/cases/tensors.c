/* Tensors: their sizes, views and copies with the host. */
#include <string.h>

#include "support/fixture.h"
#include "support/pattern.h"

#define SHAPE(...) (const int64_t[]){__VA_ARGS__}, COUNT(((const int64_t[]){__VA_ARGS__}))

static tonn_tensor new_tensor(tonn_stream *stream, tonn_element_type type, const int64_t *shape,
                              size_t rank)
{
    tonn_tensor tensor = {.struct_size = sizeof tensor};
    CHECK_OK(tonn_tensor_alloc(stream, type, shape, rank, NULL, &tensor));
    return tensor;
}

static tonn_tensor dirty_tensor(void)
{
    tonn_tensor tensor;
    memset(&tensor, 0x5a, sizeof tensor);
    tensor.struct_size = sizeof tensor;
    return tensor;
}

static void check_cleared(const tonn_tensor *tensor)
{
    CHECK_EQ(tensor->struct_size, sizeof *tensor);
    CHECK(all_bytes_are(&tensor->device, sizeof *tensor - sizeof tensor->struct_size, 0));
}

FIXTURE_CASE(tensors, each_type_has_its_size_and_goes_there_and_back)
{
    static const size_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16, 1, 1};
    for (unsigned type = TONN_BOOL; type < COUNT(sizes); type++) {
        case_note("type %u", type);
        size_t bytes;
        CHECK_OK(tonn_tensor_bytes(type, SHAPE(3, 5, 7), &bytes));
        CHECK_EQ(bytes, 105 * sizes[type]);
        tonn_tensor tensor = new_tensor(f.stream, type, SHAPE(3, 5, 7));
        CHECK(tensor.device == f.device && tensor.type == type && tensor.offset == 0);
        CHECK(tensor.rank == 3 && tensor.shape[0] == 3 && tensor.shape[2] == 7);
        CHECK_EQ(tensor.element_count, 105);
        CHECK_EQ(tensor.bytes, bytes);
        CHECK_EQ(stats_of(f.device).live_bytes, bytes);

        unsigned char *back = case_memory(bytes);
        CHECK_OK(tonn_tensor_write(f.stream, &tensor, new_pattern(bytes, type), bytes));
        CHECK_OK(tonn_tensor_read(f.stream, back, &tensor, bytes));
        check_pattern(back, bytes, type);
        CHECK_OK(tonn_free(f.stream, tensor.buffer));
        CHECK_FAILS(tonn_tensor_read(f.stream, back, &tensor, bytes), TONN_STALE_HANDLE);
    }
}

FIXTURE_CASE(tensors, scalar_has_one_element_and_an_empty_tensor_no_buffer)
{
    tonn_tensor empty = new_tensor(f.stream, TONN_FLOAT32, SHAPE(4, 0, 4));
    CHECK(empty.device == f.device && !empty.buffer.id && !empty.bytes && !empty.element_count);
    CHECK_OK(tonn_tensor_write(f.stream, &empty, NULL, 0));
    CHECK_OK(tonn_tensor_read(f.stream, NULL, &empty, 0));
    CHECK_EQ(stats_of(f.device).allocation_count, 0);

    tonn_tensor scalar = new_tensor(f.stream, TONN_FLOAT64, NULL, 0);
    CHECK(scalar.element_count == 1 && scalar.bytes == 8);
    CHECK_EQ(new_tensor(f.stream, TONN_INT8, SHAPE(2, 2, 2, 2, 2, 2, 2, 2)).bytes, 256);
}

CASE(tensors, shape_that_is_negative_or_overflows_allocates_nothing)
{
    const int64_t big = (int64_t)1 << 32;
    const struct {
        unsigned type;
        size_t rank;
        int64_t shape[TONN_MAX_RANK + 1];
        const char *words;
    } rows[] = {
        {TONN_INT8, 2, {big, big}, "int8[4294967296, 4294967296] overflows"},
        {TONN_INT8, 2, {big + 1, big}, "overflows"},
        {TONN_INT8, 2, {big, big / 2}, "overflows"},
        {TONN_FLOAT32, 1, {INT64_MAX / 2 + 2}, "overflows"}, /* wraps round to 4 bytes */
        {TONN_INT8, 3, {0, big, big}, "overflows"},
        {TONN_INT8, 2, {-2, -2}, "int8[-2, -2] has a negative"},
        {TONN_INT8, 2, {0, -1}, "negative"},
        {TONN_FLOAT8_E4M3FN,
         8,
         {INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN},
         "808] has a negative"},
        {TONN_INT8, 9, {1, 1, 1, 1, 1, 1, 1, 1, 1}, "at most 8"},
        {TONN_INT8, SIZE_MAX, {1}, "at most 8"},
        {0, 1, {1}, "tonn_element_type"},
        {1000, 1, {1}, "tonn_element_type"},
    };
    fixture f = open_target("");
    for (size_t i = 0; i < COUNT(rows); i++) {
        case_note("row %zu", i);
        size_t bytes = 1;
        CHECK_FAILS(tonn_tensor_bytes(rows[i].type, rows[i].shape, rows[i].rank, &bytes),
                    TONN_INVALID_ARGUMENT);
        CHECK_EQ(bytes, 0);
        tonn_tensor tensor = dirty_tensor();
        CHECK_FAILS(
            tonn_tensor_alloc(f.stream, rows[i].type, rows[i].shape, rows[i].rank, NULL, &tensor),
            TONN_INVALID_ARGUMENT);
        CHECK_SAYS(rows[i].words);
        check_cleared(&tensor);
    }
    CHECK_EQ(stats_of(f.device).allocation_count, 0);
    size_t bytes;
    CHECK_OK(tonn_tensor_bytes(TONN_INT8, SHAPE(PTRDIFF_MAX, 1), &bytes));
    CHECK_EQ(bytes, PTRDIFF_MAX);
}

FIXTURE_CASE(tensors, host_array_of_the_wrong_length_moves_nothing)
{
    /* The buffer has room for more, so only the tensor's own size can refuse it. */
    tonn_buffer buffer = new_painted_buffer(f.stream, 256, 1);
    tonn_tensor tensor = {.struct_size = sizeof tensor};
    CHECK_OK(tonn_tensor_view(f.context, buffer, 0, TONN_FLOAT32, SHAPE(2, 3), &tensor));
    unsigned char *host = case_memory(256);
    const size_t lengths[] = {0, 6, 20, 23, 25, 48, SIZE_MAX};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        case_note("%zu bytes", lengths[i]);
        CHECK_FAILS(tonn_tensor_write(f.stream, &tensor, host, lengths[i]), TONN_INVALID_ARGUMENT);
        CHECK_FAILS(tonn_tensor_read(f.stream, host, &tensor, lengths[i]), TONN_INVALID_ARGUMENT);
        CHECK_SAYS("float32[2, 3] has 24");
    }
    CHECK(all_bytes_are(host, 256, 0));
    check_painted(f.stream, buffer, 256, 1);
}

FIXTURE_CASE(tensors, view_covers_its_own_range_of_a_buffer)
{
    tonn_buffer buffer = new_buffer(f.stream, 96);
    CHECK_OK(tonn_fill(f.stream, buffer, 0, "", 1, 96));
    tonn_tensor view = {.struct_size = sizeof view};
    CHECK_OK(tonn_tensor_view(f.context, buffer, 8, TONN_INT32, SHAPE(4, 5), &view));
    CHECK(view.device == f.device && view.buffer.id == buffer.id && view.offset == 8);
    CHECK_OK(tonn_tensor_write(f.stream, &view, new_pattern(80, 2), 80));
    unsigned char *whole = read_back(f.stream, buffer, 96);
    CHECK(all_bytes_are(whole, 8, 0) && all_bytes_are(whole + 88, 8, 0));
    check_pattern(whole + 8, 80, 2);

    /* View its last row, with the shape and the output both in the same struct. */
    CHECK_OK(tonn_tensor_view(f.context, buffer, 68, TONN_INT32, view.shape + 1, 1, &view));
    CHECK(view.rank == 1 && view.shape[0] == 5 && view.shape[1] == 0);
    unsigned char *row = case_memory(20);
    CHECK_OK(tonn_tensor_read(f.stream, row, &view, 20));
    CHECK(memcmp(row, whole + 68, 20) == 0);
}

FIXTURE_CASE(tensors, view_outside_its_buffer_or_between_elements_is_refused)
{
    tonn_buffer buffer = new_buffer(f.stream, 96);
    tonn_tensor view = dirty_tensor();
    CHECK_OK(tonn_tensor_view(f.context, buffer, 16, TONN_INT32, SHAPE(20), &view));
    const size_t offsets[] = {20, 2, SIZE_MAX - 3};
    for (size_t i = 0; i < COUNT(offsets); i++) {
        case_note("offset %zu", offsets[i]);
        view = dirty_tensor();
        CHECK_FAILS(tonn_tensor_view(f.context, buffer, offsets[i], TONN_INT32, SHAPE(20), &view),
                    TONN_INVALID_ARGUMENT);
        check_cleared(&view);
    }
    CHECK_OK(tonn_tensor_view(f.context, (tonn_buffer){0}, 0, TONN_INT32, SHAPE(0), &view));
    CHECK_FAILS(tonn_tensor_view(f.context, (tonn_buffer){0}, 0, TONN_INT32, SHAPE(1), &view),
                TONN_INVALID_ARGUMENT);
    CHECK_OK(tonn_free(f.stream, buffer));
    CHECK_FAILS(tonn_tensor_view(f.context, buffer, 0, TONN_INT32, SHAPE(1), &view),
                TONN_STALE_HANDLE);
}

CASE(tensors, options_and_refusals_are_those_of_a_buffer)
{
    fixture f = open_target("budget=4MiB");
    tonn_alloc_options options = {.struct_size = sizeof options, .label = "bias"};
    tonn_tensor tensor = dirty_tensor();
    CHECK_OK(tonn_tensor_alloc(f.stream, TONN_FLOAT16, SHAPE(9), &options, &tensor));
    CHECK_TEXT(buffer_info(f.context, tensor.buffer).label, "bias");
    CHECK_FAILS(tonn_tensor_alloc(f.stream, TONN_FLOAT64, SHAPE(1024, 1024), NULL, &tensor),
                TONN_OVER_BUDGET);
    check_cleared(&tensor);
}

FIXTURE_CASE(tensors, changed_short_or_missing_one_is_invalid)
{
    tonn_tensor good = {.struct_size = sizeof good};
    CHECK_OK(tonn_tensor_view(f.context, new_buffer(f.stream, 64), 0, TONN_INT32, SHAPE(4), &good));
    tonn_tensor bad[] = {good, good, good, good, good, good, good, good};
    bad[0].shape[0] = 5;
    bad[1].type = TONN_INT64;
    bad[2].type = 99;
    bad[3].rank = 99;
    bad[4].element_count = 3;
    bad[5].bytes = 20;
    bad[6].offset = 1;
    bad[7].struct_size -= 8;
    unsigned char *host = case_memory(64);
    for (size_t i = 0; i < COUNT(bad); i++) {
        case_note("row %zu", i);
        CHECK_FAILS(tonn_tensor_write(f.stream, &bad[i], host, bad[i].bytes),
                    TONN_INVALID_ARGUMENT);
    }
    CHECK_FAILS(tonn_tensor_alloc(f.stream, TONN_INT8, SHAPE(1), NULL, &bad[7]),
                TONN_INVALID_ARGUMENT);
    CHECK_SAYS("struct_size");
    CHECK_FAILS(tonn_tensor_write(f.stream, NULL, host, 16), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_tensor_write(NULL, &good, host, 16), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_tensor_read(f.stream, NULL, &good, 16), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_tensor_bytes(TONN_INT8, SHAPE(1), NULL), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_tensor_alloc(f.stream, TONN_INT8, SHAPE(1), NULL, NULL),
                TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_tensor_alloc(f.stream, TONN_INT8, NULL, 1, NULL, bad), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_tensor_alloc(NULL, TONN_INT8, SHAPE(1), NULL, bad), TONN_INVALID_ARGUMENT);
    CHECK_FAILS(tonn_tensor_view(NULL, good.buffer, 0, TONN_INT8, SHAPE(1), bad),
                TONN_INVALID_ARGUMENT);
    CHECK_EQ(stats_of(f.device).allocation_count, 1);
}
