/* Which pages of a pool's address range are mapped, and when each was last used. Pure logic, in
 * page numbers: no driver, no lock. */
#ifndef TONN_POOL_TABLES_PAGE_TABLE_H
#define TONN_POOL_TABLES_PAGE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <tonnage/backend.h>

#include "util/compiler.h"

/* What the fast path reads and writes for the page in which a block starts. */
typedef struct tonn_page_mark {
    uint32_t mapped_until; /* the pages from this one up to there are mapped; more may be */
    uint32_t used_until;   /* allocations since the last tick reached up to there */
} tonn_page_mark;

/* A pool of slabs has one mark, which covers every offset. */
typedef struct tonn_page_marks {
    tonn_page_mark *items;
    unsigned shift;
    tonn_page_mark only;
} tonn_page_marks;

static inline void tonn_page_marks_init(tonn_page_marks *marks)
{
    *marks = (tonn_page_marks){.items = &marks->only, .shift = 63, .only = {1, 1}};
}

/* Records a use of those bytes. False if they are not known to be mapped. */
TONN_INLINE bool tonn_page_marks_try_use(tonn_page_marks *marks, uint64_t offset, uint64_t size)
{
    tonn_page_mark *mark = &marks->items[offset >> marks->shift];
    uint32_t last = (uint32_t)((offset + size - 1) >> marks->shift);
    if (last >= mark->mapped_until)
        return false;
    if (TONN_UNLIKELY(last >= mark->used_until))
        mark->used_until = last + 1;
    return true;
}

/* The pages from `first` up to `end`. */
typedef struct tonn_page_run {
    uint64_t first;
    uint64_t end;
} tonn_page_run;

/* A size class's part of the range. */
typedef struct tonn_page_zone {
    tonn_page_run pages; /* none, if the pool does not use the class */
    uint64_t top;        /* no later page has been mapped */
    uint64_t mapped_count;
} tonn_page_zone;

enum {
    TONN_MOST_ZONES = 4
};
#define TONN_MOST_PAGES ((uint64_t)1 << 31)

typedef struct tonn_page_table {
    tonn_driver_memory range;
    uint64_t count;
    uint64_t group_count; /* the pages of a group, which starts at a multiple of that */
    uint64_t most_ahead;  /* pages to map beyond a request; it falls when the driver refuses */
    tonn_page_zone zones[TONN_MOST_ZONES];
    struct tonn_page_move *moves; /* those in progress */
    tonn_page_mark *marks;
    uint64_t *handles;
    uint32_t *idle_since; /* a tick; 0 if it was in use at the last */
    uint64_t *mapped;     /* a bit for each page */
    uint64_t *grouped;
} tonn_page_table;

/* NULL if memory ran out. */
tonn_page_table *tonn_page_table_create(uint64_t count);
void tonn_page_table_destroy(tonn_page_table *table);

tonn_page_zone *tonn_page_zone_of(tonn_page_table *table, uint64_t page);

/* The first page of `within` that is mapped, or that is not; its end if there is none. */
uint64_t tonn_pages_next(const tonn_page_table *table, tonn_page_run within, bool is_mapped);
/* The end of the last mapped page of `within`; its first page if there is none. */
uint64_t tonn_pages_mapped_end(const tonn_page_table *table, tonn_page_run within);
uint64_t tonn_pages_count_missing(const tonn_page_table *table, tonn_page_run within);

/* The pages that can be unmapped only together with this mapped one. */
tonn_page_run tonn_pages_group_of(const tonn_page_table *table, uint64_t page);
void tonn_pages_set_grouped(tonn_page_table *table, tonn_page_run run, bool is_grouped);

void tonn_pages_set_mapped(tonn_page_table *table, tonn_page_run run);
void tonn_pages_set_unmapped(tonn_page_table *table, tonn_page_run run);

/* As tonn_page_marks_try_use, but it is false only if some page is really not mapped. */
bool tonn_pages_try_use(tonn_page_table *table, tonn_page_run run);

/* Each tick calls the first, which resets the idle time of the pages that were used, and then the
 * second for each free run. That returns how many of its pages have been idle for `least_age`
 * ticks. */
void tonn_pages_start_tick(tonn_page_table *table);
uint64_t tonn_pages_mark_idle(tonn_page_table *table, tonn_page_run run, uint32_t tick,
                              uint32_t least_age);

/* The last run in `within` that has been idle since the tick `idle_by`, or any mapped run for
 * UINT32_MAX. It has about `most` pages at most, and is all groups or all single pages. It is empty
 * if there is none. */
tonn_page_run tonn_pages_last_idle(tonn_page_table *table, tonn_page_run within, uint32_t idle_by,
                                   uint64_t most);

#endif
