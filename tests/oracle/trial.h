/* One program in one context: each call goes to both the library and the model, and the first
 * disagreement prints the program and ends the process. */
#ifndef ORACLE_TRIAL_H
#define ORACLE_TRIAL_H

#include "model.h"
#include "player.h"

/* What the programs have covered. */
typedef enum feature {
    CALLS,
    RACES_WITH_ALLOCATION,
    RACES_OVER_BUFFER,
    RACES_OVER_HOST_MEMORY,
    RACES_WITH_DESTROYED_STREAM,
    RACES_BETWEEN_DEVICES,
    RACES_BETWEEN_BACKENDS,
    RACES_AFTER_REUSE,
    THIRD_STREAM_ORDERS,
    HOST_FUNCTION_WAIVERS,
    UNORDERED_REUSES,
    STALE_CALLS,
    BYTES_COMPARED,
    CLEAN_PROGRAMS,
    RACY_PROGRAMS,
    FEATURE_COUNT
} feature;

typedef struct coverage {
    size_t racy[RACY_CALL_KIND_COUNT];
    size_t ordered[RACY_CALL_KIND_COUNT]; /* clean calls that would race but for a wait or a sync */
    size_t features[FEATURE_COUNT];
} coverage;

typedef struct trial {
    uint64_t seed;
    char options[1024];
    bool is_tight; /* an allocation may be refused */
    bool has_raced;
    coverage seen;
    model expected;
    player real;
    bool is_destroyed[MOST_CALLS]; /* of each stream */
    int reused_from[MOST_CALLS]; /* for each stream, the stream whose block it last reused without a
                                    wait */
    tonn_buffer_info places[MOST_CALLS]; /* of each buffer */
} trial;

/* The caller sets `seed`, `options` and `is_tight`. */
void trial_open(trial *run);
tonn_status trial_call(trial *run, call next);
void trial_close(trial *run);

bool trial_is_emulated(const trial *run, int device);

#endif
