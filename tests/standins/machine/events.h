/* Events. */
#ifndef MACHINE_EVENTS_H
#define MACHINE_EVENTS_H

#include "standins/machine/contexts.h"

/* In the current context. */
int event_create(unsigned flags, void **out);
int event_destroy(void *handle);
int event_record(void *handle, void *stream_handle);
int event_query(void *handle);
int event_sync(void *handle);
int event_elapsed_ms(void *start_handle, void *end_handle, float *out);
int event_make_stream_wait(void *handle, void *stream_handle, unsigned flags);

void events_abandon(const context *c);
void events_count(standin_usage *usage);

#endif
