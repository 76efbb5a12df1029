/* Threads that a plugin starts for itself. */
#ifndef TONN_COMMON_THREAD_H
#define TONN_COMMON_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread with the application's signals blocked. Returns false if the system allows no
 * more threads. */
bool tonn_plugin_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
void tonn_plugin_thread_join(pthread_t thread);

#endif
