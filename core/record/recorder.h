/* Recording a trace. A device puts its events on a trace ring, a ring that needs no lock but the
 * device's own; a thread turns the trace rings into text. docs/traces.md has the format. */
#ifndef TONN_RECORD_RECORDER_H
#define TONN_RECORD_RECORDER_H

#include <tonnage/status.h>

#include "record/ring.h"

/* `name` is the value of the option `record`; `*out` is NULL if that is off. An earlier recording
 * there stays until this one has something to say. */
tonn_status tonn_recorder_open(const char *name, tonn_recorder **out);

/* NULL if memory ran out. It lives as long as the recorder. */
tonn_trace_ring *tonn_recorder_add_ring(tonn_recorder *recorder, size_t device_index);

/* Has the thread write soon. */
void tonn_recorder_wake(tonn_recorder *recorder);
/* Writes what the trace rings hold, on this thread. A device's lock may be held. */
void tonn_recorder_flush(tonn_recorder *recorder);
/* Writes the rest and the last line, and lets others claim the file. Later events are dropped. */
void tonn_recorder_end(tonn_recorder *recorder);

/* Ends and frees it. Gives `earlier` if that is a failure, and else any failure to write. */
tonn_status tonn_recorder_close(tonn_recorder *recorder, tonn_status earlier);

#endif
