/* The host's copy of a paused pool's contents. It holds the live blocks side by side, in pageable
 * memory, since pinning that much would take longer than copying it. */
#include "base/os_memory.h"
#include "pool/cache/extra.h"
#include "pool/pause/pause.h"
#include "text/text.h"

/* The offset of a block's bytes in the copy. It is stored plus one, since NULL means none. */
static uint64_t place_of(const tonn_pool *pool, tonn_ref ref)
{
    return (uintptr_t)tonn_slots_get(&pool->paused.places, ref) - 1;
}

static bool add_run(tonn_contents_plan *plan, tonn_contents_run run)
{
    tonn_contents_run *last = plan->count ? &plan->runs[plan->count - 1] : NULL;
    plan->bytes += run.bytes;
    if (last && last->region == run.region && last->offset + last->bytes == run.offset &&
        last->place + last->bytes == run.place) {
        last->bytes += run.bytes;
        return true;
    }
    tonn_contents_run *runs =
        tonn_array_grow(plan->runs, plan->count, &plan->capacity, sizeof *runs);
    if (!runs)
        return false;
    plan->runs = runs;
    runs[plan->count++] = run;
    return true;
}

/* With its padding, so that it runs on into the next block, unless the backend may guard that. */
static uint64_t copied_bytes(const tonn_pool *pool, const tonn_block *block)
{
    return pool->settings.has_marks || tonn_owner_heap(block->owner) == TONN_HEAP_WHOLE
               ? block->requested
               : tonn_round_up(block->requested, pool->settings.alignment_bytes);
}

static bool add_region(tonn_pool *pool, tonn_contents_plan *plan, const tonn_region *region,
                       bool is_saving)
{
    plan->memories[region->index] = region->memory;
    for (tonn_ref ref = tonn_region_first(region, &pool->blocks); ref != region->anchor;
         ref = tonn_pool_block(pool, ref)->next) {
        const tonn_block *block = tonn_pool_block(pool, ref);
        if (!(block->owner & TONN_OWNER_LIVE) || !block->requested)
            continue;
        uint64_t place = is_saving || !pool->paused.contents ? plan->bytes : place_of(pool, ref);
        if ((is_saving &&
             !tonn_slots_set(&pool->paused.places, ref, (void *)(uintptr_t)(place + 1))) ||
            !add_run(plan, (tonn_contents_run){region->index, tonn_buffer_offset(block),
                                               copied_bytes(pool, block), place}))
            return false;
    }
    return true;
}

bool tonn_contents_plan_make(tonn_pool *pool, bool is_saving, tonn_contents_plan *out)
{
    bool is_whole = (out->memories = calloc(pool->regions.count + 1, sizeof *out->memories));
    for (size_t i = 0; is_whole && i < pool->regions.count; i++)
        is_whole =
            !pool->regions.items[i] || add_region(pool, out, pool->regions.items[i], is_saving);
    return is_whole;
}

void tonn_contents_plan_destroy(tonn_contents_plan *plan)
{
    free(plan->runs);
    free(plan->memories);
}

typedef enum direction {
    TO_HOST,
    FROM_HOST,
    ZERO
} direction;

static tonn_status queue_run(const tonn_pool *pool, tonn_driver_stream *stream, direction way,
                             tonn_driver_location device, const char *host, uint64_t bytes)
{
    const tonn_backend *backend = pool->driver->backend;
    const tonn_driver_location on_host = tonn_location_on_host(host);
    if (way == TO_HOST)
        return backend->read(stream, &on_host, &device, bytes);
    if (way == FROM_HOST)
        return backend->write(stream, &device, &on_host, bytes);
    if (pool->settings.has_marks)
        (void)backend->memory_mark(stream, &device, bytes, true);
    return backend->fill(stream, &device, &(char){0}, 1, bytes);
}

/* On a stream of its own, so that it waits for none of the application's work. */
static tonn_status transfer(const tonn_pool *pool, const tonn_contents_plan *plan, direction way,
                            const char *host)
{
    const tonn_driver_link *driver = pool->driver;
    tonn_driver_stream *stream = NULL;
    tonn_status status = driver->backend->stream_create(driver->device, &stream);
    if (status != TONN_OK)
        return status;
    for (size_t i = 0; status == TONN_OK && i < plan->count; i++) {
        const tonn_contents_run *run = &plan->runs[i];
        status =
            queue_run(pool, stream, way, tonn_location_in(plan->memories[run->region], run->offset),
                      host ? host + run->place : NULL, run->bytes);
    }
    if (status == TONN_OK)
        status = driver->backend->stream_sync(stream);
    /* What was queued must not outlive the memory on either side. */
    if (status != TONN_OK)
        (void)driver->backend->stream_sync(stream);
    driver->backend->stream_destroy(stream);
    return status;
}

