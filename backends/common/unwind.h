/* Helpers for C++ exceptions and thread cancellation. Only the application's launch callback may
 * unwind through a plugin. Cancellation is disabled around every other wait, because it would leave
 * the plugin's or the driver's locks held. */
#ifndef TONN_COMMON_UNWIND_H
#define TONN_COMMON_UNWIND_H

#include <pthread.h>

/* Calls `function` with the variable's address when it goes out of scope, even by unwinding. */
#define TONN_PLUGIN_CLEANUP(function) __attribute__((cleanup(function), unused))

/* Returns the state to pass to tonn_plugin_restore_cancel. */
static inline int tonn_plugin_disable_cancel(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void tonn_plugin_restore_cancel(int state)
{
    pthread_setcancelstate(state, &state);
}

#endif
