/* The variables of the environment through which the sweep steers the user's command. */
#include "variables.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <tonnage/tonnage.h>

#include "../output.h"

__attribute__((format(printf, 1, 2))) static char *formatted(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_exit(length < 0 ? NULL : text);
}

/* "" if it is unset or blank. */
static const char *variable(const char *name)
{
    const char *text = getenv(name);
    return text && text[strspn(text, " \t\r\n")] ? text : "";
}

/* Takes over the value. */
static void set_variable(const char *name, char *value)
{
    (void)or_exit(setenv(name, value, 1) == 0 ? value : NULL);
    free(value);
}

static bool is_backend_named(const tonn_context *context)
{
    for (size_t i = 0; i < tonn_option_count(); i++) {
        tonn_option_info option = {.struct_size = sizeof option};
        if (tonn_option_describe(context, i, &option) == TONN_OK &&
            strcmp(option.key, "backend") == 0)
            return strcmp(option.origin, "program") != 0;
    }
    return false;
}

/* Only the library can say what a config file names. A failure is no verdict, since the command's
 * own options may mend it. Returns whether the user has named a backend. */
static bool try_options(const char *overrides, char **trouble)
{
    char *quiet = formatted("%srecord=off;log=off", overrides);
    tonn_context *context;
    tonn_status status = tonn_open_with(
        &(tonn_open_options){sizeof(tonn_open_options), "backend=emu", quiet}, &context);
    free(quiet);
    if (status != TONN_OK) {
        *trouble = formatted("%s", tonn_last_error());
        return status == TONN_UNAVAILABLE && *variable("TONNAGE_CONFIG");
    }
    bool is_named = is_backend_named(context);
    (void)tonn_close(context);
    return is_named;
}

variables variables_prepare(const request *asked, const char *folder)
{
    const char *overrides = asked->overrides ? asked->overrides : "";
    const char *inherited = variable("TONNAGE_OPTIONS");
    const char *backend = variable("TONNAGE_BACKEND");
    variables set = {.had_backend = *backend};
    bool is_named = try_options(overrides, &set.trouble);
    set.options = formatted("%s%s%s%s%s%s%s", is_named ? "" : "backend=emu;", inherited,
                            *inherited ? ";" : "", *backend ? "backend=" : "", backend,
                            *backend ? ";" : "", overrides);
    for (char *at = set.options; (at = strchr(at, '\n'));)
        *at = ';';
    unsetenv("TONNAGE_BACKEND"); /* it would win over -o */

    /* A test runner may keep its tests' output to itself. */
    static const char *const sanitizers[] = {"ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS",
                                             "TSAN_OPTIONS", "UBSAN_OPTIONS"};
    for (size_t i = 0; i < sizeof sanitizers / sizeof sanitizers[0]; i++)
        set_variable(sanitizers[i], formatted("%s:log_path=\"%s/" SANITIZER_FILE "\"",
                                              variable(sanitizers[i]), folder));
    return set;
}

void variables_free(variables *set)
{
    free(set->options);
    free(set->trouble);
}

void variables_refuse(const variables *set, const char *folder, uint64_t allocation)
{
    set_variable("TONNAGE_OPTIONS", formatted("%sfault.allocation=%" PRIu64
                                              ";fault.counter=%s/" COUNTER_FILE ";log=%s/" LOG_FILE,
                                              set->options, allocation, folder, folder));
}

static void put_quoted(FILE *line, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+.,/:@%";
    if (*word && !word[strspn(word, plain)]) {
        fputs(word, line);
        return;
    }
    fputc('\'', line);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", line);
        else
            fputc(*word, line);
    }
    fputc('\'', line);
}

char *variables_repeat_line(const variables *set, char *const *command, uint64_t allocation)
{
    char *text = NULL;
    size_t length;
    FILE *line = or_exit(open_memstream(&text, &length));
    fputs(set->had_backend ? "TONNAGE_BACKEND= TONNAGE_OPTIONS=" : "TONNAGE_OPTIONS=", line);
    char *options = formatted(
        "%slog=stderr;fault.allocation=%" PRIu64 ";fault.counter=", set->options, allocation);
    put_quoted(line, options);
    free(options);
    fputs("\"$(mktemp)\"", line);
    for (; *command; command++) {
        fputc(' ', line);
        put_quoted(line, *command);
    }
    return or_exit(fclose(line) == 0 ? text : NULL);
}
