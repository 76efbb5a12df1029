#include "limits/host_account.h"

#include "base/error.h"
#include "base/lock.h"
#include "base/os.h"
#include "base/os_memory.h"
#include "text/text.h"
#include "util/numbers.h"

enum {
    RECENT_US = 50 * 1000 /* a reading takes far longer than some drivers' allocations */
};

/* The sums of the process's guarded accounts.
 *
 * The host's figure does not show a claim that the driver is still working on, memory that is
 * committed only when touched, or GPU memory that the kernel does not charge to the control group.
 * So claimed bytes count as unseen until that figure has fallen by as much. Another program's use
 * can pass for ours, which errs towards trusting the host's figure as it stands. */
typedef struct totals {
    uint64_t held_bytes;
    uint64_t lazy_bytes;      /* of those, the ones that are committed when touched */
    uint64_t unsettled_bytes; /* claimed, and not yet settled */
    uint64_t unseen_bytes;
    tonn_os_memory host; /* as last read, with later releases counted as available */
    uint64_t read_us;    /* 0 if it never was */
} totals;

/* It is held while the host's figures are read, so that no reading is older than a claim. */
static tonn_lock lock;
static totals process;

static void reset_in_child(void)
{
    lock.held = lock.wanted = 0;
    process = (totals){0};
}

static void lock_totals(void)
{
    static atomic_bool watches_forks;
    if (!watches_forks)
        watches_forks = tonn_os_watch_forks(NULL, NULL, reset_in_child);
    tonn_lock_acquire(&lock);
}

/* Reads the host's figures again. Released bytes that did not raise its free memory had been
 * unseen. */
static bool update(totals *sums, uint64_t released_bytes)
{
    uint64_t expected = sums->host.available_bytes + released_bytes;
    tonn_os_memory host;
    bool is_known = tonn_os_memory_read("", &host);
    sums->host = is_known ? host : sums->host;
    sums->read_us = is_known ? tonn_os_clock_us() : 0;
    uint64_t unseen = tonn_sub_or_zero(sums->unseen_bytes,
                                       tonn_sub_or_zero(expected, sums->host.available_bytes));
    /* Free memory does not fall if as much was freed meanwhile, or came from a driver's cache. */
    uint64_t touched =
        unseen && sums->lazy_bytes ? tonn_min(sums->lazy_bytes, tonn_os_resident_bytes("")) : 0;
    touched +=
        tonn_min(tonn_sub_or_zero(sums->held_bytes - sums->lazy_bytes, sums->unsettled_bytes),
                 sums->host.driver_bytes);
    sums->unseen_bytes = tonn_min(unseen, sums->held_bytes - touched);
    return is_known;
}

static uint64_t room_in(const totals *sums, const tonn_host_account *account, uint64_t credit_bytes)
{
    uint64_t available =
        tonn_min(tonn_sub_or_zero(sums->host.available_bytes + credit_bytes, sums->unseen_bytes),
                 tonn_sub_or_zero(sums->host.limit_bytes, sums->held_bytes));
    return tonn_sub_or_zero(available, account->headroom_bytes);
}

static bool may_skip_reading(const tonn_host_account *account)
{
    return account->is_called_often && process.read_us &&
           tonn_os_clock_us() - process.read_us < RECENT_US;
}

uint64_t tonn_host_account_part(const tonn_host_account *account, uint64_t bytes)
{
    return tonn_sub_or_zero(bytes, tonn_sub_or_zero(account->carve_out_bytes, account->held_bytes));
}

static tonn_status refuse(const tonn_host_account *account, const totals *sums)
{
    bool has_limit = sums->host.limit_bytes < sums->host.total_bytes;
    return TONN_DRIVER_FAIL(
        TONN_OUT_OF_MEMORY,
        "the host can spare only %s without swapping%s%s, after a host.headroom of %s",
        TONN_SIZE(room_in(sums, account, 0)),
        has_limit ? " or passing the control group's limit of " : "",
        has_limit ? TONN_SIZE(sums->host.limit_bytes) : "", TONN_SIZE(account->headroom_bytes));
}

tonn_status tonn_host_account_claim(tonn_host_account *account, uint64_t bytes,
                                    uint64_t credit_bytes)
{
    if (!account->is_guarded) {
        account->held_bytes += bytes;
        return TONN_OK;
    }
    lock_totals();
    uint64_t part = tonn_host_account_part(account, bytes);
    bool fits = !part || (may_skip_reading(account) && part <= room_in(&process, account, 0));
    bool is_refused =
        !fits && update(&process, 0) && part > room_in(&process, account, credit_bytes);
    if (!is_refused) {
        account->held_bytes += bytes;
        process.held_bytes += part;
        process.lazy_bytes += account->commits_on_touch ? part : 0;
        process.unsettled_bytes += bytes;
        process.unseen_bytes += part;
    }
    totals sums = process;
    tonn_lock_release(&lock);
    account->was_refused = is_refused;
    return is_refused ? refuse(account, &sums) : TONN_OK;
}

uint64_t tonn_host_account_maybe_cached(const tonn_host_account *account, uint64_t bytes)
{
    lock_totals();
    totals sums = process;
    tonn_lock_release(&lock);
    uint64_t part = tonn_host_account_part(account, bytes);
    uint64_t shortfall = tonn_sub_or_zero(part + sums.unseen_bytes + account->headroom_bytes,
                                          sums.host.available_bytes);
    uint64_t of_others =
        tonn_sub_or_zero(sums.host.driver_bytes, sums.held_bytes - sums.lazy_bytes);
    /* Untouched memory, or memory from a carve-out, would be mistaken for cached memory. */
    bool may_be_cached = !account->commits_on_touch && part == bytes && shortfall <= of_others &&
                         part <= room_in(&sums, account, shortfall);
    return may_be_cached ? shortfall : 0;
}

static void release(tonn_host_account *account, uint64_t bytes, uint64_t settled_bytes)
{
    if (!account->is_guarded) {
        account->held_bytes -= bytes;
        return;
    }
    lock_totals();
    account->held_bytes -= bytes;
    uint64_t part = tonn_host_account_part(account, bytes);
    process.held_bytes -= part;
    process.lazy_bytes -= account->commits_on_touch ? part : 0;
    process.unsettled_bytes -= settled_bytes;
    if (may_skip_reading(account))
        process.host.available_bytes += part;
    else if (process.unseen_bytes)
        update(&process, part);
    tonn_lock_release(&lock);
}

void tonn_host_account_release(tonn_host_account *account, uint64_t bytes)
{
    release(account, bytes, 0);
}

tonn_status tonn_host_account_settle(tonn_host_account *account, uint64_t bytes, tonn_status status)
{
    /* Even a release of 0 reads the host's figures, before another program's free can hide the
     * fall. */
    release(account, status == TONN_OK ? 0 : bytes, bytes);
    return status;
}

bool tonn_host_account_room(const tonn_host_account *account, uint64_t *out)
{
    if (account->ignores_host) {
        *out = INT64_MAX;
        return true;
    }
    lock_totals();
    totals sums = process;
    bool is_known = update(&sums, 0);
    tonn_lock_release(&lock);
    *out = room_in(&sums, account, 0);
    return is_known;
}

bool tonn_host_account_is_short(const tonn_host_account *account)
{
    uint64_t room;
    return account->is_guarded && account->held_bytes > account->carve_out_bytes &&
           tonn_host_account_room(account, &room) && !room;
}
