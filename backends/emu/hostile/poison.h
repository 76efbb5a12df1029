/* The hostile mode `poison`. Fresh and freed buffers are filled with NaNs, and AddressSanitizer is
 * told which of a pool's memory is a live buffer. With the mode off, these do nothing. */
#ifndef TONN_EMU_HOSTILE_POISON_H
#define TONN_EMU_HOSTILE_POISON_H

#include <tonnage/backend.h>

typedef struct tonn_emu_poison tonn_emu_poison;

/* NULL if the host has no memory. */
tonn_emu_poison *tonn_emu_poison_create(void);
void tonn_emu_poison_destroy(tonn_emu_poison *poison);

/* Call when memory has become accessible and holds no buffer yet. */
void tonn_emu_poison_add_memory(tonn_driver *driver, void *start, uint64_t bytes);
/* Fills a new buffer with NaNs at once. */
void tonn_emu_poison_fill_fresh(tonn_driver *driver, void *start, uint64_t bytes);
/* Call when memory goes back to the host. Even with the mode off, this clears what the sanitizer
 * and host_writes.h know of it. */
void tonn_emu_poison_remove_memory(tonn_driver *driver, void *start, uint64_t bytes);

/* Fills all of a kernel's __local variable as a new buffer is filled, whatever the mode. */
void tonn_emu_fill_uninitialized(char *start, uint64_t bytes);

/* These two need the mode to be on. The first tells the sanitizer that a range is a live buffer. */
void tonn_emu_poison_allow_buffer(tonn_driver *driver, char *start, uint64_t bytes);
/* Records that a range has become a buffer, or has been freed. With `fills`, also fills it. */
void tonn_emu_poison_mark(tonn_driver *driver, char *start, uint64_t bytes, bool is_live,
                          bool fills);

#endif
