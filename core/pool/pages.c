/* Remapping: one address range, backed by pages that can move from free blocks to holes. */
#include <string.h>

#include "pool/parts.h"

/* Holes cost address space, so the range is a multiple of the limit. */
enum {
    RANGE_PER_LIMIT = 4
};
#define LEAST_RANGE_BYTES TONN_GIB

/* A block in this thread's hands while the lock is released. */
typedef struct move_piece {
    tonn_ref ref;
    enum {
        KEEP,
        UNMAP,
        MAP
    } plan;
    bool mapped;
    size_t first_page;
    size_t page_count;
} move_piece;

/* One trip to the driver: fresh pages are created, victims unmapped, and both mapped at a site. */
typedef struct page_move {
    move_piece *pieces; /* the site's, in address order, then the victims */
    size_t count;
    size_t capacity;
    size_t site_count;
    uint64_t victim_epoch;
    size_t victim_pages;
    size_t fresh_pages;
    uint64_t *in_hand; /* pages that are mapped nowhere */
    size_t in_hand_count;
    size_t mapped_pages;
    uint64_t call_count;
} page_move;

/* Sorts a free block again after its neighbour became, or ceased to be, the wilderness. */
static void rebin(tonn_pool *pool, tonn_ref ref)
{
    if (tonn_pool_block(pool, ref)->owner & TONN_OWNER_FREE) {
        tonn_heap *heap = tonn_pool_heap_of(pool, ref);
        tonn_heap_remove(heap, &pool->blocks, ref);
        tonn_heap_add(heap, &pool->blocks, ref);
    }
}

static void find_wilderness(tonn_pool *pool)
{
    tonn_ref last = tonn_pool_block(pool, pool->pages.range->anchor)->prev;
    bool is_hole = tonn_pool_block(pool, last)->owner == TONN_OWNER_HOLE;
    pool->blocks.wilderness = is_hole ? last : TONN_NO_WILDERNESS;
    if (is_hole)
        rebin(pool, tonn_pool_block(pool, last)->prev);
}

static tonn_status reserve_range(tonn_pool *pool, tonn_region *model)
{
    const tonn_port *port = pool->port;
    uint64_t page = pool->settings.page_bytes;
    uint64_t bytes = tonn_max(RANGE_PER_LIMIT * pool->settings.limit_bytes, LEAST_RANGE_BYTES);
    uint64_t call_count = 0;
    tonn_status status = TONN_OUT_OF_MEMORY;
    tonn_errand_begin(pool, 0);
    for (; status == TONN_OUT_OF_MEMORY && bytes >= page; bytes /= 2, call_count++) {
        model->bytes = tonn_round_up(bytes, page);
        status = port->backend->range_reserve(port->device, model->bytes, &model->memory);
    }
    tonn_errand_end(pool, 0, 0, 0, call_count);
    model->base = model->memory;
    return status;
}

static tonn_status open_range(tonn_pool *pool)
{
    tonn_region model = {.kind = TONN_REGION_RANGE};
    tonn_status status = reserve_range(pool, &model);
    if (status != TONN_OK)
        return status;
    uint64_t *handles = calloc(model.bytes / pool->settings.page_bytes, sizeof *handles);
    tonn_heap *holes = calloc(1, sizeof *holes);
    tonn_region *range =
        handles && holes ? tonn_region_add(&pool->regions, &pool->blocks, &model) : NULL;
    if (!range) {
        free(handles);
        free(holes);
        tonn_errand_begin(pool, 0);
        pool->port->backend->range_release(pool->port->device, model.memory, model.bytes);
        tonn_errand_end(pool, 0, 0, 0, 1);
        return tonn_pool_out_of_bookkeeping();
    }
    holes->owner = TONN_OWNER_HOLE;
    pool->pages.range = range;
    pool->pages.handles = handles;
    pool->pages.holes = holes;
    tonn_heap_add(holes, &pool->blocks, tonn_region_first(range, &pool->blocks));
    find_wilderness(pool);
    return TONN_OK;
}

tonn_status tonn_pages_open(tonn_pool *pool)
{
    while (pool->pages.reserving)
        tonn_signal_wait(&pool->port->changed, &pool->port->lock, 0);
    if (pool->pages.range)
        return TONN_OK;
    pool->pages.reserving = true;
    tonn_status status = open_range(pool);
    pool->pages.reserving = false;
    return status;
}

