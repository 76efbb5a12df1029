/* Streams that the application can order through the driver, in ways that the checker cannot
 * see. */
#include "watching/listener.h"

CASE(mixed, a_native_handle_ends_the_judging_of_what_it_could_wait_for)
{
    fixture f = open_fixture("backend=emu,opencl");
    tonn_stream *other = new_stream(f.device), *real = default_stream(second_device(&f));
    tonn_buffer buffer = new_buffer(f.stream, KIB);
    void *native;
    for (int is_exposed = 0; is_exposed < 2; is_exposed++) {
        CHECK_OK(fill(f.stream, buffer, 0, KIB));
        CHECK_OK(tonn_write(f.stream, buffer, 0, "x", 1));
        CHECK_FAILS(tonn_buffer_use(other, new_buffer(f.stream, 1)), TONN_RACE);
        CHECK_OK(tonn_stream_wait(real, f.stream));
        if (!is_exposed)
            CHECK_FAILS(fill(other, buffer, 0, KIB), TONN_RACE);
        CHECK_OK(tonn_stream_native(real, &native));
        CHECK_OK(fill(other, buffer, 0, KIB));
        CHECK_OK(tonn_stream_sync(other));
    }
}
