#include "sharing/rows.h"

#include <string.h>

#include "util/numbers.h"

#define OWNER_MASK UINT64_C(0xffffffff)
#define COUNTED (UINT64_C(1) << 32)
#define CONFIRMED (UINT64_C(1) << 33)
/* No sum of such rows overflows, whatever a damaged file says. */
#define MOST_ROW_BYTES (UINT64_C(1) << 46)

static size_t row_count(const tonn_ledger_layout *layout)
{
    return (size_t)tonn_min(layout->row_count, TONN_LEDGER_ROWS);
}

static uint64_t owner_of(const tonn_ledger *ledger, const tonn_ledger_account *account,
                         const tonn_ledger_slot *slot)
{
    return tonn_ledger_lock_of((size_t)(account - ledger->layout->accounts),
                               (size_t)(slot - account->slots));
}

tonn_ledger_row *tonn_row_take(tonn_ledger *ledger, const tonn_ledger_account *account,
                               const tonn_ledger_slot *slot, uint64_t id, uint64_t bytes)
{
    tonn_ledger_layout *layout = ledger->layout;
    uint64_t owner = owner_of(ledger, account, slot);
    for (uint64_t i = 0; i < TONN_LEDGER_ROWS; i++) {
        tonn_ledger_row *row = &layout->rows[i];
        if (row->state)
            continue;
        /* The count rises first, so that the row is found even if this process dies now. */
        for (uint64_t count = layout->row_count; count <= i;)
            if (atomic_compare_exchange_weak(&layout->row_count, &count, i + 1))
                break;
        uint64_t vacant = 0;
        if (!atomic_compare_exchange_strong(&row->state, &vacant, owner))
            continue;
        row->id = id;
        row->bytes = bytes;
        row->state = owner | COUNTED;
        return row;
    }
    return NULL;
}

void tonn_row_set_confirmed(tonn_ledger_row *row, bool is_confirmed)
{
    row->state = is_confirmed ? row->state | CONFIRMED : row->state & ~CONFIRMED;
}

void tonn_row_vacate(tonn_ledger_row *row)
{
    row->state = 0;
}

void tonn_rows_vacate(tonn_ledger *ledger, const tonn_ledger_account *account,
                      const tonn_ledger_slot *slot)
{
    tonn_ledger_row *rows = ledger->layout->rows;
    uint64_t owner = owner_of(ledger, account, slot);
    for (size_t i = 0, count = row_count(ledger->layout); i < count; i++)
        if ((rows[i].state & OWNER_MASK) == owner)
            tonn_row_vacate(&rows[i]);
}

/* The slot of a row that has the bit `wanted`; out of range if it lacks that, or is of another
 * account. */
static uint64_t slot_of(const tonn_ledger *ledger, const tonn_ledger_account *account,
                        const tonn_ledger_row *row, uint64_t wanted)
{
    uint64_t state = row->state;
    return state & wanted ? (state & OWNER_MASK) - owner_of(ledger, account, account->slots)
                          : UINT64_MAX;
}

bool tonn_rows_have(const tonn_ledger *ledger, const tonn_ledger_account *account, uint64_t id,
                    uint64_t bytes)
{
    const tonn_ledger_row *rows = ledger->layout->rows;
    /* The id is read on both sides of the state, since the row may pass to other memory. */
    for (size_t i = 0, count = row_count(ledger->layout); i < count; i++)
        if (rows[i].id == id && slot_of(ledger, account, &rows[i], CONFIRMED) < TONN_LEDGER_SLOTS &&
            rows[i].bytes == bytes && rows[i].id == id)
            return true;
    return false;
}

/* Adds a key to a hash set that has room, and returns whether it is new. */
static bool add_key(uint64_t *set, size_t capacity, uint64_t key)
{
    key += !key;
    size_t at = (size_t)(key % capacity);
    while (set[at] && set[at] != key)
        at = (at + 1) % capacity;
    bool is_new = !set[at];
    set[at] = key;
    return is_new;
}

void tonn_rows_sum(tonn_ledger *ledger, const tonn_ledger_account *account, const bool *is_listed,
                   tonn_row_sums *out)
{
    memset(out, 0, sizeof *out);
    size_t count = row_count(ledger->layout), capacity = 2 * count;
    if (!count)
        return;
    tonn_lock_acquire(&ledger->summing);
    memset(ledger->summed, 0, capacity * sizeof *ledger->summed);
    for (const tonn_ledger_row *row = ledger->layout->rows; count--; row++) {
        uint64_t slot = slot_of(ledger, account, row, is_listed ? CONFIRMED : COUNTED);
        if (slot >= TONN_LEDGER_SLOTS || (is_listed && !is_listed[slot]))
            continue;
        out->has_row[slot] = true;
        /* The size is in the key. So a row that is read as it changes can only count too much. */
        uint64_t bytes = tonn_min(row->bytes, MOST_ROW_BYTES);
        if (add_key(ledger->summed, capacity, row->id + bytes)) {
            out->bytes += bytes;
            out->slot_bytes[slot] += bytes;
        }
    }
    tonn_lock_release(&ledger->summing);
}
