#include "emu/hostile/host_writes.h"

#include "emu/device/owners.h"
#include "util/hash.h"
#include "util/numbers.h"

#include <inttypes.h>

enum {
    /* No two buffers share a line, so all that was recorded of one can be read with any of it. */
    LINE_BYTES = TONN_EMU_ALIGNMENT_BYTES,
    RECORD_COUNT = 65521, /* a prime, so that buffers a power of two apart do not collide */
    DEPTH_BYTES = 1 << 20 /* at each end of a range */
};

/* Part of a line. A newer record may take its place. */
typedef struct {
    const char *start;
    uint64_t hash;
    uint64_t epoch; /* it counts only in this one */
    uint16_t bytes;
} record;

typedef struct {
    uint64_t start, end;
} exposure;

/* `lock` guards all but `next`. */
struct tonn_emu_watch {
    tonn_emu_watch *next;
    tonn_driver *driver;
    pthread_mutex_t lock;
    size_t running_count;
    uint64_t epoch;
    exposure *exposures;
    size_t exposure_count, exposure_capacity;
    bool is_off; /* an exposure could not be stored */
    struct {
        const tonn_driver_device *device; /* NULL if there is nothing to report */
        const void *start;
        uint64_t bytes;
    } finding;
    record records[RECORD_COUNT];
};

/* Those of all contexts, since one may wrap the memory of another. Take this lock first. */
static pthread_mutex_t watches_lock = PTHREAD_MUTEX_INITIALIZER;
static tonn_emu_watch *watches;

/* A forked child cannot use its parent's contexts, whose locks may be held. */
static void forget_watches(void)
{
    watches_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    watches = NULL;
}

static void prepare_for_forks(void)
{
    (void)pthread_atfork(NULL, NULL, forget_watches);
}

static void lock_watches(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    pthread_mutex_lock(&watches_lock);
}

tonn_emu_watch *tonn_emu_watch_create(tonn_driver *driver)
{
    tonn_emu_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    watch->driver = driver;
    watch->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    watch->epoch = 1;
    lock_watches();
    watch->next = watches;
    watches = watch;
    pthread_mutex_unlock(&watches_lock);
    return watch;
}

void tonn_emu_watch_destroy(tonn_emu_watch *watch)
{
    if (!watch)
        return;
    lock_watches();
    tonn_emu_watch **link = &watches;
    while (*link && *link != watch)
        link = &(*link)->next;
    if (*link)
        *link = watch->next;
    pthread_mutex_unlock(&watches_lock);
    pthread_mutex_destroy(&watch->lock);
    free(watch->exposures);
    free(watch);
}

static bool lock(tonn_emu_watch *watch)
{
    return watch && pthread_mutex_lock(&watch->lock) == 0;
}

void tonn_emu_watch_enter(tonn_emu_watch *watch)
{
    if (!lock(watch))
        return;
    watch->running_count++;
    pthread_mutex_unlock(&watch->lock);
}

void tonn_emu_watch_leave(tonn_emu_watch *watch)
{
    if (!lock(watch))
        return;
    watch->running_count--;
    pthread_mutex_unlock(&watch->lock);
}

static record *record_at(tonn_emu_watch *watch, uint64_t address)
{
    return &watch->records[address / LINE_BYTES % RECORD_COUNT];
}

static void forget(tonn_emu_watch *watch, uint64_t start, uint64_t end)
{
    start = tonn_round_down(start, LINE_BYTES);
    const uint64_t lap_end = tonn_min(end, start + (uint64_t)RECORD_COUNT * LINE_BYTES);
    for (uint64_t at = start; at < lap_end; at += LINE_BYTES) {
        record *each = record_at(watch, at);
        if ((uintptr_t)each->start >= start &&
            (uintptr_t)each->start < tonn_round_up(end, LINE_BYTES))
            *each = (record){0};
    }
}

static bool overlaps(exposure range, uint64_t start, uint64_t end)
{
    return range.start < end && start < range.end;
}

/* NULL unless only queued work may write the range, and the caller's is all that is running. */
static const tonn_driver_device *watched_owner(tonn_emu_watch *watch, const void *start,
                                               uint64_t bytes)
{
    if (watch->running_count != 1 || watch->is_off)
        return NULL;
    for (size_t i = 0; i < watch->exposure_count; i++)
        if (overlaps(watch->exposures[i], (uintptr_t)start, (uintptr_t)start + bytes))
            return NULL;
    const tonn_emu_owned_range held = tonn_emu_owners_find(watch->driver, start);
    return held.is_managed || held.is_shareable ? NULL : held.device;
}

