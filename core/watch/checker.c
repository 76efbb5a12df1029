#include "watch/checker.h"

#include <stdio.h>
#include <string.h>

#include "ranges/slots.h"
#include "util/numbers.h"
#include "watch/uploads.h"

enum {
    RECALLED_FREES = 256
};

typedef struct buffer {
    tonn_allocation_info allocation; /* its label is `label` */
    uint64_t tick;                   /* of its allocation */
    tonn_site free_site;
    tonn_shadow shadow;
    char label[];
} buffer;

/* The order's lock guards all but the first three. */
struct tonn_checker {
    tonn_log *log;
    uint32_t first_tag;
    size_t device_count;
    tonn_history history;
    tonn_shadow host;      /* by address */
    tonn_shadow host_code; /* one byte, written by all work that may change any host memory */
    tonn_uploads uploads;
    tonn_finding late;
    uint64_t stream_count;
    uint64_t free_count;
    buffer *freed[RECALLED_FREES];
    tonn_slots buffers[]; /* of each device */
};

tonn_checker *tonn_checker_create(tonn_log *log, uint32_t first_tag, size_t device_count)
{
    tonn_checker *checker = calloc(1, sizeof *checker + device_count * sizeof(tonn_slots));
    if (checker) {
        checker->log = log;
        checker->first_tag = first_tag;
        checker->device_count = device_count;
    }
    return checker;
}

void tonn_checker_destroy(tonn_checker *checker)
{
    if (!checker)
        return;
    while (checker->history.shadows)
        tonn_shadow_clear(&checker->history, checker->history.shadows);
    for (size_t i = 0; i < checker->device_count; i++) {
        for (size_t slot = 0; slot < checker->buffers[i].count; slot++)
            free(checker->buffers[i].items[slot]);
        free(checker->buffers[i].items);
    }
    for (size_t i = 0; i < RECALLED_FREES; i++)
        free(checker->freed[i]);
    tonn_uploads_excuse(&checker->uploads, 0, UINT64_MAX);
    tonn_order_destroy(&checker->history.order);
    free(checker);
}

tonn_order *tonn_checker_order(tonn_checker *checker)
{
    return checker ? &checker->history.order : NULL;
}

bool tonn_checker_has_gaps(const tonn_checker *checker)
{
    return tonn_history_has_gaps(&checker->history);
}

static void lock(tonn_checker *checker)
{
    tonn_lock_acquire(&checker->history.order.lock);
}

static void unlock(tonn_checker *checker)
{
    tonn_lock_release(&checker->history.order.lock);
}

tonn_actor *tonn_checker_add_stream(tonn_checker *checker, tonn_actor *same, size_t device_index,
                                    tonn_site site)
{
    lock(checker);
    tonn_actor *actor = same ? same : tonn_actor_create(&checker->history.order);
    if (same)
        same->holds++;
    else if (actor)
        actor->name = (tonn_actor_name){.number = site ? ++checker->stream_count : 0,
                                        .device_index = device_index,
                                        .site = site};
    unlock(checker);
    return actor;
}

void tonn_checker_drop_stream(tonn_checker *checker, tonn_actor *actor)
{
    lock(checker);
    tonn_actor_release(&checker->history.order, actor);
    unlock(checker);
}

static tonn_slots *slots_of(tonn_checker *checker, tonn_buffer handle)
{
    size_t index = (size_t)tonn_id_tag(handle.id) - checker->first_tag;
    return index < checker->device_count ? &checker->buffers[index] : NULL;
}

static buffer *look_up(tonn_checker *checker, tonn_buffer handle)
{
    const tonn_slots *slots = slots_of(checker, handle);
    buffer *found = slots ? tonn_slots_get(slots, tonn_id_ref(handle.id)) : NULL;
    return found && found->allocation.buffer.id == handle.id ? found : NULL;
}

static void forget_host(tonn_checker *checker, uint64_t start, uint64_t bytes)
{
    tonn_shadow_erase(&checker->history, &checker->host, start, start + bytes);
    tonn_uploads_excuse(&checker->uploads, start, start + bytes);
}

static void bury(tonn_checker *checker, buffer *dead)
{
    /* A free in stream order may end host memory that earlier transfers used. */
    if (dead->allocation.host_address)
        forget_host(checker, dead->allocation.host_address, dead->allocation.bytes);
    tonn_shadow_clear(&checker->history, &dead->shadow);
    buffer **grave = &checker->freed[checker->free_count++ % RECALLED_FREES];
    free(*grave);
    *grave = dead;
}

