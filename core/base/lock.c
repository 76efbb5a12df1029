#include "base/lock.h"

/* On x86, unlocking has no barrier between clearing `held` and reading `wanted`, so a wake-up can
 * be lost. Waiters therefore sleep with a timeout. It is shortest for the thread that set `wanted`,
 * since only that one can be missed. */
enum {
    FIRST_SLEEP_US = 100,
    LATER_SLEEP_US = 10000
};

void tonn_lock_acquire_contended(tonn_lock *lock)
{
    for (;;) {
        /* `wanted` stays set when this thread gets the lock, so its unlock wakes the next waiter.
         */
        bool was_wanted = atomic_exchange(&lock->wanted, 1);
        if (tonn_lock_try(lock))
            return;
        tonn_os_wait(&lock->wanted, 1, was_wanted ? LATER_SLEEP_US : FIRST_SLEEP_US);
    }
}

void tonn_lock_wake(tonn_lock *lock)
{
    if (atomic_exchange(&lock->wanted, 0))
        tonn_os_wake_one(&lock->wanted);
}
