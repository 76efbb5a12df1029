/* Sets the environment variables through which the sweep controls the user's command. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/context.h"
#include "common/layer.h"
#include "sweep.h"
#include "util/layer.h"

/* Returns whether the user has named a backend. That takes a context, since it may be in a config
 * file. A failure to open is not an error yet, because the command's own options may fix it. */
static bool user_names_backend(const char *overrides, char **error)
{
    tonn_context *context;
    tonn_status status =
        context_open(&context, "backend=emu", "%s" RECORD_OFF "log=off", overrides);
    if (status != TONN_OK) {
        *error = formatted("%s", tonn_last_error());
        return status == TONN_UNAVAILABLE && *variable("TONNAGE_CONFIG");
    }
    bool is_named = user_set_option(context, "backend");
    (void)tonn_close(context);
    return is_named;
}

environment environment_prepare(const char *overrides, const char *folder)
{
    environment set = {.had_backend = *variable("TONNAGE_BACKEND")};
    bool is_named = user_names_backend(overrides, &set.error);
    char *options = options_for_command(overrides);
    set.options = formatted("%s%s", is_named ? "" : "backend=emu;", options);
    free(options);
    /* A program that uses tonnage itself needs no layer. */
    char *reason = NULL;
    free(layer_enable(&reason));
    free(reason);
    set_variable(TONN_LAYER_FOLDER_VARIABLE, formatted("%s", folder));

    /* Sanitizers write to files, since a test runner may hide its tests' output. */
    static const char *const sanitizers[] = {"ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS",
                                             "TSAN_OPTIONS", "UBSAN_OPTIONS"};
    for (size_t i = 0; i < sizeof sanitizers / sizeof sanitizers[0]; i++)
        set_variable(sanitizers[i], formatted("%s:log_path=\"%s/" SANITIZER_FILE "\"",
                                              variable(sanitizers[i]), folder));
    return set;
}

void environment_set_fault(const environment *set, const char *folder, uint64_t allocation)
{
    set_variable("TONNAGE_OPTIONS", formatted("%sfault.allocation=%" PRIu64
                                              ";fault.counter=%s/" COUNTER_FILE ";log=%s/" LOG_FILE,
                                              set->options, allocation, folder, folder));
}

char *repeat_command(const environment *set, char *const *command, uint64_t allocation)
{
    string_stream text;
    FILE *line = string_open(&text);
    if (set->needs_layer) {
        fputs("OPENCL_LAYERS=", line);
        put_shell_word(line, variable("OPENCL_LAYERS"));
        fputc(' ', line);
    }
    fputs(set->had_backend ? "TONNAGE_BACKEND= TONNAGE_OPTIONS=" : "TONNAGE_OPTIONS=", line);
    char *options = formatted(
        "%slog=stderr;fault.allocation=%" PRIu64 ";fault.counter=", set->options, allocation);
    put_shell_word(line, options);
    free(options);
    fputs("\"$(mktemp)\"", line);
    for (; *command; command++) {
        fputc(' ', line);
        put_shell_word(line, *command);
    }
    return string_close(&text);
}
