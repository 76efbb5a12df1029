/* The tonnage command. */
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "output.h"

int main(int argc, char **argv)
{
    request asked;
    exit_code code = request_parse(argc, argv, &asked);
    if (code == EXIT_OK)
        code = asked.answer(&asked);
    free(asked.overrides);
    if (fflush(stdout) != 0 || ferror(stdout))
        code = complain("cannot write to standard output");
    return (int)code;
}
