/* What only the files of this folder share. */
#ifndef TONNAGE_TOOLS_REPLAY_INTERNAL_H
#define TONNAGE_TOOLS_REPLAY_INTERNAL_H

#include "replay.h"
#include "util/numbers.h"

/* device_map.c: the device of a context that replays each device of a trace. */
typedef struct device_map {
    tonn_device *devices[TRACE_MAX_DEVICES];
    size_t reported; /* the one that --device names, or else the one of most interest */
    char error[1024];
} device_map;

bool map_devices(const replay_setup *setup, tonn_context *context, device_map *out);
/* The context's index for a device of the trace: the recorded one, or else its rank among those. */
size_t mapped_index(const trace *played, size_t device, bool keeps_indexes);
/* The fewest devices that the recorded context can have had. */
size_t recorded_device_count(const trace *played);

/* calls.c. The named budgets that the options gave a device. Their limits win over the trace's. */
typedef struct given_budgets {
    tonn_budget_info *items; /* from malloc */
    size_t count;
} given_budgets;

tonn_status given_budgets_read(tonn_device *device, given_budgets *out);
/* Removes every other budget, and all charges and reservations. No buffer may be live. */
tonn_status given_budgets_restore(tonn_device *device, const given_budgets *given);
/* Replays an event that is a call on a device: a trim, a reserve or a call on a budget. */
tonn_status call_device(tonn_device *device, const given_budgets *given, const trace_event *event);

/* arenas.c. The arenas of a run, numbered as in an event. It starts as zero. */
typedef struct arena_table {
    const trace *trace;
    struct played_arena *items; /* from malloc; the first is for the device's pool */
    uint32_t of_stream[TRACE_MAX_STREAMS];
    uint64_t offer_count; /* so far */
} arena_table;

void arena_table_init(arena_table *all, const trace *played);
/* Makes the stream allocate where the event does. */
tonn_status arena_table_choose(arena_table *all, tonn_stream *stream, const trace_event *event);
/* Replays an event that is a call on an arena. */
tonn_status arena_table_call(arena_table *all, tonn_device *device, const trace_event *event);
tonn_status arena_table_pause(arena_table *all, uint32_t arena);
tonn_arena_info arena_table_describe(const arena_table *all, uint32_t arena);
/* Of a device's offered arenas that are not empty: the one that was offered first, or 0, and the
 * live bytes of all. */
uint32_t arena_table_find_offered(const arena_table *all, size_t device, uint64_t *offered_bytes);
/* Destroys them all. */
tonn_status arena_table_reset(arena_table *all);

/* diagnostics.c. The first prints the reader's `error`, or what to run on another kind of file. */
exit_code explain_bad_trace(const arguments *args, trace_other_file kind, const char *error);
void warn_of_skipped_lines(const trace *read);

/* fit.c. Gives the completed run with the smallest budget, which is its stats.budget_bytes. If the
 * trace does not complete within the options' own budget, gives that run. */
void run_in_smallest_budget(const run_config *config, run_result *out);

#endif
