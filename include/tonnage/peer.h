/* Peer access: which device can access another's memory, and over what kind of link. The two
 * directions between a pair of devices are independent. */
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
    /* Why there is no access, or NULL if there is. It is valid as long as the context. */
    const char *reason;
    uint32_t link;       /* a tonn_link */
    uint16_t can_access; /* 1 if `from` is able to access the memory of `to` */
    uint16_t enabled;    /* 1 if that access is enabled now */
} tonn_peer_info;

/* Both devices must belong to the same context. The call does not open either. */
TONN_API tonn_status tonn_peer_describe(tonn_device *from, tonn_device *to, tonn_peer_info *out);

/* Lets work on `from` access every buffer of `to`, including those that are allocated later. It
 * first tests the link by sending data, so it blocks, and briefly needs 64 KiB of each device's
 * budget. It succeeds if access is already enabled, whether by tonnage or by your own code. Errors:
 * TONN_UNSUPPORTED, with the reason, if access is not possible; those of tonn_alloc. */
TONN_API tonn_status tonn_peer_enable(tonn_device *from, tonn_device *to);

/* Waits for the work that tonnage queued over the link, and then disables access. Until you call
 * tonn_peer_enable, copies use the opposite direction or are staged through the host. Calling it
 * twice is harmless, and a device can always access its own memory. Access that your own code
 * enabled is left enabled. */
TONN_API tonn_status tonn_peer_disable(tonn_device *from, tonn_device *to);

TONN_END_DECLS

#endif
