#include "order/shadow.h"

#include "util/numbers.h"

enum {
    LEAST_SWEEP_SPANS = 4096,
    /* At most so many outlive a sweep, and twice as many start one. */
    KEPT_SPANS = 1 << 17
};

/* One actor's reads, or its writes. */
typedef struct tonn_trail {
    tonn_actor *actor;
    tonn_span_node *spans;
    uint64_t waived; /* spans up to this tick no longer count */
    uint64_t pruned; /* and up to this one, none is left */
    bool writes;
    struct tonn_trail *next;
} trail;

static bool meets(const trail *earlier, uint64_t known, tonn_touch touch, tonn_conflict *out)
{
    for (uint64_t row = 0, start = touch.start; row < touch.row_count;
         row++, start += touch.pitch) {
        uint64_t end = start + touch.row_bytes;
        const tonn_span_node *span = tonn_spans_find(earlier->spans, start, end, known);
        if (span) {
            *out = (tonn_conflict){earlier->actor, span->record, tonn_max(start, span->start),
                                   tonn_min(end, span->end), earlier->writes};
            return true;
        }
    }
    return false;
}

bool tonn_shadow_conflicts(const tonn_shadow *shadow, const tonn_actor *actor, tonn_touch touch,
                           tonn_conflict *out)
{
    for (const trail *each = shadow->trails; each; each = each->next) {
        if (!each->spans || !(each->writes || touch.writes))
            continue;
        uint64_t known = tonn_max(tonn_actor_knows(actor, each->actor), each->waived);
        if (each->spans->latest_tick > known && meets(each, known, touch, out))
            return true;
    }
    return false;
}

static void end_trail(tonn_history *history, trail **link)
{
    trail *ended = *link;
    *link = ended->next;
    tonn_spans_drop(&ended->spans, &history->spans, UINT64_MAX);
    free(ended);
}

static uint64_t spent_tick(const trail *each)
{
    return tonn_max(each->waived, each->actor->seen);
}

/* The first trail from `link` on that still counts; those before it are ended. */
static trail *next_live(tonn_history *history, trail **link)
{
    while (*link && (!(*link)->spans || (*link)->spans->latest_tick <= spent_tick(*link)))
        end_trail(history, link);
    return *link;
}

void tonn_shadow_erase(tonn_history *history, tonn_shadow *shadow, uint64_t start, uint64_t end)
{
    for (trail **link = &shadow->trails, *each; (each = next_live(history, link));
         link = &each->next)
        tonn_spans_put(&each->spans, &history->spans, start, end, NULL);
}

void tonn_shadow_waive(tonn_history *history, tonn_shadow *shadow, const tonn_actor *actor)
{
    for (trail **link = &shadow->trails, *each; (each = next_live(history, link));
         link = &each->next)
        each->waived = tonn_max(each->waived, tonn_actor_knows(actor, each->actor));
}

/* Drops the spans that the host has seen finish, and those up to `tick`. */
static void prune(tonn_history *history, tonn_shadow *shadow, uint64_t tick)
{
    for (trail **link = &shadow->trails, *each; (each = *link);) {
        uint64_t last = tonn_max(tick, spent_tick(each));
        if (last > each->pruned)
            tonn_spans_drop(&each->spans, &history->spans, each->pruned = last);
        if (each->spans)
            link = &each->next;
        else
            end_trail(history, link);
    }
    if (shadow->trails || !shadow->link)
        return;
    *shadow->link = shadow->next;
    if (shadow->next)
        shadow->next->link = shadow->link;
    *shadow = (tonn_shadow){0};
}

void tonn_shadow_clear(tonn_history *history, tonn_shadow *shadow)
{
    prune(history, shadow, UINT64_MAX);
}

static void prune_all(tonn_history *history, uint64_t tick)
{
    for (tonn_shadow *shadow = history->shadows, *next; shadow; shadow = next) {
        next = shadow->next;
        prune(history, shadow, tick);
    }
}

static int later_first(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a < b) - (a > b);
}

/* That of the latest span past those that are kept. By rank, since an operation may have any number
 * of spans, and those that repeat a range leave none. */
static uint64_t last_forgotten_tick(const tonn_history *history)
{
    uint64_t *ticks = malloc(history->spans.count * sizeof *ticks), *end = ticks;
    if (!ticks)
        return history->order.now;
    for (const tonn_shadow *shadow = history->shadows; shadow; shadow = shadow->next)
        for (const trail *each = shadow->trails; each; each = each->next)
            end = tonn_spans_list_ticks(each->spans, end);
    qsort(ticks, history->spans.count, sizeof *ticks, later_first);
    uint64_t tick = ticks[KEPT_SPANS];
    free(ticks);
    return tick;
}

static void sweep(tonn_history *history)
{
    prune_all(history, 0);
    if (history->spans.count > KEPT_SPANS) {
        prune_all(history, last_forgotten_tick(history));
        history->order.has_forgotten = true;
    }
    history->swept_count = history->spans.count;
}

static trail *trail_of(tonn_history *history, tonn_shadow *shadow, tonn_actor *actor, bool writes)
{
    for (trail **link = &shadow->trails, *each; (each = next_live(history, link));
         link = &each->next)
        if (each->actor == actor && each->writes == writes)
            return each;
    trail *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (trail){.actor = actor, .writes = writes, .next = shadow->trails};
    shadow->trails = made;
    if (!shadow->link) {
        shadow->link = &history->shadows;
        if ((shadow->next = history->shadows))
            shadow->next->link = &shadow->next;
        history->shadows = shadow;
    }
    return made;
}

void tonn_shadow_add(tonn_history *history, tonn_shadow *shadow, tonn_actor *actor,
                     tonn_touch touch, tonn_access_record *record)
{
    if (history->spans.count > 2 * history->swept_count + LEAST_SWEEP_SPANS)
        sweep(history);
    trail *own = record ? trail_of(history, shadow, actor, touch.writes) : NULL;
    uint64_t row_count = own ? tonn_min(touch.row_count, KEPT_SPANS) : 0;
    history->order.has_forgotten |= row_count < touch.row_count;
    for (uint64_t row = 0, start = touch.start; row < row_count; row++, start += touch.pitch)
        tonn_spans_put(&own->spans, &history->spans, start, start + touch.row_bytes, record);
}
