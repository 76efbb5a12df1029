#include "sharing/quota.h"

#include <string.h>

#include "sharing/queue.h"
#include "sharing/rows.h"
#include "text/text.h"
#include "util/numbers.h"

/* The pool releases the lock during a request, so a request's own state is kept with its thread. */
static _Thread_local struct {
    const tonn_shared_quota *granter;
    uint64_t granted_bytes;
    uint64_t refused_bytes;
} request;

static void vacate(tonn_ledger_slot *slot)
{
    slot->held_bytes = 0;
    slot->claimed_bytes = 0;
    slot->ticket = 0;
    slot->standby.ticket = 0;
    tonn_ledger_arenas *arenas = &slot->arenas;
    arenas->awake_count = arenas->offered_count = arenas->paused_count = 0;
    arenas->offered_bytes = arenas->paused_bytes = 0;
    arenas->first_offer = arenas->first_resumed_offer = arenas->asked_offer = 0;
    slot->is_taken = 0;
}

/* Empties the slots of dead holders, and returns whether any holder is left. Getting a slot's lock
 * proves that its holder is gone, and keeps a newcomer out meanwhile. */
static bool reap(tonn_ledger *ledger, tonn_ledger_account *account)
{
    size_t index = (size_t)(account - ledger->layout->accounts);
    bool any_left = false;
    tonn_lock_acquire(&ledger->reaping);
    for (size_t i = 0, count = tonn_ledger_slot_count(account); i < count; i++) {
        tonn_ledger_slot *slot = &account->slots[i];
        size_t lock = tonn_ledger_lock_of(index, i);
        if (!slot->is_taken && !slot->claimed_bytes)
            continue;
        if (ledger->is_ours[index][i] || !tonn_os_file_try_lock(ledger->file, lock)) {
            any_left = true;
            continue;
        }
        tonn_rows_vacate(ledger, account, slot);
        vacate(slot);
        tonn_os_file_unlock(ledger->file, lock);
    }
    tonn_lock_release(&ledger->reaping);
    return any_left;
}

#define SAME(a, b, member) (strncmp((a)->member, (b)->member, sizeof(a)->member) == 0)
#define DIFFERENT(a, b, member) ((a)->member[0] && (b)->member[0] && !SAME(a, b, member))

static bool is_same_address(const tonn_ledger_device *a, const tonn_ledger_device *b)
{
    size_t skipped = a->pci_address[0] == '?' || b->pci_address[0] == '?' ? sizeof "????" - 1 : 0;
    return a->pci_address[0] && b->pci_address[0] &&
           strncmp(a->pci_address + skipped, b->pci_address + skipped,
                   sizeof a->pci_address - skipped) == 0;
}

/* Two APIs may give one card different UUIDs or addresses. Within one API, a difference in either
 * tells partitions apart: NVIDIA's share an address, and AMD's may share a UUID. */
static bool is_same_device(const tonn_ledger_device *a, const tonn_ledger_device *b)
{
    if (SAME(a, b, backend) && (DIFFERENT(a, b, uuid) || DIFFERENT(a, b, pci_address)))
        return false;
    return SAME(a, b, label) || is_same_address(a, b);
}

/* Returns the device's account, or gives it a vacant one. NULL if none is vacant. */
static tonn_ledger_account *find_account(tonn_ledger *ledger, const tonn_ledger_device *device,
                                         uint64_t limit_bytes)
{
    tonn_ledger_account *accounts = ledger->layout->accounts;
    for (size_t i = 0; i < TONN_LEDGER_ACCOUNTS; i++)
        if (is_same_device(&accounts[i].device, device) && reap(ledger, &accounts[i]))
            return &accounts[i];
    for (size_t i = 0; i < TONN_LEDGER_ACCOUNTS; i++) {
        if (!reap(ledger, &accounts[i])) {
            /* A reader that sees the new device must find the old one's slots empty. */
            tonn_ledger_fence();
            accounts[i].device = *device;
            accounts[i].limit_bytes = limit_bytes;
            return &accounts[i];
        }
    }
    return NULL;
}

