/* Forks, and collects what the child prints and how it ends. */
#include "standins/app/child.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"

enum {
    OUTPUT_BYTES = 8192,
    GIVE_UP_SECONDS = 30
};

/* A failed check reaches this clean-up first, and exits, because the other clean-ups belong to the
 * parent. */
static void leave_as_failed(void *unused)
{
    (void)unused;
    _exit(1);
}

static _Noreturn void be_child(int output, void (*body)(void *), void *argument)
{
    if (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
        _exit(1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(GIVE_UP_SECONDS);
    case_defer(leave_as_failed, NULL);
    body(argument);
    _exit(0);
}

child_report run_child(void (*body)(void *), void *argument)
{
    char *output = case_memory(OUTPUT_BYTES);
    int ends[2];
    CHECK(pipe(ends) == 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        be_child(ends[1], body, argument);
    close(ends[1]);
    size_t length = 0;
    for (ssize_t got; (got = read(ends[0], output + length, OUTPUT_BYTES - 1 - length)) > 0;)
        length += (size_t)got;
    close(ends[0]);
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return (child_report){WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                          WIFSIGNALED(status) ? WTERMSIG(status) : 0, output};
}
