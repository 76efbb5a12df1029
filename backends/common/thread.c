#include "thread.h"

#include "unwind.h"

#include <signal.h>

bool tonn_plugin_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    /* A blocked fault would kill the process before a crash handler or a sanitizer could say where
     * the stray access was. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void tonn_plugin_thread_join(pthread_t thread)
{
    int cancel_state = tonn_plugin_disable_cancel();
    pthread_join(thread, NULL);
    tonn_plugin_restore_cancel(cancel_state);
}
