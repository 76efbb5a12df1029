#include "pool/tables/page_table.h"

#include "util/numbers.h"

tonn_page_table *tonn_page_table_create(uint64_t count)
{
    tonn_page_table *table = malloc(sizeof *table);
    if (!table)
        return NULL;
    *table = (tonn_page_table){.count = count,
                               .group_count = 1,
                               .most_ahead = count,
                               .marks = calloc(count, sizeof *table->marks),
                               .handles = calloc(count, sizeof *table->handles),
                               .idle_since = calloc(count, sizeof *table->idle_since),
                               .mapped = calloc(count / 64 + 1, sizeof *table->mapped),
                               .grouped = calloc(count / 64 + 1, sizeof *table->grouped)};
    if (table->marks && table->handles && table->idle_since && table->mapped && table->grouped)
        return table;
    tonn_page_table_destroy(table);
    return NULL;
}

void tonn_page_table_destroy(tonn_page_table *table)
{
    free(table->marks);
    free(table->handles);
    free(table->idle_since);
    free(table->mapped);
    free(table->grouped);
    free(table);
}

tonn_page_zone *tonn_page_zone_of(tonn_page_table *table, uint64_t page)
{
    tonn_page_zone *zone = table->zones;
    while (page < zone->pages.first || page >= zone->pages.end)
        zone++;
    return zone;
}

static bool has_bit(const uint64_t *bits, uint64_t index)
{
    return bits[index / 64] >> (index % 64) & 1;
}

static void set_bits(uint64_t *bits, tonn_page_run run, bool value)
{
    for (uint64_t i = run.first; i < run.end; i++)
        bits[i / 64] = (bits[i / 64] & ~((uint64_t)1 << (i % 64))) | (uint64_t)value << (i % 64);
}

uint64_t tonn_pages_next(const tonn_page_table *table, tonn_page_run within, bool is_mapped)
{
    for (uint64_t page = within.first; page < within.end; page = tonn_round_up(page + 1, 64)) {
        uint64_t word = table->mapped[page / 64];
        uint64_t bits = (is_mapped ? word : ~word) >> (page % 64);
        if (bits)
            return tonn_min(page + tonn_lowest_bit(bits), within.end);
    }
    return within.end;
}

uint64_t tonn_pages_mapped_end(const tonn_page_table *table, tonn_page_run within)
{
    for (uint64_t end = within.end; end > within.first; end = tonn_round_down(end - 1, 64)) {
        uint64_t bits = table->mapped[(end - 1) / 64] << (63 - (end - 1) % 64);
        if (bits)
            return tonn_max(end - (63 - tonn_highest_bit(bits)), within.first);
    }
    return within.first;
}

uint64_t tonn_pages_count_missing(const tonn_page_table *table, tonn_page_run within)
{
    uint64_t count = 0;
    while ((within.first = tonn_pages_next(table, within, false)) < within.end) {
        uint64_t mapped = tonn_pages_next(table, within, true);
        count += mapped - within.first;
        within.first = mapped;
    }
    return count;
}

tonn_page_run tonn_pages_group_of(const tonn_page_table *table, uint64_t page)
{
    uint64_t count = has_bit(table->grouped, page) ? table->group_count : 1;
    uint64_t first = tonn_round_down(page, count);
    return (tonn_page_run){first, first + count};
}

void tonn_pages_set_grouped(tonn_page_table *table, tonn_page_run run, bool is_grouped)
{
    set_bits(table->grouped, run, is_grouped);
}

void tonn_pages_set_mapped(tonn_page_table *table, tonn_page_run run)
{
    tonn_page_zone *zone = tonn_page_zone_of(table, run.first);
    zone->top = tonn_max(zone->top, run.end);
    zone->mapped_count += run.end - run.first;
    set_bits(table->mapped, run, true);
    for (uint64_t page = run.first; page < run.end; page++) {
        table->marks[page] = (tonn_page_mark){.mapped_until = (uint32_t)run.end};
        table->idle_since[page] = 0;
    }
}

void tonn_pages_set_unmapped(tonn_page_table *table, tonn_page_run run)
{
    tonn_page_zone *zone = tonn_page_zone_of(table, run.first);
    zone->mapped_count -= run.end - run.first;
    set_bits(table->mapped, run, false);
    for (uint64_t page = run.first; page < run.end; page++)
        table->marks[page].mapped_until = 0;
    for (uint64_t page = run.first; page > zone->pages.first && has_bit(table->mapped, page - 1);) {
        tonn_page_mark *mark = &table->marks[--page];
        mark->mapped_until = (uint32_t)tonn_min(mark->mapped_until, run.first);
    }
}

bool tonn_pages_try_use(tonn_page_table *table, tonn_page_run run)
{
    tonn_page_mark *mark = &table->marks[run.first];
    if (mark->mapped_until < run.end) {
        if (tonn_pages_next(table, run, false) < run.end)
            return false;
        tonn_page_run rest = {run.end, tonn_page_zone_of(table, run.first)->top};
        mark->mapped_until = (uint32_t)tonn_pages_next(table, rest, false);
    }
    mark->used_until = (uint32_t)tonn_max(mark->used_until, run.end);
    return true;
}

void tonn_pages_start_tick(tonn_page_table *table)
{
    for (const tonn_page_zone *zone = table->zones; zone < table->zones + TONN_MOST_ZONES; zone++) {
        uint64_t used_until = 0;
        for (uint64_t page = zone->pages.first; page < zone->top; page++) {
            used_until = tonn_max(used_until, table->marks[page].used_until);
            table->marks[page].used_until = 0;
            if (page < used_until)
                table->idle_since[page] = 0;
        }
    }
}

static tonn_page_run below_top(tonn_page_table *table, tonn_page_run run)
{
    if (run.first < run.end)
        run.end = tonn_min(run.end, tonn_page_zone_of(table, run.first)->top);
    return (tonn_page_run){run.first, tonn_max(run.first, run.end)};
}

uint64_t tonn_pages_mark_idle(tonn_page_table *table, tonn_page_run run, uint32_t tick,
                              uint32_t least_age)
{
    uint64_t aged = 0;
    run = below_top(table, run);
    for (uint64_t page = run.first; page < run.end; page++) {
        if (!has_bit(table->mapped, page))
            continue;
        if (!table->idle_since[page])
            table->idle_since[page] = tick;
        aged += tick - table->idle_since[page] >= least_age;
    }
    return aged;
}

static bool has_been_idle(const tonn_page_table *table, tonn_page_run group, uint32_t idle_by)
{
    for (uint64_t page = group.first; idle_by != UINT32_MAX && page < group.end; page++)
        if (!table->idle_since[page] || table->idle_since[page] > idle_by)
            return false;
    return true;
}

tonn_page_run tonn_pages_last_idle(tonn_page_table *table, tonn_page_run within, uint32_t idle_by,
                                   uint64_t most)
{
    within = below_top(table, within);
    tonn_page_run found = {0};
    for (tonn_page_run rest = within; found.end - found.first < most;) {
        uint64_t end = tonn_pages_mapped_end(table, rest);
        if (end == rest.first || (found.end && end != found.first))
            break;
        tonn_page_run group = tonn_pages_group_of(table, end - 1);
        if (group.first < within.first ||
            (found.end && has_bit(table->grouped, end - 1) != has_bit(table->grouped, end)))
            break;
        if (group.end <= within.end && has_been_idle(table, group, idle_by))
            found = (tonn_page_run){group.first, found.end ? found.end : group.end};
        else if (found.end)
            break;
        rest.end = group.first;
    }
    return found;
}
