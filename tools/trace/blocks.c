/* Follows the live blocks by id, and checks that each id is allocated once. A freed id is
 * forgotten: where ids rise, as a recording's do, none can come twice. Otherwise, and to explain an
 * error, the events so far are read again. */
#include <inttypes.h>
#include <stdlib.h>

#include "reader.h"
#include "util/numbers.h"

#define NO_SLOT ID_MAP_NEW

enum {
    /* Ids that do not rise are checked a part at a time. With more parts than this, the time would
     * grow as the square of the trace, so the parts grow instead. */
    IDS_PER_PART = 400000,
    MAX_PARTS = 32
};

static bool close_cursor(reader *in, event_cursor *cursor)
{
    spool_cursor_close(&cursor->records);
    return !cursor->records.error || REFUSE(in, "%s", cursor->records.error);
}

/* The last line before this one that allocates or frees the id, or 0. */
static bool find_last_use(reader *in, uint64_t id, uint64_t *line)
{
    event_cursor cursor = event_cursor_open(&in->result.events);
    uint32_t slot = NO_SLOT;
    *line = 0;
    for (const trace_event *event;
         (event = event_next(&cursor)) && event->line < in->line_number;) {
        bool allocates = event->kind == TRACE_ALLOCATE && event->id == id;
        if (allocates || (event->kind == TRACE_FREE && event->slot == slot)) {
            *line = event->line;
            slot = allocates ? event->slot : NO_SLOT;
        }
    }
    return close_cursor(in, &cursor);
}

static bool check_unused(reader *in, uint64_t id)
{
    uint64_t line;
    return find_last_use(in, id, &line) &&
           (!line ||
            REFUSE(in, "id %" PRIu64 " was used on line %" PRIu64 "; each is allocated once", id,
                   line));
}

static bool take_slot(reader *in, uint32_t *out)
{
    block_table *table = &in->blocks;
    size_t *count = &in->result.slot_count;
    if (table->ids.count <= *count) { /* that count includes the new id */
        *out = table->first_free_slot;
        table->first_free_slot = table->slots[*out].next_free_slot;
        return true;
    }
    if (*count == NO_SLOT)
        return REFUSE(in, "the live blocks pass the limit of %" PRIu32, NO_SLOT);
    trace_block *slots = tonn_array_grow(table->slots, *count, &table->capacity, sizeof *slots);
    if (!slots)
        return REFUSE_MEMORY(in);
    table->slots = slots;
    *out = (uint32_t)(*count)++;
    return true;
}

static bool fill_slot(reader *in, uint32_t *slot, trace_event *event)
{
    if (!take_slot(in, slot))
        return false;
    event->slot = *slot;
    in->blocks.slots[*slot] = (trace_block){.line = event->line,
                                            .bytes = event->bytes,
                                            .slot = *slot,
                                            .arena = event->arena,
                                            .stream = event->target,
                                            .can_grow = in->extras.max_bytes != 0};
    in->result.block_count++;
    return true;
}

bool blocks_add(reader *in, uint64_t key, trace_event *event)
{
    uint32_t *slot = id_map_place(&in->blocks.ids, key);
    return slot ? fill_slot(in, slot, event) : REFUSE_MEMORY(in);
}

bool blocks_take(reader *in, uint64_t key, trace_block *out)
{
    block_table *table = &in->blocks;
    uint32_t slot = id_map_remove(&table->ids, key);
    if (slot == NO_SLOT)
        return false;
    *out = table->slots[slot];
    table->slots[slot] = (trace_block){.next_free_slot = table->first_free_slot};
    table->first_free_slot = slot;
    return true;
}

bool blocks_allocate(reader *in, trace_event *event)
{
    block_table *table = &in->blocks;
    uint32_t *slot = id_map_place(&table->ids, event->id);
    if (!slot)
        return REFUSE_MEMORY(in);
    bool rises = !in->result.block_count || event->id > table->highest_id;
    /* The first id that does not rise is checked now, and any others by blocks_check_ids. */
    if ((*slot != NO_SLOT || (!rises && !table->is_unordered)) && !check_unused(in, event->id))
        return false;
    table->is_unordered |= !rises;
    table->highest_id = rises ? event->id : table->highest_id;
    return fill_slot(in, slot, event);
}

static bool refuse_missing(reader *in, uint64_t id, const char *verb)
{
    uint64_t line;
    return find_last_use(in, id, &line) &&
           (line ? REFUSE(in, "id %" PRIu64 " was already freed on line %" PRIu64, id, line)
                 : REFUSE(in, "id %" PRIu64 " is %s, but no earlier line allocates it", id, verb));
}

bool blocks_free(reader *in, uint64_t id, trace_block *out)
{
    return blocks_take(in, id, out) || refuse_missing(in, id, "freed");
}

bool blocks_find(reader *in, uint64_t id, trace_event *event, trace_block **out)
{
    if ((event->slot = id_map_find(&in->blocks.ids, id)) == NO_SLOT)
        return refuse_missing(in, id, "resized");
    *out = &in->blocks.slots[event->slot];
    return true;
}

/* Finds the first repeated id in this part, and stores it in `first` if it is on an earlier line.
 */
static bool find_repeat(reader *in, uint64_t part, uint64_t part_count, trace_event *first)
{
    event_cursor cursor = event_cursor_open(&in->result.events);
    id_map seen = {0};
    bool has_memory = true;
    for (const trace_event *event;
         has_memory && (event = event_next(&cursor)) && event->line < first->line;) {
        if (event->kind != TRACE_ALLOCATE ||
            (id_map_hash(event->id) >> 32) * part_count >> 32 != part)
            continue;
        size_t count_before = seen.count;
        has_memory = id_map_place(&seen, event->id) != NULL;
        if (has_memory && seen.count == count_before)
            *first = *event;
    }
    id_map_free(&seen);
    return close_cursor(in, &cursor) && (has_memory || REFUSE_MEMORY(in));
}

bool blocks_check_ids(reader *in)
{
    uint64_t part_count = in->blocks.is_unordered ? in->result.block_count / IDS_PER_PART + 1 : 0;
    part_count = tonn_min(part_count, MAX_PARTS);
    trace_event first = {.line = UINT64_MAX};
    for (uint64_t part = 0; part < part_count; part++)
        if (!find_repeat(in, part, part_count, &first))
            return false;
    if (first.line == UINT64_MAX)
        return true;
    in->line_number = first.line;
    return check_unused(in, first.id);
}

static int by_line(const void *left, const void *right)
{
    const trace_block *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

void blocks_finish(reader *in)
{
    trace *result = &in->result;
    id_map_free(&in->blocks.ids);
    result->leftovers = in->blocks.slots;
    for (size_t slot = 0; slot < result->slot_count; slot++)
        if (result->leftovers[slot].line)
            result->leftovers[result->leftover_count++] = result->leftovers[slot];
    if (result->leftover_count)
        qsort(result->leftovers, result->leftover_count, sizeof *result->leftovers, by_line);
}
