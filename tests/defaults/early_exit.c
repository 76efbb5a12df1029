/* A program that exits with a context open and cache about to decay. It prints nothing unless
 * something is wrong. Its arguments are the options, and one of:
 *   cached   it just exits
 *   stuck    first the decay gets stuck in the driver, behind a stream that never ends
 *   fork     the same, but a child exits meanwhile, and then the stream does end */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tonnage/tonnage.h>
#include <unistd.h>

#include "standins/names.h"

enum {
    BYTES = 64 << 20,
    POLL_US = 1000,
    MANY_DECAYS_US = 150000
};

static tonn_context *context;
static atomic_bool may_go_on;
static bool counts_late_calls;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "%s: %s\n", what, tonn_last_error());
    _exit(EXIT_FAILURE);
}

#define MUST(call) require((call) == TONN_OK, #call)

/* Runs after the runtime's own exit handler. */
static void check_for_late_calls(void)
{
    if (!counts_late_calls)
        return;
    uint64_t calls = GPU_STANDIN()->call_count(NULL);
    usleep(MANY_DECAYS_US);
    require(GPU_STANDIN()->call_count(NULL) == calls, "a call came after the runtime unloaded");
}

static void wait_to_go_on(void *unused)
{
    (void)unused;
    while (!may_go_on)
        usleep(POLL_US);
}

static uint64_t reserved_bytes(tonn_device *device)
{
    tonn_stats stats = {.struct_size = sizeof stats};
    MUST(tonn_device_stats(device, &stats));
    return stats.reserved_bytes;
}

static void fork_and_go_on(tonn_device *device)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0)
        exit(EXIT_SUCCESS);
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "the child failed");
    may_go_on = true;
    while (reserved_bytes(device))
        usleep(POLL_US);
    MUST(tonn_close(context));
}

int main(int argc, char **argv)
{
    require(argc == 3 && atexit(check_for_late_calls) == 0, "cannot start");
    counts_late_calls = strcmp(argv[2], "cached") == 0;
    MUST(tonn_open(argv[1], &context));
    tonn_device *device = tonn_device_at(context, 0);
    tonn_stream *stream, *stalled;
    tonn_buffer buffer;
    MUST(tonn_device_stream(device, &stream));
    MUST(tonn_stream_create(device, &stalled));
    if (!counts_late_calls)
        MUST(tonn_stream_call(stalled, wait_to_go_on, NULL));
    MUST(tonn_alloc(stream, BYTES, &buffer));
    MUST(tonn_free(stream, buffer));
    while (!counts_late_calls && !GPU_STANDIN()->call_count(GPU_TEXT(Free)) &&
           !GPU_STANDIN()->call_count(GPU_EITHER("cuMemUnmap", "hipMemUnmap")))
        usleep(POLL_US);
    if (strcmp(argv[2], "fork") == 0)
        fork_and_go_on(device);
    return EXIT_SUCCESS;
}
