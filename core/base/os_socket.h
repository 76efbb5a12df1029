/* The operating system calls for passing a descriptor over a Unix socket. A port replaces
 * os_socket_linux.c.
 *
 * None is interrupted by a signal, raises one, or is a cancellation point. After a failure, the
 * reason is in tonn_driver_message(). TONN_CLOSED means that the other end has closed. */
#ifndef TONN_BASE_OS_SOCKET_H
#define TONN_BASE_OS_SOCKET_H

#include <tonnage/status.h>

#include "base/os.h"

typedef struct tonn_os_socket {
    int descriptor;
    bool is_stream; /* a message may arrive in parts */
    bool is_datagram;
} tonn_os_socket;

/* Fails unless the descriptor is a Unix socket. */
tonn_status tonn_os_socket_of(int descriptor, tonn_os_socket *out);

/* Waits while the socket is full, for at most its own timeout if it has one. */
tonn_status tonn_os_socket_send(tonn_os_socket socket, const void *bytes, size_t length,
                                int descriptor);

/* What has arrived of one message. It starts as zero. */
typedef struct tonn_os_delivery {
    size_t length;
    size_t descriptor_count;
    int descriptor; /* the first, which the caller must close; the others are closed already */
    bool is_too_long;
    bool has_lost_descriptors;
} tonn_os_delivery;

/* Waits for one more part of a message, which may be empty, and adds it to `bytes`. A `deadline_us`
 * of UINT64_MAX is none. */
tonn_status tonn_os_socket_receive(tonn_os_socket socket, void *bytes, size_t capacity,
                                   uint64_t deadline_us, tonn_os_delivery *delivery);

void tonn_os_descriptor_close(int descriptor);

/* A number that no other call in any process is likely to give. */
uint64_t tonn_os_unique_number(void);

#endif
