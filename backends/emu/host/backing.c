/* Device memory is anonymous host memory. The kernel merges adjacent anonymous mappings. With a
 * file, each page that the pool moved would use one of the process's 65,530 mappings. */
#include "emu/host/backing.h"

#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Smaller blocks come from the heap, since each could otherwise cost a mapping. */
    SMALLEST_MAPPED_BYTES = 128 << 10,
    HUGE_PAGE_BYTES = 2 << 20,
    /* A multiple of every pattern's size, and small enough to be read from the cache. */
    FILL_STRIDE_BYTES = 16 << 10
};

static void *map_lazily(uintptr_t hint, uint64_t bytes, int protection)
{
    if (bytes > PTRDIFF_MAX)
        return NULL;
    void *base =
        mmap((void *)hint, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (base == MAP_FAILED)
        return NULL;
    /* Both are only advice. Huge pages would commit 2 MiB for each byte touched, and a core dump
     * would hold the whole device. */
    (void)madvise(base, bytes, MADV_NOHUGEPAGE);
    (void)madvise(base, bytes, MADV_DONTDUMP);
    return base;
}

/* Unmapping the middle of a mapping adds one, which may be refused. The memory is released anyway.
 */
static void unmap(void *base, uint64_t bytes)
{
    if (bytes > 0 && munmap(base, bytes) != 0)
        (void)madvise(base, bytes, MADV_DONTNEED);
}

static void *map_aligned(uint64_t bytes, uint64_t alignment_bytes, int protection)
{
    uint64_t page_bytes = tonn_emu_host_page_bytes();
    if (alignment_bytes <= page_bytes || bytes > PTRDIFF_MAX)
        return map_lazily(0, bytes, protection);
    bytes += -bytes % page_bytes;
    char *padded = map_lazily(0, bytes + alignment_bytes, protection);
    if (!padded)
        return NULL;
    uint64_t before = -(uintptr_t)padded % alignment_bytes;
    unmap(padded, before);
    unmap(padded + before + bytes, alignment_bytes - before);
    return padded + before;
}

void *tonn_emu_block_create(uint64_t bytes, uint64_t alignment_bytes)
{
    if (bytes >= SMALLEST_MAPPED_BYTES)
        return map_aligned(bytes, alignment_bytes, PROT_READ | PROT_WRITE);
    void *block = NULL;
    return posix_memalign(&block, alignment_bytes, bytes) == 0 ? block : NULL;
}

void *tonn_emu_block_create_near(uint64_t address, uint64_t bytes)
{
    return map_lazily((uintptr_t)address, bytes, PROT_READ | PROT_WRITE);
}

void tonn_emu_block_destroy(void *block, uint64_t bytes)
{
    if (bytes >= SMALLEST_MAPPED_BYTES)
        unmap(block, bytes);
    else
        free(block);
}

void *tonn_emu_space_create(uint64_t bytes, uint64_t page_bytes)
{
    return map_aligned(bytes, page_bytes, PROT_NONE);
}

void tonn_emu_space_destroy(void *base, uint64_t bytes)
{
    unmap(base, bytes);
}

/* mprotect can fail halfway, so a failure is undone. */
static bool protect(void *address, uint64_t bytes, int from, int to)
{
    if (mprotect(address, bytes, to) == 0)
        return true;
    (void)mprotect(address, bytes, from);
    return false;
}

bool tonn_emu_space_enable(void *address, uint64_t bytes)
{
    return protect(address, bytes, PROT_NONE, PROT_READ | PROT_WRITE);
}

bool tonn_emu_space_protect(void *address, uint64_t bytes)
{
    return protect(address, bytes, PROT_READ | PROT_WRITE, PROT_NONE);
}

bool tonn_emu_space_disable(void *address, uint64_t bytes)
{
    if (!protect(address, bytes, PROT_READ | PROT_WRITE, PROT_NONE))
        return false;
    (void)madvise(address, bytes, MADV_DONTNEED);
    return true;
}

bool tonn_emu_discard(void *address, uint64_t bytes)
{
    return madvise(address, bytes, MADV_DONTNEED) == 0;
}

static bool is_untouched(char *page)
{
    unsigned char is_resident = 1;
    return mincore(page, 1, &is_resident) == 0 && !(is_resident & 1);
}

void tonn_emu_move_in(char *dst, const void *src, size_t bytes)
{
    size_t before = -(uintptr_t)dst % HUGE_PAGE_BYTES;
    size_t whole = tonn_round_down(tonn_sub_or_zero(bytes, before), HUGE_PAGE_BYTES);
    bool is_huge = whole && is_untouched(dst + before + whole - HUGE_PAGE_BYTES) &&
                   madvise(dst + before, whole, MADV_HUGEPAGE) == 0;
    memmove(dst, src, bytes);
    if (is_huge)
        (void)madvise(dst + before, whole, MADV_NOHUGEPAGE);
}

/* Only private anonymous pages read as zeros once discarded, and MADV_FREE refuses all others. The
 * byte that is written shows up a host that ignores the advice, as qemu may. */
static bool discard_untouched(char *pages, size_t bytes)
{
    if (!is_untouched(pages) || madvise(pages, bytes, MADV_FREE) != 0)
        return false;
    *(volatile char *)pages = 1;
    return tonn_emu_discard(pages, bytes) && *(volatile char *)pages == 0;
}

void tonn_emu_zero(char *dst, size_t bytes)
{
    size_t page_bytes = tonn_emu_host_page_bytes();
    size_t before = -(uintptr_t)dst % page_bytes;
    size_t whole = tonn_round_down(tonn_sub_or_zero(bytes, before), page_bytes);
    if (whole && discard_untouched(dst + before, whole)) {
        memset(dst, 0, before);
        memset(dst + before + whole, 0, bytes - before - whole);
    } else {
        memset(dst, 0, bytes);
    }
}

void tonn_emu_repeat(char *dst, const void *pattern, size_t pattern_bytes, size_t bytes)
{
    memcpy(dst, pattern, pattern_bytes);
    for (size_t done = pattern_bytes; done < bytes;) {
        size_t step = tonn_min(tonn_min(done, FILL_STRIDE_BYTES), bytes - done);
        memcpy(dst + done, dst, step);
        done += step;
    }
}

uint64_t tonn_emu_physical_bytes(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (uint64_t)pages * tonn_emu_host_page_bytes() : UINT64_MAX;
}

uint64_t tonn_emu_host_page_bytes(void)
{
    return (uint64_t)sysconf(_SC_PAGESIZE);
}