void tonn_checker_add_buffer(tonn_checker *checker, const tonn_allocation_info *allocation)
{
    char label[64];
    tonn_label_shorten(label, allocation->label);
    size_t label_bytes = strlen(label) + 1;
    buffer *made = malloc(sizeof *made + label_bytes);
    lock(checker);
    tonn_slots *slots = slots_of(checker, allocation->buffer);
    tonn_ref ref = tonn_id_ref(allocation->buffer.id);
    buffer *earlier = tonn_slots_get(slots, ref); /* its free is on its way here, on some thread */
    if (made && tonn_slots_set(slots, ref, made)) {
        *made = (buffer){.allocation = *allocation};
        made->allocation.label = memcpy(made->label, label, label_bytes);
        made->tick =
            allocation->actor ? tonn_actor_tick(&checker->history.order, allocation->actor) : 0;
        if (earlier)
            bury(checker, earlier);
    } else {
        checker->history.order.has_forgotten = true;
        free(made);
    }
    unlock(checker);
}

void tonn_checker_drop_buffer(tonn_checker *checker, tonn_buffer handle, tonn_site site)
{
    lock(checker);
    buffer *dead = look_up(checker, handle);
    if (dead) {
        dead->free_site = site;
        (void)tonn_slots_set(slots_of(checker, handle), tonn_id_ref(handle.id), NULL);
        bury(checker, dead);
    }
    unlock(checker);
}

tonn_phrase tonn_checker_name_buffer(tonn_checker *checker, tonn_buffer handle)
{
    char label[64];
    lock(checker);
    const buffer *found = look_up(checker, handle);
    tonn_label_shorten(label, found ? found->label : NULL);
    tonn_site site = found ? found->allocation.site : NULL;
    unlock(checker);
    return tonn_name_buffer(checker->log, label, site);
}

tonn_error_message tonn_checker_recall_free(tonn_checker *checker, tonn_buffer handle)
{
    char label[64];
    tonn_site site = NULL, free_site = NULL;
    lock(checker);
    for (size_t i = 0; i < RECALLED_FREES; i++) {
        const buffer *dead = checker->freed[i];
        if (dead && dead->allocation.buffer.id == handle.id) {
            tonn_label_shorten(label, dead->label);
            site = dead->allocation.site;
            free_site = dead->free_site;
        }
    }
    unlock(checker);
    tonn_error_message story = {""};
    if (free_site)
        snprintf(story.text, sizeof story.text, "%s was freed already, at %s",
                 tonn_name_buffer(checker->log, label, site).text,
                 tonn_log_name_site(checker->log, free_site).text);
    return story;
}

/* NULL where the call is wrong in some other way, or touches nothing. */
static buffer *reached(tonn_checker *checker, const tonn_reach *reach)
{
    const tonn_touch *touch = &reach->touch;
    buffer *found = look_up(checker, reach->buffer);
    if (!found || !touch->row_count)
        return found;
    uint64_t extent = (touch->row_count - 1) * touch->pitch + touch->row_bytes;
    uint64_t bytes = found->allocation.bytes;
    return touch->row_bytes && touch->start <= bytes && extent <= bytes - touch->start ? found
                                                                                       : NULL;
}

static bool judge_buffer(const buffer *used, const tonn_actor *actor, tonn_touch touch,
                         tonn_finding *out)
{
    const tonn_allocation_info *allocation = &used->allocation;
    tonn_conflict conflict;
    /* The conflict comes first: the wait that mends it mends the other too. */
    if (tonn_shadow_conflicts(&used->shadow, actor, touch, &conflict)) {
        tonn_finding_take_conflict(out, TONN_FOUND_CONFLICT, &conflict);
    } else if (allocation->actor && used->tick > tonn_actor_knows(actor, allocation->actor)) {
        out->kind = TONN_FOUND_EARLY_USE;
        out->start = touch.start;
        out->end = touch.row_count ? touch.start + touch.row_bytes : allocation->bytes;
        out->earlier = (tonn_party){
            .call = allocation->call, .site = allocation->site, .stream = allocation->actor->name};
    } else {
        return false;
    }
    out->is_on_host = false;
    tonn_label_shorten(out->buffer_label, used->label);
    out->buffer_site = allocation->site;
    out->buffer_bytes = allocation->bytes;
    out->later = (tonn_party){.writes = touch.writes};
    return true;
}

/* Sets `kind` alone if there is no race. */
static void judge(tonn_checker *checker, const tonn_step *step, tonn_finding *out)
{
    out->kind = TONN_FOUND_NOTHING;
    for (size_t i = 0; i < step->reach_count; i++) {
        tonn_reach reach = step->reach(step->operation, i);
        const buffer *used = reached(checker, &reach);
        if (used && judge_buffer(used, step->actor, reach.touch, out))
            break;
    }
    tonn_conflict conflict;
    if (!out->kind && step->host.row_bytes &&
        tonn_shadow_conflicts(&checker->host, step->actor, step->host, &conflict)) {
        tonn_finding_take_conflict(out, TONN_FOUND_CONFLICT, &conflict);
        out->is_on_host = true;
        out->later = (tonn_party){.writes = step->host.writes};
    }
    if (!out->kind)
        return;
    out->later.call = step->call;
    out->later.site = step->site;
    out->later.stream = step->actor->name;
    tonn_label_shorten(out->later.label, step->label);
}

