/* Runs the user's command, in a process group of its own, and leaves nothing of it behind. */
#include "launch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../output.h"
#include "variables.h"

enum {
    POLL_MS = 100,
    READ_BYTES = 1 << 16,
    MOST_LAST_READS = 32 /* more than a pipe holds: a process that left the group may write on */
};

static exit_code hold_signals(launcher *runs)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < sizeof endings / sizeof endings[0]; i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&held, endings[i]);
    }
    (void)signal(SIGCHLD, SIG_DFL); /* if it were ignored, statuses would be lost */
    sigaddset(&held, SIGCHLD);
    sigprocmask(SIG_BLOCK, &held, &runs->mask_before);
    runs->signals = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
    return runs->signals < 0 ? complain("cannot watch for signals: %s", strerror(errno)) : EXIT_OK;
}

/* The path is absolute, since the command may change directory, and must fit in an option. */
static exit_code make_folder(launcher *runs)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/' || strpbrk(parent, ";\"\n"))
        parent = "/tmp";
    char *path;
    if (asprintf(&path, "%s/tonnage-sweep-XXXXXX", parent) < 0)
        return complain_of_memory();
    runs->folder = mkdtemp(path);
    if (runs->folder)
        return EXIT_OK;
    put_message("cannot make a temporary folder in %s: %s", parent, strerror(errno));
    free(path);
    return EXIT_TROUBLE;
}

exit_code launcher_open(launcher *out)
{
    *out = (launcher){.line = progress_start()};
    /* Each crash would leave a core file. */
    struct rlimit cores;
    if (getrlimit(RLIMIT_CORE, &cores) == 0)
        (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, cores.rlim_max});
    exit_code code = hold_signals(out);
    return code == EXIT_OK ? make_folder(out) : code;
}

void launcher_close(launcher *runs)
{
    progress_clear(&runs->line);
    if (runs->folder)
        (void)rmdir(runs->folder);
    free(runs->folder);
    if (runs->signals >= 0)
        close(runs->signals);
    fflush(stdout);
    if (runs->interruption)
        (void)raise(runs->interruption);
    sigprocmask(SIG_SETMASK, &runs->mask_before, NULL);
}

/* Returns 0, or why it did not start. */
static int spawn(const launcher *runs, char *const *command, int output, pid_t *out)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    int error = posix_spawn_file_actions_init(&files);
    if (error)
        return error;
    if (!(error = posix_spawnattr_init(&attributes))) {
        /* Outside the terminal's group, a read from it would stop the process. */
        if (!(error = posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO)) &&
            !(error = posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO)) &&
            !(error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                                       0)) &&
            !(error = posix_spawnattr_setsigmask(&attributes, &runs->mask_before)) &&
            !(error = posix_spawnattr_setflags(&attributes,
                                               POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK)))
            error = posix_spawnp(out, command[0], &files, &attributes, command, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&files);
    return error;
}

/* False at the end, or if there is nothing to read now. */
static bool read_some(int file, line_reader *reader, findings *found)
{
    char bytes[READ_BYTES];
    ssize_t count = read(file, bytes, sizeof bytes);
    if (count > 0)
        findings_feed(found, reader, bytes, (size_t)count);
    return count > 0;
}

/* It is not reaped yet, so its number still names its group. */
static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static void watch(launcher *runs, pid_t child, int output, uint64_t deadline_ms, findings *found)
{
    struct pollfd watched[] = {{runs->signals, POLLIN, 0}, {output, POLLIN, 0}};
    while (!runs->interruption && !has_ended(child)) {
        if ((found->timed_out = now_ms() >= deadline_ms))
            return;
        progress_show(&runs->line, "%s", runs->activity);
        if (poll(watched, 2, POLL_MS) <= 0)
            continue;
        struct signalfd_siginfo came;
        if (watched[0].revents && read(runs->signals, &came, sizeof came) == sizeof came &&
            came.ssi_signo != SIGCHLD)
            runs->interruption = (int)came.ssi_signo;
        if (watched[1].revents && !read_some(output, read_output_line, found))
            watched[1].fd = -1;
    }
}

/* A shell gives the death of its last command as 128 plus the signal. */
static int crash_behind(int exit_status)
{
    int number = exit_status - 128;
    bool is_crash = number == SIGABRT || number == SIGBUS || number == SIGFPE || number == SIGILL ||
                    number == SIGSEGV;
    return is_crash ? number : 0;
}

static void finish(pid_t child, int output, findings *found)
{
    (void)kill(-child, SIGKILL);
    (void)kill(child, SIGKILL); /* it may have changed groups */
    int status = 0;
    (void)waitpid(child, &status, 0);
    found->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    if (!found->timed_out)
        found->signal = WIFSIGNALED(status) ? WTERMSIG(status) : crash_behind(found->exit_status);
    for (int reads = 0; reads < MOST_LAST_READS && read_some(output, read_output_line, found);)
        reads++;
    findings_feed(found, read_output_line, NULL, 0);
}

static void read_file(int folder, const char *name, findings *found)
{
    struct stat about;
    if (strcmp(name, COUNTER_FILE) == 0) {
        if (fstatat(folder, name, &about, 0) == 0)
            found->allocation_count = (uint64_t)about.st_size;
        return;
    }
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    line_reader *reader = strcmp(name, LOG_FILE) == 0 ? read_log_line : read_sanitizer_line;
    while (read_some(file, reader, found))
        continue;
    findings_feed(found, reader, NULL, 0);
    close(file);
}

static exit_code collect_files(const launcher *runs, findings *found)
{
    DIR *folder = opendir(runs->folder);
    if (!folder)
        return complain("cannot read %s: %s", runs->folder, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        read_file(dirfd(folder), entry->d_name, found);
        (void)unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
    return EXIT_OK;
}

exit_code launcher_run(launcher *runs, char *const *command, uint32_t timeout_s, findings *found)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return complain("cannot make a pipe: %s", strerror(errno));
    (void)fcntl(ends[0], F_SETFL, O_NONBLOCK);
    pid_t child;
    int error = spawn(runs, command, ends[1], &child);
    close(ends[1]);
    if (!error) {
        watch(runs, child, ends[0], now_ms() + 1000 * (uint64_t)timeout_s, found);
        finish(child, ends[0], found);
    }
    close(ends[0]);
    if (error) {
        progress_clear(&runs->line);
        return complain("cannot run %s: %s", command[0], strerror(error));
    }
    exit_code code = collect_files(runs, found);
    return runs->interruption ? EXIT_TROUBLE : code;
}
