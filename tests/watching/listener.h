/* Keeps what a context logs, and what the cases here share. */
#ifndef TESTS_WATCHING_LISTENER_H
#define TESTS_WATCHING_LISTENER_H

#include "support/fixture.h"

enum {
    KEPT_ENTRIES = 8
};

typedef struct listener {
    size_t count;
    tonn_log_entry entries[KEPT_ENTRIES]; /* the first, with copies of their strings */
    char texts[KEPT_ENTRIES][3][1024];
} listener;

listener *listen_to(tonn_context *context);

/* Opens the target with `options` added. The case must close the context itself. */
fixture open_to_close(const char *options);

/* These return a path that is removed when the case ends, and a file's text. */
const char *scratch_path(const char *name);
const char *text_of(const char *path);

/* Returns the call site that is `lines` above this line, as a report spells it. */
#define SITE_ABOVE(lines) site_text(__FILE__, __LINE__ - (lines))
const char *site_text(const char *file, int line);

tonn_buffer new_labelled_buffer(tonn_stream *stream, size_t bytes, const char *label);

static inline tonn_status fill(tonn_stream *stream, tonn_buffer buffer, size_t offset, size_t bytes)
{
    return tonn_fill(stream, buffer, offset, "x", 1, bytes);
}

#endif
