#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_BYTES = sizeof(tonn_error_message)
};

static _Thread_local char last_error[MESSAGE_BYTES];
static _Thread_local char driver_message[MESSAGE_BYTES];

/* Formats into a temporary, since an argument may be the message that is being replaced. */
TONN_PRINTF(2, 0) static void replace(char *message, const char *format, va_list arguments)
{
    char text[MESSAGE_BYTES];
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): both callers start it */
    if (vsnprintf(text, sizeof text, format, arguments) >= (int)sizeof text) {
        size_t end = sizeof text - sizeof "...";
        while (end > 0 && ((unsigned char)text[end] & 0xC0) == 0x80) /* keep UTF-8 whole */
            end--;
        memcpy(text + end, "...", sizeof "...");
    }
    memcpy(message, text, strlen(text) + 1);
}

void tonn_error_set(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    replace(last_error, format, arguments);
    va_end(arguments);
}

tonn_error_message tonn_error_save(void)
{
    tonn_error_message message;
    memcpy(message.text, last_error, sizeof message.text);
    return message;
}

void tonn_error_restore(const tonn_error_message *message)
{
    memcpy(last_error, message->text, sizeof last_error);
}

tonn_status tonn_driver_fail(tonn_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    replace(driver_message, format, arguments);
    va_end(arguments);
    return status;
}

const char *tonn_driver_message(void)
{
    return driver_message[0] ? driver_message : "the backend gave no reason";
}

const char *tonn_last_error(void)
{
    return last_error;
}

const char *tonn_status_name(tonn_status status)
{
#define NAME(constant) [constant] = #constant
    static const char *const names[] = {
        NAME(TONN_OK),
        NAME(TONN_OVER_BUDGET),
        NAME(TONN_OUT_OF_MEMORY),
        NAME(TONN_INVALID_ARGUMENT),
        NAME(TONN_STALE_HANDLE),
        NAME(TONN_BAD_CONFIG),
        NAME(TONN_UNAVAILABLE),
        NAME(TONN_UNSUPPORTED),
        NAME(TONN_TIMEOUT),
        NAME(TONN_DEVICE_LOST),
        NAME(TONN_DRIVER_ERROR),
        NAME(TONN_OUT_OF_HOST_MEMORY),
        NAME(TONN_CLOSED),
        NAME(TONN_RACE),
        NAME(TONN_PAUSED),
    };
#undef NAME
    return (size_t)status < TONN_COUNT_OF(names) ? names[status] : "an unknown status";
}

const char *tonn_version(void)
{
    return TONN_VERSION;
}
