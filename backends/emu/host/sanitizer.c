#include "emu/host/sanitizer.h"

#include "emu/host/backing.h"
#include "util/numbers.h"

#include <dlfcn.h>
#include <string.h>

enum {
    GRANULE_BYTES = TONN_EMU_GRANULE_BYTES
};

static bool look_up(const char *name, void *function)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

tonn_emu_sanitizer tonn_emu_sanitizer_find(void)
{
    tonn_emu_sanitizer found = {0};
    void (*get_mapping)(size_t * scale, size_t * offset);
    if (!look_up("__asan_poison_memory_region", &found.poison) ||
        !look_up("__asan_unpoison_memory_region", &found.unpoison) ||
        !look_up("__asan_region_is_poisoned", &found.first_poisoned) ||
        !look_up("__asan_get_shadow_mapping", &get_mapping)) {
        (void)dlerror();
        return (tonn_emu_sanitizer){0};
    }
    get_mapping(&found.shadow_scale, &found.shadow_offset);
    return (size_t)1 << found.shadow_scale == GRANULE_BYTES ? found : (tonn_emu_sanitizer){0};
}

void tonn_emu_forbid(const tonn_emu_sanitizer *sanitizer, const void *start, uint64_t bytes)
{
    if (sanitizer->poison)
        sanitizer->poison(start, bytes);
}

/* The sanitizer's own call writes zeros to the shadow memory, which for 80 GiB would commit 10 GiB.
 * Whole shadow pages are released instead, and then read as zeros. */
void tonn_emu_allow(const tonn_emu_sanitizer *sanitizer, const void *start, uint64_t bytes)
{
    if (!sanitizer->unpoison)
        return;
    uint64_t unit = tonn_emu_host_page_bytes() * GRANULE_BYTES;
    uint64_t end = (uintptr_t)start + bytes;
    uint64_t inner_start = tonn_round_up((uintptr_t)start, unit);
    uint64_t inner_end = tonn_round_down(end, unit);
    if (inner_start < inner_end &&
        tonn_emu_discard((void *)(inner_start / GRANULE_BYTES + sanitizer->shadow_offset),
                         (inner_end - inner_start) / GRANULE_BYTES)) {
        sanitizer->unpoison((void *)inner_end, end - inner_end);
        bytes = inner_start - (uintptr_t)start;
    }
    sanitizer->unpoison(start, bytes);
}

static char *first_granule(const void *start)
{
    return (char *)tonn_round_down((uintptr_t)start, GRANULE_BYTES);
}

void tonn_emu_sanitizer_save(const tonn_emu_sanitizer *sanitizer, const void *start, size_t bytes,
                             uint8_t *state)
{
    const char *end = (const char *)start + bytes;
    for (char *at = first_granule(start); sanitizer->poison && at < end; at += GRANULE_BYTES) {
        const char *forbidden = sanitizer->first_poisoned(at, GRANULE_BYTES);
        *state++ = forbidden ? (uint8_t)(forbidden - at) : GRANULE_BYTES;
    }
}

void tonn_emu_sanitizer_restore(const tonn_emu_sanitizer *sanitizer, const void *start,
                                size_t bytes, const uint8_t *state)
{
    const char *end = (const char *)start + bytes;
    for (char *at = first_granule(start); sanitizer->poison && at < end; at += GRANULE_BYTES) {
        size_t allowed = *state++;
        sanitizer->unpoison(at, GRANULE_BYTES);
        sanitizer->poison(at + allowed, GRANULE_BYTES - allowed);
    }
}
