/* The command line: its parser, and its help. */
#ifndef TONNAGE_TOOLS_CLI_H
#define TONNAGE_TOOLS_CLI_H

#include "common/output.h"

extern const subcommand *const subcommands[]; /* ends with NULL */

/* Fills `args` and the subcommand's flags. `*out` stays NULL if there is nothing to run, because
 * the usage was wrong or the help or version was printed. The caller frees args->overrides. */
exit_code parse_command_line(int argc, char **argv, arguments *args, const subcommand **out);

void print_overview(void);
void print_help(const subcommand *topic);
void print_options_help(void);

#endif