static tonn_ledger_slot *take_slot(tonn_ledger *ledger, tonn_ledger_account *account)
{
    size_t index = (size_t)(account - ledger->layout->accounts);
    for (size_t i = 0; i < TONN_LEDGER_SLOTS; i++) {
        tonn_ledger_slot *slot = &account->slots[i];
        /* A slot that looks taken is left to reap(). Locking it here would make a dead holder's
         * bytes look live. */
        if (slot->is_taken || ledger->is_ours[index][i] ||
            !tonn_os_file_try_lock(ledger->file, tonn_ledger_lock_of(index, i)))
            continue;
        ledger->is_ours[index][i] = true;
        account->slot_count = tonn_max(tonn_ledger_slot_count(account), i + 1);
        vacate(slot);
        slot->reported = slot->answered = account->trim_round;
        slot->used_bytes = slot->wanted_bytes = 0;
        slot->heartbeat_thread = 0;
        slot->heartbeat++;
        slot->silent_at = slot->heartbeat;
        slot->overdue_at = (unsigned)slot->answered;
        slot->process = tonn_os_this_process();
        slot->is_taken = 1;
        return slot;
    }
    return NULL;
}

/* This kind of damage would otherwise look like a full budget. */
static bool has_claim_past_limit(const tonn_ledger_account *account)
{
    for (size_t i = 0, count = tonn_ledger_slot_count(account); i < count; i++)
        if (account->slots[i].claimed_bytes > account->limit_bytes)
            return true;
    return false;
}

tonn_status tonn_quota_join(tonn_shared_quota *quota, tonn_ledger *ledger,
                            const tonn_ledger_device *device, uint64_t limit_bytes)
{
    tonn_ledger_account *account = find_account(ledger, device, limit_bytes);
    if (!account)
        return TONN_FAIL(TONN_UNAVAILABLE,
                         "cannot add %s to the shared budget \"%s\": it covers %d devices, which "
                         "is the most; keep fewer with the option devices",
                         device->label, ledger->name, TONN_LEDGER_ACCOUNTS);
    if (has_claim_past_limit(account))
        return TONN_FAIL(TONN_BAD_CONFIG, TONN_LEDGER_DAMAGED, ledger->name, ledger->path,
                         TONN_LEDGER_OVERWRITTEN);
    if (account->limit_bytes != limit_bytes)
        return TONN_FAIL(TONN_BAD_CONFIG,
                         "cannot join the shared budget \"%s\" with a limit of %s (%llu bytes) on "
                         "%s: its limit there is %s (%llu bytes), and %s; give them all one "
                         "budget.shared_limit, or use another name",
                         ledger->name, TONN_SIZE(limit_bytes), (unsigned long long)limit_bytes,
                         device->label, TONN_SIZE(account->limit_bytes),
                         (unsigned long long)account->limit_bytes,
                         tonn_holders_describe(ledger, account, NULL).text);
    tonn_ledger_slot *slot = take_slot(ledger, account);
    if (!slot)
        return TONN_FAIL(TONN_UNAVAILABLE,
                         "cannot join the shared budget \"%s\": %s has %d holders, which is the "
                         "most; keep only the devices that each needs, with the option devices",
                         ledger->name, device->label, TONN_LEDGER_SLOTS);
    *quota = (tonn_shared_quota){ledger, account, slot, .limit_bytes = limit_bytes};
    return TONN_OK;
}

const char *tonn_quota_damage(const tonn_shared_quota *quota)
{
    const char *damage = tonn_ledger_damage(quota->ledger);
    if (!damage &&
        (quota->account->limit_bytes != quota->limit_bytes || !quota->slot->is_taken ||
         quota->slot >= quota->account->slots + tonn_ledger_slot_count(quota->account) ||
         quota->slot->claimed_bytes != quota->held_bytes || has_claim_past_limit(quota->account)))
        return TONN_LEDGER_OVERWRITTEN;
    return damage;
}

void tonn_quota_reap(tonn_shared_quota *quota)
{
    reap(quota->ledger, quota->account);
}

/* The bytes that nobody holds. With `heeds_queue`, less those that a waiting request wants. */
static uint64_t free_bytes(const tonn_shared_quota *quota, bool heeds_queue)
{
    tonn_row_sums sent;
    tonn_rows_sum(quota->ledger, quota->account, NULL, &sent);
    uint64_t held = quota->held_bytes + sent.bytes, returning = 0, wanted = 0;
    bool may_pass = true;
    for (size_t i = 0, count = tonn_ledger_slot_count(quota->account); i < count; i++) {
        const tonn_ledger_slot *slot = &quota->account->slots[i];
        if (heeds_queue && slot->ticket && slot->wanted_bytes) {
            wanted += tonn_min(slot->wanted_bytes, quota->limit_bytes);
            may_pass &= slot->lets_pass != 0;
        }
        uint64_t claimed =
            slot == quota->slot ? 0 : tonn_min(slot->claimed_bytes, quota->limit_bytes);
        held += claimed;
        if (claimed && slot->reported > slot->answered)
            returning += tonn_sub_or_zero(claimed, slot->used_bytes);
    }
    wanted = may_pass ? tonn_sub_or_zero(wanted, returning) : wanted;
    return tonn_sub_or_zero(quota->limit_bytes, held + wanted);
}

