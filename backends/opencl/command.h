/* Queueing one command, so that the stream's journal follows it. */
#ifndef TONN_OPENCL_COMMAND_H
#define TONN_OPENCL_COMMAND_H

#include "stream.h"

/* Takes the submit lock, which tonn_cl_command_end releases. Returns NULL, without the lock, if the
 * host is out of memory. */
tonn_cl_command *tonn_cl_command_begin(tonn_driver_stream *stream, const char *call);
/* `status` says whether the command was queued, and is returned. */
tonn_status tonn_cl_command_end(tonn_driver_stream *stream, tonn_cl_command *command,
                                tonn_status status);

static inline tonn_status tonn_cl_no_room_for_work(const tonn_driver_stream *stream)
{
    return tonn_cl_no_host_memory(stream->api, "more queued work");
}

#endif
