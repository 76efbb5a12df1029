/* What the process holds on each device, beyond what the layer's context knows of: the memory of a
 * program's own tonnage contexts, and memory that is released but that the driver has yet to free.
 * Devices go by their ordinals. */
#ifndef TONN_LAYER_USAGE_H
#define TONN_LAYER_USAGE_H

#include <tonnage/status.h>

/* One allocation's bytes on one device. */
typedef struct usage_entry {
    size_t ordinal;
    uint64_t bytes;
    bool is_library;
    uint64_t round; /* set by usage_release */
} usage_entry;

/* Gives TONN_OVER_BUDGET if the library's and the program's bytes would together pass the limit.
 * If only late frees are in the way, it waits for them a while, and then succeeds regardless. */
tonn_status usage_add(const usage_entry *entry, uint64_t limit_bytes);
/* Call the first when the program lets go of the memory, and the second when the driver does. */
void usage_release(usage_entry *entry);
void usage_free(const usage_entry *entry);

uint64_t usage_library_bytes(size_t ordinal);

void usage_reset_in_child(void);

#endif
