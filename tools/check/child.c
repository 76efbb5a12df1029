/* Starts, watches and ends workers. Each is this program run anew, since CUDA is unusable after a
 * bare fork. */
#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../output.h"
#include "../progress.h"

enum {
    TICK_MS = 100,
    EXIT_TICK_MS = 2,
    KILL_PATIENCE_MS = 5000 /* a process stuck in the kernel's driver never dies */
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
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, exit statuses would be lost */
}

bool children_are_interrupted(void)
{
    return interrupted;
}

static void close_end(int *end)
{
    if (*end >= 0)
        close(*end);
    *end = -1;
}

static int spawn(pid_t *pid, int channel, int printed)
{
    char name[] = "tonnage", word[] = WORKER_WORD;
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    for (int target = STDIN_FILENO; !error && target <= STDERR_FILENO; target++)
        error = posix_spawn_file_actions_adddup2(
            &actions, target == STDIN_FILENO ? channel : printed, target);
    if (!error)
        error = posix_spawn(pid, "/proc/self/exe", &actions, NULL, (char *[]){name, word, NULL},
                            environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

bool child_start(child *worker, uint32_t timeout_s)
{
    int channel[2] = {-1, -1}, printed[2] = {-1, -1};
    pid_t pid = 0;
    bool has_ends = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) == 0 &&
                    pipe2(printed, O_CLOEXEC) == 0;
    int error = has_ends ? spawn(&pid, channel[1], printed[1]) : errno;
    close_end(&channel[1]);
    close_end(&printed[1]);
    if (error) {
        close_end(&channel[0]);
        close_end(&printed[0]);
    }
    *worker = (child){error ? 0 : pid, channel[0], printed[0], .timeout_s = timeout_s};
    errno = error;
    return !error;
}

static void restart_clock(child *worker)
{
    worker->deadline_ms = now_ms() + (uint64_t)worker->timeout_s * 1000;
}

void child_order(child *worker, const char *word, const char *first, const char *second)
{
    restart_clock(worker);
    if (CHANNEL_SEND(worker->channel, word, first, second))
        return;
    if (errno == EMSGSIZE)
        snprintf(worker->trouble, sizeof worker->trouble, "the options are over %d KiB long",
                 MESSAGE_MOST_BYTES >> 10);
    close_end(&worker->channel);
}

void child_dismiss(child *worker)
{
    restart_clock(worker);
    worker->is_dismissed = true;
    close_end(&worker->channel);
}

void children_await(const child *workers, size_t count)
{
    struct pollfd *ends = or_exit(calloc(2 * count, sizeof *ends));
    nfds_t used = 0;
    int tick_ms = TICK_MS;
    for (const child *worker = workers; worker < workers + count; worker++) {
        if (!worker->pid)
            continue;
        ends[used++] = (struct pollfd){.fd = worker->channel, .events = POLLIN};
        ends[used++] = (struct pollfd){.fd = worker->printed, .events = POLLIN};
        if (worker->channel < 0)
            tick_ms = EXIT_TICK_MS;
    }
    poll(ends, used, used ? tick_ms : 0);
    free(ends);
}

static bool is_ready(int end)
{
    return end >= 0 && poll(&(struct pollfd){.fd = end, .events = POLLIN}, 1, 0) > 0;
}

/* Reads as much as a pipe holds and no more, so that endless output cannot stop the clock. */
static void collect_output(child *worker)
{
    char piece[CHILD_OUTPUT_BYTES / 2];
    for (size_t total = 0; total < (64 << 10) && is_ready(worker->printed);) {
        ssize_t got = read(worker->printed, piece, sizeof piece);
        if (got <= 0) {
            close_end(&worker->printed);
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

static void forget(child *worker)
{
    collect_output(worker);
    close_end(&worker->channel);
    close_end(&worker->printed);
    worker->pid = 0;
}

void child_kill(child *worker)
{
    if (!worker->pid)
        return;
    kill(worker->pid, SIGKILL);
    uint64_t give_up_ms = now_ms() + KILL_PATIENCE_MS;
    while (waitpid(worker->pid, NULL, WNOHANG) == 0 && now_ms() < give_up_ms)
        poll(NULL, 0, EXIT_TICK_MS);
    forget(worker);
}

static child_news judge_exit(child *worker, int status)
{
    forget(worker);
    if (worker->is_dismissed && status == 0)
        return CHILD_LEFT;
    if (worker->trouble[0])
        return CHILD_DIED;
    if (WIFSIGNALED(status))
        snprintf(worker->trouble, sizeof worker->trouble, "crashed: signal %d (%s)",
                 WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        snprintf(worker->trouble, sizeof worker->trouble, "the process exited with status %d",
                 WEXITSTATUS(status));
    return CHILD_DIED;
}

child_news child_poll(child *worker, message *heard)
{
    collect_output(worker);
    if (interrupted) {
        child_kill(worker);
        snprintf(worker->trouble, sizeof worker->trouble, "the check was interrupted here");
        return CHILD_INTERRUPTED;
    }
    /* Looked at first but reaped last, so that no message from before the exit is missed. */
    siginfo_t ended = {0};
    waitid(P_PID, (id_t)worker->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (is_ready(worker->channel)) {
        if (channel_receive(worker->channel, heard))
            return CHILD_SPOKE;
        close_end(&worker->channel);
    }
    int status;
    if (ended.si_pid && waitpid(worker->pid, &status, 0) > 0)
        return judge_exit(worker, status);
    if (now_ms() < worker->deadline_ms)
        return CHILD_BUSY;
    child_kill(worker);
    snprintf(worker->trouble, sizeof worker->trouble, "hung: no answer in %u s (see --timeout)",
             worker->timeout_s);
    return CHILD_HUNG;
}
