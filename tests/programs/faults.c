/* Fails each host allocation of a program's life in turn. The call must say so, work when it is
 * repeated, and leak nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <tonnage/tonnage.h>

#include "faults/heap.h"
#include "mock.h"

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))
#define RETRY(call)                                                                                \
    do {                                                                                           \
        const tonn_status first = (call);                                                          \
        REQUIRE(first == TONN_OK || (first == TONN_OUT_OF_HOST_MEMORY && (call) == TONN_OK));      \
    } while (0)

static _Noreturn void give_up(const char *condition)
{
    fprintf(stderr, "%s is false: %s\n", condition, tonn_last_error());
    exit(1);
}

static bool fails_allocation(uint64_t number)
{
    tonn_context *context = NULL;
    tonn_stream *stream = NULL;
    tonn_buffer buffer = {0};
    uint32_t value = 0;
    const size_t blocks = heap_live_blocks();
    REQUIRE(tonn_open(MOCK_OPTIONS "; emu.check=off; backend.path=" PLUGINS, &context) == TONN_OK &&
            tonn_device_stream(tonn_device_at(context, 0), &stream) == TONN_OK &&
            tonn_alloc(stream, sizeof value, &buffer) == TONN_OK &&
            tonn_write(stream, buffer, 0, &value, sizeof value) == TONN_OK);

    heap_fault = (fault){.first = number, .last = number};
    tonn_program *program = NULL;
    RETRY(tonn_program_create(context, "", "-DA", &program));
    RETRY(mock_store(stream, program, buffer, buffer, 3));
    REQUIRE(tonn_program_destroy(program) == TONN_OK);
    const bool has_fired = heap_fault.fires;
    heap_fault.last = 0;

    REQUIRE(tonn_read(stream, &value, buffer, 0, sizeof value) == TONN_OK && value == 3);
    REQUIRE(tonn_close(context) == TONN_OK);
    REQUIRE(mock.loaded_count == 0 && heap_live_blocks() == blocks);
    return has_fired;
}

int main(void)
{
    REQUIRE(mock_reset() == TONN_OK);
    uint64_t number = 1;
    while (fails_allocation(number))
        number++;
    REQUIRE(number > 5);
    return 0;
}
