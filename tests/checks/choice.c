/* Which options turn on which checks. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "checks/checks.h"
#include "support/pattern.h"

/* The checks that a context shows by what it finds, as in "races,guard,". */
static const char *checks_of(const fixture *f)
{
    tonn_stream *other = new_stream(f->device);
    tonn_buffer buffer = new_buffer(f->stream, 1000);
    uint16_t fresh;
    CHECK_OK(tonn_read(f->stream, &fresh, buffer, 0, sizeof fresh));
    /* It stays within the pool's alignment, in case nothing guards it. */
    CHECK_OK(submit_store(f->stream, (tonn_use){buffer, TONN_WRITES, 0, 0}, 0, 1001));
    bool guards = tonn_write(f->stream, buffer, 0, "x", 1) == TONN_DRIVER_ERROR;
    bool judges = fill(other, buffer, 0, 1000) == TONN_RACE;
    CHECK_OK(tonn_stream_sync(other));
    /* So that the driver cannot hand the poison to the next context. */
    CHECK_OK(fill(f->stream, buffer, 0, 2));
    CHECK_OK(tonn_stream_sync(f->stream));
    return case_format("%s%s%s", judges ? "races," : "", fresh == FRESH ? "poison," : "",
                       guards ? "guard," : "");
}

CASE(choice, options_choose_the_checks_of_a_real_backend)
{
    static const char *const rows[][2] = {
        {"", ""},
        {"check=on", "races,poison,guard,"},
        {"check=races;emu.check=off", "races,"},
        {"check=Guard, poison", "poison,guard,"},
        {"emu.check=on;emu.hostile=on", "races,poison,guard,"},
        {"emu.hostile=guard", "guard,"},
        {"emu.check=on;emu.hostile=on;check=off", ""},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        case_note("%s", rows[i][0]);
        fixture f = open_target(rows[i][0]);
        CHECK_TEXT(checks_of(&f), rows[i][1]);
    }
}

CASE(choice, check_means_the_same_on_the_emulator)
{
    fixture f = open_fixture("backend=emu;check=on");
    CHECK_TEXT(checks_of(&f), "races,poison,guard,");
    f = open_fixture("backend=emu;check=off");
    CHECK_TEXT(checks_of(&f), "");
}

CASE(choice, a_bad_list_is_refused)
{
    check_open_fails("backend=emu;check=race", TONN_BAD_CONFIG);
    CHECK_SAYS("races, poison and guard");
    check_open_fails("backend=emu;check=on,guard", TONN_BAD_CONFIG);
}

CASE(choice, emulator_keys_that_check_nothing_say_so)
{
    static const char *const rows[][2] = {{"backend=auto;emu.hostile=on", "set check=on"},
                                          {"emu.hostile=delay", "reorders nothing"}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        fixture f = open_target(rows[i][0]);
        listener *log = listen_to(f.context);
        CHECK_TEXT(checks_of(&f), "");
        check_only_notice(log, rows[i][1]);
        CHECK_OK(tonn_context_set_log(f.context, NULL, NULL));
    }
}

static const char *errors_of_taking_a_handle(const char *options)
{
    fixture f = open_target(options);
    const char *path = scratch_path("errors");
    int saved = dup(STDERR_FILENO), file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    void *native;
    CHECK(saved >= 0 && file >= 0 && dup2(file, STDERR_FILENO) >= 0);
    tonn_status status = tonn_stream_native(f.stream, &native);
    CHECK(dup2(saved, STDERR_FILENO) >= 0 && close(saved) == 0 && close(file) == 0);
    CHECK_OK(status);
    return text_of(path);
}

CASE(choice, notices_go_to_the_standard_error_unless_a_log_is_set)
{
    CHECK_CONTAINS(errors_of_taking_a_handle("check=on"), "tonnage: notice: the race checker");
    CHECK_TEXT(errors_of_taking_a_handle("check=on;log=off"), "");
    CHECK_TEXT(errors_of_taking_a_handle(""), "");
}
