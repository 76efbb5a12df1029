/* The message that goes with a sent buffer's descriptor. Both ends are on one machine, so its
 * numbers are in the machine's byte order. Any change here needs a new TONN_MESSAGE_VERSION. */
#ifndef TONN_SENDING_MESSAGE_H
#define TONN_SENDING_MESSAGE_H

#include "base/os_socket.h"
#include "pool/pool.h"

enum {
    TONN_MESSAGE_VERSION = 1
};

/* What tells one device from another. Text that is not known is "". Ordinals will not do, since
 * they depend on which devices each process may see. */
typedef struct tonn_message_device {
    char backend[32];
    char uuid[40];
    char pci_address[16];
} tonn_message_device;

typedef struct tonn_message {
    /* Every version starts with these two. */
    char magic[16];
    uint32_t version;

    uint32_t flags; /* TONN_SEND_* */
    uint64_t id;
    uint64_t bytes;
    uint64_t mapped_bytes;
    tonn_message_device device;
    uint64_t checksum; /* of all that comes before it */
} tonn_message;

_Static_assert(sizeof(tonn_message) == 144, "a new layout needs a new version");

/* One end's device, as a message must suit it. */
typedef struct tonn_message_end {
    tonn_message_device device;
    uint64_t page_bytes;
    uint64_t total_bytes;
} tonn_message_end;

tonn_message tonn_message_of(const tonn_message_device *device, const tonn_sent_memory *memory);

/* Whether the first `length` bytes could be those of a message of this version. */
bool tonn_message_may_start(const tonn_message *message, size_t length);
/* Checks what arrived. After a failure, the reason is in tonn_driver_message(). */
tonn_status tonn_message_read(const tonn_message *message, const tonn_os_delivery *delivery,
                              const tonn_message_end *receiver, tonn_sent_memory *out);

#endif
