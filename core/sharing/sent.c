#include "sharing/sent.h"

#include "sharing/queue.h"
#include "sharing/rows.h"
#include "util/numbers.h"

static tonn_ledger_row *take_row(tonn_shared_quota *quota, uint64_t id, uint64_t bytes)
{
    return tonn_row_take(quota->ledger, quota->account, quota->slot, id, bytes);
}

tonn_status tonn_sent_add(tonn_shared_quota *quota, uint64_t id, uint64_t bytes, bool is_in_pools,
                          tonn_sent_row *out)
{
    tonn_ledger *ledger = quota->ledger;
    const char *damage = tonn_quota_damage(quota);
    if (damage)
        return TONN_DRIVER_FAIL(TONN_BAD_CONFIG, TONN_LEDGER_DAMAGED, ledger->name, ledger->path,
                                damage);
    tonn_ledger_row *row = take_row(quota, id, bytes);
    if (!row) {
        tonn_quota_reap(quota);
        row = take_row(quota, id, bytes);
    }
    if (!row)
        return TONN_DRIVER_FAIL(TONN_UNAVAILABLE,
                                "the members of the shared budget \"%s\" hold %d sent or received "
                                "buffers, which is the most; send fewer and larger ones",
                                ledger->name, TONN_LEDGER_ROWS);
    /* A listing counts `held_bytes` and confirmed rows, and must never see the bytes in both. */
    quota->slot->held_bytes = quota->held_bytes = tonn_sub_or_zero(quota->held_bytes, bytes);
    quota->account->turn++;
    tonn_row_set_confirmed(row, true);
    quota->slot->claimed_bytes = quota->held_bytes;
    quota->sent_bytes += is_in_pools ? bytes : 0;
    *out = (tonn_sent_row){row, bytes, is_in_pools};
    tonn_queue_wake_first(quota->account);
    return TONN_OK;
}

void tonn_sent_take_back(tonn_shared_quota *quota, tonn_sent_row *row)
{
    bool is_sound = !tonn_quota_damage(quota);
    quota->sent_bytes -= row->bytes;
    quota->held_bytes += row->bytes;
    if (is_sound) {
        quota->slot->claimed_bytes = quota->held_bytes;
        tonn_row_set_confirmed(row->row, false);
        quota->account->turn++;
        quota->slot->held_bytes = quota->held_bytes;
        tonn_row_vacate(row->row);
        tonn_queue_wake_first(quota->account);
    }
    *row = (tonn_sent_row){0};
}

bool tonn_sent_join(tonn_shared_quota *quota, uint64_t id, uint64_t bytes, tonn_sent_row *out)
{
    tonn_ledger_row *row =
        !tonn_quota_damage(quota) && tonn_rows_have(quota->ledger, quota->account, id, bytes)
            ? take_row(quota, id, bytes)
            : NULL;
    if (!row)
        return false;
    /* If another row is still there once this one is visible, the bytes were never uncounted. */
    quota->account->turn++;
    if (!tonn_rows_have(quota->ledger, quota->account, id, bytes)) {
        tonn_row_vacate(row);
        tonn_queue_wake_first(quota->account);
        return false;
    }
    tonn_row_set_confirmed(row, true);
    *out = (tonn_sent_row){row, bytes, false};
    return true;
}

void tonn_sent_leave(tonn_shared_quota *quota, tonn_sent_row *row)
{
    quota->sent_bytes -= row->is_in_pools ? row->bytes : 0;
    if (!tonn_quota_damage(quota)) {
        tonn_row_vacate(row->row);
        tonn_queue_wake_first(quota->account);
    }
    *row = (tonn_sent_row){0};
}
