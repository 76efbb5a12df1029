/* The page table, against a model that keeps each page's state plainly. */
#include <criterion/criterion.h>

#include "pool/tables/page_table.h"
#include "stress/random.h"
#include "util/numbers.h"

enum {
    GROUP = 4,
    SECOND_ZONE = 200, /* its first page; in the middle of a word of bits */
    PAGES = 320,
    STEPS = 20000
};

typedef struct page {
    bool is_mapped;
    bool is_grouped;
    bool was_used; /* since the last tick */
    uint32_t idle_since;
} page;

static tonn_page_table *table;
static page model[PAGES];
static rng draw;
static uint32_t tick;

static void start(void)
{
    table = tonn_page_table_create(PAGES);
    cr_assert(table);
    table->group_count = GROUP;
    table->zones[3] = (tonn_page_zone){.pages = {0, SECOND_ZONE}};
    table->zones[1] = (tonn_page_zone){.pages = {SECOND_ZONE, PAGES}, .top = SECOND_ZONE};
}

static void end(void)
{
    tonn_page_table_destroy(table);
}

TestSuite(page_table, .init = start, .fini = end);

/* Not empty, and within a zone. */
static tonn_page_run any_run(void)
{
    uint64_t first = random_below(&draw, PAGES);
    return (tonn_page_run){
        first, first + random_size(&draw, (first < SECOND_ZONE ? SECOND_ZONE : PAGES) - first)};
}

static uint64_t next_in_model(tonn_page_run run, bool is_mapped)
{
    while (run.first < run.end && model[run.first].is_mapped != is_mapped)
        run.first++;
    return run.first;
}

static tonn_page_run group_in_model(uint64_t index)
{
    uint64_t first = model[index].is_grouped ? index / GROUP * GROUP : index;
    return (tonn_page_run){first, first + (model[index].is_grouped ? GROUP : 1)};
}

static void map_some(void)
{
    tonn_page_run run = any_run();
    run.first = next_in_model(run, false);
    run.end = next_in_model(run, true);
    if (run.first == run.end)
        return;
    tonn_page_run grouped = {tonn_round_up(run.first, GROUP), tonn_round_down(run.end, GROUP)};
    if (grouped.first >= grouped.end || random_percent(&draw, 40))
        grouped = (tonn_page_run){0};
    tonn_pages_set_mapped(table, run);
    tonn_pages_set_grouped(table, grouped, true);
    for (uint64_t i = run.first; i < run.end; i++)
        model[i] = (page){.is_mapped = true, .is_grouped = i >= grouped.first && i < grouped.end};
}

/* Not pages that were used since the last tick: the mark of that use goes with them. */
static void unmap_some(void)
{
    tonn_page_run run = any_run();
    run.first = next_in_model(run, true);
    run.end = next_in_model(run, false);
    if (run.first == run.end)
        return;
    run = (tonn_page_run){group_in_model(run.first).first, group_in_model(run.end - 1).end};
    for (uint64_t i = run.first; i < run.end; i++)
        if (model[i].was_used)
            return;
    tonn_pages_set_unmapped(table, run);
    tonn_pages_set_grouped(table, run, false);
    for (uint64_t i = run.first; i < run.end; i++)
        model[i] = (page){0};
}

/* The fast path may miss mapped pages, but must never find one that is not. */
static void use_some(void)
{
    tonn_page_run run = any_run();
    tonn_page_marks marks = {.items = table->marks, .shift = 1};
    bool is_mapped = next_in_model(run, false) == run.end;
    bool is_used =
        tonn_page_marks_try_use(&marks, 2 * run.first + 1, 2 * (run.end - run.first) - 1) ||
        tonn_pages_try_use(table, run);
    cr_assert(is_used == is_mapped);
    for (uint64_t i = run.first; is_used && i < run.end; i++)
        model[i].was_used = true;
}

