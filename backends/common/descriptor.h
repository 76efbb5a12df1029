/* The descriptors that a plugin keeps or gives out. Each is closed on exec. None is 0, 1 or 2,
 * where it would get the prints of a program that has closed those. */
#ifndef TONN_COMMON_DESCRIPTOR_H
#define TONN_COMMON_DESCRIPTOR_H

#include "common/unwind.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* It preserves errno, and is no cancellation point. */
static inline void tonn_plugin_close(int descriptor)
{
    int error = errno, cancel_state = tonn_plugin_disable_cancel();
    (void)close(descriptor);
    tonn_plugin_restore_cancel(cancel_state);
    errno = error;
}

/* These give -1, with errno set, if they fail. */
static inline int tonn_plugin_copy_descriptor(int descriptor)
{
    return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/* Takes over a new descriptor, or the -1 of a call that failed to make one. */
static inline int tonn_plugin_own_descriptor(int descriptor)
{
    if (descriptor < 0 ||
        (descriptor > STDERR_FILENO && fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0))
        return descriptor;
    int copy = tonn_plugin_copy_descriptor(descriptor);
    tonn_plugin_close(descriptor);
    return copy;
}

#define TONN_PLUGIN_NO_DESCRIPTOR                                                                  \
    "the host gave no descriptor for the pages (%s); free shareable or received buffers, or "      \
    "raise ulimit -n"

#endif
