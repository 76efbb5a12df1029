/* tonnage run: runs an unmodified OpenCL program under the layer. */
#include "run.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <tonnage/tonnage.h>
#include <unistd.h>

#include "common/layer.h"
#include "common/output.h"
#include "common/process.h"
#include "text/lines.h"
#include "util/layer.h"

static bool names_relative_file(tonn_span key, tonn_span value)
{
    bool is_word = tonn_switch_is_on(value) || tonn_switch_is_off(value) ||
                   (tonn_span_is(key, "log") && tonn_span_is(value, "stderr"));
    return value.length && value.at[0] != '/' && !is_word &&
           (tonn_span_is(key, "record") || tonn_span_is(key, "log") ||
            tonn_span_is(key, "fault.counter"));
}

/* The command may change directory before it uses OpenCL. Frees `options`. */
static char *with_absolute_files(char *options)
{
    char *folder = getcwd(NULL, 0);
    bool fits_option = folder && !strpbrk(folder, ";\"\n%");
    string_stream text;
    FILE *result = string_open(&text);
    tonn_span rest = tonn_span_of(options);
    for (tonn_span item; tonn_span_split(&rest, ";", &item);) {
        tonn_span key = item, value = {"", 0};
        if (tonn_span_cut(&key, "=", &value))
            value = tonn_without_quotes(value);
        if (fits_option && names_relative_file(key, value))
            fprintf(result, "%.*s=%s/%.*s;", (int)key.length, key.at, folder, (int)value.length,
                    value.at);
        else if (item.length)
            fprintf(result, "%.*s;", (int)item.length, item.at);
    }
    free(folder);
    free(options);
    return string_close(&text);
}

static void ignore_holder(const tonn_holder_info *holder, void *user_data)
{
    (void)holder, (void)user_data;
}

/* Opening a context would start the drivers, and take the recording. Listing the shared budgets of
 * an empty folder checks each option too, and has no effect. */
static exit_code check_options(const char *overrides, const char *empty_folder)
{
    char *all = formatted("%sbudget.shared_folder=%s", overrides, empty_folder);
    const tonn_open_options options = {.struct_size = sizeof options, .overrides = all};
    tonn_status status = tonn_holders_visit(&options, ignore_holder, NULL);
    free(all);
    return status == TONN_OK ? EXIT_OK : complain("%s", tonn_last_error());
}

static exit_code prepare_environment(const char *overrides, const char *folder)
{
    if (check_options(overrides, folder) != EXIT_OK)
        return EXIT_ERROR;
    char *reason = NULL, *layer = layer_enable(&reason);
    if (layer) {
        set_variable("TONNAGE_OPTIONS", with_absolute_files(options_for_command(overrides)));
        set_variable(TONN_LAYER_FOLDER_VARIABLE, formatted("%s", folder));
    }
    exit_code code = layer ? EXIT_OK : complain("run needs the OpenCL layer: %s", reason);
    free(layer);
    free(reason);
    return code;
}

/* Returns whether the file was there. */
static bool remove_file(const char *folder, const char *name)
{
    char *path = formatted("%s/%s", folder, name);
    bool existed = unlink(path) == 0;
    free(path);
    return existed;
}

/* An enclosing run or sweep must hear of the calls too. */
static void pass_on_call(const char *folder)
{
    char *path = formatted("%s/" TONN_LAYER_CALLED_FILE, folder);
    int file = *folder ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file >= 0)
        close(file);
    free(path);
}

static exit_code run_command(const arguments *args)
{
    if (args->json)
        return complain("run has no JSON, since the output is the command's own");
    char *folder = temporary_folder_make("run");
    if (!folder)
        return EXIT_ERROR;
    char *enclosing = formatted("%s", variable(TONN_LAYER_FOLDER_VARIABLE));
    int status = 0;
    int code = (int)prepare_environment(args->overrides, folder);
    if (code == EXIT_OK)
        code = supervise(args, &status);
    bool saw_call = remove_file(folder, TONN_LAYER_CALLED_FILE);
    (void)remove_file(folder, TONN_LAYER_RECORDED_FILE);
    (void)rmdir(folder);
    free(folder);
    if (saw_call)
        pass_on_call(enclosing);
    free(enclosing);
    if (code != EXIT_OK)
        return (exit_code)code;
    if (!saw_call)
        put_message("the layer saw no OpenCL call, so it counted nothing. If %s uses OpenCL, it "
                    "must find a driver, keep OPENCL_LAYERS in its environment, and have an ICD "
                    "loader with layers, such as ocl-icd 2.3 or later",
                    args->command[0]);
    return (exit_code)end_like(status);
}

const subcommand run_subcommand = {
    .name = "run",
    .usage = "[FLAGS] -- COMMAND ARGUMENT...",
    .summary = "give an unmodified OpenCL program a budget, or record it",
    .help = "Runs a command under the options, and counts its OpenCL buffers, images and SVM. The\n"
            "command sees its budget as the device's memory. Its standard streams, signals and\n"
            "exit status pass through.\n",
    .examples = "    tonnage run -o budget=2GiB -- ./program\n"
                "    tonnage run -o record=run.trace -o log=stderr -- python3 script.py\n",
    .takes_command = true,
    .has_no_json = true,
    .run = run_command,
};