static bool may_change_any_host_memory(tonn_checker *checker, const tonn_step *step)
{
    for (size_t i = 0; i < step->reach_count; i++) {
        tonn_reach reach = step->reach(step->operation, i);
        const buffer *used = reach.touch.writes ? look_up(checker, reach.buffer) : NULL;
        if (used && used->allocation.host_address)
            return true;
    }
    return step->runs_host_code;
}

bool tonn_checker_admit(tonn_checker *checker, tonn_step *step, tonn_finding *out)
{
    lock(checker);
    judge(checker, step, out);
    step->judged_at = checker->history.order.now;
    /* It may free what earlier transfers used, or say that they are done, as soon as it is queued.
     */
    if (step->runs_host_code)
        tonn_shadow_waive(&checker->history, &checker->host, step->actor);
    if (!out->kind && checker->uploads.count) {
        if (may_change_any_host_memory(checker, step))
            tonn_uploads_excuse(&checker->uploads, 0, UINT64_MAX);
        else if (step->host.writes)
            tonn_uploads_excuse(&checker->uploads, step->host.start,
                                step->host.start + step->host.row_bytes);
    }
    unlock(checker);
    return !out->kind;
}

static void commit_host(tonn_checker *checker, const tonn_step *step, tonn_access_record *record)
{
    tonn_history *history = &checker->history;
    if (may_change_any_host_memory(checker, step))
        tonn_shadow_add(history, &checker->host_code, step->actor, tonn_touch_of(0, 1, true),
                        record);
    if (!step->host.row_bytes || !step->outlives_call)
        return;
    tonn_conflict writer;
    if (!step->host.writes && !tonn_shadow_conflicts(&checker->host, NULL, step->host, &writer) &&
        !tonn_shadow_conflicts(&checker->host_code, NULL, tonn_touch_of(0, 1, false), &writer))
        tonn_uploads_add(&checker->uploads, step->actor, record,
                         (void *)(uintptr_t)step->host.start, step->host.row_bytes);
    tonn_shadow_add(history, &checker->host, step->actor, step->host, record);
}

void tonn_checker_commit(tonn_checker *checker, const tonn_step *step)
{
    tonn_history *history = &checker->history;
    lock(checker);
    if (history->order.now != step->judged_at && !checker->late.kind)
        judge(checker, step, &checker->late);
    tonn_access_record *record = tonn_access_record_create(
        tonn_actor_tick(&history->order, step->actor), step->call, step->site, step->label);
    for (size_t i = 0; i < step->reach_count; i++) {
        tonn_reach reach = step->reach(step->operation, i);
        buffer *used = reach.touch.row_count ? reached(checker, &reach) : NULL;
        if (used)
            tonn_shadow_add(history, &used->shadow, step->actor, reach.touch, record);
    }
    commit_host(checker, step, record);
    tonn_access_record_release(record);
    unlock(checker);
}

tonn_status tonn_checker_admit_host_free(tonn_checker *checker, const tonn_actor *actor,
                                         tonn_touch memory, const char *call, tonn_site site)
{
    tonn_finding finding = {.is_on_host = true, .later = {.call = call, .site = site}};
    tonn_conflict conflict;
    lock(checker);
    if (tonn_shadow_conflicts(&checker->host, actor, memory, &conflict)) {
        tonn_finding_take_conflict(&finding, actor ? TONN_FOUND_CONFLICT : TONN_FOUND_EARLY_FREE,
                                   &conflict);
        finding.later.stream = actor ? actor->name : finding.later.stream;
        finding.later.frees = true;
    }
    unlock(checker);
    return tonn_finding_report(&finding, checker->log);
}

void tonn_checker_drop_host(tonn_checker *checker, tonn_touch memory)
{
    lock(checker);
    forget_host(checker, memory.start, memory.row_bytes);
    unlock(checker);
}

void tonn_checker_waive(tonn_checker *checker, const tonn_clock *mark)
{
    if (!mark->count)
        return;
    lock(checker);
    tonn_uploads_excuse(&checker->uploads, 0, UINT64_MAX);
    unlock(checker);
    tonn_order_see(&checker->history.order, mark);
}

tonn_status tonn_checker_see(tonn_checker *checker, const tonn_clock *mark, const char *call,
                             tonn_site site)
{
    tonn_finding finding = {.later = {.call = call, .site = site}};
    if (mark)
        tonn_order_see(&checker->history.order, mark);
    lock(checker);
    tonn_shadow_waive(&checker->history, &checker->host, NULL);
    tonn_uploads_settle(&checker->uploads, !mark, &finding);
    if (checker->late.kind && !finding.kind) {
        finding = checker->late;
        checker->late.kind = TONN_FOUND_NOTHING;
    }
    unlock(checker);
    return tonn_finding_report(&finding, checker->log);
}
