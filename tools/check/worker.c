/* The worker process of tonnage check. It loads the drivers and executes the commands of
 * channel.h. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "internal.h"
#include "support/fixture.h"
#include "support/target.h"

/* The most that a case holds on a device at once, with a margin. */
#define NEEDED_BYTES (128 * MIB)

/* A driver may offer virtual memory and then refuse it, which only an allocation shows. It has done
 * so if a pooled allocation fails while a dedicated one, which takes no pages, succeeds. The cases
 * will find any other failure. */
static void skip_without_pages(tonn_device *device)
{
    tonn_buffer buffer;
    if (tonn_alloc(default_stream(device), 1, &buffer) != TONN_OK) {
        const char *reason = case_format("%s", tonn_last_error());
        tonn_alloc_options dedicated = {.struct_size = sizeof dedicated, .dedicated = 1};
        if (tonn_alloc_with(default_stream(device), 1, &dedicated, &buffer) != TONN_OK)
            return;
        CHECK_OK(tonn_free(default_stream(device), buffer));
        case_skip("%s", reason);
    }
    bool has_page = stats_of(device).reserved_bytes >= device_info(device).page_bytes;
    CHECK_OK(tonn_free(default_stream(device), buffer));
    if (!has_page)
        case_skip("%s has free memory, but its driver has none for pages",
                  device_info(device).name);
}

static void open_devices(void)
{
    CHECK_OK(tonn_open(target_options(), &worker_context));
    for (size_t i = 0; i < tonn_device_count(worker_context); i++) {
        tonn_device *device = tonn_device_at(worker_context, i);
        default_stream(device);
        tonn_device_info info = device_info(device);
        uint64_t room = info.free_known ? info.free_bytes : info.total_bytes;
        if (room < NEEDED_BYTES)
            FAIL("%s has %s free, and the cases need %s; make room, or leave it out with -o "
                 "devices=...",
                 info.name, TONN_SIZE(room), TONN_SIZE(NEEDED_BYTES));
    }
    for (size_t i = 0; i < tonn_device_count(worker_context); i++)
        if (device_info(tonn_device_at(worker_context, i)).page_bytes)
            skip_without_pages(tonn_device_at(worker_context, i));
}

static void run_case(int channel, const test_case *entry)
{
    static const unsigned results[] = {[CASE_PASSED] = RESULT_PASSED,
                                       [CASE_FAILED] = RESULT_FAILED,
                                       [CASE_SKIPPED] = RESULT_SKIPPED};
    /* The command's options already include these, without the keys that would break a case. */
    unsetenv("TONNAGE_CONFIG");
    unsetenv("TONNAGE_OPTIONS");
    unsetenv("TONNAGE_BACKEND");
    const char *message;
    case_outcome outcome = case_run(entry, &message);
    CHANNEL_SEND(channel, results[outcome], message);
}

/* A report without the row would mislead. So the worker exits, and that failure is reported. */
static void send_row(int channel, unsigned type, const char *const cells[TABLE_MAX_COLUMNS])
{
    if (!channel_send(channel, type, cells))
        _Exit(complain("cannot send a row of the report: %s", strerror(errno)));
}

static tonn_status send_links(int channel, tonn_context *context, tonn_device *from)
{
    for (size_t i = 0; i < tonn_device_count(context); i++) {
        tonn_device *to = tonn_device_at(context, i);
        tonn_peer_info info = {.struct_size = sizeof info};
        tonn_status status = tonn_peer_describe(from, to, &info);
        if (status != TONN_OK)
            return status;
        if (to != from && (info.link != TONN_LINK_NONE || info.can_access))
            send_row(channel, LINKS,
                     (const char *[TABLE_MAX_COLUMNS]){
                         device_selector(from).text, device_selector(to).text, link_name(info.link),
                         FLAG_CELL(info.can_access), info.reason});
    }
    return TONN_OK;
}

/* `only` is the one device to list, or NULL for all. */
static tonn_status send_tables(int channel, tonn_context *context, tonn_device *only)
{
    check_report found = report_create();
    list_backends(context, &found.tables[BACKENDS]);
    list_options(context, false, &found.tables[OPTIONS]);
    tonn_status status = only ? list_device(only, &found.tables[DEVICES]) : TONN_OK;
    for (size_t i = 0; !only && status == TONN_OK && i < tonn_device_count(context); i++)
        status = list_device(tonn_device_at(context, i), &found.tables[DEVICES]);
    for (unsigned type = 0; type < TABLE_COUNT; type++)
        for (size_t row = 0; row < found.tables[type].row_count; row++)
            send_row(channel, type, (const char *const *)found.tables[type].rows[row]);
    for (size_t i = 0; !only && status == TONN_OK && i < tonn_device_count(context); i++)
        status = send_links(channel, context, tonn_device_at(context, i));
    report_free(&found);
    return status;
}

/* This opens no device, since one that crashed here would end the check of all the others. */
static void list_machine(int channel, const char *overrides, const char *selector)
{
    tonn_context *context;
    tonn_device *only = NULL;
    tonn_status status = context_open(&context, NULL, "%s", overrides);
    if (status == TONN_OK && *selector)
        status = tonn_device_find(context, selector, &only);
    bool is_users_mistake = status == TONN_BAD_CONFIG || status == TONN_UNAVAILABLE ||
                            status == TONN_UNSUPPORTED || status == TONN_INVALID_ARGUMENT;
    unsigned failure = is_users_mistake ? RESULT_BAD_OPTIONS : RESULT_FAILED;
    if (status == TONN_OK)
        status = send_tables(channel, context, only);
    CHANNEL_SEND(channel, status == TONN_OK ? RESULT_PASSED : failure, tonn_last_error());
    tonn_close(context);
}

static bool execute(int channel)
{
    if (worker_command.type == COMMAND_LIST) {
        list_machine(channel, worker_command.fields[0], worker_command.fields[1]);
        return true;
    }
    if (worker_command.type == COMMAND_OPEN) {
        run_case(channel, &(test_case){.run = open_devices});
        return true;
    }
    const test_case *entry = case_first();
    while (entry && strcmp(entry->identifier, worker_command.fields[1]) != 0)
        entry = entry->next;
    if (entry)
        run_case(channel, entry);
    return entry != NULL;
}

exit_code run_check_worker(void)
{
    /* A worker that hangs must not outlive a command that was killed. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A driver's own child processes must not inherit the channel. */
    int channel = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (channel < 0 || !freopen("/dev/null", "r", stdin))
        return complain("a worker cannot set up its channel");
    setvbuf(stdout, NULL, _IONBF, 0);
    bool understood = false;
    while (channel_receive(channel, &worker_command) && (understood = execute(channel)))
        continue;
    if (!understood)
        return complain(WORKER_ARGUMENT " is for the use of `tonnage check` alone");
    return tonn_close(worker_context) == TONN_OK ? EXIT_OK : complain("%s", tonn_last_error());
}
