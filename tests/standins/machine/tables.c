/* Handle tables and ordered lists of address ranges. */
#include "standins/machine/tables.h"

#include <stdlib.h>
#include <string.h>

#include "standins/machine/calls.h"

enum {
    HANDLE_STEP = 64
};

void *new_zeroed(size_t bytes)
{
    return memset(resized(NULL, bytes), 0, bytes);
}

void *resized(void *memory, size_t bytes)
{
    memory = realloc(memory, bytes);
    if (!memory)
        misuse("the host has no room for %zu bytes", bytes);
    return memory;
}

void *table_handle(const table *t, size_t slot)
{
    return (void *)(t->tag + slot * HANDLE_STEP);
}

void *table_add(table *t, void *object)
{
    size_t slot = t->vacancy_count ? t->vacancies[--t->vacancy_count] : t->slot_count++;
    /* The arrays double whenever a new slot's number is a power of two. */
    if (slot + 1 == t->slot_count && (slot & (slot - 1)) == 0) {
        t->objects = resized(t->objects, (2 * slot + 1) * sizeof *t->objects);
        t->vacancies = resized(t->vacancies, (2 * slot + 1) * sizeof *t->vacancies);
    }
    t->objects[slot] = object;
    return table_handle(t, slot);
}

static size_t slot_of(const table *t, const void *handle)
{
    return ((uintptr_t)handle - t->tag) / HANDLE_STEP;
}

void *table_find(const table *t, const void *handle)
{
    size_t slot = slot_of(t, handle);
    return slot < t->slot_count && table_handle(t, slot) == handle ? t->objects[slot] : NULL;
}

void *table_get(const table *t, const void *handle)
{
    void *object = table_find(t, handle);
    if (!object)
        misuse("%p is no live %s", handle, t->noun);
    return object;
}

void *table_take(table *t, const void *handle)
{
    void *object = table_get(t, handle);
    t->objects[slot_of(t, handle)] = NULL;
    t->vacancies[t->vacancy_count++] = slot_of(t, handle);
    return object;
}

size_t table_count(const table *t)
{
    return t->slot_count - t->vacancy_count;
}

void table_clear(table *t)
{
    free(t->objects);
    free(t->vacancies);
    *t = (table){.tag = t->tag, .noun = t->noun};
}

/* The index of the first span that ends after `address`. */
static size_t first_after(const span_list *list, uintptr_t address)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->spans[middle]->start + list->spans[middle]->bytes > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void spans_add(span_list *list, span *s)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->spans = resized(list->spans, list->capacity * sizeof(span *));
    }
    size_t at = first_after(list, s->start);
    memmove(&list->spans[at + 1], &list->spans[at], (list->count++ - at) * sizeof(span *));
    list->spans[at] = s;
}

void spans_remove(span_list *list, const span *s)
{
    size_t at = first_after(list, s->start);
    memmove(&list->spans[at], &list->spans[at + 1], (--list->count - at) * sizeof(span *));
}

void *spans_find(const span_list *list, uintptr_t start, size_t bytes)
{
    size_t at = first_after(list, start);
    if (at == list->count)
        return NULL;
    span *s = list->spans[at];
    return s->start <= start || s->start - start < bytes ? s : NULL;
}

void spans_clear(span_list *list)
{
    free(list->spans);
    *list = (span_list){0};
}