void tonn_pages_close(tonn_pool *pool)
{
    const tonn_region *range = pool->pages.range;
    if (!range)
        return;
    const tonn_port *port = pool->port;
    uint64_t page = pool->settings.page_bytes;
    uint64_t run_start = 0;
    for (tonn_ref ref = range->anchor;;) {
        ref = tonn_pool_block(pool, ref)->next;
        const tonn_block *block = tonn_pool_block(pool, ref);
        bool at_end = ref == range->anchor;
        if (!at_end && block->owner != TONN_OWNER_HOLE)
            continue;
        size_t count = ((at_end ? range->bytes : block->offset) - run_start) / page;
        /* Pages may not be destroyed while mapped, so a failed unmap gets a second try. */
        for (int tries = 0; count && tries < 2; tries++) {
            if (port->backend->pages_unmap(port->device, range->base + run_start, count) ==
                TONN_OK) {
                port->backend->pages_destroy(port->device, count,
                                             pool->pages.handles + run_start / page);
                break;
            }
        }
        if (at_end)
            break;
        run_start = block->offset + block->size;
    }
    port->backend->range_release(port->device, range->memory, range->bytes);
    free(pool->pages.handles);
    free(pool->pages.holes);
}

/* Takes [start, end) of a free block or a hole into the move. */
static bool take_piece(tonn_pool *pool, page_move *move, tonn_ref ref, uint64_t start, uint64_t end,
                       move_piece model)
{
    move_piece *pieces =
        tonn_array_grow(move->pieces, move->count, &move->capacity, sizeof *pieces);
    if (!pieces)
        return false;
    move->pieces = pieces;
    if (!tonn_blocks_ensure(&pool->blocks, 2))
        return false;
    model.ref =
        tonn_heap_extract(tonn_pool_heap_of(pool, ref), &pool->blocks, ref, start, end - start);
    model.first_page = start / pool->settings.page_bytes;
    model.page_count = (end - start) / pool->settings.page_bytes;
    pieces[move->count++] = model;
    return true;
}

static bool take_site(tonn_pool *pool, page_move *move, const tonn_place *site)
{
    uint64_t page = pool->settings.page_bytes;
    tonn_ref ref = site->first;
    for (uint64_t end = 0; end < site->end; move->site_count++) {
        const tonn_block *block = tonn_pool_block(pool, ref);
        bool is_hole = block->owner == TONN_OWNER_HOLE;
        uint64_t start = tonn_max(block->offset, tonn_round_down(site->start, page));
        end = tonn_min(block->offset + block->size, tonn_round_up(site->end, page));
        if (!take_piece(pool, move, ref, start, end,
                        (move_piece){.plan = is_hole ? MAP : KEEP, .mapped = !is_hole}))
            return false;
        ref = tonn_pool_block(pool, move->pieces[move->count - 1].ref)->next;
    }
    find_wilderness(pool);
    rebin(pool, tonn_pool_block(pool, move->pieces[0].ref)->prev);
    return true;
}

/* Takes idle pages until the move has `page_count`, from the smallest free blocks first: they are
 * the least likely to be missed. */
static bool take_victims(tonn_pool *pool, tonn_lane *lane, page_move *move, size_t page_count,
                         bool finished_only)
{
    uint64_t page = pool->settings.page_bytes;
    const tonn_heap *heap = &lane->heaps[TONN_HEAP_MAIN];
    for (tonn_ref ref = tonn_heap_first(heap, page), next; ref && move->victim_pages < page_count;
         ref = next) {
        next = tonn_heap_next(heap, &pool->blocks, ref);
        const tonn_block *block = tonn_pool_block(pool, ref);
        uint64_t taken =
            tonn_min((page_count - move->victim_pages) * page, tonn_pages_inside(pool, block));
        if (!taken || (finished_only && !tonn_timeline_passed(lane->timeline, block->epoch)))
            continue;
        uint64_t end = tonn_round_down(block->offset + block->size, page);
        move->victim_epoch = tonn_max(move->victim_epoch, block->epoch);
        if (!take_piece(pool, move, ref, end - taken, end,
                        (move_piece){.plan = UNMAP, .mapped = true}))
            return false;
        move->victim_pages += taken / page;
    }
    return true;
}