static tonn_status claim(tonn_contents_limit *limit, uint64_t bytes)
{
    if (tonn_host_account_claim(&limit->account, bytes, 0) != TONN_OK)
        return TONN_OUT_OF_HOST_MEMORY;
    uint64_t held_bytes = limit->account.held_bytes;
    if (held_bytes <= limit->limit_bytes)
        return TONN_OK;
    return tonn_host_account_settle(
        &limit->account, bytes,
        TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY,
                         "its contents need %s of host memory, other paused arenas hold %s, and "
                         "arena.host_limit is %s; raise that, or discard the contents",
                         TONN_SIZE(bytes), TONN_SIZE(held_bytes - bytes),
                         TONN_SIZE(limit->limit_bytes)));
}

tonn_status tonn_contents_save(const tonn_pool *pool, const tonn_contents_plan *plan,
                               tonn_contents_limit *limit, char **out)
{
    tonn_status status = plan->bytes ? claim(limit, plan->bytes) : TONN_OK;
    if (!plan->bytes || status != TONN_OK)
        return status;
    char *contents = tonn_os_pages_map(plan->bytes);
    status = contents ? transfer(pool, plan, TO_HOST, contents)
                      : TONN_DRIVER_FAIL(TONN_OUT_OF_HOST_MEMORY,
                                         "the host has no memory left for its contents");
    if (status == TONN_OK)
        *out = contents;
    else if (contents)
        tonn_os_pages_unmap(contents, plan->bytes);
    return tonn_host_account_settle(&limit->account, plan->bytes, status);
}

tonn_status tonn_contents_restore(const tonn_pool *pool, const tonn_contents_plan *plan,
                                  const char *contents)
{
    if (!plan->bytes)
        return TONN_OK;
    if (contents || pool->driver->backend->fill)
        return transfer(pool, plan, contents ? FROM_HOST : ZERO, contents);
    /* Pages that are only read take no memory. */
    char *zeros = tonn_os_pages_map(plan->bytes);
    if (!zeros)
        return tonn_pool_out_of_records();
    tonn_status status = transfer(pool, plan, FROM_HOST, zeros);
    tonn_os_pages_unmap(zeros, plan->bytes);
    return status;
}

void tonn_contents_free(char *contents, uint64_t bytes, uint64_t forgotten_bytes,
                        tonn_host_account *account)
{
    if (!contents)
        return;
    tonn_os_pages_unmap(contents, bytes);
    tonn_host_account_release(account, bytes - forgotten_bytes);
}

void tonn_contents_release(tonn_pool *pool)
{
    tonn_contents_free(pool->paused.contents, pool->paused.contents_bytes,
                       pool->paused.forgotten_bytes, pool->paused.account);
    free(pool->paused.places.items);
}

void tonn_pool_discard_contents(tonn_pool *pool)
{
    char *contents = pool->paused.contents;
    uint64_t bytes = pool->paused.contents_bytes, forgotten_bytes = pool->paused.forgotten_bytes;
    tonn_host_account *account = pool->paused.account;
    assert(!pool->is_frozen);
    if (!contents)
        return;
    pool->paused.contents = NULL;
    pool->paused.contents_bytes = pool->paused.forgotten_bytes = 0;
    tonn_lock_release(&pool->driver->lock);
    tonn_contents_free(contents, bytes, forgotten_bytes, account);
    tonn_lock_acquire(&pool->driver->lock);
}

uint64_t tonn_contents_forget(tonn_pool *pool, tonn_ref ref)
{
    uint64_t bytes = tonn_pool_block(pool, ref)->requested;
    if (!pool->paused.contents || !bytes)
        return 0;
    bytes = tonn_os_pages_discard(pool->paused.contents + place_of(pool, ref), bytes);
    pool->paused.forgotten_bytes += bytes;
    return bytes;
}

void tonn_contents_after_free(tonn_pool *pool, uint64_t forgotten_bytes)
{
    tonn_host_account *account = pool->paused.account;
    if (!pool->paused.live_bytes)
        tonn_pool_discard_contents(pool);
    if (!forgotten_bytes)
        return;
    tonn_lock_release(&pool->driver->lock);
    tonn_host_account_release(account, forgotten_bytes);
    tonn_lock_acquire(&pool->driver->lock);
}
