/* The thread that gives a pool's memory back, and ticks its decay. A driver's free may wait for
 * every stream of the device, even the application's own. So while there is room, no sync or
 * allocation calls it directly. */
#include "pool/driver/driver.h"
#include "pool/pages/pages.h"
#include "pool/release/release.h"
#include "pool/slabs/slabs.h"

#define MOST_UNDRAINED_BYTES (32 * TONN_MIB)

enum {
    MOST_BACKENDS = 16,
    LEAST_TICK_US = 1000,
    /* A caller stops waiting for a free that takes longer than the first of these if a stream is
     * busy. It also stops once the frees slower than the second add up to the third, since the
     * driver may be waiting for a stream that the library does not know. */
    PROMPT_FREE_US = 2000,
    SLOW_FREE_US = 10000,
    MOST_SLOW_US = 100000,
    MOST_STREAMS_PROBED = 16,
    GROUPS_PER_STEP = 64,
    EXIT_POLL_US = 1000,
    EXIT_PATIENCE_US = 500000
};

/* Exit handlers unload the drivers, so the threads of contexts that are still open stop first. */
static atomic_bool is_exiting;
static atomic_uint working_count;

static void stop_at_exit(void)
{
    is_exiting = true;
    uint64_t until_us = tonn_os_clock_us() + EXIT_PATIENCE_US;
    for (unsigned count; (count = working_count) && tonn_os_clock_us() < until_us;)
        tonn_os_wait(&working_count, count, EXIT_POLL_US);
}

static void forget_threads_in_child(void)
{
    working_count = 0;
}

bool tonn_pools_prepare_for_exit(const tonn_backend *backend)
{
    static void (*_Atomic known[MOST_BACKENDS])(tonn_driver *);
    size_t count = 0;
    for (; count < MOST_BACKENDS && known[count]; count++)
        if (known[count] == backend->close)
            return true;
    if ((!count && !tonn_os_watch_forks(NULL, NULL, forget_threads_in_child)) ||
        atexit(stop_at_exit) != 0)
        return false;
    tonn_os_keep_library_loaded();
    if (count < MOST_BACKENDS)
        known[count] = backend->close;
    return true;
}

static bool is_evicting(const tonn_pool *pool)
{
    return pool->releaser.surplus_bytes && pool->releaser.is_eviction;
}

static bool suits_floor(const tonn_pool *pool, const tonn_region *slab)
{
    return (slab->kind == TONN_REGION_SHARED || slab->kind == TONN_REGION_LARGE) &&
           slab->bytes <= pool->floor_bytes + pool->floor_bytes / 4 + pool->slabs.small_bytes;
}

/* How much may be given back of the slabs whose size suits the floor. If they cover the floor they
 * must go on doing so, or a far larger slab that is in use now would have to stay for good. */
static uint64_t excess_over_floor(const tonn_pool *pool)
{
    uint64_t bytes = 0;
    if (!pool->floor_bytes || is_evicting(pool))
        return UINT64_MAX;
    for (size_t i = 0; i < pool->regions.count; i++) {
        const tonn_region *slab = pool->regions.items[i];
        bytes += slab && suits_floor(pool, slab) ? slab->bytes : 0;
    }
    return bytes >= pool->floor_bytes ? bytes - pool->floor_bytes : UINT64_MAX;
}

/* The youngest empty slab that may go, so that those which the work began with stay. */
static tonn_ref choose_slab(tonn_pool *pool, tonn_release what)
{
    const tonn_region *best = NULL;
    uint64_t most_bytes = excess_over_floor(pool);
    tonn_cache_flush(pool, pool->common);
    for (tonn_ref ref = 0; (ref = tonn_cache_next_empty_slab(pool, ref));) {
        const tonn_region *slab = tonn_pool_region(pool, ref);
        bool is_idle =
            what.idle_by == UINT32_MAX || (slab->idle_since && slab->idle_since <= what.idle_by &&
                                           slab->idle_id == tonn_pool_block(pool, ref)->id);
        bool holds_floor = suits_floor(pool, slab) && slab->bytes > most_bytes;
        if (is_idle && !holds_floor && slab->bytes <= what.most_bytes &&
            (!best || slab->number > best->number))
            best = slab;
    }
    return best ? tonn_region_first(best, &pool->blocks) : 0;
}

/* Allocates and frees a few bytes. Afterwards, the work that a free would wait for has run. */
static void drain_device(tonn_pool *pool)
{
    const tonn_driver_link *driver = pool->driver;
    uint64_t bytes = pool->settings.alignment_bytes;
    tonn_driver_memory_request request = tonn_memory_request_of(bytes, 0);
    tonn_driver_memory memory;
    tonn_unlocked_call_begin(pool, bytes);
    bool has_memory = driver->backend->memory_alloc(driver->device, &request, &memory) == TONN_OK;
    if (has_memory)
        driver->backend->memory_free(driver->device, &request, memory);
    tonn_unlocked_call_end(pool, bytes, 0, 0, 1 + has_memory);
}

