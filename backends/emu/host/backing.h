/* The host memory that stands in for a device's. It costs nothing until it is touched. */
#ifndef TONN_EMU_HOST_BACKING_H
#define TONN_EMU_HOST_BACKING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Usable memory; NULL if the host refuses. */
void *tonn_emu_block_create(uint64_t bytes, uint64_t alignment_bytes);
/* For 1 MiB or more. The host is free to choose another address. */
void *tonn_emu_block_create_near(uint64_t address, uint64_t bytes);
void tonn_emu_block_destroy(void *block, uint64_t bytes);

/* Address space that faults when touched, in whole pages and aligned to one; NULL if the host
 * refuses. */
void *tonn_emu_space_create(uint64_t bytes, uint64_t page_bytes);
void tonn_emu_space_destroy(void *base, uint64_t bytes);

/* These make part of a space accessible, or inaccessible with its memory released. They return
 * false and change nothing if the process has too many mappings. */
bool tonn_emu_space_enable(void *address, uint64_t bytes);
bool tonn_emu_space_disable(void *address, uint64_t bytes);

/* Makes accessible addresses fault, and keeps their contents. */
bool tonn_emu_space_protect(void *address, uint64_t bytes);

/* Releases the memory of whole host pages, which then read as zeros. */
bool tonn_emu_discard(void *address, uint64_t bytes);

/* A memmove into a block or a space. It commits fresh memory in huge pages where it covers them,
 * since the host commits and releases those several times as fast. */
void tonn_emu_move_in(char *dst, const void *src, size_t bytes);

/* Zeroes any memory. If the host has not committed it yet, it mostly stays so. */
void tonn_emu_zero(char *dst, size_t bytes);

/* Fills memory with a pattern that is no longer than it. */
void tonn_emu_repeat(char *dst, const void *pattern, size_t pattern_bytes, size_t bytes);

/* How much physical memory the host has. */
uint64_t tonn_emu_physical_bytes(void);

/* The host's page size. */
uint64_t tonn_emu_host_page_bytes(void);

#endif
