/* Groups the live blocks by holder, and keeps the largest. */
#include <stdlib.h>
#include <string.h>

#include "report.h"

static bool holds(const holder *held, const char *label, uint64_t bytes)
{
    if (label || held->label)
        return label && held->label && strcmp(label, held->label) == 0;
    return held->block_bytes == bytes;
}

static uint64_t fnv1a(const char *text)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001B3);
    return hash;
}

static uint32_t add_holder(holder_table *all, const char *label, uint64_t bytes)
{
    all->items =
        or_exit(tonn_array_grow(all->items, all->count, &all->capacity, sizeof *all->items));
    all->items[all->count] =
        (holder){.label = label ? or_exit(strdup(label)) : NULL, .block_bytes = bytes};
    return (uint32_t)all->count++;
}

const char *holder_table_add(holder_table *all, const char *label, uint64_t bytes)
{
    for (uint64_t hash = label ? fnv1a(label) : bytes;; hash++) {
        uint32_t *index = or_exit(id_map_place(&all->indexes, hash));
        if (*index == ID_MAP_NEW)
            *index = add_holder(all, label, bytes);
        holder *held = &all->items[*index];
        if (holds(held, label, bytes)) {
            held->bytes += bytes;
            held->block_count++;
            return held->label;
        }
    }
}

void holder_table_free(holder_table *all)
{
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i].label);
    free(all->items);
    id_map_free(&all->indexes);
}

uint32_t band_of(const findings *found, const char *label, uint64_t bytes)
{
    uint32_t band = 0;
    while (band < BAND_OF_OTHERS && !holds(&found->holders[band], label, bytes))
        band++;
    return band;
}

/* Inserts it among the largest holders. Of two with equal bytes, the earlier stays ahead. */
static void rank(findings *found, holder candidate)
{
    size_t index = found->holder_count;
    while (index > 0 && found->holders[index - 1].bytes < candidate.bytes)
        index--;
    for (; index < MAX_HOLDERS && candidate.block_count; index++) {
        holder displaced = found->holders[index];
        found->holders[index] = candidate;
        found->holder_count += !displaced.block_count;
        candidate = displaced;
    }
    found->others.bytes += candidate.bytes;
    found->others.block_count += candidate.block_count;
}

void rank_holders(findings *found)
{
    for (size_t i = 0; i < found->all_holders.count; i++)
        rank(found, found->all_holders.items[i]);
}
