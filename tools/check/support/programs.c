#include "support/programs.h"

#include <string.h>

#include "support/pattern.h"

tonn_status try_compile(tonn_program *program, tonn_device *device)
{
    const tonn_status status = tonn_program_compile(program, device);
    if (status == TONN_UNSUPPORTED || status == TONN_UNAVAILABLE)
        case_skip("%s", tonn_last_error());
    return status;
}

tonn_program *new_program(const fixture *f, const char *source, const char *defines)
{
    tonn_program *program = NULL;
    CHECK_OK(tonn_program_create(f->context, source, defines, &program));
    CHECK_OK(try_compile(program, f->device));
    return program;
}

tonn_buffer new_buffer_of(tonn_stream *stream, const void *contents, size_t bytes)
{
    tonn_buffer buffer = new_buffer(stream, bytes);
    CHECK_OK(tonn_write(stream, buffer, 0, contents, bytes));
    return buffer;
}

tonn_buffer new_zeroed_buffer(tonn_stream *stream, size_t bytes)
{
    tonn_buffer buffer = new_buffer(stream, bytes);
    CHECK_OK(tonn_fill(stream, buffer, 0, "", 1, bytes));
    return buffer;
}

void check_words(tonn_stream *stream, tonn_buffer buffer, const void *expected, size_t count)
{
    const unsigned char *actual = read_back(stream, buffer, count * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        uint32_t got = 0;
        uint32_t wanted = 0;
        memcpy(&got, actual + i * sizeof got, sizeof got);
        memcpy(&wanted, (const char *)expected + i * sizeof got, sizeof got);
        if (got != wanted)
            FAIL("word %zu of %zu is 0x%08x, and should be 0x%08x", i, count, got, wanted);
    }
}
