/* Peers: which device can reach another's memory, and over what. The matrix is directed. */
#ifndef TONNAGE_PEER_H
#define TONNAGE_PEER_H

#include <tonnage/status.h>

TONN_BEGIN_DECLS

typedef enum tonn_link {
    TONN_LINK_NONE = 0, /* none that the driver knows of, as between two backends */
    TONN_LINK_SELF = 1,
    TONN_LINK_PCIE = 2,
    TONN_LINK_NVLINK = 3,
    TONN_LINK_XGMI = 4
} tonn_link;

typedef struct tonn_peer_info {
    size_t struct_size;
    const char *reason;  /* why there is no access; NULL if there is. Lives as the context does. */
    uint32_t link;       /* a tonn_link */
    uint16_t can_access; /* `from` could address the memory of `to` */
    uint16_t enabled;    /* and does now */
} tonn_peer_info;

/* Opens neither device. Both must be of one context. */
TONN_API tonn_status tonn_peer_describe(tonn_device *from, tonn_device *to, tonn_peer_info *out);

/* Lets work on `from` address every buffer of `to`, allocated before or after. It first proves the
 * link with data, and so blocks, and needs 64 KiB of each budget for a moment. Twice is fine, as is
 * access that the application enabled itself. Errors: TONN_UNSUPPORTED, with the reason, if there
 * can be no access; those of tonn_alloc. */
TONN_API tonn_status tonn_peer_enable(tonn_device *from, tonn_device *to);

/* Waits for the work that the library queued over the link, then ends the access. Until
 * tonn_peer_enable, copies use the other direction or are staged. Twice is fine, and a device still
 * reaches itself. Access that the application enabled itself is left to it. */
TONN_API tonn_status tonn_peer_disable(tonn_device *from, tonn_device *to);

TONN_END_DECLS

#endif
