/* Ledgers in a folder of the case's own, and other processes that share them. */
#ifndef SHARING_TEAM_H
#define SHARING_TEAM_H

#include <sys/types.h>

#include "support/fixture.h"

enum {
    PATIENT_MS = 120000 /* for what must happen, however busy the machine is */
};

/* The budget "team", with one emulated device in the target's pool mode. */
typedef struct team {
    const char *folder;
    const char *ledger_path;
    const char *options; /* whole, for tonn_open */
} team;

team new_team(const char *limit);
const char *team_with(const team *t, const char *options);
fixture join(const team *t);
/* Over all holders, as tonn_holders_visit reports it. */
uint64_t held_by_all(const team *t);
size_t holder_count(const team *t);

/* Makes the file if it is missing. */
void write_at(const char *path, size_t offset, const void *data, size_t bytes);

tonn_status alloc_within(tonn_stream *stream, size_t bytes, uint64_t timeout_ms, tonn_buffer *out);

/* A fork of the case, which must have no context open. It is killed when the case ends. */
typedef struct process {
    pid_t id; /* 0 once it has ended */
    int ready_pipe;
} process;

/* `run` makes no checks. The process stays, making no calls, if that returns true. */
process *start_process(bool (*run)(const void *), const void *argument);
/* False if `run` returned false. */
bool process_is_ready(process *other);
void stop_process(process *other);
void kill_process(process *other);

typedef struct holding {
    const char *options;
    size_t live_bytes;
    size_t cached_bytes;
} holding;

/* A `run` for a holding. */
bool take_holding(const void *wanted);
process *start_holder(const team *t, size_t live_bytes, size_t cached_bytes);

#endif