typedef struct round {
    bool has_drained;
    uint64_t released_bytes;
} release_round;

/* Gives back one slab or a few pages, and returns whether to go on. Nobody can use memory while its
 * free waits for the device, so the first free of a round is no larger than the pool can do
 * without. Other programs may hold the rest of the device, so it is small unless this is an
 * eviction. */
static bool release_some(tonn_pool *pool, tonn_release what, release_round *round, uint64_t *bytes)
{
    bool may_drain = !round->has_drained && !pool->limits->quota &&
                     tonn_pool_room(pool) >= pool->settings.alignment_bytes;
    uint64_t most_bytes = round->has_drained ? UINT64_MAX : tonn_pool_room(pool) / 2;
    if (may_drain && !is_evicting(pool))
        most_bytes = tonn_min(most_bytes, MOST_UNDRAINED_BYTES);
    *bytes = 0;
    if (pool->pages) {
        /* Even a few pages split their block, and a request for all of it then needs new ones. */
        if (may_drain && tonn_pages_idle_bytes(pool, 2 * most_bytes) >= 2 * most_bytes) {
            drain_device(pool);
            return round->has_drained = true;
        }
        uint64_t group = pool->pages->group_count * pool->settings.page_bytes;
        what.bytes =
            tonn_min(what.bytes, tonn_min(GROUPS_PER_STEP * group, tonn_max(most_bytes, 1)));
        (void)tonn_pages_release(pool, what, bytes);
    } else if (!pool->settings.page_bytes) {
        tonn_ref ref = choose_slab(pool, what);
        if (ref && tonn_pool_block(pool, ref)->size > most_bytes && may_drain) {
            drain_device(pool);
            return round->has_drained = true;
        }
        if (ref) {
            *bytes = tonn_pool_block(pool, ref)->size;
            tonn_cache_retire_slab(pool, ref);
            tonn_slabs_return_one(pool);
        }
    }
    round->has_drained |= *bytes != 0;
    round->released_bytes += *bytes;
    return *bytes != 0;
}

/* Gives some memory back. False if there was nothing left to do. */
static bool step(tonn_pool *pool, release_round *round)
{
    if (tonn_slabs_return_one(pool))
        return true;
    tonn_decay *decay = &pool->decay;
    uint64_t *surplus = &pool->releaser.surplus_bytes, bytes;
    if (*surplus) {
        bool is_for_growth = pool->releaser.is_eviction;
        uint64_t most = tonn_sub_or_zero(tonn_pool_held(pool), pool->floor_bytes);
        /* A slab that is much larger than the surplus stays, since the recurring work uses it. */
        most = pool->pages ? most : tonn_min(most, 2 * *surplus);
        bool goes_on =
            release_some(pool, (tonn_release){*surplus, most, UINT32_MAX}, round, &bytes);
        *surplus = goes_on ? tonn_sub_or_zero(*surplus, bytes) : 0;
        if (bytes && !is_for_growth)
            tonn_decay_on_release(pool, bytes, decay->tick);
        round->released_bytes -= is_for_growth ? bytes : 0;
        return true;
    }
    uint32_t idle_by = decay->idle_by;
    if (!idle_by)
        return false;
    uint64_t most = tonn_sub_or_zero(tonn_pool_held(pool), decay->keep_bytes);
    if (!most || !release_some(pool, (tonn_release){most, most, idle_by}, round, &bytes))
        decay->idle_by = 0;
    else if (bytes)
        tonn_decay_on_release(pool, bytes, idle_by);
    return true;
}

static void release_all(tonn_pool *pool)
{
    release_round round = {0};
    for (bool goes_on = true; goes_on && !pool->releaser.is_stopping && !is_exiting;) {
        uint64_t step_started_us = pool->releaser.step_started_us = tonn_os_clock_us();
        goes_on = step(pool, &round);
        uint64_t step_us = tonn_os_clock_us() - step_started_us;
        pool->releaser.slow_us += step_us > SLOW_FREE_US ? step_us : 0;
    }
    pool->releaser.step_started_us = pool->releaser.slow_us = 0;
    if (round.released_bytes && pool->settings.on_release && !is_exiting)
        pool->settings.on_release(pool->settings.device);
    tonn_signal_raise(&pool->driver->changed);
}

/* When other programs have left the host short, idle memory goes back whatever its age. */
static void release_if_host_is_short(tonn_pool *pool)
{
    if (!pool->settings.host_accounts->is_guarded || pool->reserved_bytes <= pool->live_block_bytes)
        return;
    tonn_lock_release(&pool->driver->lock);
    bool is_short = tonn_host_account_is_short(pool->settings.host_accounts);
    tonn_lock_acquire(&pool->driver->lock);
    if (!is_short)
        return;
    tonn_caches_probe(pool, SIZE_MAX);
    pool->releaser.surplus_bytes = tonn_sub_or_zero(tonn_pool_held(pool), pool->live_block_bytes);
    pool->releaser.is_eviction = false;
}

