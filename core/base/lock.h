/* A mutex whose uncontended path is one inline atomic each way, and which sleeps when contended.
 * Zero is unlocked.
 *
 * Lock order: the default context's, a device's open_lock, the relay's, a device's. No two devices'
 * locks are ever held together. */
#ifndef TONN_BASE_LOCK_H
#define TONN_BASE_LOCK_H

#include "base/compiler.h"
#include "base/os.h"

typedef struct tonn_lock {
    atomic_uint state;
} tonn_lock;

enum {
    TONN_LOCK_OPEN,
    TONN_LOCK_HELD,
    TONN_LOCK_CONTENDED
};

TONN_INLINE bool tonn_lock_try(tonn_lock *lock)
{
    unsigned open = TONN_LOCK_OPEN;
    return atomic_compare_exchange_strong_explicit(&lock->state, &open, TONN_LOCK_HELD,
                                                   memory_order_acquire, memory_order_relaxed);
}

static inline void tonn_lock_acquire(tonn_lock *lock)
{
    if (TONN_LIKELY(tonn_lock_try(lock)))
        return;
    while (atomic_exchange_explicit(&lock->state, TONN_LOCK_CONTENDED, memory_order_acquire) !=
           TONN_LOCK_OPEN)
        tonn_os_wait(&lock->state, TONN_LOCK_CONTENDED, 0);
}

/* Opens the lock. True if the caller must now wake a sleeper. */
TONN_INLINE bool tonn_lock_open(tonn_lock *lock)
{
    return atomic_exchange_explicit(&lock->state, TONN_LOCK_OPEN, memory_order_release) ==
           TONN_LOCK_CONTENDED;
}

static inline void tonn_lock_wake(tonn_lock *lock)
{
    tonn_os_wake_one(&lock->state);
}

static inline void tonn_lock_release(tonn_lock *lock)
{
    if (TONN_UNLIKELY(tonn_lock_open(lock)))
        tonn_lock_wake(lock);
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
