/* What the process has from malloc, with or without a sanitizer. */
#ifndef SUPPORT_HEAP_BYTES_H
#define SUPPORT_HEAP_BYTES_H

#include <malloc.h>

/* From a sanitizer's runtime, whose heap glibc does not see; null without one. */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static inline size_t heap_bytes(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

#endif
