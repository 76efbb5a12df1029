/* Addresses of their own for a kernel's buffers. Buffers lie side by side in a pool, so an address
 * alone cannot tell x[n] from the first element of the next argument. The kernel therefore gets
 * pointers into mirrors, which lie far apart, and each access is carried over to the real memory.
 */
#ifndef TONN_EMU_KERNEL_MIRROR_H
#define TONN_EMU_KERNEL_MIRROR_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros at first. */
typedef struct {
    char *start; /* aligned to a host page */
    uint64_t bytes;
    uint64_t reach; /* an address this close to it was most likely reached from it */
} tonn_emu_mirror;

/* Makes it at least that large. False if the host has no room. */
bool tonn_emu_mirror_reserve(tonn_emu_mirror *mirror, uint64_t bytes);
/* Releases it unless it is small enough to keep for the next launch. */
void tonn_emu_mirror_trim(tonn_emu_mirror *mirror);
void tonn_emu_mirror_release(tonn_emu_mirror *mirror);

#endif
