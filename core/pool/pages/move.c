/* Mapping and unmapping pages. One move unmaps idle pages, creates new ones, maps both where a
 * request lacks them, and destroys any that are left over. */
#include <string.h>

#include "pool/driver/driver.h"
#include "pool/pages/pages.h"

typedef struct piece {
    tonn_page_run pages;
    tonn_page_run grouped; /* the part of them that is in groups */
    tonn_ref ref;          /* for idle pages, their block, which this thread has detached */
} piece;

typedef struct piece_list {
    piece *items;
    size_t count;
    size_t capacity;
    size_t done_count; /* the driver has unmapped or mapped these */
    uint64_t page_counts[2];
} piece_list;

/* Single pages and pages in groups are counted apart, under these indices. */
enum {
    SINGLE,
    GROUPED
};

typedef struct tonn_page_move {
    tonn_page_run target; /* no other thread maps pages there meanwhile */
    piece_list idle;
    piece_list holes;
    uint64_t *unmapped[2]; /* handles that are mapped nowhere */
    uint64_t unmapped_counts[2];
    uint64_t created_count;
    uint64_t destroyed_count;
    uint64_t call_count;
    struct tonn_page_move *next;
} page_move;

static uint64_t length_of(tonn_page_run run)
{
    return run.end - run.first;
}

static uint64_t total_of(const piece_list *list)
{
    return list->page_counts[SINGLE] + list->page_counts[GROUPED];
}

static bool make_room(piece_list *list)
{
    piece *items = tonn_array_grow(list->items, list->count, &list->capacity, sizeof *items);
    if (items)
        list->items = items;
    return items != NULL;
}

static void append(piece_list *list, piece item)
{
    list->items[list->count++] = item;
    list->page_counts[GROUPED] += length_of(item.grouped);
    list->page_counts[SINGLE] += length_of(item.pages) - length_of(item.grouped);
}

bool tonn_pages_are_moving(const tonn_pool *pool, tonn_page_run run)
{
    for (const page_move *move = pool->pages->moves; move; move = move->next)
        if (move->target.first < run.end && run.first < move->target.end)
            return true;
    return false;
}

/* Takes idle pages from the end of a block, since requests take from its front. */
static bool take_idle_from(tonn_pool *pool, page_move *move, tonn_ref ref, tonn_release what)
{
    uint64_t page = pool->settings.page_bytes;
    tonn_heap *heap = tonn_pool_heap_of(pool, ref);
    for (uint64_t taken; (taken = total_of(&move->idle) * page) < what.bytes;) {
        tonn_page_run run =
            tonn_pages_last_idle(pool->pages, tonn_pages_inside(pool, tonn_pool_block(pool, ref)),
                                 what.idle_by, (what.bytes - taken - 1) / page + 1);
        if (!length_of(run))
            return true;
        uint64_t unit = length_of(tonn_pages_group_of(pool->pages, run.first));
        uint64_t most = tonn_round_down((what.most_bytes - taken) / page, unit);
        run.first = run.end - tonn_min(length_of(run), most);
        if (!length_of(run))
            return true;
        if (!make_room(&move->idle) || !tonn_blocks_ensure(&pool->blocks, 2))
            return false;
        ref = tonn_heap_extract(heap, &pool->blocks, ref, run.first * page, length_of(run) * page);
        append(&move->idle, (piece){run, unit > 1 ? run : (tonn_page_run){0}, ref});
        ref = tonn_pool_block(pool, ref)->prev;
        if (tonn_pool_block(pool, ref)->owner != heap->owner)
            break;
    }
    return true;
}

static bool take_idle(tonn_pool *pool, page_move *move, tonn_release what)
{
    uint64_t page = pool->settings.page_bytes;
    tonn_cache_flush(pool, pool->common);
    for (unsigned kind = TONN_CLASSES; kind-- > 0;) {
        const tonn_heap *heap = &pool->common->heaps[kind];
        for (tonn_ref ref = tonn_heap_last(heap), next;
             tonn_pool_block(pool, ref)->size >= page && total_of(&move->idle) * page < what.bytes;
             ref = next) {
            next = tonn_heap_previous(heap, &pool->blocks, ref);
            if (!take_idle_from(pool, move, ref, what))
                return false;
        }
    }
    return true;
}

uint64_t tonn_pages_idle_bytes(tonn_pool *pool, uint64_t enough)
{
    uint64_t page = pool->settings.page_bytes, idle = 0;
    tonn_cache_flush(pool, pool->common);
    for (unsigned kind = 0; pool->pages && kind < TONN_CLASSES; kind++) {
        const tonn_heap *heap = &pool->common->heaps[kind];
        for (tonn_ref ref = tonn_heap_first(heap, page); ref && idle < enough;
             ref = tonn_heap_next(heap, &pool->blocks, ref)) {
            tonn_page_run rest = tonn_pages_inside(pool, tonn_pool_block(pool, ref)), run;
            while (idle < enough &&
                   length_of(run = tonn_pages_last_idle(pool->pages, rest, UINT32_MAX,
                                                        enough / page + 1))) {
                idle += length_of(run) * page;
                rest.end = run.first;
            }
        }
    }
    return idle;
}

