/* The interface between the command line's parser and the subcommands. */
#ifndef TONNAGE_TOOLS_COMMAND_H
#define TONNAGE_TOOLS_COMMAND_H

#include <stdbool.h>
#include <stdint.h>

/* A function that returns EXIT_ERROR has already printed the reason. */
typedef enum exit_code {
    EXIT_OK = 0,
    EXIT_DOES_NOT_FIT = 1,
    EXIT_CHECK_FAILED = 1,
    EXIT_ERROR = 2 /* bad usage or input, or anything else that prevented a result */
} exit_code;

/* The arguments that are not a subcommand's own flags. */
typedef struct arguments {
    char *const *argv;
    char *overrides;      /* the -o options, each ended by a newline; never NULL */
    const char *path;     /* the input file, for a subcommand that reads one */
    char *const *command; /* the program and its arguments, for a subcommand that runs one */
    bool json;
} arguments;

/* A long flag. Exactly one of the last three members points at where its value goes. */
typedef struct flag {
    const char *name;
    const char *value_name; /* for the help, such as "FILE"; "" for a switch */
    const char *help;
    bool *is_set;
    const char **text;
    uint32_t *count; /* from 1 to a million */
} flag;

typedef struct subcommand {
    const char *name;
    const char *usage;    /* what follows the name */
    const char *summary;  /* one line, for the overview */
    const char *help;     /* whole lines, shown above the flags */
    const char *examples; /* whole lines, indented by four spaces */
    const char *input;    /* the file that it needs, in words for a message; or NULL */
    bool takes_command;
    bool has_no_json;
    const flag *flags; /* ends with a NULL name */
    /* Optional. Sees each value of -o first, and returns true if it is not an option. */
    bool (*takes_output)(const char *value);
    exit_code (*run)(const arguments *args);
} subcommand;

extern const subcommand check_subcommand, info_subcommand, plan_subcommand, replay_subcommand,
    report_subcommand, run_subcommand, sweep_subcommand, top_subcommand;

#endif
