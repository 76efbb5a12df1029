/* Notices of what a check that was asked for has to leave out. Each kind is given once. It is noted
 * where it happens, perhaps under a lock, and delivered at the next call that holds none. */
#include "base/unwind.h"
#include "observe/internal.h"

static const char *const notices[TONN_UNCHECKED_COUNT] = {
    [TONN_UNCHECKED_EMULATOR_KEYS] = "emu.check and emu.hostile check nothing here, since "
                                     "backend=auto found no emulated device; set check=on",
    [TONN_UNCHECKED_DELAY] = "emu.hostile=delay reorders nothing here, since no device is "
                             "emulated; check=on finds missing waits on any backend",
    [TONN_UNCHECKED_LENT] =
        "the race checker does not judge a lent stream, or the work that it waits for; if you "
        "order it only through tonnage, lend it with TONN_LEND_CHECKED",
    [TONN_UNCHECKED_NATIVE] =
        "the race checker does not judge a stream after tonn_stream_native, or the work that it "
        "waits for; if you order it only through tonnage, lend its handle with TONN_LEND_CHECKED",
    [TONN_UNCHECKED_CAPTURE] = "calls that a graph captures, and its launches, are not checked; "
                               "run the same calls once without a capture",
    [TONN_UNCHECKED_OLD_WORK] =
        "the race checker forgot old work that was never synced, and may have missed races with it",
    [TONN_UNCHECKED_UPLOADS] = "the race checker did not watch the sources of some asynchronous "
                               "writes, since too many were waiting for a sync",
    [TONN_UNCHECKED_POISON] = "some memory was not poisoned, since its fill could not be queued",
    [TONN_UNCHECKED_NO_MARGIN] =
        "the guard cannot see past the end of a buffer that a kernel writes, since it has no "
        "margin; "
        "no buffer has one under a budget, or if it is wrapped, growing or shareable",
    [TONN_UNCHECKED_BUSY_RANGE] =
        "the guard did not watch the memory beside a range that a kernel writes, since other work "
        "could have been writing there; it always watches a whole buffer on a device with no "
        "budget",
    [TONN_UNCHECKED_GUARD] = "a kernel ran without the guard, whose work could not be queued"};

void tonn_note_unchecked(tonn_context *context, tonn_unchecked kind)
{
    atomic_fetch_or(&context->observers->unchecked, 1U << kind);
}

typedef struct notice {
    tonn_log *log;
    const char *text;
} notice;

static void deliver(void *argument)
{
    const notice *self = argument;
    tonn_log_put(self->log, (tonn_log_entry){.kind = TONN_LOG_NOTICE, .text = self->text});
}

void tonn_report_unchecked(tonn_context *context)
{
    tonn_observers *all = context->observers;
    unsigned noted = all->unchecked;
    if (noted == all->unchecked_reported)
        return;
    tonn_log errors = {0};
    tonn_log *log = tonn_log_has_listener(&all->log) ? &all->log : &errors;
    if (log == &errors && (!all->prints_unchecked || tonn_os_output_of_errors(&errors.output)))
        return;
    noted &= ~atomic_fetch_or(&all->unchecked_reported, noted);
    /* The call that delivers a notice has had its effect, so an exception may not end it. */
    for (unsigned kind = 0; kind < TONN_UNCHECKED_COUNT; kind++)
        if (noted & 1U << kind)
            (void)tonn_call_catching(deliver, &(notice){log, notices[kind]});
    tonn_log_destroy(&errors);
}
