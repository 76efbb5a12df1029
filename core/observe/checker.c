#include "observe/checker.h"

#include <stdio.h>
#include <string.h>

#include "observe/uploads.h"
#include "ranges/slots.h"
#include "util/numbers.h"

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

/* The order's lock guards all but the log. */
struct tonn_checker {
    tonn_log *log;
    tonn_history history;
    tonn_shadow host;      /* by address */
    tonn_shadow host_code; /* one byte, written by all work that may change any host memory */
    tonn_uploads uploads;
    tonn_finding late;
    uint64_t stream_count;
    uint64_t free_count;
    buffer *freed[RECALLED_FREES];
    uint32_t first_tag; /* of its context's first pool */
    tonn_slots *pools;  /* the buffers of each, by how far its tag is past that one */
    size_t pool_count;
};

tonn_checker *tonn_checker_create(tonn_log *log, uint32_t first_tag)
{
    tonn_checker *checker = calloc(1, sizeof *checker);
    if (checker) {
        checker->log = log;
        checker->first_tag = first_tag;
    }
    return checker;
}

void tonn_checker_destroy(tonn_checker *checker)
{
    if (!checker)
        return;
    while (checker->history.shadows)
        tonn_shadow_clear(&checker->history, checker->history.shadows);
    for (size_t i = 0; i < checker->pool_count; i++) {
        for (size_t slot = 0; slot < checker->pools[i].count; slot++)
            free(checker->pools[i].items[slot]);
        free(checker->pools[i].items);
    }
    free(checker->pools);
    for (size_t i = 0; i < RECALLED_FREES; i++)
        free(checker->freed[i]);
    tonn_uploads_clear(&checker->uploads);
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

bool tonn_checker_has_missed_uploads(const tonn_checker *checker)
{
    return checker->uploads.has_overflowed;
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

bool tonn_checker_drop_stream(tonn_checker *checker, tonn_actor *actor)
{
    lock(checker);
    bool remains = actor->holds > 1;
    tonn_actor_release(&checker->history.order, actor);
    unlock(checker);
    return remains;
}

static size_t pool_index(const tonn_checker *checker, tonn_buffer handle)
{
    return (tonn_id_tag(handle.id) - checker->first_tag) % (1U << TONN_TAG_BITS);
}

static tonn_slots *slots_of(tonn_checker *checker, tonn_buffer handle)
{
    size_t index = pool_index(checker, handle);
    return index < checker->pool_count ? &checker->pools[index] : NULL;
}

/* NULL if memory ran out. */
static tonn_slots *make_slots(tonn_checker *checker, tonn_buffer handle)
{
    size_t index = pool_index(checker, handle), count = checker->pool_count;
    tonn_slots *pools = tonn_array_grow(checker->pools, index, &checker->pool_count, sizeof *pools);
    if (!pools)
        return NULL;
    memset(pools + count, 0, (checker->pool_count - count) * sizeof *pools);
    checker->pools = pools;
    return &pools[index];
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
    tonn_uploads_forget(&checker->uploads, start, bytes);
}

static void remember_freed(tonn_checker *checker, buffer *freed)
{
    /* Earlier transfers may have used this buffer as host memory, and that use ends here. */
    if (freed->allocation.host_address)
        forget_host(checker, freed->allocation.host_address, freed->allocation.bytes);
    tonn_shadow_clear(&checker->history, &freed->shadow);
    buffer **slot = &checker->freed[checker->free_count++ % RECALLED_FREES];
    free(*slot);
    *slot = freed;
}

void tonn_checker_add_buffer(tonn_checker *checker, const tonn_allocation_info *allocation)
{
    char label[64];
    tonn_label_shorten(label, allocation->label);
    size_t label_bytes = strlen(label) + 1;
    buffer *made = malloc(sizeof *made + label_bytes);
    lock(checker);
    tonn_slots *slots = make_slots(checker, allocation->buffer);
    tonn_ref ref = tonn_id_ref(allocation->buffer.id);
    /* Another thread may have freed the slot's last buffer, and not have reported that yet. */
    buffer *earlier = slots ? tonn_slots_get(slots, ref) : NULL;
    if (made && slots && tonn_slots_set(slots, ref, made)) {
        *made = (buffer){.allocation = *allocation};
        made->allocation.label = memcpy(made->label, label, label_bytes);
        made->tick =
            allocation->actor ? tonn_actor_tick(&checker->history.order, allocation->actor) : 0;
        if (earlier)
            remember_freed(checker, earlier);
    } else {
        checker->history.order.has_forgotten = true;
        free(made);
    }
    unlock(checker);
}

void tonn_checker_resize_buffer(tonn_checker *checker, tonn_buffer handle, uint64_t bytes,
                                tonn_actor *actor, tonn_site site)
{
    tonn_history *history = &checker->history;
    lock(checker);
    buffer *resized = look_up(checker, handle);
    uint64_t old_bytes = resized ? resized->allocation.bytes : bytes;
    if (bytes < old_bytes)
        tonn_shadow_erase(history, &resized->shadow, bytes, old_bytes);
    if (bytes > old_bytes && actor) {
        tonn_access_record *record = tonn_access_record_create(
            tonn_actor_tick(&history->order, actor), "tonn_buffer_resize", site, NULL);
        tonn_shadow_add(history, &resized->shadow, actor,
                        tonn_byte_access_of(old_bytes, bytes - old_bytes, true), record);
        tonn_access_record_release(record);
    }
    if (resized)
        resized->allocation.bytes = bytes;
    unlock(checker);
}

void tonn_checker_settle_buffer(tonn_checker *checker, tonn_buffer handle)
{
    lock(checker);
    buffer *settled = look_up(checker, handle);
    if (settled) {
        tonn_shadow_clear(&checker->history, &settled->shadow);
        settled->allocation.actor = NULL;
    }
    unlock(checker);
}

void tonn_checker_end_uploads(tonn_checker *checker, tonn_buffer handle)
{
    lock(checker);
    const buffer *source = look_up(checker, handle);
    if (source && source->allocation.host_address)
        tonn_uploads_end_range(&checker->uploads, source->allocation.host_address,
                               source->allocation.bytes);
    unlock(checker);
}

void tonn_checker_drop_buffer(tonn_checker *checker, tonn_buffer handle, tonn_site site)
{
    lock(checker);
    buffer *freed = look_up(checker, handle);
    if (freed) {
        freed->free_site = site;
        (void)tonn_slots_set(slots_of(checker, handle), tonn_id_ref(handle.id), NULL);
        remember_freed(checker, freed);
    }
    unlock(checker);
}

tonn_clock tonn_checker_mark_buffer(tonn_checker *checker, tonn_buffer handle)
{
    lock(checker);
    const buffer *found = look_up(checker, handle);
    tonn_clock mark = {0};
    if (found)
        mark = tonn_shadow_mark(&checker->history, &found->shadow,
                                (tonn_clock_entry){found->allocation.actor, found->tick});
    unlock(checker);
    return mark;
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
        const buffer *freed = checker->freed[i];
        if (freed && freed->allocation.buffer.id == handle.id) {
            tonn_label_shorten(label, freed->label);
            site = freed->allocation.site;
            free_site = freed->free_site;
        }
    }
    unlock(checker);
    tonn_error_message message = {""};
    if (free_site)
        snprintf(message.text, sizeof message.text, "%s was freed already, at %s",
                 tonn_name_buffer(checker->log, label, site).text,
                 tonn_log_name_site(checker->log, free_site).text);
    return message;
}

/* Of no rows if the work does not say what it touches. */
static tonn_byte_access touch_of(const tonn_access *access)
{
    tonn_byte_access touch =
        tonn_byte_access_of(access->offset, access->bytes, access->mode & TONN_WRITES);
    if (access->pitch > access->row_bytes) {
        touch.row_bytes = access->row_bytes;
        touch.pitch = access->pitch;
        touch.row_count = (access->bytes - access->row_bytes) / access->pitch + 1;
    }
    return access->mode ? touch : (tonn_byte_access){0};
}

/* NULL if the handle is stale or the range is bad, which is reported elsewhere, or if the range is
 * empty. */
static buffer *touched_buffer(tonn_checker *checker, tonn_buffer handle,
                              const tonn_byte_access *touch)
{
    buffer *found = look_up(checker, handle);
    if (!found || !touch->row_count)
        return found;
    uint64_t extent = (touch->row_count - 1) * touch->pitch + touch->row_bytes;
    uint64_t bytes = found->allocation.bytes;
    return touch->row_bytes && touch->start <= bytes && extent <= bytes - touch->start ? found
                                                                                       : NULL;
}

static bool judge_buffer(const buffer *used, const tonn_actor *actor, tonn_byte_access touch,
                         tonn_finding *out)
{
    const tonn_allocation_info *allocation = &used->allocation;
    tonn_conflict conflict;
    /* A conflict is reported first, since the wait that fixes it fixes an early use too. */
    if (tonn_shadow_conflicts(&used->shadow, actor, touch, &conflict)) {
        tonn_finding_take_conflict(out, TONN_FOUND_CONFLICT, &conflict);
    } else if (allocation->actor && used->tick > tonn_actor_knows(actor, allocation->actor)) {
        out->kind = TONN_FOUND_EARLY_USE;
        out->start = touch.start;
        out->end = touch.row_count ? touch.start + touch.row_bytes : allocation->bytes;
        out->earlier = (tonn_race_side){
            .call = allocation->call, .site = allocation->site, .stream = allocation->actor->name};
    } else {
        return false;
    }
    out->is_on_host = false;
    tonn_label_shorten(out->buffer_label, used->label);
    out->buffer_site = allocation->site;
    out->buffer_bytes = allocation->bytes;
    out->later = (tonn_race_side){.writes = touch.writes};
    return true;
}

/* If there is no race, it sets only `kind`. */
static void judge(tonn_checker *checker, const tonn_observed_work *work, tonn_finding *out)
{
    out->kind = TONN_FOUND_NOTHING;
    for (size_t i = 0; i < work->access_count; i++) {
        tonn_byte_access touch = touch_of(&work->accesses[i]);
        const buffer *used = touched_buffer(checker, work->accesses[i].buffer, &touch);
        if (used && judge_buffer(used, work->actor, touch, out))
            break;
    }
    tonn_conflict conflict;
    if (!out->kind && work->host.row_bytes &&
        tonn_shadow_conflicts(&checker->host, work->actor, work->host, &conflict)) {
        tonn_finding_take_conflict(out, TONN_FOUND_CONFLICT, &conflict);
        out->is_on_host = true;
        out->later = (tonn_race_side){.writes = work->host.writes};
    }
    if (!out->kind)
        return;
    out->later.call = work->call;
    out->later.site = work->site;
    out->later.stream = work->actor->name;
    tonn_label_shorten(out->later.label, work->label);
}

static bool may_change_any_host_memory(tonn_checker *checker, const tonn_observed_work *work)
{
    for (size_t i = 0; i < work->access_count; i++) {
        tonn_byte_access touch = touch_of(&work->accesses[i]);
        const buffer *used = touch.writes ? look_up(checker, work->accesses[i].buffer) : NULL;
        if (used && used->allocation.host_address)
            return true;
    }
    return work->runs_host_code;
}

bool tonn_checker_check(tonn_checker *checker, tonn_observed_work *work, tonn_finding *out)
{
    lock(checker);
    judge(checker, work, out);
    work->judged_at = checker->history.order.now;
    /* A host function may run as soon as it is queued. It may then free the memory of earlier
     * transfers, or tell another thread that they are done. */
    if (work->runs_host_code)
        tonn_shadow_drop_before(&checker->history, &checker->host, work->actor);
    if (!out->kind && checker->uploads.count) {
        if (may_change_any_host_memory(checker, work))
            tonn_uploads_end_before(&checker->uploads, work->actor);
        else if (work->host.writes)
            tonn_uploads_end_range(&checker->uploads, work->host.start, work->host.row_bytes);
    }
    unlock(checker);
    return !out->kind;
}

static void commit_host(tonn_checker *checker, const tonn_observed_work *work,
                        tonn_access_record *record)
{
    tonn_history *history = &checker->history;
    if (may_change_any_host_memory(checker, work))
        tonn_shadow_add(history, &checker->host_code, work->actor, tonn_byte_access_of(0, 1, true),
                        record);
    if (!work->host.row_bytes || !work->outlives_call)
        return;
    tonn_conflict writer;
    if (!work->host.writes && !tonn_shadow_conflicts(&checker->host, NULL, work->host, &writer) &&
        !tonn_shadow_may_precede(&checker->host_code, work->actor))
        tonn_uploads_add(&checker->uploads, work->actor, record,
                         (void *)(uintptr_t)work->host.start, work->host.row_bytes);
    tonn_shadow_add(history, &checker->host, work->actor, work->host, record);
}

void tonn_checker_commit(tonn_checker *checker, const tonn_observed_work *work)
{
    tonn_history *history = &checker->history;
    lock(checker);
    if (history->order.now != work->judged_at && !checker->late.kind)
        judge(checker, work, &checker->late);
    tonn_access_record *record = tonn_access_record_create(
        tonn_actor_tick(&history->order, work->actor), work->call, work->site, work->label);
    for (size_t i = 0; i < work->access_count; i++) {
        tonn_byte_access touch = touch_of(&work->accesses[i]);
        buffer *used =
            touch.row_count ? touched_buffer(checker, work->accesses[i].buffer, &touch) : NULL;
        if (used)
            tonn_shadow_add(history, &used->shadow, work->actor, touch, record);
    }
    commit_host(checker, work, record);
    tonn_access_record_release(record);
    unlock(checker);
}

void tonn_checker_add_unseen_work(tonn_checker *checker, tonn_actor *actor)
{
    tonn_history *history = &checker->history;
    lock(checker);
    tonn_access_record *record =
        tonn_access_record_create(tonn_actor_tick(&history->order, actor), "a wait", NULL, NULL);
    tonn_shadow_add(history, &checker->host_code, actor, tonn_byte_access_of(0, 1, true), record);
    tonn_access_record_release(record);
    unlock(checker);
}

tonn_status tonn_checker_check_host_free(tonn_checker *checker, const tonn_actor *actor,
                                         tonn_byte_access memory, const char *call, tonn_site site)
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

void tonn_checker_drop_host(tonn_checker *checker, tonn_byte_access memory)
{
    lock(checker);
    tonn_uploads_end_range(&checker->uploads, memory.start, memory.row_bytes);
    forget_host(checker, memory.start, memory.row_bytes);
    unlock(checker);
}

void tonn_checker_skip_before(tonn_checker *checker, const tonn_clock *mark)
{
    if (!mark->count)
        return;
    tonn_order_host_wait(&checker->history.order, mark);
    lock(checker);
    tonn_uploads_end_before(&checker->uploads, NULL);
    unlock(checker);
}

tonn_status tonn_checker_host_wait(tonn_checker *checker, const tonn_clock *mark, const char *call,
                                   tonn_site site)
{
    tonn_finding finding = {.later = {.call = call, .site = site}};
    if (mark)
        tonn_order_host_wait(&checker->history.order, mark);
    lock(checker);
    tonn_shadow_drop_before(&checker->history, &checker->host, NULL);
    tonn_uploads_settle(&checker->uploads, !mark, &finding);
    if (checker->late.kind && !finding.kind) {
        finding = checker->late;
        checker->late.kind = TONN_FOUND_NOTHING;
    }
    unlock(checker);
    return tonn_finding_report(&finding, checker->log);
}
