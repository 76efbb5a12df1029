/* A program that exits with work queued, and closes its context in a handler that runs late. */
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/fixture.h"

#define CHILD_VARIABLE "TEST_VULKAN_EXITS"

enum {
    CLOSED_WELL = 42,
    GIVE_UP_S = 60
};

static tonn_context *context;
static tonn_stream *stream;
static tonn_buffer buffer;

static void close_late(void)
{
    bool is_refused = tonn_fill(stream, buffer, 0, "x", 1, 1) == TONN_CLOSED;
    _exit(is_refused && tonn_free(stream, buffer) == TONN_OK && tonn_close(context) == TONN_OK
              ? CLOSED_WELL
              : 1);
}

static _Noreturn void exit_while_busy(void)
{
    static char pageable[4 * MIB];
    /* The validation layer creates some globals at their first use, so exit destroys those before
     * the plugin can stop its threads. */
    CHECK_EQ(unsetenv("VK_INSTANCE_LAYERS"), 0);
    alarm(GIVE_UP_S);
    CHECK_EQ(atexit(close_late), 0);
    CHECK_OK(tonn_open("environment=off;backend=vulkan", &context));
    stream = new_stream(tonn_device_at(context, 0));
    buffer = new_buffer(stream, sizeof pageable);
    for (size_t i = 0; i < 50; i++) {
        CHECK_OK(tonn_fill(stream, buffer, 0, "x", 1, sizeof pageable));
        CHECK_OK(tonn_read_async(stream, pageable, buffer, 0, sizeof pageable));
    }
    exit(0);
}

/* The driver would not survive a fork, so the child is this program again. */
CASE(exit, late_calls_are_refused_but_freeing_and_closing_succeed)
{
    if (getenv(CHILD_VARIABLE))
        exit_while_busy();
    char *words[] = {(char[]){"/proc/self/exe"}, (char[]){"exit/*"}, NULL};
    pid_t child;
    int status = 0;
    CHECK_EQ(setenv(CHILD_VARIABLE, "1", 1), 0);
    int error = posix_spawn(&child, words[0], NULL, NULL, words, environ);
    CHECK_EQ(unsetenv(CHILD_VARIABLE), 0);
    CHECK(!error && waitpid(child, &status, 0) == child && WIFEXITED(status));
    CHECK_EQ(WEXITSTATUS(status), CLOSED_WELL);
}
