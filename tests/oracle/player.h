/* Makes a program's calls through the public API. */
#ifndef ORACLE_PLAYER_H
#define ORACLE_PLAYER_H

#include "call.h"

typedef struct player_memory {
    tonn_buffer buffer;
    size_t bytes;
    uint8_t *host; /* NULL for a buffer */
} player_memory;

typedef struct player {
    tonn_context *context;
    tonn_stream *streams[MOST_CALLS];
    tonn_event *events[MOST_CALLS];
    player_memory memories[MOST_CALLS];
    uint8_t host[2][WINDOW_BYTES]; /* SCRATCH and ORDINARY */
} player;

tonn_status player_open(player *real, const char *options);

/* Sets the call's `status` and `done`. */
void player_call(player *real, call *next);

#endif
