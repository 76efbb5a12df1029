/* Reads a trace, and derives the replay's default options from the devices that it describes. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/progress.h"
#include "internal.h"
#include "text/lines.h"

#define DEFAULT_DEVICE_BYTES (80 * TONN_GIB)
#define MAX_EMULATED_BYTES (16384 * TONN_GIB)

enum {
    EMULATED_PAGE_BYTES = 2 << 20,
    MAX_PROFILE_NAME_LENGTH = 255
};

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* Puts each recorded device at the index of the one that emulates it. Returns how many to make. */
static size_t list_emulated(const trace *played, const trace_device *out[TRACE_MAX_DEVICES])
{
    size_t recorded = recorded_device_count(played);
    bool keeps_indexes = recorded <= TRACE_MAX_DEVICES;
    for (size_t i = 0; i < played->device_count; i++)
        out[mapped_index(played, i, keeps_indexes)] = &played->devices[i];
    return keeps_indexes ? recorded : played->device_count;
}

static uint64_t emulated_page_bytes(const trace_device *device)
{
    uint64_t page_bytes = device->page_bytes ? device->page_bytes : device->own_page_bytes;
    return clamp(page_bytes ? page_bytes : EMULATED_PAGE_BYTES, (uint64_t)sysconf(_SC_PAGESIZE),
                 TONN_GIB);
}

/* The recorded size. If that is unknown, or with --fit, a size large enough not to affect the
 * result. `device` is NULL for one that the trace does not use. */
static uint64_t emulated_bytes(const replay_setup *setup, const trace_device *device)
{
    if (!device)
        return DEFAULT_DEVICE_BYTES;
    uint64_t ample_gib = device->peak_live_bytes / (TONN_GIB / 4) + 1;
    uint64_t ample =
        clamp(ample_gib, DEFAULT_DEVICE_BYTES / TONN_GIB, MAX_EMULATED_BYTES / TONN_GIB) * TONN_GIB;
    uint64_t most = clamp(TRACE_MAX_PAGES * emulated_page_bytes(device), 1, MAX_EMULATED_BYTES);
    uint64_t least = setup->request.fit || !device->total_bytes ? clamp(ample, 1, most) : 1;
    return clamp(device->total_bytes, least, most);
}

static void write_profile_device(FILE *file, const replay_setup *setup, const trace_device *device)
{
    fprintf(file, "total_bytes = %" PRIu64 "\n", emulated_bytes(setup, device));
    if (!device || !device->total_bytes)
        return;
    fprintf(file, "pool = %s\npage_bytes = %" PRIu64 "\n", device->page_bytes ? "remap" : "slabs",
            emulated_page_bytes(device));
    const char *name = device->name;
    if (!name)
        return;
    fputs("name = ", file);
    for (size_t i = 0; name[i] && i < MAX_PROFILE_NAME_LENGTH; i++)
        fprintf(file, "\\x%02X", (unsigned char)name[i]);
    fputc('\n', file);
}

/* Only a profile can give each emulated device a name, a page size and a pool mode. */
static exit_code write_profile(replay_setup *setup)
{
    setup->profile_file = memfd_create("recorded-devices", MFD_CLOEXEC);
    FILE *file = setup->profile_file < 0 ? NULL : fdopen(dup(setup->profile_file), "w");
    if (!file)
        return complain("cannot describe the recorded devices: %s", strerror(errno));
    fputs("[tonnage-machine]\nversion = 1\n", file);
    const trace_device *devices[TRACE_MAX_DEVICES] = {0};
    for (size_t i = 0, count = list_emulated(&setup->trace, devices); i < count; i++) {
        fprintf(file, "[device %zu]\n", i);
        write_profile_device(file, setup, devices[i]);
    }
    fputs("[end]\n", file);
    if (fclose(file) != 0)
        return complain("cannot describe the recorded devices: %s", strerror(errno));
    return EXIT_OK;
}

/* Each size has a unit, since "100,200" could be one number. */
static void write_sizes(const replay_setup *setup, FILE *defaults)
{
    fputs("emu.devices=", defaults);
    const trace_device *devices[TRACE_MAX_DEVICES] = {0};
    for (size_t i = 0, count = list_emulated(&setup->trace, devices); i < count; i++)
        fprintf(defaults, "%" PRIu64 "B%s", emulated_bytes(setup, devices[i]),
                i + 1 < count ? "," : "\n");
}

