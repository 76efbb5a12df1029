/* What one run of the command showed: its end, its output and the library's log. Memory is fixed,
 * however much it writes. */
#ifndef TONNAGE_TOOLS_SWEEP_FINDINGS_H
#define TONNAGE_TOOLS_SWEEP_FINDINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LINE_BYTES = 2048, /* a longer line is cut */
    KEPT_LINES = 16
};

/* The first or the last lines of a text. Line N is at N % KEPT_LINES. */
typedef struct excerpt {
    uint64_t count; /* of all the lines, kept or not */
    char lines[KEPT_LINES][LINE_BYTES];
} excerpt;

typedef struct findings {
    uint64_t allocation; /* that was to be refused; 0 for the clean run */
    uint64_t allocation_count;
    int exit_status; /* -1 if it had none */
    int signal;      /* that killed it; 0 if none did */
    bool timed_out;
    char fault[LINE_BYTES]; /* the log's words for the refusal; empty if there was none */
    excerpt output;         /* the last lines */
    excerpt sanitizer;      /* these three, the first lines */
    excerpt races;
    excerpt leaks;
    char partial[LINE_BYTES]; /* the line that is being read */
    size_t partial_bytes;
} findings;

typedef void line_reader(findings *found, const char *line);
line_reader read_output_line, read_sanitizer_line, read_log_line;

/* Passes each whole line to `reader`. Zero bytes end the text. */
void findings_feed(findings *found, line_reader *reader, const char *bytes, size_t count);

#endif
