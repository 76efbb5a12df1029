/* Each thread's last failure. */
#ifndef TONN_BASE_ERROR_H
#define TONN_BASE_ERROR_H

#include <tonnage/status.h>

#include "util/compiler.h"

void tonn_error_set(const char *format, ...) TONN_PRINTF(1, 2);

/* Sets the message and yields `status`. A macro, so that analysers see which status it is. */
#define TONN_FAIL(status, ...) (tonn_error_set(__VA_ARGS__), (tonn_status)(status))
#define TONN_FAIL_NULL(name) TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: %s is NULL", __func__, name)
#define TONN_FAIL_HOST_MEMORY(what)                                                                \
    TONN_FAIL(TONN_OUT_OF_HOST_MEMORY, "the host has no memory left for %s", what)

static inline tonn_status tonn_check_index(size_t index, size_t count, const char *caller)
{
    if (index < count)
        return TONN_OK;
    return TONN_FAIL(TONN_INVALID_ARGUMENT, "%s: index %zu is past the end; there are %zu", caller,
                     index, count);
}

/* Saves and restores the last error, for a call that recovers from a failed public call. */
typedef struct tonn_error_message {
    char text[1024];
} tonn_error_message;

tonn_error_message tonn_error_save(void);
void tonn_error_restore(const tonn_error_message *message);

/* A backend's message is kept apart from the last error. The core recovers from many driver
 * failures, and a call that succeeds must not change tonn_last_error(). */
tonn_status tonn_driver_fail(tonn_status status, const char *format, ...) TONN_PRINTF(2, 3);
const char *tonn_driver_message(void);
#define TONN_DRIVER_FAIL(status, ...) (tonn_driver_fail(status, __VA_ARGS__), (tonn_status)(status))
#define TONN_DRIVER_FAIL_HOST_MEMORY()                                                             \
    TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY, "the host has no memory left for it")

#endif
