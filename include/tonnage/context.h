/* Contexts. A context holds a set of options, the backends that they select, and their devices. */
#ifndef TONNAGE_CONTEXT_H
#define TONNAGE_CONTEXT_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* Opens a context, which you must close. It may have no devices.
 *
 * `options` is NULL, or "key=value" pairs separated by ';' or newlines. Each of these sources
 * overrides the ones before it: the defaults, `options`, the file named by TONNAGE_CONFIG,
 * TONNAGE_OPTIONS and TONNAGE_BACKEND.
 *
 * Errors: TONN_BAD_CONFIG; TONN_UNAVAILABLE if a backend or device that you named is absent;
 * TONN_UNSUPPORTED if this build or these devices cannot support an option; TONN_TIMEOUT if joining
 * a shared budget takes too long. */
TONN_API tonn_status tonn_open(const char *options, tonn_context **out);

typedef struct tonn_open_options {
    size_t struct_size;
    const char *options;   /* as for tonn_open; the environment overrides these */
    const char *overrides; /* the same syntax; these override the environment too */
} tonn_open_options;

/* Like tonn_open. `options` may be NULL. */
TONN_API tonn_status tonn_open_with(const tonn_open_options *options, tonn_context **out);

/* Waits for all queued work, then frees every buffer, stream and event, even if it returns an
 * error. `context` may be NULL. No other thread may be using the context, except one that is
 * waiting for room in an allocation or in tonn_arena_resume. If DLPack exports remain, the memory
 * is freed when the last of them ends.
 *
 * It reports failed work that no other call has reported, including work on destroyed streams. It
 * returns TONN_UNAVAILABLE if a recorded trace could not be written. */
TONN_API tonn_status tonn_close(tonn_context *context);

/* Returns a context for the whole process to share. The first call opens it with the options from
 * the environment, and you do not have to close it. Errors: those of tonn_open; TONN_CLOSED if it
 * has been closed. */
TONN_API tonn_status tonn_default_context(tonn_context **out);

/* The strings are valid as long as the context. */
typedef struct tonn_backend_info {
    size_t struct_size;
    const char *name;
    const char *reason; /* why it is not in use; NULL if it is */
    const char *path;   /* the plugin's file; NULL if not found, or registered in code */
    uint64_t available; /* 1 if the context uses it */
    /* 1 if backend=auto uses it only where there is no other device and no fallback */
    uint64_t is_last_resort;
} tonn_backend_info;

/* These list every backend that the context knows of, whether or not it is in use. The count is 0
 * for a NULL context. */
TONN_API size_t tonn_backend_count(const tonn_context *context);
TONN_API tonn_status tonn_backend_describe(const tonn_context *context, size_t index,
                                           tonn_backend_info *out);

/* The strings are valid as long as the context. */
typedef struct tonn_option_info {
    size_t struct_size;
    const char *key;
    const char *value;  /* the current value; "" if unset */
    const char *origin; /* "default", "program", "FILE:LINE", a variable's name or "override" */
    const char *syntax; /* the values that it accepts */
    const char *help;   /* a description, for help texts */
} tonn_option_info;

/* These list the options. The first count covers the library's and, if it is beside the library or
 * registered, the emulator's. A context's count adds those of the other plugins that it loaded.
 * With a NULL context, the two counts are equal and the values are the defaults. */
TONN_API size_t tonn_option_count(void);
TONN_API size_t tonn_context_option_count(const tonn_context *context);
TONN_API tonn_status tonn_option_describe(const tonn_context *context, size_t index,
                                          tonn_option_info *out);

/* Parses a size in the syntax of the options, such as "4096", "0.5GiB" or "500 MB". Errors:
 * TONN_BAD_CONFIG. */
TONN_API tonn_status tonn_size_parse(const char *text, uint64_t *out);

TONN_END_DECLS

#endif