static void run_thread(void *argument)
{
    tonn_pool *pool = argument;
    uint64_t tick_us = tonn_max(pool->settings.decay_us / TONN_TICKS_PER_DECAY, LEAST_TICK_US);
    uint64_t due_us = tonn_os_clock_us() + tick_us;
    tonn_lock_acquire(&pool->driver->lock);
    while (!pool->releaser.is_stopping) {
        working_count++;
        if (pool->settings.decay_us && !is_exiting && tonn_os_clock_us() >= due_us) {
            tonn_decay_tick(pool);
            release_if_host_is_short(pool);
            due_us = tonn_os_clock_us() + tick_us;
        }
        release_all(pool);
        working_count--;
        uint64_t sleep_us =
            tonn_min(tonn_max(tonn_sub_or_zero(due_us, tonn_os_clock_us()), 1), INT32_MAX);
        if (!pool->releaser.is_stopping)
            tonn_signal_wait(&pool->releaser.wake, &pool->driver->lock,
                             pool->settings.decay_us && !is_exiting ? (unsigned)sleep_us : 0);
    }
    tonn_lock_release(&pool->driver->lock);
}

void tonn_releaser_start(tonn_pool *pool)
{
    if (!pool->releaser.thread && !pool->releaser.is_stopping)
        pool->releaser.thread = tonn_os_thread_start(run_thread, pool);
}

void tonn_pool_stop(tonn_pool *pool)
{
    tonn_lock_acquire(&pool->driver->lock);
    pool->releaser.is_stopping = true;
    tonn_signal_raise(&pool->releaser.wake);
    tonn_lock_release(&pool->driver->lock);
    if (pool->releaser.thread)
        tonn_os_thread_join(pool->releaser.thread);
}

/* A stream that has just been given a fence may only seem busy, so the caller checks twice. */
static bool some_stream_is_busy(tonn_driver_link *driver, const tonn_timeline *synced)
{
    unsigned probe_count = 0;
    for (tonn_timeline *timeline = driver->last_advanced, *next; timeline; timeline = next) {
        next = timeline->earlier;
        if (timeline == synced || tonn_timeline_is_idle(timeline))
            continue;
        if (probe_count++ == MOST_STREAMS_PROBED)
            return true;
        tonn_timeline_probe(driver, timeline,
                            timeline->fence ? timeline->fence->epoch : timeline->epoch);
        if (timeline->fence)
            return true;
    }
    return false;
}

static bool has_empty_slab(tonn_pool *pool)
{
    tonn_cache_flush(pool, pool->common);
    return tonn_cache_next_empty_slab(pool, 0) != 0;
}

bool tonn_releaser_wake(tonn_pool *pool)
{
    if (TONN_UNLIKELY(pool->is_retired) &&
        (pool->pages ? tonn_pages_idle_bytes(pool, 1) : has_empty_slab(pool))) {
        pool->releaser.surplus_bytes =
            tonn_sub_or_zero(tonn_pool_held(pool), pool->live_block_bytes);
        pool->releaser.is_eviction = true;
    }
    if (TONN_LIKELY(!pool->releaser.surplus_bytes && !pool->releaser.retired) ||
        pool->releaser.is_stopping)
        return false;
    tonn_releaser_start(pool);
    tonn_signal_raise(&pool->releaser.wake);
    return true;
}

void tonn_releaser_run(tonn_pool *pool, const tonn_timeline *synced)
{
    if (!tonn_releaser_wake(pool))
        return;
    if (!pool->releaser.thread) {
        release_all(pool);
        return;
    }
    for (unsigned busy_count = 0; (pool->releaser.surplus_bytes || pool->releaser.retired ||
                                   pool->releaser.step_started_us) &&
                                  !pool->releaser.is_stopping && !is_exiting;) {
        uint64_t step_started_us = pool->releaser.step_started_us;
        uint64_t step_us = step_started_us ? tonn_os_clock_us() - step_started_us : 0;
        if (pool->releaser.slow_us + step_us > MOST_SLOW_US)
            return;
        if (step_us > PROMPT_FREE_US) {
            busy_count = some_stream_is_busy(pool->driver, synced) ? busy_count + 1 : 0;
            if (busy_count == 2)
                return;
        }
        tonn_signal_wait(&pool->driver->changed, &pool->driver->lock, PROMPT_FREE_US);
    }
}

void tonn_releaser_evict(tonn_pool *pool)
{
    if (pool->settings.frees_promptly && !pool->settings.page_bytes)
        release_all(pool);
    else
        tonn_releaser_run(pool, NULL);
}
