/* Reads the command line in two passes. The first finds the subcommand, and the second reads every
 * argument with that subcommand's flags. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <tonnage/tonnage.h>

#include "cli.h"

/* "-" makes getopt return other words in order, and ":" leaves the error messages to us. */
#define SHORT_FLAGS "-:ho:"
#define MISUSE(format, ...) complain(format "; see tonnage %s --help", __VA_ARGS__, chosen->name)

enum {
    MAX_COUNT = 1000000,
    MAX_FLAGS = 32,
    WORD = 1, /* getopt's code for an argument that is not a flag */
    FLAG_JSON = 256,
    FLAG_VERSION,
    FIRST_OWN_FLAG
};

static int next_argument(int argc, char **argv, const flag *own)
{
    struct option all[MAX_FLAGS] = {{"help", no_argument, NULL, 'h'},
                                    {"version", no_argument, NULL, FLAG_VERSION},
                                    {"json", no_argument, NULL, FLAG_JSON}};
    for (int i = 0; own && own[i].name; i++)
        all[3 + i] = (struct option){own[i].name, own[i].is_set ? no_argument : required_argument,
                                     NULL, FIRST_OWN_FLAG + i};
    return getopt_long(argc, argv, SHORT_FLAGS, all, NULL);
}

static exit_code find_subcommand(const char *name, const subcommand **out)
{
    for (const subcommand *const *each = subcommands; (*out = *each); each++)
        if (strcmp(name, (*each)->name) == 0)
            return EXIT_OK;
    if (!subcommands[1])
        return complain("every subcommand but check " NEEDS_JANSSON);
    return complain("\"%s\" is not a subcommand; see tonnage --help", name);
}

/* `topic` is what follows "tonnage help", or NULL. */
static exit_code show_help(const char *topic)
{
    const subcommand *found;
    if (!topic || *topic == '-')
        print_overview();
    else if (strcmp(topic, "options") == 0)
        print_options_help();
    else if (find_subcommand(topic, &found) == EXIT_OK)
        print_help(found);
    else
        return EXIT_ERROR;
    return EXIT_OK;
}

static exit_code take_flag(const subcommand *chosen, const flag *given, const char *value)
{
    if (given->is_set) {
        *given->is_set = true;
    } else if (given->count) {
        unsigned long count = value[strspn(value, "0123456789")] ? 0 : strtoul(value, NULL, 10);
        if (count < 1 || count > MAX_COUNT)
            return complain("--%s takes a number from 1 to %d, not \"%s\"", given->name, MAX_COUNT,
                            value);
        *given->count = (uint32_t)count;
    } else if (strcmp(given->value_name, "FILE") == 0 && (!*value || !strncmp(value, "--", 2))) {
        return MISUSE("--%s needs a file, or - for standard output", given->name);
    } else if (strcmp(given->value_name, "SELECTOR") == 0 && !*value) {
        return MISUSE("--%s needs a value", given->name);
    } else {
        *given->text = value;
    }
    return EXIT_OK;
}

static exit_code take_option(const subcommand *chosen, const char *value, arguments *args)
{
    if (chosen->takes_output && chosen->takes_output(value))
        return EXIT_OK;
    if (!strchr(value, '='))
        return MISUSE("-o takes key=value, not \"%s\"", value);
    char *longer = formatted("%s%s\n", args->overrides, value);
    free(args->overrides);
    args->overrides = longer;
    return EXIT_OK;
}

static exit_code take_word(const subcommand *chosen, char **word, arguments *args)
{
    if (chosen->takes_command)
        args->command = word;
    else if (chosen->input && !args->path)
        args->path = *word;
    else
        return MISUSE("\"%s\" is one argument too many", *word);
    return EXIT_OK;
}

/* `*stop` becomes 'h' or FLAG_VERSION if one of those ends the reading. */
static exit_code read_arguments(int argc, char **argv, const subcommand *chosen, const char *name,
                                arguments *args, int *stop)
{
    exit_code code = EXIT_OK;
    int found;
    optind = 0; /* restarts getopt */
    for (int at = 1; code == EXIT_OK && !args->command && !*stop &&
                     (found = next_argument(argc, argv, chosen->flags)) != -1;
         at = optind) {
        if (found == 'h' || found == FLAG_VERSION)
            *stop = found;
        else if (found == FLAG_JSON)
            args->json = true;
        else if (found == 'o')
            code = take_option(chosen, optarg, args);
        else if (found >= FIRST_OWN_FLAG)
            code = take_flag(chosen, &chosen->flags[found - FIRST_OWN_FLAG], optarg);
        else if (found == ':')
            code = MISUSE("%s needs a value", argv[at]);
        else if (found != WORD)
            code = MISUSE("\"%s\" is not a flag of %s", argv[at], chosen->name);
        else if (optarg != name)
            code = take_word(chosen, argv + at, args);
    }
    for (int at = optind; code == EXIT_OK && !args->command && !*stop && at < argc; at++)
        if (argv[at] != name) /* these follow "--" */
            code = take_word(chosen, argv + at, args);
    return code;
}

/* Whether a word is some subcommand's flag, and the next word is its value. */
static bool awaits_value(const char *word)
{
    for (const subcommand *const *each = subcommands; *each; each++)
        for (const flag *own = (*each)->flags; own && own->name; own++)
            if (!own->is_set && strncmp(word, "--", 2) == 0 && strcmp(word + 2, own->name) == 0)
                return true;
    return false;
}

exit_code parse_command_line(int argc, char **argv, arguments *args, const subcommand **out)
{
    int found, stop = 0;
    while ((found = next_argument(argc, argv, NULL)) != -1 && found != WORD) {
        stop = !stop && (found == 'h' || found == FLAG_VERSION) ? found : stop;
        if (found == '?' && optind < argc && awaits_value(argv[optind - 1]))
            optind++;
    }
    const char *name = found == WORD ? optarg : argv[optind];
    if (name && strcmp(name, "help") == 0)
        return show_help(found == WORD ? argv[optind] : argv[optind + 1]);
    const subcommand *chosen = NULL;
    if (!stop && !name)
        return complain("name a subcommand; see tonnage --help");
    if (!stop && (find_subcommand(name, &chosen) != EXIT_OK ||
                  read_arguments(argc, argv, chosen, name, args, &stop) != EXIT_OK))
        return EXIT_ERROR;
    if (stop == 'h')
        return show_help(name);
    if (stop)
        printf("tonnage %s\n", tonn_version());
    else if ((chosen->input && !args->path) || (chosen->takes_command && !args->command))
        return MISUSE("%s needs %s", name, chosen->input ? chosen->input : "a command to run");
    else
        *out = chosen;
    return EXIT_OK;
}
