/* The oracle: which calls race, and what each byte holds. It never calls the library. */
#ifndef ORACLE_MODEL_H
#define ORACLE_MODEL_H

#include "graph.h"

enum {
    SCRATCH = 0,  /* host memory that only blocking transfers use */
    ORDINARY = 1, /* host memory that is not pinned */
    UNKNOWN = -1, /* a byte that nothing has written */
    MOST_TOUCHES = MOST_CALLS * MOST_SPANS
};

typedef struct model_memory {
    bool is_host;
    bool is_freed;
    int device;
    int allocation; /* its call; NONE for host memory */
    size_t window_bytes;
    int16_t values[WINDOW_BYTES];
} model_memory;

/* An access by a call that was accepted. None is ever forgotten. */
typedef struct touch {
    int call;
    int memory;
    bool writes;
    bool is_waived; /* it is of host memory, and a host function came after it */
    byte_set bytes;
} touch;

typedef struct model {
    int call_count;
    int stream_count;
    int event_count;
    int memory_count;
    int touch_count;
    int latest_sync; /* a node, or NONE */
    graph order;
    call calls[MOST_CALLS];
    int call_nodes[MOST_CALLS];
    int stream_nodes[MOST_CALLS]; /* the latest of each, or NONE */
    int stream_devices[MOST_CALLS];
    int event_calls[MOST_CALLS];
    model_memory memories[MOST_CALLS];
    touch touches[MOST_TOUCHES];
} model;

/* An earlier call that a call must follow, and the memory that both use. */
typedef struct conflict {
    int call;
    int memory;
} conflict;

typedef struct verdict {
    tonn_status status;
    bool needs_waiver;       /* it would race if there were no host function */
    bool needs_order;        /* it has a conflict on another stream, ordered or not */
    bool needs_third_stream; /* it is ordered after one only by way of another stream */
    int conflict_count;      /* the first few conflicts that it is not ordered after */
    conflict conflicts[256];
} verdict;

void model_start(model *state);
void model_judge(const model *state, const call *next, verdict *out);

/* Records a call and its status. Only a call that succeeded has any effect. */
void model_apply(model *state, const call *made);

/* Whether what `stream` does next comes after an earlier call; with NONE, what the host does. */
bool model_is_after(const model *state, int stream, int earlier_call);
bool model_event_is_after(const model *state, int event, int earlier_call);

static inline bool model_is_allocation(const model *state, conflict earlier)
{
    return state->memories[earlier.memory].allocation == earlier.call;
}

/* The byte at `place` of new host memory, a fill's pattern, or a kernel's output. */
static inline uint8_t salted(unsigned salt, size_t place)
{
    return (uint8_t)(salt + 37 * place);
}

#endif
