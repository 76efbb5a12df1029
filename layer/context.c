#include "context.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "backend.h"
#include "base/error.h"
#include "config/options.h"
#include "session.h"
#include "text/text.h"

/* The layer has no pool to tune and no work to check. */
#define ALWAYS                                                                                     \
    "backend=" BACKEND_NAME "\npool.remap=off\npool.reserve=0\npool.decay=off\ncheck=off\n"

/* Calls hold the lock for reading, and opening and closing hold it for writing. */
static struct layer_context {
    pthread_rwlock_t lock;
    tonn_context *context;
    context_need met;
    context_need failed; /* the least need for which it did not open, or NEED_NOTHING */
    bool has_exited;
    bool is_recording;
    tonn_log log; /* at the same place as the context's */
} self = {.lock = PTHREAD_RWLOCK_INITIALIZER};

/* The parent's context can be neither used nor closed there. */
void context_reset_in_child(void)
{
    self = (struct layer_context){.lock = PTHREAD_RWLOCK_INITIALIZER};
}

static bool program_has_library(void)
{
    void *library = dlopen(LIBRARY_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    return library;
}

/* Only one recorder can have a file. The others add their process id to its name. */
static bool must_rename(const char *record)
{
    if (strstr(record, "%p") || strstr(record, "%n") ||
        (!program_has_library() && session_claim_recording(record)))
        return false;
    atomic_bool has_said = false;
    session_say_once(&has_said, "process %d records its OpenCL calls to %s.%d, as %s is taken",
                     getpid(), record, getpid(), record);
    return true;
}

static void put_option(FILE *text, const tonn_options *given, const char *key)
{
    if (*tonn_options_text(given, key))
        fprintf(text, "%s=%s\n", key, tonn_options_text(given, key));
}

static void put_overrides(FILE *text, const tonn_options *given, context_need need)
{
    fputs(ALWAYS, text);
    if (need == NEED_BUDGETS) {
        fputs("environment=off\n", text);
        put_option(text, given, "devices");
        put_option(text, given, "budget");
    }
    const char *record = self.is_recording ? tonn_options_text(given, "record") : "off";
    fprintf(text, "record=%s%s", record, self.is_recording && must_rename(record) ? ".%p" : "");
}

static tonn_status open_with(const tonn_options *given, context_need need)
{
    bool wants_recording = !tonn_switch_is_off(tonn_span_of(tonn_options_text(given, "record")));
    self.met = need == NEED_LEDGER && !wants_recording ? NEED_ALL : need;
    self.is_recording = wants_recording && need == NEED_ALL;
    char *overrides = NULL;
    size_t length;
    FILE *text = open_memstream(&overrides, &length);
    if (text)
        put_overrides(text, given, need);
    tonn_status status = text && fclose(text) == 0 ? TONN_OK : TONN_FAIL_HOST_MEMORY("options");
    if (status == TONN_OK && self.met == NEED_ALL)
        status = tonn_log_open(&self.log, tonn_options_text(given, "log"));
    /* Watching the host's memory would refuse what no budget does, and reads /proc each time. */
    bool measures_host = strcasestr(tonn_options_text(given, "budget"), "free");
    const tonn_open_options options = {sizeof options, measures_host ? NULL : "host.headroom=off",
                                       overrides};
    if (status == TONN_OK)
        status = tonn_open_with(&options, &self.context);
    free(overrides);
    return status;
}

static void reopen(context_need need)
{
    (void)tonn_close(self.context);
    self.context = NULL;
    tonn_options *given = NULL;
    tonn_status status = tonn_backend_register(BACKEND_NAME, &counting_backend);
    if (status == TONN_OK)
        status = tonn_options_load(NULL, NULL, &given);
    if (status == TONN_OK)
        status = open_with(given, need);
    tonn_options_free(given);
    if (status == TONN_OK)
        return;
    self.met = NEED_NOTHING;
    self.failed = need;
    static atomic_bool has_said;
    if (need > NEED_BUDGETS)
        session_say_once(&has_said, "the program's OpenCL allocations will be refused: %s",
                         tonn_last_error());
}

/* A failure for the library was silent, so a greater need tries again. */
static bool must_reopen(context_need need)
{
    bool is_hopeless = self.failed > NEED_BUDGETS || (self.failed && need == NEED_BUDGETS);
    return need > self.met && !is_hopeless && !self.has_exited;
}

tonn_context *context_enter(context_need need)
{
    /* This fails if a driver calls back into OpenCL while this thread lists the devices. */
    while (pthread_rwlock_rdlock(&self.lock) == 0) {
        bool is_lacking = must_reopen(need);
        if (!is_lacking && self.context)
            return self.context;
        pthread_rwlock_unlock(&self.lock);
        if (!is_lacking)
            break;
        pthread_rwlock_wrlock(&self.lock);
        if (must_reopen(need))
            reopen(need);
        pthread_rwlock_unlock(&self.lock);
    }
    return NULL;
}

void context_leave(void)
{
    pthread_rwlock_unlock(&self.lock);
}

bool context_has_failed(void)
{
    if (pthread_rwlock_rdlock(&self.lock) != 0)
        return false;
    bool has_failed = self.failed > NEED_BUDGETS;
    pthread_rwlock_unlock(&self.lock);
    return has_failed;
}

/* A trace has no call sites, and its report groups memory by label. */
const char *context_label(const char *kind, tonn_site site, tonn_site_text *place)
{
    if (!self.is_recording)
        return kind;
    *place = tonn_log_name_site(&self.log, site);
    return place->text;
}

void context_log_refusal(const char *reason)
{
    /* The library has logged an injected fault itself. */
    if (!strstr(reason, "fault.allocation="))
        tonn_log_put(&self.log, (tonn_log_entry){.kind = TONN_LOG_NOTICE, .text = reason});
}

/* Closing lists the leaks, ends the recording and leaves the shared budget. The wait is bounded,
 * since exit may have been called by a signal handler that interrupted the layer. */
TONN_AT_EXIT static void close_at_exit(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_rwlock_timedwrlock(&self.lock, &deadline) != 0)
        return;
    atomic_bool has_said = false;
    if (tonn_close(self.context) != TONN_OK)
        session_say_once(&has_said, "%s", tonn_last_error());
    self.context = NULL;
    self.has_exited = true;
    tonn_log_destroy(&self.log);
    pthread_rwlock_unlock(&self.lock);
}
