#include "journal.h"

#include "common/unwind.h"

#include <stdlib.h>
#include <time.h>

enum {
    LONG_JOURNAL_COMMANDS = 4096,
    /* Asking about a running command contends with the driver's threads for its lock. */
    COMMANDS_PER_POLL = 64,
    NAP_NS = 1000 * 1000,
    STALLED_NAPS = 50
};

void tonn_cl_journal_init(tonn_cl_journal *journal, const tonn_cl_api *api)
{
    *journal = (tonn_cl_journal){.api = api, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void drop_oldest(tonn_cl_journal *journal)
{
    tonn_cl_command *command = journal->oldest;
    journal->oldest = command->next;
    journal->ended_count++;
    TONN_CL_CALL(journal->api, clReleaseEvent, command->event);
    free(command);
}

void tonn_cl_journal_destroy(tonn_cl_journal *journal)
{
    while (journal->oldest)
        drop_oldest(journal);
    pthread_mutex_destroy(&journal->lock);
}

static void note_failure(tonn_cl_journal *journal, uint64_t number, const char *call, cl_int error)
{
    if (journal->failed_call && journal->failed_number <= number)
        return;
    journal->failed_number = number;
    journal->failed_call = call;
    journal->failed_error = error;
}

static void collect_ended(tonn_cl_journal *journal)
{
    while (journal->oldest) {
        cl_int state = tonn_cl_state_of(journal->api, journal->oldest->event);
        if (state > CL_COMPLETE)
            return;
        if (state < CL_COMPLETE)
            note_failure(journal, journal->ended_count + 1, journal->oldest->call, state);
        drop_oldest(journal);
    }
}

void tonn_cl_journal_add(tonn_cl_journal *journal, tonn_cl_command *command)
{
    command->next = NULL;
    pthread_mutex_lock(&journal->lock);
    if (journal->oldest)
        journal->newest->next = command;
    else
        journal->oldest = command;
    journal->newest = command;
    journal->added_count++;
    pthread_mutex_unlock(&journal->lock);
}

void tonn_cl_journal_fail(tonn_cl_journal *journal, const char *call, cl_int error)
{
    pthread_mutex_lock(&journal->lock);
    note_failure(journal, journal->added_count, call, error);
    pthread_mutex_unlock(&journal->lock);
}

uint64_t tonn_cl_journal_count(tonn_cl_journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    uint64_t count = journal->added_count;
    pthread_mutex_unlock(&journal->lock);
    return count;
}

tonn_status tonn_cl_journal_check(tonn_cl_journal *journal, uint64_t count)
{
    tonn_status status = TONN_OK;
    pthread_mutex_lock(&journal->lock);
    collect_ended(journal);
    if (journal->failed_call && journal->failed_number <= count)
        status = tonn_cl_check(journal->api, journal->failed_call, journal->failed_error);
    pthread_mutex_unlock(&journal->lock);
    return status;
}

static bool is_long(const tonn_cl_journal *journal)
{
    return journal->added_count - journal->ended_count >= LONG_JOURNAL_COMMANDS;
}

/* This polls, because OpenCL has no wait with a timeout. If the oldest command stalls, the caller
 * may be the one who has to unblock it, so callers are not throttled until that command
 * completes. */
void tonn_cl_journal_throttle(tonn_cl_journal *journal)
{
    uint64_t watched_number = 0;
    unsigned naps = 0;
    pthread_mutex_lock(&journal->lock);
    while (is_long(journal) || journal->added_count % COMMANDS_PER_POLL == 0) {
        collect_ended(journal);
        uint64_t running_number = journal->ended_count + 1;
        naps = running_number == watched_number ? naps + 1 : 0;
        watched_number = running_number;
        if (naps == STALLED_NAPS)
            journal->stalled_number = running_number;
        if (!is_long(journal) || journal->stalled_number == running_number)
            break;
        pthread_mutex_unlock(&journal->lock);
        int cancel_state = tonn_plugin_disable_cancel();
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        tonn_plugin_restore_cancel(cancel_state);
        pthread_mutex_lock(&journal->lock);
    }
    pthread_mutex_unlock(&journal->lock);
}