/* Holds between `least` and `most` more, and returns how much; 0 if there is no room. The claim is
 * published before the compare-and-swap, so whoever wins a later one has counted it. */
static uint64_t claim(tonn_shared_quota *quota, uint64_t least, uint64_t most, bool heeds_queue)
{
    for (;;) {
        uint64_t turn = quota->account->turn;
        uint64_t bytes = tonn_min(most, free_bytes(quota, heeds_queue));
        if (bytes < least)
            return 0;
        quota->slot->claimed_bytes = quota->held_bytes + bytes;
        if (atomic_compare_exchange_strong(&quota->account->turn, &turn, turn + 1)) {
            quota->slot->held_bytes = quota->held_bytes += bytes;
            return bytes;
        }
        quota->slot->claimed_bytes = quota->held_bytes;
    }
}

static uint64_t held_for_pools(const tonn_shared_quota *quota)
{
    return quota->held_bytes + quota->sent_bytes - quota->granted_bytes;
}

static uint64_t own_grant(const tonn_shared_quota *quota)
{
    return request.granter == quota ? request.granted_bytes : 0;
}

static tonn_status claim_exactly(tonn_shared_quota *quota, uint64_t bytes)
{
    const char *damage = tonn_quota_damage(quota);
    if (damage)
        return TONN_DRIVER_FAIL(TONN_BAD_CONFIG, TONN_LEDGER_DAMAGED, quota->ledger->name,
                                quota->ledger->path, damage);
    if (claim(quota, bytes, bytes, true))
        return TONN_OK;
    tonn_quota_reap(quota);
    return claim(quota, bytes, bytes, true) ? TONN_OK : TONN_OVER_BUDGET;
}

tonn_status tonn_quota_raise(tonn_shared_quota *quota, uint64_t bytes)
{
    uint64_t more = tonn_sub_or_zero(bytes, held_for_pools(quota));
    uint64_t granted = tonn_min(more, own_grant(quota));
    tonn_status status = more > granted ? claim_exactly(quota, more - granted) : TONN_OK;
    if (status != TONN_OK) {
        request.refused_bytes = more;
        return status;
    }
    /* A resume now copies for a long time, and must hold up nobody meanwhile. */
    if (more > granted)
        tonn_queue_end_own_standby(quota);
    request.granted_bytes -= granted;
    quota->granted_bytes -= granted;
    return TONN_OK;
}

uint64_t tonn_quota_refused_bytes(void)
{
    return request.refused_bytes;
}

void tonn_quota_lower(tonn_shared_quota *quota, uint64_t bytes)
{
    if (bytes >= held_for_pools(quota) || tonn_quota_damage(quota))
        return;
    quota->slot->held_bytes = quota->held_bytes =
        tonn_sub_or_zero(bytes, quota->sent_bytes) + quota->granted_bytes;
    quota->slot->claimed_bytes = quota->held_bytes;
    tonn_queue_wake_first(quota->account);
}

uint64_t tonn_quota_grant(tonn_shared_quota *quota, uint64_t least_bytes, uint64_t most_bytes,
                          bool is_first_in_queue)
{
    request.granter = quota;
    request.granted_bytes = claim(quota, least_bytes, most_bytes, !is_first_in_queue);
    quota->granted_bytes += request.granted_bytes;
    return request.granted_bytes;
}

void tonn_quota_end_grant(tonn_shared_quota *quota)
{
    uint64_t kept_bytes = held_for_pools(quota);
    quota->granted_bytes -= own_grant(quota);
    request.granter = NULL;
    tonn_quota_lower(quota, kept_bytes);
}

uint64_t tonn_quota_reach(tonn_shared_quota *quota)
{
    if (tonn_quota_damage(quota))
        return 0;
    tonn_quota_reap(quota);
    return held_for_pools(quota) + own_grant(quota) + free_bytes(quota, true);
}

uint64_t tonn_quota_left_by_others(tonn_shared_quota *quota)
{
    if (tonn_quota_damage(quota))
        return 0;
    tonn_quota_reap(quota);
    return quota->held_bytes + quota->sent_bytes + free_bytes(quota, false);
}

tonn_holders_text tonn_quota_describe(const tonn_shared_quota *quota)
{
    return tonn_quota_damage(quota)
               ? (tonn_holders_text){"the ledger is damaged"}
               : tonn_holders_describe(quota->ledger, quota->account, quota->slot);
}
