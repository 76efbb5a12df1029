/* Which queued work a block must outlast. Its owner and epoch give one use; a note lists the rest.
 * A freed block that waits for one lane joins that lane. One that waits for several is parked. */
#include "base/text.h"
#include "pool/parts.h"

typedef struct use {
    uint64_t epoch;
    uint32_t slot;
} use;

/* At most one use for each lane, and none for the owner's. */
struct tonn_note {
    char *label;
    tonn_budget *budget;
    struct tonn_share *share;
    uint32_t count;
    uint32_t capacity;
    use uses[];
};

enum {
    LEAST_SWEEP = 256,
    SWEPT_IN_VAIN_PER_CALL = 256
};

static struct tonn_note *note_of(const tonn_block *block)
{
    return block->owner & TONN_OWNER_NOTED ? block->note : NULL;
}

/* A note takes the place of the block's budget, so it carries that on. */
static void start_note(struct tonn_note *note, const tonn_block *block)
{
    *note = (struct tonn_note){.budget = block->owner & TONN_OWNER_BUDGETED ? block->budget : NULL};
}

/* Use 0 is the owner's. */
static uint32_t use_count(const tonn_block *block)
{
    return 1 + (note_of(block) ? block->note->count : 0);
}

static use use_at(const tonn_block *block, uint32_t index)
{
    return index ? block->note->uses[index - 1]
                 : (use){block->epoch, tonn_owner_lane(block->owner)};
}

static tonn_timeline *timeline_of(const tonn_pool *pool, use one)
{
    return pool->lanes[one.slot]->timeline;
}

bool tonn_uses_label(const char *label, struct tonn_note **out)
{
    *out = calloc(1, sizeof **out);
    if (*out && !((*out)->label = tonn_text_copy(label))) {
        free(*out);
        *out = NULL;
    }
    return *out != NULL;
}

void tonn_uses_free_note(struct tonn_note *note)
{
    if (note)
        free(note->label);
    free(note);
}

static tonn_budget **budget_of(tonn_block *block)
{
    return note_of(block) ? &block->note->budget : &block->budget;
}

void tonn_uses_join_budget(tonn_pool *pool, tonn_block *block, tonn_budget *budget)
{
    *budget_of(block) = budget;
    block->owner |= TONN_OWNER_BUDGETED;
    budget->allocation_count++;
    tonn_budget_add(&pool->budgets, budget, (int64_t)block->requested);
    tonn_budget_note_peaks(budget);
}

void tonn_uses_leave_budget(tonn_pool *pool, tonn_block *block)
{
    if (block->owner & TONN_OWNER_BUDGETED)
        tonn_budget_add(&pool->budgets, *budget_of(block), -(int64_t)block->requested);
    block->owner &= ~(uint32_t)TONN_OWNER_BUDGETED;
}

const char *tonn_pool_label(const tonn_pool *pool, tonn_ref ref)
{
    const struct tonn_note *note = note_of(tonn_pool_block(pool, ref));
    return note ? note->label : NULL;
}

struct tonn_share *tonn_pool_share(const tonn_pool *pool, tonn_ref ref)
{
    const struct tonn_note *note = note_of(tonn_pool_block(pool, ref));
    return note ? note->share : NULL;
}

bool tonn_pool_set_share(tonn_pool *pool, tonn_ref ref, struct tonn_share *share)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    struct tonn_note *note = note_of(block);
    if (!share && tonn_pool_region(pool, ref)->kind == TONN_REGION_WRAPPED) {
        tonn_uses_free_note(note);
        block->owner &= ~(uint32_t)TONN_OWNER_NOTED;
        return true;
    }
    if (!note) {
        if (!(note = malloc(sizeof *note)))
            return false;
        start_note(note, block);
    }
    note->share = share;
    block->note = note;
    block->owner |= TONN_OWNER_NOTED;
    return true;
}

tonn_status tonn_pool_await_uses(tonn_pool *pool, tonn_ref ref)
{
    tonn_status status = TONN_OK;
    for (uint32_t i = 0; status == TONN_OK && i < use_count(tonn_pool_block(pool, ref)); i++) {
        use one = use_at(tonn_pool_block(pool, ref), i);
        status = tonn_timeline_wait(pool->port, timeline_of(pool, one), one.epoch);
    }
    return status;
}

/* Where the epoch of a lane's use is kept, or NULL. */
static uint64_t *epoch_of(tonn_block *block, uint32_t slot)
{
    if (tonn_owner_lane(block->owner) == slot)
        return &block->epoch;
    struct tonn_note *note = note_of(block);
    for (uint32_t i = 0; note && i < note->count; i++)
        if (note->uses[i].slot == slot)
            return &note->uses[i].epoch;
    return NULL;
}

bool tonn_pool_prepare_use(tonn_pool *pool, tonn_ref ref, tonn_timeline *timeline)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    if (epoch_of(block, timeline->slot) ||
        (tonn_pool_region(pool, ref)->kind == TONN_REGION_WRAPPED && !note_of(block)))
        return true;
    if (!tonn_pool_lane(pool, timeline))
        return false;
    struct tonn_note *note = note_of(block);
    if (!note || note->count == note->capacity) {
        uint32_t capacity = note ? 2 * note->capacity + 2 : 2;
        struct tonn_note *larger = realloc(note, sizeof *note + capacity * sizeof(use));
        if (!larger)
            return false;
        if (!note)
            start_note(larger, block);
        larger->capacity = capacity;
        block->note = note = larger;
        block->owner |= TONN_OWNER_NOTED;
    }
    note->uses[note->count++] = (use){0, timeline->slot};
    return true;
}

