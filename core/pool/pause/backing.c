/* Giving back all the memory behind a pool's blocks, and getting it again. */
#include "pool/pages/pages.h"
#include "pool/pause/pause.h"
#include "pool/slabs/slabs.h"

static uint64_t bytes_of(const tonn_backing_piece *piece)
{
    return piece->span.count ? piece->span.count * piece->span.page_bytes : piece->region->bytes;
}

/* A private region has just one. */
static const tonn_block *only_block(const tonn_pool *pool, const tonn_region *region)
{
    return tonn_pool_block(pool, tonn_region_first(region, &pool->blocks));
}

static bool add(tonn_backing *backing, tonn_backing_piece piece)
{
    tonn_backing_piece *items =
        tonn_array_grow(backing->items, backing->count, &backing->capacity, sizeof *items);
    if (!items)
        return false;
    backing->items = items;
    items[backing->count++] = piece;
    backing->bytes += bytes_of(&piece);
    return true;
}

static bool add_pages(tonn_backing *backing, tonn_region *region, tonn_page_span span,
                      bool is_present)
{
    return !span.count ||
           add(backing,
               (tonn_backing_piece){.region = region, .span = span, .is_present = is_present});
}

static tonn_page_span span_in_range(const tonn_pool *pool, uint64_t first, uint64_t end,
                                    uint64_t group_count)
{
    return (tonn_page_span){.range = pool->pages->range,
                            .page_bytes = pool->settings.page_bytes,
                            .first = first,
                            .count = end - first,
                            .group_count = group_count,
                            .pages = pool->pages->handles + first};
}

static bool add_mapped_runs(const tonn_pool *pool, tonn_backing *backing, tonn_region *zone)
{
    const tonn_page_zone *pages = &pool->pages->zones[zone->size_class];
    tonn_page_run rest = {pages->pages.first, pages->top};
    for (uint64_t first;
         (first = rest.first = tonn_pages_next(pool->pages, rest, true)) < rest.end;) {
        rest.first = tonn_pages_next(pool->pages, rest, false);
        if (!add_pages(backing, zone, span_in_range(pool, first, rest.first, 1), true))
            return false;
    }
    return true;
}

static bool pins_slab(const tonn_pool *pool, const tonn_region *slab)
{
    for (tonn_ref ref = tonn_region_first(slab, &pool->blocks); ref != slab->anchor;
         ref = tonn_pool_block(pool, ref)->next)
        if (tonn_block_pins_memory(tonn_pool_block(pool, ref)))
            return true;
    return false;
}

/* The pages come first, since only their release can fail. Empty slabs are left to a trim. */
bool tonn_backing_list_present(tonn_pool *pool, tonn_backing *out)
{
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < pool->regions.count; i++) {
        tonn_region *region = pool->regions.items[i];
        if (region && region->kind == TONN_REGION_RANGE)
            is_whole = add_mapped_runs(pool, out, region);
        else if (region && region->mapping && !region->is_tail &&
                 (region->kind == TONN_REGION_PRIVATE || pins_slab(pool, region)))
            is_whole = add_pages(
                out, region, tonn_mapping_span(region->mapping, 0, region->mapping->count), true);
    }
    for (size_t i = 0; is_whole && i < pool->regions.count; i++) {
        tonn_region *slab = pool->regions.items[i];
        if (slab && slab->kind != TONN_REGION_RANGE && !slab->mapping && pins_slab(pool, slab))
            is_whole = add(out, (tonn_backing_piece){
                                    .region = slab, .memory = slab->memory, .is_present = true});
    }
    return is_whole;
}

/* Lists the unmapped pages of a run, in groups wherever a whole one fits. */
static bool add_holes(const tonn_pool *pool, tonn_backing *backing, tonn_region *zone,
                      tonn_page_run rest)
{
    uint64_t unit = pool->pages->group_count;
    for (uint64_t first;
         (first = rest.first = tonn_pages_next(pool->pages, rest, false)) < rest.end;) {
        uint64_t end = rest.first = tonn_pages_next(pool->pages, rest, true);
        uint64_t groups_first = tonn_min(tonn_round_up(first, unit), end);
        uint64_t groups_end = tonn_max(tonn_round_down(end, unit), groups_first);
        if (!add_pages(backing, zone, span_in_range(pool, first, groups_first, 1), false) ||
            !add_pages(backing, zone, span_in_range(pool, groups_first, groups_end, unit), false) ||
            !add_pages(backing, zone, span_in_range(pool, groups_end, end, 1), false))
            return false;
    }
    return true;
}

static bool add_pinned_holes(const tonn_pool *pool, tonn_backing *backing, tonn_region *zone)
{
    tonn_page_run run = {0};
    for (tonn_ref ref = tonn_region_first(zone, &pool->blocks); ref != zone->anchor;) {
        const tonn_block *block = tonn_pool_block(pool, ref);
        ref = block->next;
        if (!tonn_block_pins_memory(block))
            continue;
        tonn_page_run under = tonn_pages_under(pool, block->offset, block->size);
        if (under.first > run.end) {
            if (!add_holes(pool, backing, zone, run))
                return false;
            run.first = under.first;
        }
        run.end = under.end;
    }
    return add_holes(pool, backing, zone, run);
}

