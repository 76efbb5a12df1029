#include "order/shadow.h"

#include "util/numbers.h"

enum {
    MIN_SWEEP_SPANS = 4096,
    /* A sweep keeps at most this many spans. The next starts when their number has about
     * doubled. */
    KEPT_SPANS = 1 << 17
};

/* Either the reads or the writes that one actor has made in a shadow. */
typedef struct tonn_access_set {
    tonn_actor *actor;
    tonn_span_node *spans;
    uint64_t waived; /* spans up to this tick are ignored */
    uint64_t pruned; /* spans up to this tick have been removed */
    bool writes;
    struct tonn_access_set *next;
} access_set;

static bool find_conflict(const access_set *earlier, uint64_t known, tonn_byte_access touch,
                          tonn_conflict *out)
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

bool tonn_shadow_conflicts(const tonn_shadow *shadow, const tonn_actor *actor,
                           tonn_byte_access touch, tonn_conflict *out)
{
    for (const access_set *each = shadow->sets; each; each = each->next) {
        if (!each->spans || !(each->writes || touch.writes))
            continue;
        uint64_t known = tonn_max(tonn_actor_knows(actor, each->actor), each->waived);
        if (each->spans->latest_tick > known && find_conflict(each, known, touch, out))
            return true;
    }
    return false;
}

bool tonn_shadow_may_precede(const tonn_shadow *shadow, const tonn_actor *actor)
{
    for (const access_set *each = shadow->sets; each; each = each->next)
        if (each->spans && each->spans->latest_tick > each->actor->seen &&
            tonn_actor_knows(actor, each->actor) > each->actor->seen)
            return true;
    return false;
}

tonn_clock tonn_shadow_mark(tonn_history *history, const tonn_shadow *shadow,
                            tonn_clock_entry first)
{
    size_t most = 1;
    for (const access_set *each = shadow->sets; each; each = each->next)
        most++;
    tonn_clock mark = {malloc(most * sizeof *mark.entries), 0};
    if (!mark.entries) {
        tonn_order_forget(&history->order);
        return mark;
    }
    if (first.actor)
        mark.entries[mark.count++] = first;
    for (const access_set *each = shadow->sets; each; each = each->next)
        if (each->spans)
            mark.entries[mark.count++] = (tonn_clock_entry){each->actor, each->spans->latest_tick};
    return mark;
}

static void remove_set(tonn_history *history, access_set **link)
{
    access_set *ended = *link;
    *link = ended->next;
    tonn_spans_drop(&ended->spans, &history->spans, UINT64_MAX);
    free(ended);
}

static uint64_t expired_tick(const access_set *each)
{
    return tonn_max(each->waived, each->actor->seen);
}

/* Removes expired sets at `link`, and returns the first one that can still conflict, or NULL. */
static access_set *next_live(tonn_history *history, access_set **link)
{
    while (*link && (!(*link)->spans || (*link)->spans->latest_tick <= expired_tick(*link)))
        remove_set(history, link);
    return *link;
}

void tonn_shadow_erase(tonn_history *history, tonn_shadow *shadow, uint64_t start, uint64_t end)
{
    for (access_set **link = &shadow->sets, *each; (each = next_live(history, link));
         link = &each->next)
        tonn_spans_put(&each->spans, &history->spans, start, end, NULL);
}

void tonn_shadow_drop_before(tonn_history *history, tonn_shadow *shadow, const tonn_actor *actor)
{
    for (access_set **link = &shadow->sets, *each; (each = next_live(history, link));
         link = &each->next)
        each->waived = tonn_max(each->waived, tonn_actor_knows(actor, each->actor));
}

/* Drops the spans that the host has seen finish, and those up to `tick`. */
static void prune(tonn_history *history, tonn_shadow *shadow, uint64_t tick)
{
    for (access_set **link = &shadow->sets, *each; (each = *link);) {
        uint64_t last = tonn_max(tick, expired_tick(each));
        if (last > each->pruned)
            tonn_spans_drop(&each->spans, &history->spans, each->pruned = last);
        if (each->spans)
            link = &each->next;
        else
            remove_set(history, link);
    }
    if (shadow->sets || !shadow->link)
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

/* Returns the tick up to which spans must be dropped to leave at most KEPT_SPANS. It sorts the
 * ticks because they are not evenly spread: an operation can have any number of spans, and has none
 * left once a later one has covered the same range. */
static uint64_t last_forgotten_tick(const tonn_history *history)
{
    uint64_t *ticks = malloc(history->spans.count * sizeof *ticks), *end = ticks;
    if (!ticks)
        return history->order.now;
    for (const tonn_shadow *shadow = history->shadows; shadow; shadow = shadow->next)
        for (const access_set *each = shadow->sets; each; each = each->next)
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

static access_set *find_or_add_set(tonn_history *history, tonn_shadow *shadow, tonn_actor *actor,
                                   bool writes)
{
    for (access_set **link = &shadow->sets, *each; (each = next_live(history, link));
         link = &each->next)
        if (each->actor == actor && each->writes == writes)
            return each;
    access_set *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (access_set){.actor = actor, .writes = writes, .next = shadow->sets};
    shadow->sets = made;
    if (!shadow->link) {
        shadow->link = &history->shadows;
        if ((shadow->next = history->shadows))
            shadow->next->link = &shadow->next;
        history->shadows = shadow;
    }
    return made;
}

void tonn_shadow_add(tonn_history *history, tonn_shadow *shadow, tonn_actor *actor,
                     tonn_byte_access touch, tonn_access_record *record)
{
    if (history->spans.count > 2 * history->swept_count + MIN_SWEEP_SPANS)
        sweep(history);
    access_set *own = record ? find_or_add_set(history, shadow, actor, touch.writes) : NULL;
    uint64_t row_count = own ? tonn_min(touch.row_count, KEPT_SPANS) : 0;
    history->order.has_forgotten |= row_count < touch.row_count;
    for (uint64_t row = 0, start = touch.start; row < row_count; row++, start += touch.pitch)
        tonn_spans_put(&own->spans, &history->spans, start, start + touch.row_bytes, record);
}
