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

uint64_t tonn_os_pages_discard(void *start, uint64_t bytes)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t lead = tonn_round_up((uintptr_t)start, page) - (uintptr_t)start;
    uint64_t whole = tonn_round_down(tonn_sub_or_zero(bytes, lead), page);
    return whole && madvise((char *)start + lead, whole, MADV_DONTNEED) == 0 ? whole : 0;
}

void tonn_os_pages_unmap(void *start, uint64_t bytes)
{
    (void)munmap(start, bytes);
}
