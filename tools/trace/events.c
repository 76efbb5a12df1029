/* Packs events into records, and unpacks the parts that event_next does not. */
#include "events.h"

#include <string.h>

typedef union packed_extras {
    struct {
        uint32_t alignment_bytes;
        uint8_t label_words;
        uint8_t budget_words;
        bool is_dedicated : 1;
        bool is_managed : 1;
        bool is_shareable : 1;
        bool has_arena : 1;
        bool has_max : 1;
    };
    uint64_t word;
} packed_extras;

/* Counts the terminator too. The reader's limit on a text keeps the result below 256. */
static uint8_t words_of(const char *text)
{
    return text ? (uint8_t)(strlen(text) / sizeof(uint64_t) + 1) : 0;
}

static packed_extras pack_extras(const trace_extras *extras, uint32_t arena)
{
    packed_extras packed = {.word = 0};
    packed.has_arena = arena != 0;
    if (!extras)
        return packed;
    packed.alignment_bytes = extras->alignment_bytes;
    packed.label_words = words_of(extras->label);
    packed.budget_words = words_of(extras->budget);
    packed.is_dedicated = extras->is_dedicated;
    packed.is_managed = extras->is_managed;
    packed.is_shareable = extras->is_shareable;
    packed.has_max = extras->max_bytes != 0;
    return packed;
}

static uint64_t *put_text(uint64_t *at, const char *text, size_t word_count)
{
    if (text)
        strncpy((char *)at, text, word_count * sizeof *at);
    return at + word_count;
}

bool event_list_add(event_list *list, const trace_event *event)
{
    uint64_t line_step = event->line - list->last_line;
    event_head head = {{.kind = event->kind & 0x1FU,
                        .has_id = event->kind == TRACE_ALLOCATE && event->id != list->next_id,
                        .has_line = line_step > UINT8_MAX,
                        .has_extras = event->extras || event->arena,
                        .line_step = (uint8_t)line_step,
                        .target = event->target,
                        .slot = event->slot}};
    packed_extras extras = pack_extras(event->extras, event->arena);
    int word_count = 1 + (event->kind != TRACE_FREE) + head.has_id + head.has_line +
                     head.has_extras + extras.has_arena + extras.has_max + extras.label_words +
                     extras.budget_words;
    uint64_t *at = spool_append(&list->records, (size_t)word_count);
    if (!at)
        return false;
    *at++ = head.word;
    if (event->kind != TRACE_FREE)
        *at++ = event->bytes;
    if (head.has_id)
        *at++ = event->id;
    if (head.has_line)
        *at++ = event->line;
    if (head.has_extras)
        *at++ = extras.word;
    if (extras.has_arena)
        *at++ = event->arena;
    if (event->extras) {
        if (extras.has_max)
            *at++ = event->extras->max_bytes;
        at = put_text(at, event->extras->label, extras.label_words);
        put_text(at, event->extras->budget, extras.budget_words);
    }
    list->count++;
    list->last_line = event->line;
    list->next_id = event->kind == TRACE_ALLOCATE ? event->id + 1 : list->next_id;
    return true;
}

const uint64_t *event_unpack_rest(event_cursor *cursor, event_head head, const uint64_t *at)
{
    trace_event *event = &cursor->event;
    if (head.has_id)
        event->id = *at++;
    if (head.has_line)
        event->line = *at++;
    if (!head.has_extras)
        return at;
    packed_extras packed = {.word = *at++};
    event->arena = packed.has_arena ? (uint32_t)*at++ : 0;
    uint64_t max_bytes = packed.has_max ? *at++ : 0;
    const uint64_t *budget = at + packed.label_words;
    cursor->extras = (trace_extras){.label = packed.label_words ? (const char *)at : NULL,
                                    .budget = packed.budget_words ? (const char *)budget : NULL,
                                    .max_bytes = max_bytes,
                                    .alignment_bytes = packed.alignment_bytes,
                                    .is_dedicated = packed.is_dedicated,
                                    .is_managed = packed.is_managed,
                                    .is_shareable = packed.is_shareable};
    event->extras = &cursor->extras;
    return budget + packed.budget_words;
}