/* Lists the unmapped runs of the target. They get as many groups as the idle pages include, or as
 * the pages to be created can form. */
static bool list_holes(const tonn_page_table *table, page_move *move)
{
    uint64_t unit = table->group_count;
    uint64_t missing = tonn_pages_count_missing(table, move->target);
    uint64_t groupable =
        unit == 1 ? 0
                  : move->idle.page_counts[GROUPED] +
                        tonn_round_down(tonn_sub_or_zero(missing, total_of(&move->idle)), unit);
    for (tonn_page_run rest = move->target;
         (rest.first = tonn_pages_next(table, rest, false)) < rest.end;) {
        piece hole = {.pages = {rest.first, tonn_pages_next(table, rest, true)}};
        uint64_t first = tonn_round_up(hole.pages.first, unit);
        uint64_t count =
            tonn_min(tonn_sub_or_zero(tonn_round_down(hole.pages.end, unit), first), groupable);
        hole.grouped = count ? (tonn_page_run){first, first + count} : (tonn_page_run){0};
        groupable -= count;
        if (!make_room(&move->holes))
            return false;
        append(&move->holes, hole);
        rest.first = hole.pages.end;
    }
    return true;
}

/* The functions from here to call_driver run without the lock. No other thread touches the handles
 * of the pages in this move. */

static uint64_t offset_of(const tonn_pool *pool, tonn_page_run run)
{
    return run.first * pool->settings.page_bytes;
}

static tonn_status unmap(const tonn_pool *pool, page_move *move, const piece *idle)
{
    const tonn_driver_link *driver = pool->driver;
    size_t count = length_of(idle->pages);
    move->call_count++;
    tonn_status status = driver->backend->pages_unmap(driver->device, pool->pages->range,
                                                      offset_of(pool, idle->pages), count);
    if (status == TONN_OK) {
        int kind = length_of(idle->grouped) ? GROUPED : SINGLE;
        memcpy(move->unmapped[kind] + move->unmapped_counts[kind],
               pool->pages->handles + idle->pages.first, count * sizeof(uint64_t));
        move->unmapped_counts[kind] += count;
    }
    return status;
}

static void destroy_down_to(const tonn_pool *pool, page_move *move, int kind, uint64_t kept)
{
    uint64_t count = tonn_sub_or_zero(move->unmapped_counts[kind], kept);
    if (!count)
        return;
    move->call_count++;
    pool->driver->backend->pages_destroy(pool->driver->device, count, move->unmapped[kind] + kept);
    tonn_host_account_release(pool->settings.host_accounts, count * pool->settings.page_bytes);
    move->unmapped_counts[kind] = kept;
    move->destroyed_count += count;
}

static tonn_status create_up_to(const tonn_pool *pool, page_move *move, int kind, uint64_t wanted)
{
    const tonn_driver_link *driver = pool->driver;
    uint64_t count = wanted - move->unmapped_counts[kind], unit = pool->pages->group_count;
    uint64_t *handles = move->unmapped[kind] + move->unmapped_counts[kind];
    if (!count)
        return TONN_OK;
    uint64_t bytes = count * pool->settings.page_bytes;
    tonn_status status = tonn_pool_claim_host_memory(pool, pool->settings.host_accounts, bytes, 0);
    if (status != TONN_OK)
        return status;
    move->call_count++;
    tonn_driver_memory_request request = tonn_memory_request_of(bytes, 0);
    request.group_bytes = (kind == GROUPED ? unit : 1) * pool->settings.page_bytes;
    status = driver->backend->pages_create(driver->device, &request, handles);
    if (status == TONN_OK) {
        move->unmapped_counts[kind] = wanted;
        move->created_count += count;
    }
    return tonn_host_account_settle(pool->settings.host_accounts, bytes, status);
}

static tonn_status map(const tonn_pool *pool, page_move *move, const piece *hole)
{
    const tonn_driver_link *driver = pool->driver;
    uint64_t *placed = pool->pages->handles;
    uint64_t left[2] = {move->unmapped_counts[SINGLE], move->unmapped_counts[GROUPED]};
    for (uint64_t page = hole->pages.end; page-- > hole->pages.first;) {
        int kind = page >= hole->grouped.first && page < hole->grouped.end ? GROUPED : SINGLE;
        placed[page] = move->unmapped[kind][--left[kind]];
    }
    move->call_count++;
    tonn_status status =
        driver->backend->pages_map(driver->device, pool->pages->range, offset_of(pool, hole->pages),
                                   length_of(hole->pages), placed + hole->pages.first);
    if (status == TONN_OK)
        memcpy(move->unmapped_counts, left, sizeof left);
    return status;
}

