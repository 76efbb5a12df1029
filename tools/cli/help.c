/* Prints the help. cmake/man_page.cmake makes the man page from it, and relies on this layout: a
 * term is indented by two spaces, and an example by four. */
#include <tonnage/tonnage.h>

#include "cli.h"
#include "common/table.h"

static void print_term(const char *term, const char *meaning)
{
    printf("  %-22s  %s\n", term, meaning);
}

static void print_common_flags(bool has_json)
{
    print_term("-o KEY=VALUE", "set a library option; repeatable; see tonnage help options");
    if (has_json)
        print_term("--json", "print JSON in place of tables");
    print_term("-h, --help", "print this help");
}

void print_overview(void)
{
    puts("usage: tonnage SUBCOMMAND [FLAGS]\n\nSubcommands:");
    for (const subcommand *const *each = subcommands; *each; each++)
        print_term((*each)->name, (*each)->summary);
    print_term("help SUBCOMMAND", "print a subcommand's flags, with examples");
    print_term("help options", "list the library's options");
    puts("\nFlags:");
    print_common_flags(true);
    print_term("--version", "print the library's version");
    puts("\nThe exit status is 0 for success, 1 if a check fails or something does not fit, and 2\n"
         "for any other error.");
}

void print_help(const subcommand *topic)
{
    printf("usage: tonnage %s %s\n\n%s\nFlags:\n", topic->name, topic->usage, topic->help);
    for (const flag *each = topic->flags; each && each->name; each++)
        print_term(short_format("--%s %s", each->name, each->value_name).text, each->help);
    print_common_flags(!topic->has_no_json);
    printf("\nExamples:\n%s", topic->examples);
}

void print_options_help(void)
{
    puts("Options come from the INI file that TONNAGE_CONFIG names, then TONNAGE_OPTIONS, then\n"
         "TONNAGE_BACKEND, then -o KEY=VALUE. A later source wins.\n");
    for (size_t i = 0; i < tonn_option_count(); i++) {
        tonn_option_info option = {.struct_size = sizeof option};
        if (tonn_option_describe(NULL, i, &option) != TONN_OK)
            continue;
        printf("  %s: %s", option.key, option.syntax);
        if (option.value[0])
            printf(" (default %s)", option.value);
        printf("\n      %s\n", option.help);
    }
}
