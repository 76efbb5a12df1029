/* How calls report failure: one code for each remedy, and a sentence. */
#ifndef TONNAGE_STATUS_H
#define TONNAGE_STATUS_H

#include <tonnage/types.h>

TONN_BEGIN_DECLS

/* Later versions may add codes. */
typedef enum tonn_status {
    TONN_OK = 0,
    TONN_OVER_BUDGET = 1,      /* our limit: free something or raise the budget */
    TONN_OUT_OF_MEMORY = 2,    /* the device's limit */
    TONN_INVALID_ARGUMENT = 3, /* the call itself is wrong */
    TONN_STALE_HANDLE = 4,     /* freed, or never ours */
    TONN_BAD_CONFIG = 5,       /* an option or a config file is wrong */
    TONN_UNAVAILABLE = 6,      /* a backend or device is not on this machine */
    TONN_UNSUPPORTED = 7,      /* this device or build cannot do that */
    TONN_TIMEOUT = 8,          /* the time allowed ran out */
    TONN_DEVICE_LOST = 9,      /* the device's contents are gone: close the context */
    TONN_DRIVER_ERROR = 10,    /* any other failure of the driver */
    TONN_OUT_OF_HOST_MEMORY = 11,
    TONN_CLOSED = 12, /* the context has closed, is the parent's, or its driver has unloaded */
    TONN_RACE = 13    /* emulation's checker found a bug in the order of calls */
} tonn_status;

/* This thread's last failure, as a sentence; "" if there was none. Valid until its next one. */
TONN_API const char *tonn_last_error(void);

/* The constant's name, such as "TONN_OVER_BUDGET". Never NULL. */
TONN_API const char *tonn_status_name(tonn_status status);

/* The version of the loaded library; TONN_VERSION is that of the headers. */
TONN_API const char *tonn_version(void);

TONN_END_DECLS

#endif
