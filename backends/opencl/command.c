#include "command.h"

#include <stdlib.h>

tonn_cl_command *tonn_cl_command_begin(tonn_driver_stream *stream, const char *call)
{
    tonn_cl_journal_throttle(&stream->journal);
    tonn_cl_command *command = malloc(sizeof *command);
    if (command) {
        *command = (tonn_cl_command){.call = call};
        pthread_mutex_lock(&stream->submit_lock);
    }
    return command;
}

tonn_status tonn_cl_command_end(tonn_driver_stream *stream, tonn_cl_command *command,
                                tonn_status status)
{
    if (status == TONN_OK) {
        tonn_cl_journal_add(&stream->journal, command);
        tonn_cl_stream_flush(stream);
    } else {
        free(command);
    }
    pthread_mutex_unlock(&stream->submit_lock);
    return status;
}