static void pass_a_tick(void)
{
    tick++;
    tonn_pages_start_tick(table);
    for (page *p = model; p < model + PAGES; p++) {
        p->idle_since = p->was_used ? 0 : p->idle_since;
        p->was_used = false;
    }
    tonn_page_run run = any_run();
    uint32_t least_age = (uint32_t)random_below(&draw, 4);
    uint64_t aged = 0;
    for (page *p = model + run.first; p < model + run.end; p++) {
        p->idle_since = p->idle_since || !p->is_mapped ? p->idle_since : tick;
        aged += p->is_mapped && tick - p->idle_since >= least_age;
    }
    cr_assert(tonn_pages_mark_idle(table, run, tick, least_age) == aged);
}

static void after_each_change(uint64_t seed, void (*check)(tonn_page_run run))
{
    static void (*const changes[])(void) = {map_some, unmap_some, unmap_some, use_some,
                                            pass_a_tick};
    draw.state = seed;
    for (int step = 0; step < STEPS; step++) {
        changes[random_below(&draw, sizeof changes / sizeof *changes)]();
        check(any_run());
    }
}

static void check_searches(tonn_page_run run)
{
    uint64_t missing = 0, mapped_end = run.first, in_zone = 0;
    for (uint64_t i = run.first; i < run.end; i++) {
        missing += !model[i].is_mapped;
        mapped_end = model[i].is_mapped ? i + 1 : mapped_end;
    }
    const tonn_page_zone *zone = tonn_page_zone_of(table, run.first);
    for (uint64_t i = 0; i < PAGES; i++)
        in_zone += model[i].is_mapped && (i < SECOND_ZONE) == (run.first < SECOND_ZONE);
    tonn_page_run group = tonn_pages_group_of(table, run.first);
    tonn_page_run expected = group_in_model(run.first);
    cr_assert(tonn_pages_next(table, run, true) == next_in_model(run, true) &&
                  tonn_pages_next(table, run, false) == next_in_model(run, false) &&
                  tonn_pages_count_missing(table, run) == missing &&
                  tonn_pages_mapped_end(table, run) == mapped_end &&
                  zone->mapped_count == in_zone && group.first == expected.first &&
                  group.end == expected.end,
              "pages %d up to %d", (int)run.first, (int)run.end);
}

Test(page_table, searches_and_counts_agree_with_a_look_at_every_page)
{
    after_each_change(1, check_searches);
}

static bool can_go(uint64_t index, tonn_page_run within, uint32_t idle_by)
{
    tonn_page_run group = group_in_model(index);
    bool can = model[index].is_mapped && group.first >= within.first && group.end <= within.end;
    for (uint64_t i = group.first; can && idle_by != UINT32_MAX && i < group.end; i++)
        can = model[i].idle_since && model[i].idle_since <= idle_by;
    return can;
}

static void check_last_idle(tonn_page_run within)
{
    uint32_t idle_by = random_percent(&draw, 30) ? UINT32_MAX : tick;
    idle_by -= idle_by == tick ? (uint32_t)random_below(&draw, tonn_min(tick, 8)) : 0;
    uint64_t most = random_size(&draw, 40), end = within.end;
    while (end > within.first && !can_go(end - 1, within, idle_by))
        end--;
    uint64_t first = end;
    while (first > within.first && end - first < most && can_go(first - 1, within, idle_by) &&
           model[first - 1].is_grouped == model[end - 1].is_grouped)
        first = group_in_model(first - 1).first;
    tonn_page_run found = tonn_pages_last_idle(table, within, idle_by, most);
    cr_assert(first == end ? found.first == found.end : found.first == first && found.end == end,
              "%d up to %d, not %d up to %d", (int)found.first, (int)found.end, (int)first,
              (int)end);
}

Test(page_table, last_idle_run_is_whole_groups_or_single_pages_that_have_lain_long_enough)
{
    after_each_change(2, check_last_idle);
}