/* Surplus pages are destroyed before any is created, so the pool never passes its claim. */
static tonn_status call_driver(const tonn_pool *pool, page_move *move)
{
    tonn_status status = TONN_OK;
    piece_list *idle = &move->idle, *holes = &move->holes;
    while (idle->done_count < idle->count &&
           (status = unmap(pool, move, &idle->items[idle->done_count])) == TONN_OK)
        idle->done_count++;
    for (int kind = SINGLE; kind <= GROUPED; kind++)
        destroy_down_to(pool, move, kind, holes->page_counts[kind]);
    for (int kind = GROUPED; status == TONN_OK && kind >= SINGLE; kind--)
        status = create_up_to(pool, move, kind, holes->page_counts[kind]);
    while (status == TONN_OK && holes->done_count < holes->count &&
           (status = map(pool, move, &holes->items[holes->done_count])) == TONN_OK)
        holes->done_count++;
    for (int kind = SINGLE; kind <= GROUPED; kind++)
        destroy_down_to(pool, move, kind, 0);
    return status;
}

static tonn_status carry_out(tonn_pool *pool, page_move *move)
{
    uint64_t page = pool->settings.page_bytes;
    uint64_t most[2];
    for (int kind = SINGLE; kind <= GROUPED; kind++)
        most[kind] = tonn_max(move->idle.page_counts[kind], move->holes.page_counts[kind]);
    if (!most[SINGLE] && !most[GROUPED])
        return TONN_OK;
    if (!(move->unmapped[SINGLE] = malloc((most[SINGLE] + most[GROUPED]) * sizeof(uint64_t))))
        return tonn_pool_out_of_records();
    move->unmapped[GROUPED] = move->unmapped[SINGLE] + most[SINGLE];
    uint64_t claim = tonn_sub_or_zero(total_of(&move->holes), total_of(&move->idle)) * page;
    uint64_t leaving = tonn_sub_or_zero(total_of(&move->idle), total_of(&move->holes)) * page;
    tonn_status status = claim ? tonn_pool_raise_quota(pool, claim, 0) : TONN_OK;
    if (status != TONN_OK)
        return status;
    move->next = pool->pages->moves;
    pool->pages->moves = move;
    pool->releaser.retired_bytes += leaving;
    tonn_unlocked_call_begin(pool, claim);
    status = call_driver(pool, move);
    tonn_unlocked_call_end(pool, claim, move->created_count * page, move->destroyed_count * page,
                           move->call_count);
    tonn_pages_record_status(pool, status);
    pool->releaser.retired_bytes -= leaving;
    page_move **link = &pool->pages->moves;
    while (*link != move)
        link = &(*link)->next;
    *link = move->next;
    return status;
}

/* Even after a failure, this records what the driver did and frees the idle blocks again. */
static void finish(tonn_pool *pool, page_move *move)
{
    tonn_page_table *table = pool->pages;
    for (size_t i = move->idle.count; i-- > 0;) {
        const piece *idle = &move->idle.items[i];
        if (i < move->idle.done_count) {
            tonn_pages_set_unmapped(table, idle->pages);
            tonn_pages_set_grouped(table, idle->grouped, false);
        }
        tonn_cache_put(pool, pool->common, idle->ref);
    }
    for (size_t i = 0; i < move->holes.done_count; i++) {
        const piece *hole = &move->holes.items[i];
        tonn_pages_set_mapped(table, hole->pages);
        tonn_pages_set_grouped(table, hole->grouped, true);
        pool->mapped_page_count += length_of(hole->pages);
    }
    free(move->idle.items);
    free(move->holes.items);
    free(move->unmapped[SINGLE]);
}

tonn_status tonn_pages_fill(tonn_pool *pool, tonn_page_run run, uint64_t least, uint64_t most,
                            bool *is_filled)
{
    page_move move = {.target = run};
    const tonn_release wanted = {most * pool->settings.page_bytes, UINT64_MAX, UINT32_MAX};
    tonn_status status = TONN_OK;
    if ((most && !take_idle(pool, &move, wanted)) || !list_holes(pool->pages, &move))
        status = tonn_pool_out_of_records();
    bool has_enough = total_of(&move.idle) >= least;
    if (status == TONN_OK && has_enough)
        status = carry_out(pool, &move);
    finish(pool, &move);
    *is_filled = status == TONN_OK && has_enough;
    return status;
}

tonn_status tonn_pages_release(tonn_pool *pool, tonn_release what, uint64_t *released_bytes)
{
    page_move move = {0};
    *released_bytes = 0;
    if (!pool->pages || pool->is_frozen)
        return TONN_OK;
    tonn_status status =
        take_idle(pool, &move, what) ? carry_out(pool, &move) : tonn_pool_out_of_records();
    finish(pool, &move);
    *released_bytes = move.destroyed_count * pool->settings.page_bytes;
    if (*released_bytes)
        pool->pages->most_ahead = pool->pages->count;
    return status;
}
