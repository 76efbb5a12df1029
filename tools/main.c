/* The tonnage command. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "output.h"

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], WORKER_WORD) == 0)
        return (int)work_for_check();
    request asked;
    exit_code code = request_parse(argc, argv, &asked);
    if (code == EXIT_OK)
        code = asked.answer(&asked);
    free(asked.overrides);
    if (fflush(stdout) != 0 || ferror(stdout))
        code = complain("cannot write to standard output");
    return (int)code;
}
