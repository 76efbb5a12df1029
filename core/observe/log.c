#include "observe/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/unwind.h"
#include "text/text.h"
#include "util/numbers.h"

/* A prime. Naming a site can take a millisecond, and a leak report names the same ones often. */
enum {
    KNOWN_SITES = 509
};

typedef struct tonn_known_site {
    tonn_site site;
    tonn_site_text name;
} known_site;

tonn_status tonn_log_open(tonn_log *log, const char *place)
{
    tonn_span name = tonn_span_of(place);
    if (tonn_switch_is_off(name))
        return TONN_OK;
    const char *reason = tonn_span_is(name, "stderr") || tonn_switch_is_on(name)
                             ? tonn_os_output_of_errors(&log->output)
                             : tonn_os_output_append(place, &log->output);
    return reason
               ? TONN_FAIL(TONN_BAD_CONFIG, "cannot write to log=%s: %s", TONN_QUOTE(name), reason)
               : TONN_OK;
}

void tonn_log_destroy(tonn_log *log)
{
    tonn_os_output_close(&log->output);
    tonn_os_symbols_destroy(log->symbols);
    free(log->names);
}

void tonn_log_set(tonn_log *log, tonn_log_function function, void *user_data)
{
    tonn_lock_acquire(&log->lock);
    log->function = function;
    log->user_data = user_data;
    tonn_lock_release(&log->lock);
}

bool tonn_log_has_listener(tonn_log *log)
{
    tonn_lock_acquire(&log->lock);
    bool has_listener = log->function || log->output.is_open;
    tonn_lock_release(&log->lock);
    return has_listener;
}

typedef struct delivery {
    const tonn_log *log;
    const tonn_log_entry *entry;
} delivery;

static void deliver(void *argument)
{
    const delivery *self = argument;
    self->log->function(self->entry, self->log->user_data);
}

static void unlock(void *lock)
{
    tonn_lock_release(lock);
}

void tonn_log_put(tonn_log *log, tonn_log_entry entry)
{
    static const char *const kinds[] = {[TONN_LOG_NOTICE] = "notice",
                                        [TONN_LOG_LEAK] = "leak",
                                        [TONN_LOG_RACE] = "race",
                                        [TONN_LOG_FAULT] = "fault"};
    entry.struct_size = sizeof entry;
    tonn_lock_acquire(&log->lock);
    TONN_UNWIND_GUARD guard = {unlock, &log->lock};
    if (log->output.is_open) {
        char line[sizeof(tonn_error_message) + 32];
        snprintf(line, sizeof line, "tonnage: %s: %.1023s\n", kinds[entry.kind], entry.text);
        (void)tonn_os_output_write(&log->output, line, strlen(line));
    }
    if (log->function && log->is_closing)
        (void)tonn_call_catching(deliver, &(delivery){log, &entry});
    else if (log->function)
        log->function(&entry, log->user_data);
}

tonn_status tonn_log_race(tonn_log *log, tonn_status status)
{
    tonn_log_put(log, (tonn_log_entry){.kind = TONN_LOG_RACE, .text = tonn_last_error()});
    return status;
}

tonn_site_text tonn_log_name_site(tonn_log *log, tonn_site site)
{
    known_site spare = {.name = {"an unknown place"}};
    if (!site)
        return spare.name;
    tonn_lock_acquire(&log->names_lock);
    if (!log->names)
        log->names = calloc(KNOWN_SITES, sizeof *log->names);
    known_site *known = log->names ? &log->names[(uintptr_t)site % KNOWN_SITES] : &spare;
    if (known->site != site)
        tonn_os_name_call(&log->symbols, site, known->name.text, sizeof known->name.text);
    known->site = site;
    tonn_site_text name = known->name;
    tonn_lock_release(&log->names_lock);
    return name;
}
