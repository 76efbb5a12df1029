/* Which queued work a block must outlast. Its owner and epoch give one use; a note lists the rest.
 */
#include <string.h>

#include "pool/note.h"
#include "text/text.h"

/* A note takes the place of the block's budget, so it carries that on. */
static void start_note(tonn_note *note, const tonn_block *block)
{
    *note = (tonn_note){.budget = block->owner & TONN_OWNER_BUDGETED ? block->budget : NULL};
}

bool tonn_uses_make_note(const char *label, tonn_note **out)
{
    *out = calloc(1, sizeof **out);
    if (*out && label && !((*out)->label = strdup(label))) {
        free(*out);
        *out = NULL;
    }
    return *out != NULL;
}

void tonn_uses_free_note(tonn_note *note)
{
    if (note)
        free(note->label);
    free(note);
}

static tonn_budget **budget_of(tonn_block *block)
{
    return tonn_note_of(block) ? &block->note->budget : &block->budget;
}

void tonn_uses_join_budget(tonn_pool *pool, tonn_block *block, tonn_budget *budget)
{
    *budget_of(block) = budget;
    block->owner |= TONN_OWNER_BUDGETED;
    budget->allocation_count++;
    tonn_budget_add(&pool->limits->budgets, budget, (int64_t)block->requested);
    tonn_budget_note_peaks(budget);
}

void tonn_uses_leave_budget(tonn_pool *pool, tonn_block *block)
{
    if (block->owner & TONN_OWNER_BUDGETED)
        tonn_budget_add(&pool->limits->budgets, *budget_of(block), -(int64_t)block->requested);
    block->owner &= ~(uint32_t)TONN_OWNER_BUDGETED;
}

tonn_budget *tonn_pool_budget(const tonn_pool *pool, tonn_ref ref)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    return block->owner & TONN_OWNER_BUDGETED ? *budget_of(block) : NULL;
}

const char *tonn_pool_label(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_note *note = tonn_note_of(tonn_pool_block(pool, ref));
    return note ? note->label : NULL;
}

struct tonn_share *tonn_pool_share(const tonn_pool *pool, tonn_ref ref)
{
    const tonn_note *note = tonn_note_of(tonn_pool_block(pool, ref));
    return note ? note->share : NULL;
}

bool tonn_pool_set_share(tonn_pool *pool, tonn_ref ref, struct tonn_share *share)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    tonn_note *note = tonn_note_of(block);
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
    for (uint32_t i = 0; status == TONN_OK && i < tonn_use_count(tonn_pool_block(pool, ref)); i++) {
        tonn_block_use one = tonn_use_at(tonn_pool_block(pool, ref), i);
        status = tonn_timeline_wait(pool->driver, tonn_use_timeline(pool, one), one.epoch);
    }
    return status;
}

/* Where the epoch of a stream cache's use is kept, or NULL. */
static uint64_t *epoch_of(tonn_block *block, uint32_t slot)
{
    if (tonn_owner_cache(block->owner) == slot)
        return &block->epoch;
    tonn_note *note = tonn_note_of(block);
    for (uint32_t i = 0; note && i < note->count; i++)
        if (note->uses[i].slot == slot)
            return &note->uses[i].epoch;
    return NULL;
}

bool tonn_pool_prepare_use(tonn_pool *pool, tonn_ref ref, tonn_timeline *timeline)
{
    tonn_block *block = tonn_pool_block(pool, ref);
    if (epoch_of(block, timeline->slot) ||
        (tonn_pool_region(pool, ref)->kind == TONN_REGION_WRAPPED && !tonn_note_of(block)))
        return true;
    if (!tonn_pool_cache(pool, timeline))
        return false;
    tonn_note *note = tonn_note_of(block);
    if (!note || note->count == note->capacity) {
        uint32_t capacity = note ? 2 * note->capacity + 2 : 2;
        tonn_note *larger = realloc(note, sizeof *note + capacity * sizeof(tonn_block_use));
        if (!larger)
            return false;
        if (!note)
            start_note(larger, block);
        larger->capacity = capacity;
        block->note = note = larger;
        block->owner |= TONN_OWNER_NOTED;
    }
    note->uses[note->count++] = (tonn_block_use){0, timeline->slot};
    return true;
}

void tonn_pool_stamp_use(tonn_pool *pool, tonn_ref ref, const tonn_timeline *timeline)
{
    uint64_t *epoch = epoch_of(tonn_pool_block(pool, ref), timeline->slot);
    if (epoch)
        *epoch = timeline->epoch;
}
