/* The host's memory, and the operating system's figures for it. `root` is "", or a folder that
 * tests use in place of the root directory. */
#ifndef TONN_BASE_OS_MEMORY_H
#define TONN_BASE_OS_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tonn_os_memory {
    uint64_t total_bytes; /* what the kernel manages, without a firmware carve-out */
    uint64_t limit_bytes; /* the same, within the limits of the process's control groups */
    /* What the process could get within those limits without swapping; reclaimable cache counts. */
    uint64_t available_bytes;
    uint64_t driver_bytes; /* in use but in no other category: mostly held by drivers */
} tonn_os_memory;

bool tonn_os_memory_read(const char *root, tonn_os_memory *out);

/* The anonymous memory that this process has touched; 0 if that is not known. */
uint64_t tonn_os_resident_bytes(const char *root);

/* Zeroed pages for a large block, which go back to the host as soon as they are unmapped. NULL if
 * there is no room. A forked child does not inherit them. Discarding gives back the whole pages
 * within a part of them, and returns their size. */
void *tonn_os_pages_map(uint64_t bytes);
uint64_t tonn_os_pages_discard(void *start, uint64_t bytes);
void tonn_os_pages_unmap(void *start, uint64_t bytes);

typedef struct tonn_os_gpu_memory {
    uint64_t vram_bytes; /* on an APU, the firmware's carve-out */
    uint64_t gtt_bytes;  /* how much of the host's memory the GPU may map */
} tonn_os_gpu_memory;

/* False unless the kernel's driver reports them, as amdgpu does. */
bool tonn_os_gpu_memory_read(const char *root, const char *pci_address, tonn_os_gpu_memory *out);

#endif