/* Runs without the lock: the pieces' places in `handles` are this thread's alone. */
static tonn_status carry_out(const tonn_pool *pool, page_move *move, move_piece *piece)
{
    const tonn_port *port = pool->port;
    char *address = pool->pages.range->base + piece->first_page * pool->settings.page_bytes;
    uint64_t *placed = pool->pages.handles + piece->first_page;
    size_t count = piece->page_count;
    tonn_status status;
    move->call_count++;
    if (piece->plan == UNMAP) {
        if ((status = port->backend->pages_unmap(port->device, address, count)) != TONN_OK)
            return status;
        memcpy(move->in_hand + move->in_hand_count, placed, count * sizeof *placed);
        move->in_hand_count += count;
    } else {
        const uint64_t *pages = move->in_hand + move->in_hand_count - count;
        if ((status = port->backend->pages_map(port->device, address, count, pages)) != TONN_OK)
            return status;
        memcpy(placed, pages, count * sizeof *placed);
        move->in_hand_count -= count;
        move->mapped_pages += count;
    }
    piece->mapped = !piece->mapped;
    return TONN_OK;
}

static tonn_status visit_driver(tonn_pool *pool, tonn_lane *lane, page_move *move)
{
    tonn_port *port = pool->port;
    uint64_t page = pool->settings.page_bytes;
    uint64_t claim = move->fresh_pages * page;
    tonn_status status = claim ? tonn_pool_raise_stake(pool, claim, 0) : TONN_OK;
    if (status != TONN_OK)
        return status;
    status = tonn_errand_wait(pool, lane->timeline, move->victim_epoch, claim);
    tonn_errand_begin(pool, claim);
    uint64_t gained = 0;
    if (status == TONN_OK && move->fresh_pages) {
        move->call_count++;
        status = port->backend->pages_create(port->device, move->fresh_pages, move->in_hand);
        if (status == TONN_OK) {
            move->in_hand_count = move->fresh_pages;
            gained = claim;
        }
    }
    for (size_t i = move->count; status == TONN_OK && i-- > 0;)
        if (move->pieces[i].plan != KEEP)
            status = carry_out(pool, move, &move->pieces[i]);
    if (move->in_hand_count) {
        move->call_count++;
        port->backend->pages_destroy(port->device, move->in_hand_count, move->in_hand);
    }
    tonn_errand_end(pool, claim, gained, move->in_hand_count * page, move->call_count);
    pool->mapped_page_count += move->mapped_pages;
    return status;
}

/* Whatever happened, each piece ends as a free block or a hole. Returns the site's block. */
static tonn_ref put_back(tonn_pool *pool, tonn_lane *lane, page_move *move)
{
    for (size_t i = move->count; i-- > 0;) {
        const move_piece *piece = &move->pieces[i];
        if (piece->plan == MAP)
            tonn_pool_block(pool, piece->ref)->epoch = 0;
        if (piece->mapped)
            tonn_lane_put(pool, lane, piece->ref);
        else
            tonn_heap_add(pool->pages.holes, &pool->blocks, piece->ref);
    }
    find_wilderness(pool);
    tonn_ref site = move->site_count ? move->pieces[0].ref : 0;
    free(move->pieces);
    free(move->in_hand);
    return site;
}

tonn_status tonn_pages_move(tonn_pool *pool, tonn_lane *lane, const tonn_place *site,
                            uint64_t moved_bytes, tonn_ref *out)
{
    page_move move = {0};
    tonn_status status = TONN_OK;
    size_t wanted = moved_bytes / pool->settings.page_bytes;
    /* Finished blocks go first: the others make the host wait. */
    if ((site && !take_site(pool, &move, site)) || !take_victims(pool, lane, &move, wanted, true) ||
        !take_victims(pool, lane, &move, wanted, false))
        status = tonn_pool_out_of_bookkeeping();
    size_t page_count = site ? site->missing_bytes / pool->settings.page_bytes : move.victim_pages;
    if (status == TONN_OK && page_count) {
        move.fresh_pages = page_count - move.victim_pages;
        move.in_hand = malloc(page_count * sizeof *move.in_hand);
        status = move.in_hand ? visit_driver(pool, lane, &move) : tonn_pool_out_of_bookkeeping();
    }
    tonn_ref ref = put_back(pool, lane, &move);
    *out = status == TONN_OK ? ref : 0;
    return status;
}

tonn_status tonn_pages_shed(tonn_pool *pool, tonn_lane *lane, uint64_t bytes)
{
    tonn_ref none;
    if (!pool->pages.range)
        return TONN_OK;
    return tonn_pages_move(pool, lane, NULL, tonn_round_up(bytes, pool->settings.page_bytes),
                           &none);
}
