/* The hostile mode `poison`. Fresh and freed buffers are filled with NaNs, and AddressSanitizer is
 * told which of a pool's memory is a live buffer. With the mode off, these do nothing. */
#ifndef TONN_EMU_POISON_H
#define TONN_EMU_POISON_H

#include <tonnage/backend.h>

typedef struct tonn_emu_poison tonn_emu_poison;

/* NULL if the host has no memory. */
tonn_emu_poison *tonn_emu_poison_create(void);
void tonn_emu_poison_destroy(tonn_emu_poison *poison);

/* Memory that has become usable and holds no buffer yet. */
void tonn_emu_poison_arrive(tonn_driver *driver, void *start, uint64_t bytes);
/* Fills a buffer with the pattern of a fresh one, now. */
void tonn_emu_poison_freshen(tonn_driver *driver, void *start, uint64_t bytes);
/* Memory that is going back to the host. The sanitizer forgets it, whatever the mode. */
void tonn_emu_poison_depart(tonn_driver *driver, void *start, uint64_t bytes);

tonn_status tonn_emu_memory_mark(tonn_driver_stream *stream, const tonn_driver_location *location,
                                 uint64_t bytes, bool is_live);

#endif
