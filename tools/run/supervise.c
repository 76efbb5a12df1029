/* Stands between the user and the command, so that neither notices. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/output.h"
#include "common/process.h"
#include "run.h"

enum {
    CANNOT_EXECUTE = 126,
    NOT_FOUND = 127
};

/* The child is killed if this process is, which is how SIGKILL passes through. */
static pid_t fork_tied(void)
{
    pid_t parent = getpid(), child = fork();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(EXIT_ERROR);
    return child;
}

/* A signal to the whole process group, such as Ctrl-C, reaches the command by itself, and must not
 * be sent again. Only a third member of the group can tell it from one to this process alone. This
 * probe is that member: it keeps signals blocked, and answers whether one has come. */
static void run_probe(char *const *argv, int channel)
{
    /* Otherwise pkill, aimed at tonnage, would look like a signal to the group. */
    (void)prctl(PR_SET_NAME, "signal-probe");
    for (; *argv; argv++)
        memset(*argv, 0, strlen(*argv));
    close(STDERR_FILENO);
    for (int number; recv(channel, &number, sizeof number, 0) == sizeof number;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        bool has_come = sigtimedwait(&one, NULL, &(struct timespec){0}) == number;
        (void)send(channel, &has_come, sizeof has_come, MSG_NOSIGNAL);
    }
    _exit(EXIT_OK);
}

typedef struct probe {
    pid_t process; /* -1 if it did not start; every signal is then passed on */
    int channel;
} probe;

static probe probe_start(char *const *argv)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (probe){-1, -1};
    pid_t process = fork_tied();
    if (process == 0)
        run_probe(argv, ends[1]);
    close(ends[1]);
    return (probe){process, ends[0]};
}

static bool went_to_group(const probe *self, int number)
{
    bool has_come = false;
    return send(self->channel, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
           recv(self->channel, &has_come, sizeof has_come, 0) == sizeof has_come && has_come;
}

static void probe_stop(const probe *self)
{
    if (self->process > 0 && kill(self->process, SIGKILL) == 0)
        (void)waitpid(self->process, NULL, 0);
    if (self->channel >= 0)
        close(self->channel);
}

/* Returns 0 or an errno. The command gets the signal mask and handling that this process had. */
static int start(char *const *command, const sigset_t *mask, const struct sigaction *on_child,
                 pid_t *out)
{
    int failure[2], error = 0;
    if (pipe2(failure, O_CLOEXEC) != 0)
        return errno;
    if ((*out = fork_tied()) == 0) {
        sigaction(SIGCHLD, on_child, NULL);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(command[0], command);
        error = errno;
        _exit(write(failure[1], &error, sizeof error) < 0 ? EXIT_ERROR : NOT_FOUND);
    }
    error = *out < 0 ? errno : 0;
    close(failure[1]);
    if (!error && read(failure[0], &error, sizeof error) > 0)
        (void)waitpid(*out, NULL, 0);
    close(failure[0]);
    return error;
}

static int await_end(pid_t child, const probe *group, const sigset_t *all)
{
    for (bool is_stopped = false, wants_stop = false;;) {
        siginfo_t info;
        int status, number = sigwaitinfo(all, &info);
        while (waitpid(child, &status, WNOHANG | WUNTRACED | WCONTINUED) == child) {
            if (WIFEXITED(status) || WIFSIGNALED(status))
                return status;
            is_stopped = WIFSTOPPED(status);
        }
        if (number > 0 && number != SIGCHLD) {
            bool has_arrived = went_to_group(group, number) && getpgid(child) == getpgrp();
            if (!has_arrived && !(info.si_code <= 0 && info.si_pid == child))
                (void)kill(child, number);
        }
        wants_stop = number != SIGCONT &&
                     (wants_stop || number == SIGTSTP || number == SIGTTIN || number == SIGTTOU);
        /* A shell sees a job stop only when this process does. */
        if (is_stopped && wants_stop) {
            wants_stop = false;
            (void)raise(SIGSTOP);
        }
    }
}

/* A lock from fcntl or lockf stays with this process, and ends if any descriptor of its file is
 * closed. The kernel names only one holder, so any such lock counts. */
static bool may_hold_record_lock(int descriptor)
{
    struct flock found = {.l_type = F_WRLCK};
    return fcntl(descriptor, F_OFD_GETLK, &found) == 0 && found.l_type != F_UNLCK;
}

/* A pipe must close, and a lock from flock end, when the command closes its descriptor. Standard
 * error is kept. The first two stay taken, so that the probe's socket gets neither. */
static void release_descriptors(void)
{
    int nothing = open("/dev/null", O_RDWR);
    for (int descriptor = STDIN_FILENO; descriptor <= STDOUT_FILENO; descriptor++)
        if (!may_hold_record_lock(descriptor))
            (void)dup2(nothing, descriptor);
    DIR *all = opendir("/proc/self/fd");
    if (!all)
        return;
    for (const struct dirent *entry; (entry = readdir(all));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != dirfd(all) &&
            !may_hold_record_lock(descriptor))
            close(descriptor);
    }
    closedir(all);
}

int supervise(const arguments *args, int *status)
{
    sigset_t all, mask_before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask_before);
    struct sigaction on_child; /* if it were ignored, the status would be lost */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    pid_t child = 0;
    int error = start(args->command, &mask_before, &on_child, &child);
    if (error) {
        put_message("cannot run %s: %s", args->command[0], strerror(error));
        return error == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
    }
    release_descriptors();
    probe group = probe_start(args->argv);
    *status = await_end(child, &group, &all);
    probe_stop(&group);
    return EXIT_OK;
}

int end_like(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    process_forbid_core_files(); /* this one's would replace the command's */
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    (void)signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    (void)raise(number);
    return 128 + number;
}