static bool add_missing(const tonn_pool *pool, tonn_backing *backing, tonn_region *region)
{
    if (region->kind == TONN_REGION_RANGE)
        return add_pinned_holes(pool, backing, region);
    tonn_mapping *mapping = region->mapping;
    if (!mapping)
        return region->memory.handle || add(backing, (tonn_backing_piece){.region = region});
    bool is_private = region->kind == TONN_REGION_PRIVATE;
    size_t count =
        (is_private ? only_block(pool, region)->size : region->bytes) / mapping->page_bytes;
    return count <= mapping->count ||
           add_pages(backing, region, tonn_mapping_span(mapping, mapping->count, count), false);
}

bool tonn_backing_list_missing(tonn_pool *pool, tonn_backing *out)
{
    for (size_t i = 0; i < pool->regions.count; i++)
        if (pool->regions.items[i] && !add_missing(pool, out, pool->regions.items[i]))
            return false;
    return true;
}

static tonn_region slab_of(const tonn_backing_piece *piece)
{
    return (tonn_region){.bytes = piece->region->bytes, .memory = piece->memory};
}

tonn_status tonn_backing_get(const tonn_pool *pool, tonn_backing *backing)
{
    tonn_status status = TONN_OK;
    for (size_t i = 0; status == TONN_OK && i < backing->count; i++) {
        tonn_backing_piece *piece = &backing->items[i];
        if (piece->span.count) {
            status = tonn_span_map(pool, &piece->span, &backing->call_count);
        } else {
            tonn_region slab = slab_of(piece);
            backing->call_count++;
            status = tonn_slab_claim_memory(pool, &slab);
            piece->memory = slab.memory;
        }
        piece->is_present = status == TONN_OK;
    }
    return status;
}

/* Once one piece has gone, its contents cannot be brought back. So after that, pages that the
 * driver will not unmap just stay, and count as reserved. */
tonn_status tonn_backing_release(const tonn_pool *pool, tonn_backing *backing, bool may_fail)
{
    for (size_t i = 0; i < backing->count; i++, may_fail = false) {
        tonn_backing_piece *piece = &backing->items[i];
        tonn_status status = TONN_OK;
        if (piece->is_present && piece->span.count) {
            status = tonn_span_release(pool, &piece->span, may_fail ? 1 : TONN_UNMAP_TRIES,
                                       &backing->call_count);
        } else if (piece->is_present) {
            const tonn_region slab = slab_of(piece);
            backing->call_count++;
            tonn_slab_release_memory(pool, &slab);
        }
        if (status != TONN_OK && may_fail)
            return status;
        piece->is_present = status != TONN_OK;
    }
    return TONN_OK;
}

uint64_t tonn_backing_present_bytes(const tonn_backing *backing)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < backing->count; i++)
        bytes += backing->items[i].is_present ? bytes_of(&backing->items[i]) : 0;
    return bytes;
}

static void record(tonn_pool *pool, const tonn_backing_piece *piece)
{
    const tonn_page_span *span = &piece->span;
    const tonn_page_run run = {span->first, span->first + span->count};
    pool->mapped_page_count += piece->is_present ? span->count : 0;
    if (!span->count) {
        tonn_region_set_memory(&pool->regions, piece->region,
                               piece->is_present ? piece->memory : (tonn_driver_memory){0});
    } else if (piece->region->mapping) {
        piece->region->mapping->count = piece->is_present ? run.end : run.first;
    } else {
        (piece->is_present ? tonn_pages_set_mapped : tonn_pages_set_unmapped)(pool->pages, run);
        tonn_pages_set_grouped(pool->pages, run, piece->is_present && span->group_count > 1);
    }
}

void tonn_backing_record(tonn_pool *pool, const tonn_backing *backing, bool are_present)
{
    for (size_t i = 0; i < backing->count; i++)
        if (backing->items[i].is_present == are_present)
            record(pool, &backing->items[i]);
}

static void protect_zone(const tonn_pool *pool, const tonn_page_zone *zone, bool is_accessible)
{
    const tonn_mapping whole = {.range = pool->pages->range};
    uint64_t page = pool->settings.page_bytes;
    tonn_page_run rest = {zone->pages.first, zone->top};
    for (uint64_t first;
         (first = rest.first = tonn_pages_next(pool->pages, rest, true)) < rest.end;) {
        rest.first = tonn_pages_next(pool->pages, rest, false);
        tonn_mapping_protect(pool, &whole, first * page, rest.first * page, is_accessible);
    }
}

void tonn_backing_protect(const tonn_pool *pool, bool is_accessible)
{
    for (size_t i = 0; pool->settings.has_marks && i < pool->regions.count; i++) {
        const tonn_region *region = pool->regions.items[i];
        if (region && region->kind == TONN_REGION_RANGE) {
            protect_zone(pool, &pool->pages->zones[region->size_class], is_accessible);
        } else if (region && region->mapping && !region->is_tail) {
            const tonn_block *block = only_block(pool, region);
            if (region->kind != TONN_REGION_PRIVATE)
                tonn_mapping_protect(pool, region->mapping, 0, region->bytes, is_accessible);
            else if (block->owner & TONN_OWNER_LIVE)
                tonn_mapping_protect(pool, region->mapping, 0, block->requested, is_accessible);
        }
    }
}

void tonn_backing_protect_shrunk(const tonn_pool *pool)
{
    for (size_t i = 0; i < pool->regions.count; i++) {
        const tonn_region *region = pool->regions.items[i];
        if (!region || !region->mapping || !region->mapping->is_protected || region->is_tail)
            continue;
        const tonn_mapping *mapping = region->mapping;
        const tonn_block *block = only_block(pool, region);
        tonn_mapping_protect(pool, mapping, block->requested, mapping->count * mapping->page_bytes,
                             false);
    }
}
