/* The host memory behind shareable pages: a sealed file in memory, which other processes can map.
 * Each descriptor given here is closed on exec, and is never a standard one. */
#ifndef TONN_EMU_HOST_SHARED_FILE_H
#define TONN_EMU_HOST_SHARED_FILE_H

#include <stdbool.h>
#include <stdint.h>

/* These give a descriptor, or -1 with errno set. The second opens the same file again. */
int tonn_emu_file_create(uint64_t bytes);
int tonn_emu_file_reopen(int descriptor, bool is_read_only);

/* Why a descriptor cannot be mapped as `bytes` of pages, or NULL if it can. */
const char *tonn_emu_file_fault(int descriptor, uint64_t bytes, bool is_read_only);

/* These put the file in place of part of a space, and take it away again. That part is then
 * accessible and empty. They return false if the process has too many mappings. */
bool tonn_emu_file_map(int descriptor, void *address, uint64_t bytes, bool is_read_only);
bool tonn_emu_file_unmap(void *address, uint64_t bytes);

#endif
