/* Allocates a struct just before an inaccessible page, so that any access past its end crashes. */
#ifndef PACKAGING_GUARD_PAGE_H
#define PACKAGING_GUARD_PAGE_H

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void *before_guard_page(size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0)
        abort();
    return pages + page - bytes;
}

#endif
