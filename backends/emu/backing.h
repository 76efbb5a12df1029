/* The host memory that stands in for a device's. It costs nothing until it is touched. */
#ifndef TONN_EMU_BACKING_H
#define TONN_EMU_BACKING_H

#include <stdbool.h>
#include <stdint.h>

/* Usable memory; NULL if the host refuses. */
void *tonn_emu_block_create(uint64_t bytes, uint64_t alignment_bytes);
void tonn_emu_block_destroy(void *block, uint64_t bytes);

/* Address space that faults when touched, in whole pages and aligned to one; NULL if the host
 * refuses. */
void *tonn_emu_space_create(uint64_t bytes, uint64_t page_bytes);
void tonn_emu_space_destroy(void *base, uint64_t bytes);

/* Make part of a space usable, or take it and its memory back. False, and nothing changed, if the
 * process has too many mappings. */
bool tonn_emu_space_enable(void *address, uint64_t bytes);
bool tonn_emu_space_disable(void *address, uint64_t bytes);

/* Gives back the memory of whole host pages, which then read as zeros. */
bool tonn_emu_forget(void *address, uint64_t bytes);

/* How much physical memory the host has. */
uint64_t tonn_emu_physical_bytes(void);

/* The host's page, which is the least that can be made usable on its own. */
uint64_t tonn_emu_host_page_bytes(void);

#endif
