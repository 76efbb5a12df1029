/* A device may be far larger than its host, so only the two ends of a range are poisoned. Once the
 * commit limit is reached, only EDGE_BYTES at each end are. */
#include "emu/hostile/poison.h"

#include "emu/device/state.h"
#include "emu/host/backing.h"
#include "emu/hostile/commit_limit.h"
#include "emu/hostile/guard.h"
#include "emu/hostile/host_writes.h"
#include "util/numbers.h"

#include <stdlib.h>

enum {
    EDGE_BYTES = 16 << 10,
    FILL_DEPTH_BYTES = 8 << 20,
    FILL_CHUNK_BYTES = 256 << 10, /* 512 MiB in all */
    SHADOW_DEPTH_BYTES = 32 << 20,
    SHADOW_CHUNK_BYTES = 1 << 20 /* 2 GiB in all, which has 256 MiB of shadow */
};

/* Repeated, each is a quiet NaN as a half, a bfloat16, a float and a double. */
static const uint16_t fresh_pattern = 0x7FFA;
static const uint16_t freed_pattern = 0x7FFD;

struct tonn_emu_poison {
    tonn_emu_commit_limit filled;
    tonn_emu_commit_limit forbidden;
};

tonn_emu_poison *tonn_emu_poison_create(void)
{
    tonn_emu_poison *poison = malloc(sizeof *poison);
    if (poison)
        *poison = (tonn_emu_poison){
            .filled = {.lock = PTHREAD_MUTEX_INITIALIZER, .chunk_bytes = FILL_CHUNK_BYTES},
            .forbidden = {.lock = PTHREAD_MUTEX_INITIALIZER, .chunk_bytes = SHADOW_CHUNK_BYTES}};
    return poison;
}

void tonn_emu_poison_destroy(tonn_emu_poison *poison)
{
    if (!poison)
        return;
    pthread_mutex_destroy(&poison->filled.lock);
    pthread_mutex_destroy(&poison->forbidden.lock);
    free(poison);
}

typedef struct {
    tonn_emu_commit_limit *limit;
    uint64_t depth_bytes;
    void (*touch)(const void *argument, char *start, uint64_t bytes);
    const void *argument;
} poisoner;

/* Calls `touch` on pieces at both ends of the range. Each starts on a granule, if `start` does. */
static void poison_ends(const poisoner *poisoning, char *start, uint64_t bytes)
{
    uint64_t head_bytes = tonn_min(bytes, EDGE_BYTES);
    uint64_t tail = tonn_round_down(bytes - head_bytes, TONN_EMU_GRANULE_BYTES);
    poisoning->touch(poisoning->argument, start, head_bytes);
    if (bytes > head_bytes)
        poisoning->touch(poisoning->argument, start + tail, bytes - tail);
    uint64_t chunk_bytes = poisoning->limit->chunk_bytes;
    uint64_t far_end =
        tonn_round_down(bytes - tonn_min(bytes, poisoning->depth_bytes), TONN_EMU_GRANULE_BYTES);
    for (uint64_t at = head_bytes; at < tail;) {
        if (at >= poisoning->depth_bytes && at < far_end)
            at = far_end;
        uint64_t address = (uintptr_t)start + at;
        uint64_t step = tonn_min(tail - at, chunk_bytes - address % chunk_bytes);
        if (tonn_emu_commit_limit_take(poisoning->limit, address))
            poisoning->touch(poisoning->argument, start + at, step);
        at += step;
    }
}

static void fill_piece(const void *pattern, char *start, uint64_t bytes)
{
    tonn_emu_repeat(start, pattern, tonn_min(bytes, sizeof fresh_pattern), bytes);
}

void tonn_emu_fill_uninitialized(char *start, uint64_t bytes)
{
    fill_piece(&fresh_pattern, start, bytes);
}

static void fill(tonn_driver *driver, char *start, uint64_t bytes, const uint16_t *pattern)
{
    poison_ends(&(poisoner){&driver->poison->filled, FILL_DEPTH_BYTES, fill_piece, pattern}, start,
                bytes);
}

static void forbid_piece(const void *sanitizer, char *start, uint64_t bytes)
{
    tonn_emu_forbid(sanitizer, start, bytes);
}

void tonn_emu_poison_add_memory(tonn_driver *driver, void *start, uint64_t bytes)
{
    if (driver->poison && driver->sanitizer.poison)
        poison_ends(&(poisoner){&driver->poison->forbidden, SHADOW_DEPTH_BYTES, forbid_piece,
                                &driver->sanitizer},
                    start, bytes);
}

void tonn_emu_poison_fill_fresh(tonn_driver *driver, void *start, uint64_t bytes)
{
    if (driver->poison)
        fill(driver, start, bytes, &fresh_pattern);
}

void tonn_emu_poison_remove_memory(tonn_driver *driver, void *start, uint64_t bytes)
{
    tonn_emu_watch_forget(driver->watch, start, bytes);
    tonn_emu_allow(&driver->sanitizer, start, bytes);
    if (!driver->poison)
        return;
    uint64_t end = (uintptr_t)start + bytes;
    tonn_emu_commit_limit_return(&driver->poison->filled, (uintptr_t)start, end);
    tonn_emu_commit_limit_return(&driver->poison->forbidden, (uintptr_t)start, end);
}

/* Rounds up to the alignment. No other buffer can start in the added bytes. */
static uint64_t aligned_size(uint64_t bytes)
{
    return tonn_round_up(bytes, TONN_EMU_ALIGNMENT_BYTES);
}

void tonn_emu_poison_allow_buffer(tonn_driver *driver, char *start, uint64_t bytes)
{
    tonn_emu_allow(&driver->sanitizer, start, bytes);
    tonn_emu_forbid(&driver->sanitizer, start + bytes, aligned_size(bytes) - bytes);
    tonn_emu_commit_limit_return(&driver->poison->forbidden, (uintptr_t)start,
                                 tonn_round_down((uintptr_t)start + bytes, SHADOW_CHUNK_BYTES));
}

void tonn_emu_poison_mark(tonn_driver *driver, char *start, uint64_t bytes, bool is_live,
                          bool fills)
{
    const tonn_view range = {.pointer = start, .bytes = aligned_size(bytes)};
    tonn_emu_claim claim;
    tonn_emu_guard_enter(driver->guard, &range, 1, &claim);
    tonn_emu_watch_enter(driver->watch);
    tonn_emu_poison_allow_buffer(driver, start, bytes);
    if (fills)
        fill(driver, start, bytes, is_live ? &fresh_pattern : &freed_pattern);
    if (is_live) {
        tonn_emu_watch_record(driver->watch, start, bytes);
    } else {
        tonn_emu_watch_forget(driver->watch, start, bytes);
        tonn_emu_poison_add_memory(driver, start, range.bytes);
    }
    tonn_emu_watch_leave(driver->watch);
    tonn_emu_guard_leave(driver->guard, &claim);
}
