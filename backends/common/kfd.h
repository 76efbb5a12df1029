/* AMD's GPUs as their kernel driver, KFD, lists them in sysfs. */
#ifndef TONN_COMMON_KFD_H
#define TONN_COMMON_KFD_H

#include "cards.h"

typedef struct {
    tonn_pci_location location;
    uint8_t uuid[16]; /* as the hip plugin gives it; zeros if the card has none */
} tonn_kfd_card;

/* Stores the GPUs that this process may use, in ROCm's order. Returns their count, which is 0
 * without KFD. */
size_t tonn_kfd_read(tonn_kfd_card *cards, size_t capacity);

#endif
