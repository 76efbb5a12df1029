/* The tonnage command. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check/channel.h"
#include "cli.h"

const subcommand *const subcommands[] = {
#ifdef HAVE_JANSSON
    &info_subcommand,
    &check_subcommand,
    &plan_subcommand,
    &replay_subcommand,
    &report_subcommand,
    &run_subcommand,
    &sweep_subcommand,
    &top_subcommand,
#else
    &check_subcommand,
#endif
    NULL};

/* If a standard stream is closed, the next file to be opened would get its number and its output.
 * So /dev/null takes the number, opened in the wrong direction so that using it still fails. */
static void fill_closed_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", O_CLOEXEC | (descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY));
}

int main(int argc, char **argv)
{
    fill_closed_standard_descriptors();
    if (argc == 2 && strcmp(argv[1], WORKER_ARGUMENT) == 0)
        return (int)run_check_worker();
    arguments args = {.argv = argv, .overrides = or_exit(strdup(""))};
    const subcommand *chosen = NULL;
    exit_code code = parse_command_line(argc, argv, &args, &chosen);
    if (chosen)
        code = chosen->run(&args);
    free(args.overrides);
    if (fflush(stdout) != 0 || ferror(stdout))
        code = complain("cannot write to standard output");
    return (int)code;
}