void tonn_pool_stamp_use(tonn_pool *pool, tonn_ref ref, const tonn_timeline *timeline)
{
    uint64_t *epoch = epoch_of(tonn_pool_block(pool, ref), timeline->slot);
    if (epoch)
        *epoch = timeline->epoch;
}

static void disown(tonn_block *block, uint64_t epoch)
{
    tonn_uses_free_note(note_of(block));
    block->owner = TONN_OWNER_NONE;
    block->epoch = epoch;
}

static void park(tonn_pool *pool, tonn_ref ref)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    for (uint32_t i = 0; i < use_count(block); i++) {
        use one = use_at(block, i);
        tonn_timeline *timeline = timeline_of(pool, one);
        timeline->awaited = tonn_max(timeline->awaited, one.epoch);
    }
    block->owner =
        (block->owner & ~(uint32_t)(TONN_OWNER_LIVE | TONN_OWNER_FREE)) | TONN_OWNER_PARKED;
    block->next_free = pool->parked.head;
    pool->parked.head = ref;
    pool->parked.count++;
    pool->parked.bytes += block->size;
}

/* With `keep_aside`, a block that waits for one lane other than `lane` stays parked. */
static void settle(tonn_pool *pool, tonn_lane *lane, tonn_ref ref, bool keep_aside)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    use waiting = {0, lane->timeline->slot};
    uint32_t unfinished = 0;
    for (uint32_t i = 0; i < use_count(block); i++) {
        use one = use_at(block, i);
        if (!tonn_timeline_passed(timeline_of(pool, one), one.epoch)) {
            waiting = one;
            unfinished++;
        }
    }
    tonn_lane *home = pool->lanes[waiting.slot];
    bool is_private = tonn_pool_region(pool, ref)->kind == TONN_REGION_PRIVATE;
    bool stays_aside = !is_private && keep_aside && home != lane && home->has_set_aside;
    if (unfinished > (is_private ? 0 : 1) || stays_aside) {
        park(pool, ref);
    } else if (is_private) {
        disown(block, 0);
        block->next_free = pool->parked.finished_slabs;
        pool->parked.finished_slabs = ref;
    } else {
        disown(block, waiting.epoch);
        tonn_lane_put(pool, home, ref);
    }
}

void tonn_uses_release(tonn_pool *pool, tonn_lane *lane, tonn_ref ref)
{
    settle(pool, lane, ref, false);
}

void tonn_parked_set_aside(tonn_pool *pool, tonn_lane *lane, tonn_ref ref)
{
    tonn_heap_unlink(tonn_pool_heap_of(pool, ref), pool->blocks.table, tonn_pool_block(pool, ref));
    park(pool, ref);
    lane->has_set_aside = true;
}

static tonn_ref take_all_parked(tonn_pool *pool)
{
    tonn_ref head = pool->parked.head;
    pool->parked.head = 0;
    pool->parked.count = 0;
    pool->parked.bytes = 0;
    pool->parked.sweep_debt = 0;
    return head;
}

void tonn_parked_sweep(tonn_pool *pool, tonn_lane *lane, bool ask)
{
    for (size_t slot = 1; ask && pool->parked.count && slot < pool->lane_count; slot++) {
        tonn_timeline *timeline = pool->lanes[slot] ? pool->lanes[slot]->timeline : NULL;
        if (timeline)
            tonn_timeline_probe(pool->port, timeline, timeline->awaited);
    }
    if (lane->has_set_aside || pool->parked.swept_progress != pool->port->awaited_progress) {
        lane->has_set_aside = false;
        pool->parked.swept_progress = pool->port->awaited_progress;
        for (tonn_ref ref = take_all_parked(pool), next; ref; ref = next) {
            next = tonn_pool_block(pool, ref)->next_free;
            settle(pool, lane, ref, true);
        }
        pool->parked.sweep_debt = pool->parked.count;
    }
    if (ask || !pool->parked.count)
        pool->parked.next_sweep_at = 2 * pool->parked.count + LEAST_SWEEP;
}

bool tonn_parked_are_due(tonn_pool *pool)
{
    pool->parked.sweep_debt -= tonn_min(pool->parked.sweep_debt, SWEPT_IN_VAIN_PER_CALL);
    return pool->parked.count && !pool->parked.sweep_debt;
}

tonn_status tonn_parked_adopt(tonn_pool *pool, tonn_lane *lane)
{
    tonn_status status = TONN_OK;
    for (tonn_ref ref = take_all_parked(pool), next; ref; ref = next) {
        tonn_block *block = tonn_pool_block(pool, ref);
        next = block->next_free;
        for (uint32_t i = 0; status == TONN_OK && i < use_count(block); i++) {
            use one = use_at(block, i);
            status =
                tonn_timeline_follow(pool->port, lane->timeline, timeline_of(pool, one), one.epoch);
        }
        if (status != TONN_OK) {
            park(pool, ref);
            continue;
        }
        disown(block, lane->timeline->epoch);
        tonn_lane_put(pool, lane, ref);
    }
    return status;
}
