/* Graphs, their executable forms, and the user objects that they keep alive. A launch queues a
 * graph's nodes on one stream, with the addresses that were captured. */
#ifndef MACHINE_GRAPHS_H
#define MACHINE_GRAPHS_H

#include "standins/machine/nodes.h"

void *graph_create(void);
void graph_append(void *handle, const node *added);
int graph_clone(void *handle, void **out);
int graph_destroy(void *handle);
int graph_instantiate(void *handle, void **out);
int graph_launch(void *executable, void *stream_handle);
int graph_destroy_executable(void *executable);

int user_object_create(void (*destroy)(void *), void *argument, unsigned count, unsigned flags,
                       void **out);
int user_object_release(void *object, unsigned count);
int graph_retain_user_object(void *handle, void *object, unsigned count, unsigned flags);

void graphs_count(standin_usage *usage);
void graphs_reset(void);

#endif
