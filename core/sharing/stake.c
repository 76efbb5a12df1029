#include "sharing/stake.h"

#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

static void vacate(tonn_ledger_seat *seat)
{
    seat->held_bytes = 0;
    seat->bid_bytes = 0;
    seat->is_taken = 0;
}

/* Empties the seats of the dead, and says whether any holder is left. Having a seat's lock proves
 * that its holder is gone, and keeps a newcomer out meanwhile. */
static bool reap(tonn_ledger *ledger, tonn_ledger_account *account)
{
    size_t index = (size_t)(account - ledger->layout->accounts);
    bool any_left = false;
    tonn_lock_acquire(&ledger->reaping);
    for (size_t i = 0; i < TONN_LEDGER_SEATS; i++) {
        tonn_ledger_seat *seat = &account->seats[i];
        size_t lock = tonn_ledger_lock_of(index, i);
        if (!seat->is_taken && !seat->bid_bytes)
            continue;
        if (ledger->is_ours[index][i] || !tonn_os_file_try_lock(ledger->file, lock)) {
            any_left = true;
            continue;
        }
        vacate(seat);
        tonn_os_file_unlock(ledger->file, lock);
    }
    tonn_lock_release(&ledger->reaping);
    return any_left;
}

#define SAME(a, b, member) (strncmp((a)->member, (b)->member, sizeof(a)->member) == 0)

/* Two APIs may give one card different UUIDs, but within one API they tell partitions apart. */
static bool is_same_device(const tonn_ledger_device *a, const tonn_ledger_device *b)
{
    if (SAME(a, b, label))
        return true;
    bool are_partitions = a->uuid[0] && b->uuid[0] && SAME(a, b, backend);
    return a->pci_address[0] && SAME(a, b, pci_address) && !are_partitions;
}

/* The device's account, else a vacant one made its own, else NULL. */
static tonn_ledger_account *find_account(tonn_ledger *ledger, const tonn_ledger_device *device,
                                         uint64_t limit_bytes)
{
    tonn_ledger_account *accounts = ledger->layout->accounts;
    for (size_t i = 0; i < TONN_LEDGER_ACCOUNTS; i++)
        if (is_same_device(&accounts[i].device, device) && reap(ledger, &accounts[i]))
            return &accounts[i];
    for (size_t i = 0; i < TONN_LEDGER_ACCOUNTS; i++) {
        if (!reap(ledger, &accounts[i])) {
            accounts[i].device = *device;
            accounts[i].limit_bytes = limit_bytes;
            return &accounts[i];
        }
    }
    return NULL;
}

static tonn_ledger_seat *take_seat(tonn_ledger *ledger, tonn_ledger_account *account)
{
    size_t index = (size_t)(account - ledger->layout->accounts);
    for (size_t i = 0; i < TONN_LEDGER_SEATS; i++) {
        tonn_ledger_seat *seat = &account->seats[i];
        /* A seat that looks taken is left to the reaper, so that its lock never vouches for the
         * bytes of the dead. */
        if (seat->is_taken || ledger->is_ours[index][i] ||
            !tonn_os_file_try_lock(ledger->file, tonn_ledger_lock_of(index, i)))
            continue;
        ledger->is_ours[index][i] = true;
        vacate(seat);
        seat->answered = account->asks;
        seat->process = tonn_os_this_process();
        seat->is_taken = 1;
        return seat;
    }
    return NULL;
}

/* Damage that would otherwise pass for a full budget. */
static bool has_bid_past_limit(const tonn_ledger_account *account)
{
    for (size_t i = 0; i < TONN_LEDGER_SEATS; i++)
        if (account->seats[i].bid_bytes > account->limit_bytes)
            return true;
    return false;
}

tonn_status tonn_stake_join(tonn_stake *stake, tonn_ledger *ledger,
                            const tonn_ledger_device *device, uint64_t limit_bytes)
{
    tonn_ledger_account *account = find_account(ledger, device, limit_bytes);
    if (!account)
        return TONN_FAIL(TONN_UNAVAILABLE,
                         "cannot add %s to the shared budget \"%s\": it covers %d devices, which "
                         "is the most; keep fewer with the option devices",
                         device->label, ledger->name, TONN_LEDGER_ACCOUNTS);
    if (has_bid_past_limit(account))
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
                         tonn_holders_tell(ledger, account, NULL).text);
    tonn_ledger_seat *seat = take_seat(ledger, account);
    if (!seat)
        return TONN_FAIL(TONN_UNAVAILABLE,
                         "cannot join the shared budget \"%s\": %s has %d holders, which is the "
                         "most; keep only the devices that each needs, with the option devices",
                         ledger->name, device->label, TONN_LEDGER_SEATS);
    *stake = (tonn_stake){ledger, account, seat, .limit_bytes = limit_bytes};
    return TONN_OK;
}

