/* The hostile mode `poison`. A device may be far larger than its host, so only the ends of a range
 * are touched, and past an allowance only their very edges. */
#include "poison.h"

#include "allowance.h"
#include "device.h"
#include "stream.h"
#include "util/numbers.h"
#include "work.h"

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
    tonn_emu_allowance filled;
    tonn_emu_allowance forbidden;
};

typedef struct {
    tonn_emu_task task;
    tonn_driver *driver;
    char *start;
    uint64_t bytes;
    bool is_live;
    bool fills;
} mark_task;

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
    tonn_emu_allowance *allowance;
    uint64_t depth_bytes;
    void (*touch)(const void *how, char *start, uint64_t bytes);
    const void *how;
} treatment;

/* Each piece starts on a granule, if `start` does. */
static void treat_ends(const treatment *way, char *start, uint64_t bytes)
{
    uint64_t head_bytes = tonn_min(bytes, EDGE_BYTES);
    uint64_t tail = tonn_round_down(bytes - head_bytes, TONN_EMU_GRANULE_BYTES);
    way->touch(way->how, start, head_bytes);
    if (bytes > head_bytes)
        way->touch(way->how, start + tail, bytes - tail);
    uint64_t chunk_bytes = way->allowance->chunk_bytes;
    uint64_t far_end =
        tonn_round_down(bytes - tonn_min(bytes, way->depth_bytes), TONN_EMU_GRANULE_BYTES);
    for (uint64_t at = head_bytes; at < tail;) {
        if (at >= way->depth_bytes && at < far_end)
            at = far_end;
        uint64_t address = (uintptr_t)start + at;
        uint64_t step = tonn_min(tail - at, chunk_bytes - address % chunk_bytes);
        if (tonn_emu_allowance_take(way->allowance, address))
            way->touch(way->how, start + at, step);
        at += step;
    }
}

static void fill_piece(const void *pattern, char *start, uint64_t bytes)
{
    tonn_emu_repeat(start, pattern, tonn_min(bytes, sizeof fresh_pattern), bytes);
}

static void fill(tonn_driver *driver, char *start, uint64_t bytes, const uint16_t *pattern)
{
    treat_ends(&(treatment){&driver->poison->filled, FILL_DEPTH_BYTES, fill_piece, pattern}, start,
               bytes);
}

static void forbid_piece(const void *sanitizer, char *start, uint64_t bytes)
{
    tonn_emu_forbid(sanitizer, start, bytes);
}

void tonn_emu_poison_arrive(tonn_driver *driver, void *start, uint64_t bytes)
{
    if (driver->poison && driver->sanitizer.poison)
        treat_ends(&(treatment){&driver->poison->forbidden, SHADOW_DEPTH_BYTES, forbid_piece,
                                &driver->sanitizer},
                   start, bytes);
}

void tonn_emu_poison_freshen(tonn_driver *driver, void *start, uint64_t bytes)
{
    if (driver->poison)
        fill(driver, start, bytes, &fresh_pattern);
}

void tonn_emu_poison_depart(tonn_driver *driver, void *start, uint64_t bytes)
{
    tonn_emu_allow(&driver->sanitizer, start, bytes);
    if (!driver->poison)
        return;
    uint64_t end = (uintptr_t)start + bytes;
    tonn_emu_allowance_return(&driver->poison->filled, (uintptr_t)start, end);
    tonn_emu_allowance_return(&driver->poison->forbidden, (uintptr_t)start, end);
}

/* No other buffer starts this near. */
static uint64_t with_slack(uint64_t bytes)
{
    return tonn_round_up(bytes, TONN_EMU_ALIGNMENT_BYTES);
}

static void admit(tonn_driver *driver, char *start, uint64_t bytes)
{
    tonn_emu_allow(&driver->sanitizer, start, bytes);
    tonn_emu_forbid(&driver->sanitizer, start + bytes, with_slack(bytes) - bytes);
    tonn_emu_allowance_return(&driver->poison->forbidden, (uintptr_t)start,
                              tonn_round_down((uintptr_t)start + bytes, SHADOW_CHUNK_BYTES));
}

static void run_mark(tonn_emu_task *task)
{
    const mark_task *mark = (const mark_task *)task;
    tonn_driver *driver = mark->driver;
    const tonn_view range = {.pointer = mark->start, .bytes = with_slack(mark->bytes)};
    tonn_emu_claim claim;
    tonn_emu_guard_enter(driver->guard, &range, 1, &claim);
    admit(driver, mark->start, mark->bytes);
    if (mark->fills)
        fill(driver, mark->start, mark->bytes, mark->is_live ? &fresh_pattern : &freed_pattern);
    if (!mark->is_live)
        tonn_emu_poison_arrive(driver, mark->start, range.bytes);
    tonn_emu_guard_leave(driver->guard, &claim);
}

tonn_status tonn_emu_memory_mark(tonn_driver_stream *stream, const tonn_driver_location *location,
                                 uint64_t bytes, bool is_live)
{
    tonn_driver *driver = tonn_emu_stream_device(stream)->driver;
    char *start = location->address;
    tonn_emu_holding held = tonn_emu_holding_of(driver, location->handle);
    if (!held.device)
        return TONN_OK;
    /* The host may touch it at once, so nothing can wait for the stream. */
    if (held.is_managed) {
        if (is_live)
            tonn_emu_owners_set_shared(driver, start, bytes);
        if (is_live && driver->poison)
            admit(driver, start, bytes);
        return TONN_OK;
    }
    if (!driver->poison)
        return TONN_OK;
    /* Marks cannot throttle their caller, so they give way to one that is far ahead. */
    bool fills = !tonn_emu_stream_is_flooded(stream);
    if (!fills && !(is_live && driver->sanitizer.poison))
        return TONN_OK;
    const mark_task mark = {{.run = run_mark}, driver, start, bytes, is_live, fills};
    return tonn_emu_stream_submit_copy(stream, &mark, sizeof mark);
}
