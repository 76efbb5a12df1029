/* Records a trace, in the format of docs/traces.md. Each device puts its events in a ring under
 * its own lock, and a thread writes the rings to the file as text. */
#ifndef TONN_RECORD_RECORDER_H
#define TONN_RECORD_RECORDER_H

#include <tonnage/status.h>

#include "record/ring.h"

/* `name` is the value of the option `record`; `*out` is NULL if that is off. An earlier recording
 * in the file is kept until the first event is written. */
tonn_status tonn_recorder_open(const char *name, tonn_recorder **out);

/* NULL if memory ran out. It lives as long as the recorder. */
tonn_trace_ring *tonn_recorder_add_ring(tonn_recorder *recorder, size_t device_index);

/* Asks the thread to write soon. */
void tonn_recorder_wake(tonn_recorder *recorder);
/* Writes what the trace rings hold, on this thread. A device's lock may be held. */
void tonn_recorder_flush(tonn_recorder *recorder);
/* Stops the recording, since an event is missing. A device's lock may be held. */
void tonn_recorder_run_out_of_memory(tonn_recorder *recorder);
/* Writes the remaining events and the last line, and unlocks the file. Later events are dropped. */
void tonn_recorder_end(tonn_recorder *recorder);

/* Ends and frees the recorder. Returns `earlier` if that is a failure, or else any write error. */
tonn_status tonn_recorder_close(tonn_recorder *recorder, tonn_status earlier);

#endif
