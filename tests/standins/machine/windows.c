/* Copies runs of mappings for a kernel, and back. */
#include "standins/machine/windows.h"

#include <stdlib.h>
#include <string.h>

#include "standins/machine/memory.h"

enum {
    CHUNK_BYTES = 4096
};

struct window {
    span span;
    unsigned char *now, *before;
    window *next;
};

static const block *mapping_at(uintptr_t address)
{
    const block *b = memory_at((void *)address);
    return b && b->kind == BLOCK_MAPPED ? b : NULL;
}

static span run_around(const block *b)
{
    uintptr_t start = b->span.start, end = start + b->span.bytes;
    while ((b = mapping_at(start - 1)))
        start = b->span.start;
    while ((b = mapping_at(end)))
        end += b->span.bytes;
    return (span){start, end - start};
}

/* Other streams may be writing other buffers in these mappings, which the kernel will not look at.
 * Zeros are skipped, so that untouched memory stays uncommitted. */
__attribute__((no_sanitize("thread", "address"))) static void copy_in(window *w, const block *b)
{
    const volatile uint64_t *from = (const void *)b->bytes;
    uint64_t *now = (void *)(w->now + (b->span.start - w->span.start));
    uint64_t *before = (void *)(w->before + (b->span.start - w->span.start));
    for (size_t i = 0; i < b->span.bytes / sizeof *from; i++) {
        uint64_t word = from[i];
        if (word)
            now[i] = before[i] = word;
    }
}

void *window_onto(window **list, const void *address)
{
    const block *b = memory_at(address);
    uintptr_t at = (uintptr_t)address;
    for (const window *w = *list; w; w = w->next)
        if (at - w->span.start < w->span.bytes)
            return w->now + (at - w->span.start);
    span run = b->kind == BLOCK_MAPPED ? run_around(b) : b->span;
    if (run.bytes == b->span.bytes)
        return b->bytes + (at - b->span.start);
    window *w = new_zeroed(sizeof *w);
    *w = (window){run, host_map(run.bytes, true), host_map(run.bytes, true), *list};
    if (!w->now || !w->before)
        misuse("the host has no memory to run a kernel");
    for (b = mapping_at(run.start); b; b = mapping_at(b->span.start + b->span.bytes))
        copy_in(w, b);
    *list = w;
    return w->now + (at - run.start);
}

static void copy_out(const window *w, size_t chunk)
{
    const block *b = mapping_at(w->span.start + chunk);
    if (!b)
        misuse("a kernel wrote to memory that was unmapped while it ran");
    for (size_t i = chunk; i < chunk + CHUNK_BYTES; i++)
        if (w->now[i] != w->before[i])
            b->bytes[w->span.start + i - b->span.start] = w->now[i];
}

void windows_close(window *list)
{
    for (window *w = list; w; w = list) {
        for (size_t chunk = 0; chunk < w->span.bytes; chunk += CHUNK_BYTES)
            if (memcmp(w->now + chunk, w->before + chunk, CHUNK_BYTES) != 0)
                copy_out(w, chunk);
        host_unmap(w->now, w->span.bytes);
        host_unmap(w->before, w->span.bytes);
        list = w->next;
        free(w);
    }
}
