/* The parts of tonnage sweep. */
#ifndef TONNAGE_TOOLS_SWEEP_H
#define TONNAGE_TOOLS_SWEEP_H

#include <signal.h>

#include "common/json.h"
#include "common/output.h"

/* The files that a run writes in the temporary folder. */
#define COUNTER_FILE "counter"
#define LOG_FILE "log"
#define SANITIZER_FILE "sanitizer" /* a dot and a process id follow */

enum {
    LINE_BYTES = 2048, /* a longer line is cut */
    KEPT_LINES = 16
};

/* The first or the last lines of a text. Line N is at N % KEPT_LINES. */
typedef struct excerpt {
    uint64_t count; /* of all the lines, kept or not */
    char lines[KEPT_LINES][LINE_BYTES];
} excerpt;

/* One run of the command. Its size is fixed, however much the command writes. */
typedef struct run_log {
    uint64_t allocation; /* the one to refuse; 0 for the clean run */
    uint64_t allocation_count;
    int exit_status; /* -1 if it had none */
    int signal;      /* that killed it, or 0 */
    bool timed_out;
    bool called_opencl;
    char fault[LINE_BYTES]; /* the library's description of the refusal; empty if there was none */
    excerpt output;         /* the last lines */
    excerpt sanitizer;      /* these three keep the first lines */
    excerpt races;
    excerpt leaks;
    char partial[LINE_BYTES]; /* the line that is being read */
    size_t partial_bytes;
} run_log;

/* logs.c. The second passes each whole line to `reader`. A `count` of 0 ends the text. */
typedef void line_reader(run_log *found, const char *line);
void run_log_feed(run_log *found, line_reader *reader, const char *bytes, size_t count);
line_reader read_output_line, read_sanitizer_line, read_log_line;

/* launch.c. While a launcher is open, the signals that would end this process are blocked. */
typedef struct launcher {
    char *folder; /* temporary, and empty between runs */
    int signals;
    sigset_t mask_before;
    int interruption;    /* the signal that arrived, or 0 */
    short_text activity; /* for the progress line */
} launcher;

/* The caller closes it, even after a failure. Closing raises the signal that arrived, if any. */
exit_code launcher_open(launcher *out);
void launcher_close(launcher *runs);
/* Fails if the command cannot start, or on an interruption. */
exit_code launcher_run(launcher *runs, char *const *command, uint32_t timeout_s, run_log *found);

/* environment.c. The strings are from malloc. */
typedef struct environment {
    char *options;    /* the user's, from the environment and -o; each ends with a semicolon */
    char *error;      /* why a context cannot be opened with them here, or NULL */
    bool had_backend; /* TONNAGE_BACKEND was set, and has been moved into the options */
    bool needs_layer; /* the command has called OpenCL */
} environment;

/* Reads this process's environment, and then changes it for all the runs. */
environment environment_prepare(const char *overrides, const char *folder);
void environment_set_fault(const environment *set, const char *folder, uint64_t allocation);
/* A shell command that repeats a run. From malloc. */
char *repeat_command(const environment *set, char *const *command, uint64_t allocation);

/* report.c: what a run must do to pass. */
typedef struct criteria {
    uint64_t max_leaks;
    uint32_t timeout_s;
    bool needs_success;
} criteria;

/* A bit for each way in which the run failed; 0 if it passed. */
unsigned run_failures(const run_log *found, const criteria *expected);
/* If `repeat` is NULL, prints only what went wrong and where. */
void run_print(const run_log *found, const criteria *expected, const char *repeat);
json_t *run_json(const run_log *found, const criteria *expected, const char *repeat);

#endif
