/* Modules, their functions, and launches of those. */
#ifndef MACHINE_MODULES_H
#define MACHINE_MODULES_H

#include "standins/machine/queue.h"

/* In the current context. */
int module_load(const void *start, void **out);
int module_unload(void *handle);
int module_function(void *handle, const char *name, void **out);
int function_most_threads(void *handle, int *out);
/* `sizes` has the blocks on each axis, and then the threads of a block on each. */
int function_launch(void *handle, const unsigned sizes[6], void *stream_handle, void **arguments);

/* Each adds `change` to a count of the launch's: the steps that have a copy of it, and those of
 * them that are queued. NULL is fine. */
void launch_share(struct launch *self, int change);
void launch_hold(struct launch *self, int change);
void launch_run(const step *s);

void modules_abandon(const context *c);
void modules_count(standin_usage *usage);

#endif