/* The recorded budgets and pool mode, for the devices that replay the recorded ones. */
static void write_settings(const replay_setup *setup, const device_map *map, FILE *defaults)
{
    const trace *played = &setup->trace;
    const char *before = "budget=";
    bool all_slabs = true, all_remap = true;
    for (size_t i = 0; i < played->device_count; i++) {
        const trace_device *device = &played->devices[i];
        tonn_device_info info = describe_device(map->devices[i]);
        if (!device->total_bytes)
            continue;
        all_slabs &= !device->page_bytes && !device->own_page_bytes;
        all_remap &= device->page_bytes && info.capabilities & TONN_CAN_REMAP;
        if (setup->request.fit || device->budget_bytes > INT64_MAX)
            continue;
        fprintf(defaults, "%s%" PRIu32 "=%" PRIu64 "B", before, info.index, device->budget_bytes);
        before = ",";
    }
    if (all_slabs != all_remap)
        fprintf(defaults, "\npool.remap=%s", all_remap ? "on" : "off");
}

/* `map` is NULL until the devices are known. */
static void write_defaults(replay_setup *setup, const device_map *map)
{
    free(setup->defaults);
    string_stream text;
    FILE *defaults = string_open(&text);
    /* A trace has no times, so the figures must not depend on how long the replay takes. */
    fputs("backend=emu\nemu.check=off\npool.decay=24h\n", defaults);
    if (setup->profile_file >= 0)
        fprintf(defaults, "emu.profile=/proc/self/fd/%d\n", setup->profile_file);
    else
        write_sizes(setup, defaults);
    if (map)
        write_settings(setup, map, defaults);
    setup->defaults = string_close(&text);
}

/* Only an open context can tell which devices the user's options select or describe. */
static exit_code adopt_recorded_devices(replay_setup *setup)
{
    tonn_context *context;
    if (context_open(&context, setup->defaults, "%s" RECORD_OFF, setup->args->overrides) != TONN_OK)
        return complain("%s", tonn_last_error());
    device_map map;
    exit_code code = EXIT_OK;
    if (!map_devices(setup, context, &map))
        code = complain("%s", map.error);
    else if (!user_set_machine(context))
        code = write_profile(setup);
    if (code == EXIT_OK)
        write_defaults(setup, &map);
    tonn_close(context);
    return code;
}

bool would_overwrite_trace(const arguments *args, const char *path)
{
    struct stat read, written;
    int error = strcmp(args->path, "-") ? stat(args->path, &read) : fstat(STDIN_FILENO, &read);
    return !error && S_ISREG(read.st_mode) && stat(path, &written) == 0 &&
           read.st_dev == written.st_dev && read.st_ino == written.st_ino;
}

/* This parses -o itself, because opening a context to ask would already empty the file. */
static exit_code check_recording(const arguments *args)
{
    exit_code code = EXIT_OK;
    tonn_span rest = tonn_span_of(args->overrides), key, value;
    while (code == EXIT_OK && tonn_span_split(&rest, ";\n", &key)) {
        if (!tonn_span_cut(&key, "=", &value) || !tonn_span_is(tonn_without_quotes(key), "record"))
            continue;
        value = tonn_without_quotes(value);
        char *path = or_exit(strndup(value.at, value.length));
        if (strcmp(path, "off") != 0 && would_overwrite_trace(args, path))
            code = complain("record=%s would overwrite the trace; name another file", path);
        free(path);
    }
    return code;
}

static void show_reading(uint64_t line)
{
    progress_show("reading the trace: line %" PRIu64, line);
}

exit_code setup_open(const arguments *args, replay_request request, replay_setup *out)
{
    *out = (replay_setup){args, request, .profile_file = -1};
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on the temporary file's size must give an error */
    char error[TRACE_ERROR_BYTES];
    if (!trace_read(args->path, show_reading, &out->trace, error))
        return explain_bad_trace(args, out->trace.other_file, error);
    warn_of_skipped_lines(&out->trace);
    if (check_recording(args) != EXIT_OK)
        return EXIT_ERROR;
    write_defaults(out, NULL);
    for (size_t i = 0; i < out->trace.device_count; i++)
        if (out->trace.devices[i].total_bytes)
            return adopt_recorded_devices(out);
    return EXIT_OK;
}

void setup_close(replay_setup *setup)
{
    if (setup->profile_file >= 0)
        close(setup->profile_file);
    free(setup->defaults);
    trace_free(&setup->trace);
}
