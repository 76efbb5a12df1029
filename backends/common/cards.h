/* Which of the machine's cards each device of a portable API is, and whether the vendor's variables
 * hide it. */
#ifndef TONN_COMMON_CARDS_H
#define TONN_COMMON_CARDS_H

#include <tonnage/backend.h>

/* PCI vendor ids. */
enum {
    TONN_VENDOR_AMD = 0x1002,
    TONN_VENDOR_NVIDIA = 0x10DE,
    TONN_VENDOR_INTEL = 0x8086
};

/* As cl_khr_pci_bus_info gives it. */
typedef struct {
    uint32_t domain, bus, device, function;
} tonn_pci_location;

/* What a driver says about one device. */
typedef struct {
    tonn_driver_device_info *info;
    tonn_pci_location location; /* if `info` has a PCI address */
    uint32_t vendor_id;
    bool lacks_domain;
    bool has_vendors_driver; /* AMD's or NVIDIA's own compute driver, which obeys some variables */
} tonn_listed_device;

/* Writes the address in `info`. */
void tonn_pci_address_set(tonn_driver_device_info *info, tonn_pci_location at);

/* Completes the `info` of devices that are listed in the same order as in their vendor's API. */
void tonn_cards_identify(tonn_listed_device *devices, size_t count);

/* The same for devices in any order; it sorts `devices`. If an index in a variable could mean more
 * than one card, each card that it may leave out counts as hidden. */
void tonn_cards_identify_unordered(tonn_listed_device *devices, size_t count);

#endif
