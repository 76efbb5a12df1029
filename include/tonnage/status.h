/* Error reporting: a status code that says what kind of failure it was, and a message. */
#ifndef TONNAGE_STATUS_H
#define TONNAGE_STATUS_H

#include <tonnage/types.h>

TONN_BEGIN_DECLS

/* Later versions may add codes. */
typedef enum tonn_status {
    TONN_OK = 0,
    TONN_OVER_BUDGET = 1,      /* a budget is full: free something or raise it */
    TONN_OUT_OF_MEMORY = 2,    /* the device is full */
    TONN_INVALID_ARGUMENT = 3, /* the call itself is wrong */
    TONN_STALE_HANDLE = 4,     /* the handle was freed, or was never valid */
    TONN_BAD_CONFIG = 5,       /* an option or a config file is wrong */
    TONN_UNAVAILABLE = 6,      /* a backend or device is not on this machine */
    TONN_UNSUPPORTED = 7,      /* this device or build cannot do that */
    TONN_TIMEOUT = 8,          /* the timeout expired */
    TONN_DEVICE_LOST = 9,      /* the device's contents are gone: close the context */
    TONN_DRIVER_ERROR = 10,    /* any other failure of the driver */
    TONN_OUT_OF_HOST_MEMORY = 11,
    /* The context is closed or inherited, its driver has unloaded, or a socket has closed. */
    TONN_CLOSED = 12,
    TONN_RACE = 13,  /* the race checker found a missing synchronization */
    TONN_PAUSED = 14 /* the arena is paused or offered: resume it first */
} tonn_status;

/* Returns the message of this thread's last failure, or "" if there was none. The string is valid
 * until the thread's next failure. */
TONN_API const char *tonn_last_error(void);

/* Returns the name of a status, such as "TONN_OVER_BUDGET". It never returns NULL. */
TONN_API const char *tonn_status_name(tonn_status status);

/* Returns the version of the loaded library. TONN_VERSION is the version of the headers. */
TONN_API const char *tonn_version(void);

TONN_END_DECLS

#endif