static const char *damage_to(const tonn_stake *stake)
{
    const char *damage = tonn_ledger_damage(stake->ledger);
    if (!damage &&
        (stake->account->limit_bytes != stake->limit_bytes || !stake->seat->is_taken ||
         stake->seat->bid_bytes != stake->held_bytes || has_bid_past_limit(stake->account)))
        return TONN_LEDGER_OVERWRITTEN;
    return damage;
}

static uint64_t left_by_others(const tonn_stake *stake)
{
    uint64_t left = stake->limit_bytes;
    for (size_t i = 0; i < TONN_LEDGER_SEATS; i++)
        if (&stake->account->seats[i] != stake->seat)
            left -= tonn_min(left, stake->account->seats[i].bid_bytes);
    return left;
}

/* The bid is out before the turn advances, so whoever wins a later turn has counted it. */
static bool bid(tonn_stake *stake, uint64_t bytes)
{
    for (;;) {
        uint64_t turn = stake->account->turn;
        if (bytes > left_by_others(stake))
            return false;
        stake->seat->bid_bytes = bytes;
        if (atomic_compare_exchange_strong(&stake->account->turn, &turn, turn + 1)) {
            stake->seat->held_bytes = stake->held_bytes = bytes;
            return true;
        }
        stake->seat->bid_bytes = stake->held_bytes;
    }
}

tonn_status tonn_stake_raise(tonn_stake *stake, uint64_t bytes)
{
    tonn_ledger *ledger = stake->ledger;
    if (bytes <= stake->held_bytes)
        return TONN_OK;
    const char *damage = damage_to(stake);
    if (damage)
        return TONN_DRIVER_FAIL(TONN_BAD_CONFIG, TONN_LEDGER_DAMAGED, ledger->name, ledger->path,
                                damage);
    if (bid(stake, bytes))
        return TONN_OK;
    reap(ledger, stake->account);
    if (bid(stake, bytes))
        return TONN_OK;
    stake->wanted_bytes = bytes;
    return TONN_OVER_BUDGET;
}

void tonn_stake_lower(tonn_stake *stake, uint64_t bytes)
{
    if (bytes >= stake->held_bytes || damage_to(stake))
        return;
    stake->seat->held_bytes = stake->held_bytes = bytes;
    stake->seat->bid_bytes = bytes;
}

uint64_t tonn_stake_reach(tonn_stake *stake)
{
    if (damage_to(stake))
        return 0;
    reap(stake->ledger, stake->account);
    return tonn_max(left_by_others(stake), stake->held_bytes);
}

tonn_holders_text tonn_stake_tell(const tonn_stake *stake)
{
    return damage_to(stake) ? (tonn_holders_text){"the ledger is damaged"}
                            : tonn_holders_tell(stake->ledger, stake->account, stake->seat);
}

uint64_t tonn_stake_ask(tonn_stake *stake)
{
    if (tonn_ledger_damage(stake->ledger))
        return 0;
    uint64_t ask = ++stake->account->asks;
    /* Our own ask needs no answer of ours, but that must not hide an earlier one. */
    if (stake->seat->answered == ask - 1)
        stake->seat->answered = ask;
    tonn_ledger_ring(stake->ledger);
    return ask;
}

bool tonn_stake_is_awaiting(tonn_stake *stake, uint64_t ask, bool give_up)
{
    if (tonn_ledger_damage(stake->ledger))
        return false;
    bool is_awaiting = false;
    for (size_t i = 0; i < TONN_LEDGER_SEATS; i++) {
        const tonn_ledger_seat *seat = &stake->account->seats[i];
        uint64_t answered = seat->answered;
        if (seat == stake->seat || !seat->held_bytes || answered >= ask ||
            stake->silent_at[i] == answered + 1)
            continue;
        if (give_up)
            stake->silent_at[i] = answered + 1;
        else
            is_awaiting = true;
    }
    return is_awaiting;
}

uint64_t tonn_stake_open_ask(const tonn_stake *stake)
{
    uint64_t ask = tonn_ledger_damage(stake->ledger) ? 0 : stake->account->asks;
    return ask && ask > stake->seat->answered ? ask : 0;
}

void tonn_stake_answer(tonn_stake *stake, uint64_t ask)
{
    if (!tonn_ledger_damage(stake->ledger))
        stake->seat->answered = tonn_max(stake->seat->answered, ask);
}
