/* The ledger, which is the file behind a shared budget. It has an account for each physical device,
 * and in that a slot for each holder: a context that uses the device. Any change here needs a new
 * TONN_LEDGER_VERSION.
 *
 * A slot is taken for as long as somebody has its file lock, so the kernel says who is alive, and
 * no process id is ever trusted. Only a thread with that lock writes to the slot, unless a member
 * says otherwise. Joining and leaving also take the join lock. Claiming bytes takes no lock, so a
 * stopped holder blocks nobody.
 *
 * A request that finds no room takes a ticket in the queue. The one with the lowest ticket starts a
 * trim round, and the holders leave it the room that they make. If that is not enough, it asks them
 * to pause their offered arenas, one at a time. */
#ifndef TONN_SHARING_LAYOUT_H
#define TONN_SHARING_LAYOUT_H

#include "base/os_sharing.h"

#define TONN_LEDGER_MAGIC "tonnage ledger\n"

enum {
    TONN_LEDGER_VERSION = 3,
    TONN_LEDGER_ACCOUNTS = 64,
    TONN_LEDGER_SLOTS = 256,
    TONN_LEDGER_ROWS = 16384,
    /* Numbers of file locks, which every version keeps: the join lock, and then one for each slot.
     */
    TONN_LEDGER_JOIN_LOCK = 0,
    TONN_LEDGER_FIRST_SLOT = 1
};

/* Every version starts with this. */
typedef struct tonn_ledger_header {
    char magic[16];
    uint64_t version;
} tonn_ledger_header;

/* A holder's arenas. core/pause/pause.h describes the sums. */
typedef struct tonn_ledger_arenas {
    _Atomic uint64_t awake_count;
    _Atomic uint64_t offered_count;
    _Atomic uint64_t paused_count;
    _Atomic uint64_t offered_bytes;
    _Atomic uint64_t paused_bytes;
    _Atomic uint64_t yieldable_bytes;
    _Atomic uint64_t first_offer;
    _Atomic uint64_t resumed_bytes;
    _Atomic uint64_t first_resumed_offer;
    /* Another holder sets this to an offer, to have that arena paused. It is cleared once the pause
     * has ended, or by the asker if this holder has stopped. */
    _Atomic uint64_t asked_offer;
} tonn_ledger_arenas;

/* A request that was refused, and waits for its timeout outside the queue. It counts as in the
 * queue again as soon as the account's `offer_count` differs from this one. */
typedef struct tonn_ledger_standby {
    _Atomic uint64_t ticket; /* 0 for none; others clear one that is no longer renewed */
    _Atomic uint64_t missing_bytes;
    _Atomic uint64_t offer_count;
    _Atomic uint64_t renewals;
} tonn_ledger_standby;

typedef struct tonn_ledger_slot {
    _Atomic uint64_t is_taken; /* set last and cleared last; while it is 0, the rest is stale */
    _Atomic uint64_t held_bytes;
    _Atomic uint64_t
        claimed_bytes; /* held_bytes, or more during a claim; other claims count this */
    tonn_os_process process;

    /* The last trim round for which it has set used_bytes, and the last for which it has also given
     * back what it can. */
    _Atomic uint64_t reported;
    _Atomic uint64_t answered;
    _Atomic uint64_t used_bytes; /* live, reserved or charged: what no trim can give back */

    /* Its earliest waiting request. Others clear a ticket that is no longer renewed. */
    _Atomic uint64_t ticket;       /* 0 for none */
    _Atomic uint64_t wanted_bytes; /* what claims must leave free */
    atomic_uint lets_pass;         /* later requests may count on memory that is being given back */
    atomic_uint renewals;
    atomic_uint wake; /* its waiting threads sleep on this, and others change it */

    atomic_uint heartbeat; /* changes after each ping */
    atomic_uint heartbeat_thread;
    /* When others give up waiting for it, they set one of these: to `heartbeat` + 1, or to
     * `answered` + 1. So it lapses as soon as the holder shows life. */
    atomic_uint silent_at;
    atomic_uint overdue_at;

    /* More about the request that has `ticket`. Once its turn has come, it keeps it. */
    atomic_uint has_turn;
    _Atomic uint64_t missing_bytes;

    tonn_ledger_standby standby;
    tonn_ledger_arenas arenas;
} tonn_ledger_slot;

/* What tells one physical device from another. Text that is not known is "". */
typedef struct tonn_ledger_device {
    char uuid[40];
    char pci_address[16]; /* "????:3b:00.0" if the domain is not known */
    char backend[64];     /* and, if it is portable, the first word of the driver */
    char label[72];       /* the UUID, else the address, else whatever stands in for them */
    char name[128];
} tonn_ledger_device;

/* An account is vacant while no slot is taken. `device` and `limit_bytes` change only then. */
typedef struct tonn_ledger_account {
    tonn_ledger_device device;
    uint64_t limit_bytes;
    _Atomic uint64_t turn; /* a claim is valid once it has incremented this by compare-and-swap */
    _Atomic uint64_t trim_round;  /* the number of the latest */
    _Atomic uint64_t tickets;     /* numbers both requests and offers, so they need no clock */
    _Atomic uint64_t offer_count; /* of arenas that were offered, or paused by their owners */
    _Atomic uint64_t activity;    /* changes when a holder reports that it has allocated or freed */
    _Atomic uint64_t slot_count;  /* no later slot has ever been taken */
    tonn_ledger_slot slots[TONN_LEDGER_SLOTS];
} tonn_ledger_account;

/* One holder's hold on memory that was sent between processes; sent.h has the rules. A row is taken
 * by compare-and-swap, and then belongs to its slot. */
typedef struct tonn_ledger_row {
    _Atomic uint64_t state; /* 0 if vacant; else its slot's lock, with the bits of rows.c */
    _Atomic uint64_t id;
    _Atomic uint64_t bytes;
} tonn_ledger_row;

typedef struct tonn_ledger_layout {
    tonn_ledger_header header;
    atomic_uint trim_signal;  /* changes at the start of each trim round */
    atomic_uint ping;         /* changes to request heartbeats */
    atomic_uint arena_signal; /* changes when a pause is asked for, or an arena is offered */
    uint32_t padding;
    tonn_ledger_account accounts[TONN_LEDGER_ACCOUNTS];
    _Atomic uint64_t row_count; /* no later row has ever been taken */
    tonn_ledger_row rows[TONN_LEDGER_ROWS];
} tonn_ledger_layout;

_Static_assert(sizeof(tonn_ledger_layout) == 4480560, "a new layout needs a new version");
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "atomics that use a lock do not work across processes");

/* On Arm, a plain read may move past a later atomic load, and a plain write before an earlier
 * atomic store. This stops both, and on x86 is no instruction. */
static inline void tonn_ledger_fence(void)
{
#ifndef __SANITIZE_THREAD__ /* which knows neither fences nor other processes */
    atomic_thread_fence(memory_order_acq_rel);
#endif
}

static inline size_t tonn_ledger_slot_count(const tonn_ledger_account *account)
{
    uint64_t count = account->slot_count;
    return count < TONN_LEDGER_SLOTS ? (size_t)count : TONN_LEDGER_SLOTS;
}

static inline size_t tonn_ledger_lock_of(size_t account, size_t slot)
{
    return TONN_LEDGER_FIRST_SLOT + account * TONN_LEDGER_SLOTS + slot;
}

#endif
