/* Sockets and shareable buffers, and the messages between them as plain bytes. */
#ifndef SUPPORT_SOCKETS_H
#define SUPPORT_SOCKETS_H

#include "support/fixture.h"

enum {
    /* For what must happen, however busy the machine is. */
    LONG_WAIT_MS = 60000
};

/* The descriptor closes with the case, or at close_early. */
int *own_descriptor(int descriptor);
void close_early(int *descriptor);
size_t open_descriptor_count(void);

/* Two connected Unix sockets. */
typedef struct socket_pair {
    int *near, *far;
} socket_pair;

socket_pair new_sockets(int type);

/* Skips the case if the device cannot send. */
tonn_buffer new_shareable(tonn_stream *stream, size_t bytes);
/* Sends a buffer within this process, and gives the one that `to` receives. */
tonn_buffer pass_buffer(tonn_stream *from, tonn_buffer buffer, uint32_t flags, tonn_stream *to);

typedef struct raw_message {
    _Alignas(8) unsigned char bytes[512];
    size_t length;
    int descriptor; /* it closes with the case */
} raw_message;

/* What tonn_buffer_send writes for a buffer. */
raw_message intercept_message(tonn_stream *stream, tonn_buffer buffer, uint32_t flags);
/* Writes bytes to a socket, with `copies` of a descriptor. */
void write_raw(int socket, const void *bytes, size_t length, int descriptor, size_t copies);

#endif
