/* A context's log, and the names of call sites. */
#ifndef TONN_OBSERVE_LOG_H
#define TONN_OBSERVE_LOG_H

#include <tonnage/log.h>

#include "base/lock.h"
#include "base/os_watching.h"
#include "observe/finding.h"

typedef struct tonn_log {
    tonn_lock lock; /* held while an entry goes out, and never taken under another */
    tonn_log_function function;
    void *user_data;
    bool is_closing; /* an exception from the function may not stop the close */
    tonn_os_output output;

    tonn_lock names_lock; /* no other is taken under it */
    tonn_os_symbols *symbols;
    struct tonn_known_site *names;
} tonn_log;

/* `place` is the value of the option `log`. A zeroed log may be destroyed. */
tonn_status tonn_log_open(tonn_log *log, const char *place);
void tonn_log_destroy(tonn_log *log);

void tonn_log_set(tonn_log *log, tonn_log_function function, void *user_data);
bool tonn_log_has_listener(tonn_log *log);

/* Fills in struct_size. */
void tonn_log_put(tonn_log *log, tonn_log_entry entry);

/* Logs the last error as a race, and passes its status on. */
tonn_status tonn_log_race(tonn_log *log, tonn_status status);

tonn_site_text tonn_log_name_site(tonn_log *log, tonn_site site);

#endif
