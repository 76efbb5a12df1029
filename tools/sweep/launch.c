/* Runs the user's command, in a process group of its own, and kills what is left of it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/process.h"
#include "common/progress.h"
#include "sweep.h"
#include "util/layer.h"

enum {
    POLL_MS = 100,
    READ_BYTES = 1 << 16,
    MAX_FINAL_READS = 32 /* enough to empty a pipe; an escaped process may write for ever */
};

static exit_code block_signals(launcher *runs)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < sizeof endings / sizeof endings[0]; i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&blocked, endings[i]);
    }
    (void)signal(SIGCHLD, SIG_DFL); /* if it were ignored, statuses would be lost */
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, &runs->mask_before);
    runs->signals = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
    return runs->signals < 0 ? complain("cannot watch for signals: %s", strerror(errno)) : EXIT_OK;
}

exit_code launcher_open(launcher *out)
{
    *out = (launcher){0};
    process_forbid_core_files(); /* each crash would leave one */
    if (block_signals(out) != EXIT_OK)
        return EXIT_ERROR;
    out->folder = temporary_folder_make("sweep");
    return out->folder ? EXIT_OK : EXIT_ERROR;
}

void launcher_close(launcher *runs)
{
    progress_clear();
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

/* Returns 0 or an errno. Standard input is /dev/null, because reading the terminal from outside its
 * process group would stop the command. */
static int spawn(const launcher *runs, char *const *command, int output, pid_t *out)
{
    posix_spawnattr_t attributes;
    int error = posix_spawnattr_init(&attributes);
    if (error)
        return error;
    posix_spawnattr_setsigmask(&attributes, &runs->mask_before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    error = input < 0 ? errno : process_start(out, command[0], command, input, output, &attributes);
    if (input >= 0)
        close(input);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* False at the end, or if there is nothing to read now. */
static bool read_some(int file, line_reader *reader, run_log *found)
{
    char bytes[READ_BYTES];
    ssize_t count = read(file, bytes, sizeof bytes);
    if (count > 0)
        run_log_feed(found, reader, bytes, (size_t)count);
    return count > 0;
}

static void watch(launcher *runs, pid_t child, int output, uint64_t deadline_ms, run_log *found)
{
    struct pollfd watched[] = {{runs->signals, POLLIN, 0}, {output, POLLIN, 0}};
    while (!runs->interruption && !process_has_ended(child)) {
        if ((found->timed_out = now_ms() >= deadline_ms))
            return;
        progress_show("%s", runs->activity.text);
        if (poll(watched, 2, POLL_MS) <= 0)
            continue;
        struct signalfd_siginfo arrived;
        if (watched[0].revents && read(runs->signals, &arrived, sizeof arrived) == sizeof arrived &&
            arrived.ssi_signo != SIGCHLD)
            runs->interruption = (int)arrived.ssi_signo;
        if (watched[1].revents && !read_some(output, read_output_line, found))
            watched[1].fd = -1;
    }
}

/* If a shell's last command dies of a signal, the shell exits with 128 plus that signal. */
static int crash_signal_in(int exit_status)
{
    int number = exit_status - 128;
    bool is_crash = number == SIGABRT || number == SIGBUS || number == SIGFPE || number == SIGILL ||
                    number == SIGSEGV;
    return is_crash ? number : 0;
}

static void finish(pid_t child, int output, run_log *found)
{
    (void)kill(-child, SIGKILL);
    (void)kill(child, SIGKILL); /* it may have changed groups */
    int status = 0;
    (void)waitpid(child, &status, 0);
    found->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    if (!found->timed_out)
        found->signal =
            WIFSIGNALED(status) ? WTERMSIG(status) : crash_signal_in(found->exit_status);
    for (int reads = 0; reads < MAX_FINAL_READS && read_some(output, read_output_line, found);)
        reads++;
    run_log_feed(found, read_output_line, NULL, 0);
}

static void read_file(int folder, const char *name, run_log *found)
{
    struct stat about;
    if (strcmp(name, COUNTER_FILE) == 0) {
        if (fstatat(folder, name, &about, 0) == 0)
            found->allocation_count = (uint64_t)about.st_size;
        return;
    }
    found->called_opencl |= strcmp(name, TONN_LAYER_CALLED_FILE) == 0;
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    line_reader *reader = strcmp(name, LOG_FILE) == 0 ? read_log_line : read_sanitizer_line;
    while (read_some(file, reader, found))
        continue;
    run_log_feed(found, reader, NULL, 0);
    close(file);
}

static exit_code collect_files(const launcher *runs, run_log *found)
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

exit_code launcher_run(launcher *runs, char *const *command, uint32_t timeout_s, run_log *found)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return complain("cannot make a pipe: %s", strerror(errno));
    (void)fcntl(ends[0], F_SETFL, O_NONBLOCK);
    pid_t child = 0;
    int error = spawn(runs, command, ends[1], &child);
    close(ends[1]);
    if (!error) {
        watch(runs, child, ends[0], now_ms() + 1000 * (uint64_t)timeout_s, found);
        finish(child, ends[0], found);
    }
    close(ends[0]);
    if (error)
        return complain("cannot run %s: %s", command[0], strerror(error));
    exit_code code = collect_files(runs, found);
    return runs->interruption ? EXIT_ERROR : code;
}
