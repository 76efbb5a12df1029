/* tonnage info: lists the backends, devices, links and options of a context. */
#include "info.h"

#include <stdlib.h>
#include <string.h>

typedef struct info_request {
    bool all_options;
    bool measure;
    const char *save_path;
} info_request;

static info_request request;

static const flag flags[] = {
    {"all-options", "", "list the options that have their defaults too",
     .is_set = &request.all_options},
    {"measure", "", "verify the links, and time a copy between each pair of devices",
     .is_set = &request.measure},
    {"save", "FILE", "write a profile for -o emu.profile=FILE; - is standard output",
     .text = &request.save_path},
    {0},
};

typedef struct machine {
    table backends;
    table devices;
    table left_out;
    table options;
    matrix peers;
} machine;

static void print_machine(const machine *found)
{
    puts("Backends");
    table_print(&found->backends, "name available reason");
    puts("\nDevices");
    if (found->devices.row_count) {
        table_print(&found->devices,
                    "index selector type total_bytes free_bytes budget_bytes name");
        putchar('\n');
        table_print(&found->devices,
                    "index vendor architecture compute_capability pci_address uuid driver");
        putchar('\n');
        table_print(&found->devices, "index pool page_bytes alignment_bytes "
                                     "largest_allocation_bytes unified_memory capabilities");
    } else {
        puts("  None. The reasons above say what each backend lacks. Install your GPU's driver,\n"
             "  or emulate two devices: tonnage info -o backend=emu -o emu.devices=2x24GiB");
    }
    left_out_print(&found->left_out, &found->backends);
    matrix_print(&found->peers);
    puts("\nOptions");
    if (found->options.row_count)
        table_print(&found->options, NULL);
    if (!request.all_options)
        printf("  %s have their defaults; --all-options lists them.\n",
               found->options.row_count ? "The others" : "All");
}

/* Measuring takes memory and may disable a faulty link. So the devices are described before it,
 * and the links after it. */
static exit_code read_machine(tonn_context *context, const arguments *args, machine *found)
{
    list_backends(context, &found->backends);
    list_options(context, !args->json && !request.all_options, &found->options);
    for (size_t i = 0; i < tonn_device_count(context); i++)
        if (list_device(tonn_device_at(context, i), &found->devices) != TONN_OK)
            return complain("%s", tonn_last_error());
    left_out_list(context, &found->left_out);
    profile_device *devices = NULL;
    exit_code code = EXIT_OK;
    if (request.save_path)
        code = profile_read_devices(context, args->overrides, &devices);
    if (code == EXIT_OK && request.measure)
        code = measure_copies(context, &found->peers.rates);
    if (code == EXIT_OK && request.measure && devices)
        profile_note_refused_pages(context, devices);
    if (code == EXIT_OK)
        code = matrix_read(context, &found->peers);
    if (code == EXIT_OK && request.save_path)
        code = profile_save(request.save_path, context, devices, &found->peers);
    free(devices);
    return code;
}

static exit_code run_info(const arguments *args)
{
    bool prints_profile = request.save_path && strcmp(request.save_path, "-") == 0;
    if (args->json && prints_profile)
        return complain("--json and --save - cannot share standard output");
    tonn_context *context;
    if (context_open(&context, NULL, "%s%s", request.measure ? RECORD_OFF : "", args->overrides) !=
        TONN_OK)
        return complain("%s", tonn_last_error());
    machine found = {.backends.columns = backend_columns,
                     .devices.columns = device_columns,
                     .left_out.columns = left_out_columns,
                     .options.columns = option_columns};
    exit_code code = read_machine(context, args, &found);
    if (code == EXIT_OK && args->json)
        put_json(OBJECT({
            {"version", json_string(tonn_version())},
            {"backends", table_json(&found.backends, NULL)},
            {"devices", table_json(&found.devices, NULL)},
            {"left_out", table_json(&found.left_out, NULL)},
            {"peers", matrix_json(&found.peers)},
            {"options", table_json(&found.options, NULL)},
        }));
    else if (code == EXIT_OK && !prints_profile)
        print_machine(&found);
    table_free(&found.backends);
    table_free(&found.devices);
    table_free(&found.left_out);
    table_free(&found.options);
    free(found.peers.kinds);
    free(found.peers.cells);
    free(found.peers.rates);
    tonn_close(context);
    return code;
}

const subcommand info_subcommand = {
    .name = "info",
    .usage = "[FLAGS]",
    .summary = "list the backends, devices, links and options",
    .help = "Lists the backends, the devices, the links between them and the options that were\n"
            "changed. To choose devices, give -o devices=LIST.\n",
    .examples = "    tonnage info -o backend=emu -o emu.devices=2x24GiB\n"
                "    tonnage info --measure --save machine.ini\n",
    .flags = flags,
    .run = run_info,
};
