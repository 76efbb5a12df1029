/* One stream reuses a block that another freed while work on it was still queued. The argument is
 * the status that this should give. */
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <tonnage/tonnage.h>

static atomic_bool is_released;

static void hold(void *unused)
{
    (void)unused;
    while (!is_released)
        sched_yield();
}

int main(int argc, char **argv)
{
    const size_t bytes = 4 << 20;
    tonn_context *context;
    tonn_stream *first, *second;
    tonn_buffer earlier, later;
    if (argc != 2 || tonn_open("backend=emu; budget=4MiB", &context) ||
        tonn_stream_create(tonn_device_at(context, 0), &first) ||
        tonn_stream_create(tonn_device_at(context, 0), &second) ||
        tonn_alloc(first, bytes, &earlier) || tonn_stream_call(first, hold, NULL) ||
        tonn_fill(first, earlier, 0, "x", 1, bytes) || tonn_free(first, earlier)) {
        puts(tonn_last_error());
        return 2;
    }
    tonn_status status = tonn_alloc(second, bytes, &later);
    printf("%s %s\n", tonn_status_name(status), tonn_last_error());
    bool is_right = strcmp(tonn_status_name(status), argv[1]) == 0 &&
                    (status == TONN_OK || (strstr(tonn_last_error(), "the pool gave") &&
                                           strstr(tonn_last_error(), "tonn_fill") && !later.id));
    is_released = true;
    return tonn_close(context) != TONN_OK || !is_right;
}
