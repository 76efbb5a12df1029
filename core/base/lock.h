/* A mutex that sleeps when contended. Locking is one atomic exchange and unlocking is a plain
 * store, since on some processors an atomic costs more than all the rest of an allocation. Zero is
 * unlocked.
 *
 * Take locks in this order:
 *   1. the default context's lock
 *   2. budget_lock
 *   3. a device's peer_lock
 *   4. a device's open_lock
 *   5. the relay's lock, or that of the native waits
 *   6. a device's lock
 *   7. any one of: the lock of a ledger, the address map, an order, the recorder or the fault
 *      counter; outcome_lock; the log's names_lock
 * Never hold the locks of two devices at once. Never hold any other lock together with a context's
 * exports lock, its log's lock, the lock of a program or of their list, the registry's lock or the
 * lock of the host accounts. */
#ifndef TONN_BASE_LOCK_H
#define TONN_BASE_LOCK_H

#include "base/os.h"
#include "util/compiler.h"

typedef struct tonn_lock {
    atomic_uint held;
    atomic_uint wanted; /* a thread may be asleep on this word */
} tonn_lock;

TONN_INLINE bool tonn_lock_try(tonn_lock *lock)
{
    return !atomic_exchange_explicit(&lock->held, 1, memory_order_acquire);
}

void tonn_lock_acquire_contended(tonn_lock *lock);
void tonn_lock_wake(tonn_lock *lock);

static inline void tonn_lock_acquire(tonn_lock *lock)
{
    if (TONN_UNLIKELY(!tonn_lock_try(lock)))
        tonn_lock_acquire_contended(lock);
}

/* Unlocks. Returns true if the caller must now call tonn_lock_wake.
 *
 * The load of `wanted` must follow the store. On Arm a weaker load could run before the whole
 * critical section, and miss every thread that began to wait during it. On x86 both are plain
 * moves. */
TONN_INLINE bool tonn_lock_release_no_wake(tonn_lock *lock)
{
    atomic_store_explicit(&lock->held, 0, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    return atomic_load_explicit(&lock->wanted, memory_order_seq_cst);
}

static inline void tonn_lock_release(tonn_lock *lock)
{
    if (TONN_UNLIKELY(tonn_lock_release_no_wake(lock)))
        tonn_lock_wake(lock);
}

/* For a lock that its next holder may free. It wakes nobody, so a waiter sleeps until its timeout.
 */
static inline void tonn_lock_release_last(tonn_lock *lock)
{
    atomic_store_explicit(&lock->held, 0, memory_order_release);
}

/* A condition variable. Both calls need the lock; a waiter may wake early. */
typedef struct tonn_signal {
    atomic_uint changes;
    unsigned waiters;
} tonn_signal;

static inline void tonn_signal_wait(tonn_signal *signal, tonn_lock *lock, unsigned timeout_us)
{
    unsigned seen = atomic_load_explicit(&signal->changes, memory_order_relaxed);
    signal->waiters++;
    tonn_lock_release(lock);
    tonn_os_wait(&signal->changes, seen, timeout_us);
    tonn_lock_acquire(lock);
    signal->waiters--;
}

static inline void tonn_signal_raise(tonn_signal *signal)
{
    if (signal->waiters) {
        atomic_fetch_add_explicit(&signal->changes, 1, memory_order_relaxed);
        tonn_os_wake_all(&signal->changes);
    }
}

#endif
