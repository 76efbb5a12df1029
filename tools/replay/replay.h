/* Reads a trace and runs it through the public API. tonnage replay and tonnage report share this.
 */
#ifndef TONNAGE_TOOLS_REPLAY_H
#define TONNAGE_TOOLS_REPLAY_H

#include "common/context.h"
#include "common/json.h"
#include "common/output.h"
#include "trace/trace.h"

#define TRACE_INPUT "a trace file, or - for standard input"
#define DEVICE_FLAG_HELP "the device to run it on; for a trace of several, the one to report"

typedef struct replay_request {
    const char *device; /* a selector, or NULL */
    uint32_t passes;
    bool fit;
} replay_request;

/* setup.c: a trace, and the options that it runs with. */
typedef struct replay_setup {
    const arguments *args;
    replay_request request;
    trace trace;
    char *defaults;   /* what the trace implies; the environment and -o win over these */
    int profile_file; /* a machine profile of the recorded devices, or -1 */
} replay_setup;

/* The caller closes it, even after a failure. */
exit_code setup_open(const arguments *args, replay_request request, replay_setup *out);
void setup_close(replay_setup *setup);
bool would_overwrite_trace(const arguments *args, const char *path);

typedef enum sample_kind {
    SAMPLE_EVENT,
    /* These come before the sample of the event that caused them. */
    SAMPLE_YIELD, /* an offered arena was paused to make room, where the trace has no line */
    SAMPLE_MOVE   /* a buffer is at another address after a resume */
} sample_kind;

/* run.c. The state of a device just after an event. */
typedef struct event_sample {
    sample_kind kind;
    uint32_t subject; /* the arena of a yield, or the slot of a move */
    bool is_served;   /* the event's call succeeded */
    uint64_t reserved_bytes;
    const void *memory; /* the buffer's driver allocation; NULL if the event has no buffer */
    uint64_t offset;
} event_sample;

typedef struct run_config {
    const replay_setup *setup;
    /* A budget to try on one device, after a run with the options' own budget has completed. */
    const char *trial_selector; /* NULL if there is none */
    uint64_t trial_bytes;
    /* NULL, or called after each event. It returns NULL, or why the run must stop. */
    const char *(*observe)(void *observer, const event_sample *sample);
    void *observer;
} run_config;

/* All zeros if no event failed. */
typedef struct failed_event {
    uint64_t line;
    uint64_t bytes;
    size_t device; /* in the trace */
    trace_event_kind kind;
    char label[TRACE_MAX_TEXT_BYTES + 1];
} failed_event;

typedef struct run_result {
    exit_code code;
    bool reached_end; /* even if the recording's `refused` lines were refused again */

    /* Unless `code` is EXIT_OK: what stopped the run, or else the last of those refusals. */
    failed_event failed;
    uint32_t pass; /* from 1; 0 before the first */
    short_text failed_selector;
    char error[1024];

    /* The requests that RMM refused are tried in a separate run. */
    bool tried_rmm_refusals;
    uint64_t rmm_served_count;

    uint64_t yield_count; /* of offered arenas, beyond the trace's own `yield` lines */

    /* The device that is reported. */
    size_t device; /* in the trace */
    short_text selector;
    char device_name[256];
    uint64_t total_bytes;
    bool remaps;
    tonn_stats stats; /* at the end of the run */
    uint64_t last_pass_driver_calls;
} run_result;

/* Each run opens a context of its own. */
void run_trace(const run_config *config, run_result *out);

/* outcome.c: what both subcommands say about a run. */
json_t *outcome_json(const replay_setup *setup, const run_result *run);
/* Whether the recorded program ran out of memory, but the replay did not. */
bool outcome_avoids_refusal(const replay_setup *setup, const run_result *run);
/* How many requests RMM refused, and how many of them fit here. From malloc. */
char *outcome_of_rmm_refusals(const replay_setup *setup, const run_result *run);
/* Explains on standard error any refusal in the run or in the recorded program. */
void outcome_explain(const replay_setup *setup, const run_result *run);

#endif
