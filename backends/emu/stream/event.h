/* Order between streams, and with the host: events and gates. */
#ifndef TONN_EMU_STREAM_EVENT_H
#define TONN_EMU_STREAM_EVENT_H

#include <tonnage/backend.h>

tonn_status tonn_emu_event_record(tonn_driver_stream *stream, bool timed, tonn_driver_event **out);
tonn_status tonn_emu_event_query(tonn_driver_event *event, bool *done);
tonn_status tonn_emu_event_sync(tonn_driver_event *event);
tonn_status tonn_emu_event_elapsed_ms(tonn_driver_event *start, tonn_driver_event *end,
                                      double *out);
void tonn_emu_event_release(tonn_driver_event *event);
tonn_status tonn_emu_stream_wait_event(tonn_driver_stream *stream, tonn_driver_event *event);

tonn_status tonn_emu_gate_create(tonn_driver_stream *stream, tonn_driver_gate **out);
void tonn_emu_gate_open(tonn_driver_gate *gate);

#endif
