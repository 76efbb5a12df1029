/* Anonymous mappings, for blocks that are too large to leave in malloc's heap. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/os_memory.h"
#include "util/numbers.h"

void *tonn_os_pages_map(uint64_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    /* Faulting in small pages takes longer than copying to them. */
    (void)madvise(start, bytes, MADV_HUGEPAGE);
    /* A forked child cannot use them, and would keep them in memory after they are unmapped here.
     */
    (void)madvise(start, bytes, MADV_DONTFORK);
    return start;
}

void tonn_os_pages_discard(void *start, uint64_t bytes)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t lead = tonn_round_up((uintptr_t)start, page) - (uintptr_t)start;
    if (bytes >= lead + page)
        (void)madvise((char *)start + lead, tonn_round_down(bytes - lead, page), MADV_DONTNEED);
}

void tonn_os_pages_unmap(void *start, uint64_t bytes)
{
    (void)munmap(start, bytes);
}
