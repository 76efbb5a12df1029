/* Groups the live blocks by holder, and keeps the largest. */
#include <stdlib.h>
#include <string.h>

#include "report.h"

holder_key holder_key_of(const trace *played, const trace_event *event)
{
    const char *label = event_label(event);
    bool has_any_size = label || event->arena || (event->extras && event->extras->max_bytes);
    return (holder_key){label, event->arena ? played->arenas[event->arena - 1].name : NULL,
                        has_any_size ? 0 : event->bytes};
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool holds(const holder *held, holder_key key)
{
    return held->key.block_bytes == key.block_bytes && is_same_text(held->key.label, key.label) &&
           is_same_text(held->key.arena, key.arena);
}

static uint64_t fnv1a(const char *text)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (; text && *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001B3);
    return hash;
}

static uint32_t add_holder(holder_table *all, holder_key key)
{
    all->items =
        or_exit(tonn_array_grow(all->items, all->count, &all->capacity, sizeof *all->items));
    key.label = key.label ? or_exit(strdup(key.label)) : NULL;
    all->items[all->count] = (holder){.key = key};
    return (uint32_t)all->count++;
}

uint32_t holder_table_add(holder_table *all, holder_key key, uint64_t bytes)
{
    for (uint64_t hash = key.block_bytes + fnv1a(key.label) + id_map_hash(fnv1a(key.arena));;
         hash++) {
        uint32_t *index = or_exit(id_map_place(&all->indexes, hash));
        if (*index == ID_MAP_NEW)
            *index = add_holder(all, key);
        holder *held = &all->items[*index];
        if (holds(held, key)) {
            held->bytes += bytes;
            held->block_count++;
            return *index;
        }
    }
}

void holder_table_free(holder_table *all)
{
    for (size_t i = 0; i < all->count; i++)
        free((void *)all->items[i].key.label);
    free(all->items);
    id_map_free(&all->indexes);
}

uint32_t band_of(const findings *found, holder_key key)
{
    for (uint32_t band = 0; band < BAND_OF_OTHERS && band < found->holder_count; band++)
        if (holds(&found->holders[band], key))
            return band;
    return BAND_OF_OTHERS;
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
