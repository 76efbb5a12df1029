/* The log, for leaks, races and other messages that are not simply a call's own failure. The
 * library logs nothing unless you set this callback or the option `log`. */
#ifndef TONNAGE_LOG_H
#define TONNAGE_LOG_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

/* Later versions may add kinds. */
typedef enum tonn_log_kind {
    TONN_LOG_NOTICE = 0, /* a check or the recorder had to leave something out */
    TONN_LOG_LEAK = 1,   /* at close, a buffer or pinned host memory that was never freed */
    TONN_LOG_RACE = 2,   /* the report for a TONN_RACE */
    TONN_LOG_FAULT = 3   /* a failure that the option fault.allocation injected */
} tonn_log_kind;

/* This is valid only during the callback. */
typedef struct tonn_log_entry {
    size_t struct_size;
    const char *text; /* the whole message, for people to read */
    /* The next four members are set for a leak or a fault, and are zero otherwise. */
    const char *label; /* NULL if it has none */
    const char *site;  /* where it was allocated, as in "load (model.c:42)"; NULL if unknown */
    uint64_t bytes;
    uint32_t device_index;
    uint32_t kind; /* a tonn_log_kind */
} tonn_log_entry;

/* The callback may run on any thread, and must not call tonnage. If it throws a C++ exception, or
 * its thread is cancelled, the stack unwinds through the tonnage call, with the same effect as if
 * that call had failed. tonn_close instead discards the exception and continues. */
typedef void (*tonn_log_function)(const tonn_log_entry *entry, void *user_data);

/* Replaces the context's log callback, or removes it if `function` is NULL. When this returns, the
 * previous callback is no longer running. `user_data` must stay valid until the callback is
 * replaced or tonn_close returns. Set the callback before you allocate, because call sites are
 * recorded only while there is a log. */
TONN_API tonn_status tonn_context_set_log(tonn_context *context, tonn_log_function function,
                                          void *user_data);

TONN_END_DECLS

#endif