/* The offset of the next line of a range that is watched. */
static uint64_t next_line(const char *start, uint64_t bytes, uint64_t offset)
{
    offset += LINE_BYTES - ((uintptr_t)start + offset) % LINE_BYTES;
    return offset < DEPTH_BYTES ? offset : tonn_max(offset, tonn_sub_or_zero(bytes, DEPTH_BYTES));
}

void tonn_emu_watch_compare(tonn_emu_watch *watch, const void *start, uint64_t bytes)
{
    if (!lock(watch))
        return;
    const tonn_driver_device *owner = watched_owner(watch, start, bytes);
    for (uint64_t offset = 0; owner && offset < bytes; offset = next_line(start, bytes, offset)) {
        const uint64_t address = (uintptr_t)start + offset;
        const record *each = record_at(watch, address);
        if (each->epoch != watch->epoch ||
            (uintptr_t)each->start / LINE_BYTES != address / LINE_BYTES ||
            each->hash == tonn_hash_bytes(0, each->start, each->bytes))
            continue;
        if (!watch->finding.device) {
            watch->finding.device = owner;
            watch->finding.start = each->start;
            watch->finding.bytes = each->bytes;
        }
        watch->epoch++; /* one mistake gives one report */
        break;
    }
    pthread_mutex_unlock(&watch->lock);
}

void tonn_emu_watch_record(tonn_emu_watch *watch, const void *start, uint64_t bytes)
{
    if (!bytes || !lock(watch))
        return;
    forget(watch, (uintptr_t)start, (uintptr_t)start + bytes);
    const bool is_watched = watched_owner(watch, start, bytes);
    for (uint64_t offset = 0; is_watched && offset < bytes;
         offset = next_line(start, bytes, offset)) {
        const char *at = (const char *)start + offset;
        const uint16_t part =
            (uint16_t)tonn_min(bytes - offset, LINE_BYTES - (uintptr_t)at % LINE_BYTES);
        *record_at(watch, (uintptr_t)at) =
            (record){at, tonn_hash_bytes(0, at, part), watch->epoch, part};
    }
    pthread_mutex_unlock(&watch->lock);
}

void tonn_emu_watch_forget(tonn_emu_watch *watch, const void *start, uint64_t bytes)
{
    if (!lock(watch))
        return;
    forget(watch, (uintptr_t)start, (uintptr_t)start + bytes);
    pthread_mutex_unlock(&watch->lock);
}

void tonn_emu_watch_forget_all(tonn_emu_watch *watch)
{
    if (!lock(watch))
        return;
    watch->epoch++;
    pthread_mutex_unlock(&watch->lock);
}

static void expose(tonn_emu_watch *watch, exposure range)
{
    forget(watch, range.start, range.end);
    for (size_t i = 0; i < watch->exposure_count; i++)
        if (watch->exposures[i].start <= range.start && range.end <= watch->exposures[i].end)
            return;
    exposure *grown = tonn_array_grow(watch->exposures, watch->exposure_count,
                                      &watch->exposure_capacity, sizeof *grown);
    watch->is_off |= !grown;
    if (grown)
        (watch->exposures = grown)[watch->exposure_count++] = range;
}

void tonn_emu_watch_expose(const void *start, uint64_t bytes)
{
    lock_watches();
    for (tonn_emu_watch *watch = watches; lock(watch); watch = watch->next) {
        if (tonn_emu_owners_find(watch->driver, start).device)
            expose(watch, (exposure){(uintptr_t)start, (uintptr_t)start + bytes});
        pthread_mutex_unlock(&watch->lock);
    }
    pthread_mutex_unlock(&watches_lock);
}

void tonn_emu_watch_note_freed(tonn_emu_watch *watch, const void *start, uint64_t bytes)
{
    if (!lock(watch))
        return;
    for (size_t i = watch->exposure_count; i-- > 0;)
        if (watch->exposures[i].start >= (uintptr_t)start &&
            watch->exposures[i].end <= (uintptr_t)start + bytes)
            watch->exposures[i] = watch->exposures[--watch->exposure_count];
    pthread_mutex_unlock(&watch->lock);
}

tonn_status tonn_emu_watch_report(tonn_driver_device *device)
{
    tonn_emu_watch *watch = device->driver->watch;
    if (!lock(watch))
        return TONN_OK;
    tonn_status status = TONN_OK;
    if (watch->finding.device == device) {
        watch->finding.device = NULL;
        status = device->host->fail(TONN_DRIVER_ERROR,
                                    "the host wrote through a device pointer, to the %" PRIu64
                                    " bytes at %p; that crashes on a GPU, so use tonn_write or "
                                    "managed memory",
                                    watch->finding.bytes, watch->finding.start);
    }
    pthread_mutex_unlock(&watch->lock);
    return status;
}
