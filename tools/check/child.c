/* Starts, watches and ends workers. Each is this program executed again, since CUDA is unusable
 * after a bare fork. */
#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/output.h"
#include "common/process.h"
#include "common/progress.h"

enum {
    TICK_MS = 100,
    EXIT_TICK_MS = 2,
    KILL_TIMEOUT_MS = 5000 /* a process stuck in the kernel's driver never dies */
};

static volatile sig_atomic_t interrupted;

static void note_interruption(int number)
{
    (void)number;
    interrupted = 1;
}

void children_prepare(void)
{
    /* A second signal ends the command at once. */
    struct sigaction once = {.sa_handler = note_interruption,
                             .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, exit statuses would be lost */
}

bool children_are_interrupted(void)
{
    return interrupted;
}

static void close_once(int *end)
{
    if (*end >= 0)
        close(*end);
    *end = -1;
}

bool child_start(child *worker, uint32_t timeout_s)
{
    int channel[2] = {-1, -1}, output_pipe[2] = {-1, -1};
    char name[] = "tonnage", argument[] = WORKER_ARGUMENT, *argv[] = {name, argument, NULL};
    pid_t pid = 0;
    bool is_connected = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) == 0 &&
                        pipe2(output_pipe, O_CLOEXEC) == 0;
    int error = is_connected
                    ? process_start(&pid, "/proc/self/exe", argv, channel[1], output_pipe[1], NULL)
                    : errno;
    close_once(&channel[1]);
    close_once(&output_pipe[1]);
    if (error) {
        close_once(&channel[0]);
        close_once(&output_pipe[0]);
    }
    *worker = (child){error ? 0 : pid, channel[0], output_pipe[0], .timeout_s = timeout_s};
    errno = error;
    return !error;
}

static void restart_timeout(child *worker)
{
    worker->deadline_ms = now_ms() + (uint64_t)worker->timeout_s * 1000;
}

void child_send(child *worker, unsigned command, const char *first, const char *second)
{
    restart_timeout(worker);
    if (CHANNEL_SEND(worker->channel, command, first, second))
        return;
    if (errno == EMSGSIZE)
        snprintf(worker->error, sizeof worker->error, "the options are over %d KiB long",
                 PACKET_MAX_BYTES >> 10);
    close_once(&worker->channel);
}

void child_stop(child *worker)
{
    restart_timeout(worker);
    worker->is_stopping = true;
    close_once(&worker->channel);
}

void children_wait(const child *workers, size_t count)
{
    struct pollfd ends[2 * MAX_CHILDREN];
    nfds_t used = 0;
    int tick_ms = TICK_MS;
    for (const child *worker = workers; worker < workers + count; worker++) {
        if (!worker->pid)
            continue;
        ends[used++] = (struct pollfd){.fd = worker->channel, .events = POLLIN};
        ends[used++] = (struct pollfd){.fd = worker->output_pipe, .events = POLLIN};
        if (worker->channel < 0)
            tick_ms = EXIT_TICK_MS;
    }
    poll(ends, used, used ? tick_ms : 0);
}

static bool is_ready(int end)
{
    return end >= 0 && poll(&(struct pollfd){.fd = end, .events = POLLIN}, 1, 0) > 0;
}

/* Reads at most as much as a pipe holds, so that endless output cannot delay the timeout. */
static void collect_output(child *worker)
{
    char piece[CHILD_OUTPUT_BYTES / 2];
    for (size_t total = 0; total < (64 << 10) && is_ready(worker->output_pipe);) {
        ssize_t got = read(worker->output_pipe, piece, sizeof piece);
        if (got <= 0) {
            close_once(&worker->output_pipe);
            return;
        }
        size_t bytes = (size_t)got, used = strlen(worker->output);
        size_t dropped = used + bytes > CHILD_OUTPUT_BYTES ? used + bytes - CHILD_OUTPUT_BYTES : 0;
        memmove(worker->output, worker->output + dropped, used - dropped);
        char *end = worker->output + used - dropped;
        for (size_t i = 0; i < bytes; i++)
            if (piece[i])
                *end++ = piece[i];
        *end = '\0';
        total += bytes;
    }
}

static void clean_up(child *worker)
{
    collect_output(worker);
    close_once(&worker->channel);
    close_once(&worker->output_pipe);
    worker->pid = 0;
}

void child_kill(child *worker)
{
    if (!worker->pid)
        return;
    kill(worker->pid, SIGKILL);
    uint64_t give_up_ms = now_ms() + KILL_TIMEOUT_MS;
    while (waitpid(worker->pid, NULL, WNOHANG) == 0 && now_ms() < give_up_ms)
        poll(NULL, 0, EXIT_TICK_MS);
    clean_up(worker);
}

static child_state classify_exit(child *worker, int status)
{
    clean_up(worker);
    if (worker->is_stopping && status == 0)
        return CHILD_EXITED;
    if (worker->error[0])
        return CHILD_DIED;
    if (WIFSIGNALED(status))
        snprintf(worker->error, sizeof worker->error, "crashed: signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else
        snprintf(worker->error, sizeof worker->error, "the process exited with status %d",
                 WEXITSTATUS(status));
    return CHILD_DIED;
}

child_state child_poll(child *worker, packet *reply)
{
    collect_output(worker);
    if (interrupted) {
        child_kill(worker);
        snprintf(worker->error, sizeof worker->error, "the check was interrupted here");
        return CHILD_DIED;
    }
    /* Test for the exit before reading, and reap afterwards, so that no last packet is missed. */
    bool has_ended = process_has_ended(worker->pid);
    if (is_ready(worker->channel)) {
        if (channel_receive(worker->channel, reply))
            return CHILD_REPLIED;
        close_once(&worker->channel);
    }
    int status;
    if (has_ended && waitpid(worker->pid, &status, 0) > 0)
        return classify_exit(worker, status);
    if (now_ms() < worker->deadline_ms)
        return CHILD_BUSY;
    child_kill(worker);
    snprintf(worker->error, sizeof worker->error, "hung: no answer in %u s (see --timeout)",
             worker->timeout_s);
    return CHILD_HUNG;
}
