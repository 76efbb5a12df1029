/* Two containers: a table of handles that detects stale ones, and a sorted list of address
 * ranges. */
#ifndef MACHINE_TABLES_H
#define MACHINE_TABLES_H

#include <stddef.h>
#include <stdint.h>

/* A handle is not an address, and the one removed last is the next one given out. */
typedef struct table {
    uintptr_t tag; /* sets its handles apart from those of other tables */
    const char *noun;
    void **objects; /* NULL where vacant */
    size_t *vacancies;
    size_t slot_count;
    size_t vacancy_count;
} table;

#define TABLE(number, name)                                                                        \
    {                                                                                              \
        .tag = (uintptr_t)(0x7a0 + (number)) << 48, .noun = (name)                                 \
    }

void *table_add(table *t, void *object);
/* NULL unless the handle is live. */
void *table_find(const table *t, const void *handle);
/* These two abort if the handle is not live. */
void *table_get(const table *t, const void *handle);
void *table_take(table *t, const void *handle);
void *table_handle(const table *t, size_t slot);
size_t table_count(const table *t);
void table_clear(table *t);

/* The first member of whatever a span_list holds. */
typedef struct span {
    uintptr_t start;
    size_t bytes;
} span;

typedef struct span_list {
    span **spans;
    size_t count;
    size_t capacity;
} span_list;

void spans_add(span_list *list, span *s);
void spans_remove(span_list *list, const span *s);
/* The first that overlaps the range, or NULL. */
void *spans_find(const span_list *list, uintptr_t start, size_t bytes);
void spans_clear(span_list *list);

/* These abort if the host is out of memory. */
void *new_zeroed(size_t bytes);
void *resized(void *memory, size_t bytes);

#endif
