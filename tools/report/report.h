/* What a report shows of one device, and the parts that find it. The memory that they take grows
 * with the live blocks, and not with the length of the trace. */
#ifndef TONNAGE_TOOLS_REPORT_H
#define TONNAGE_TOOLS_REPORT_H

#include "replay/replay.h"
#include "trace/id_map.h"
#include "util/numbers.h"

/* walk.c: a sample for each event of a run. All zeros is an empty list. */
typedef struct sample_list {
    spool records; /* the owner frees these */
    event_sample last;
} sample_list;

/* A run's observer, for a sample_list. */
const char *sample_list_add(void *list, const event_sample *sample);

enum {
    MAX_HOLDERS = 20,
    /* A band is a colour. The largest holders each have one, by rank, and the rest share one. */
    BAND_OF_OTHERS = 7,
    BAND_COUNT,
    MAX_STEPS = 600,
    /* Neighbouring blocks are merged until they cover this fraction of the address map. */
    MAP_RESOLUTION = 2048
};

/* What the blocks of one holder have in common. */
typedef struct holder_key {
    const char *label;
    const char *arena;    /* its name, or NULL for the device's pool */
    uint64_t block_bytes; /* 0 if they have a label or an arena, or can grow */
} holder_key;

typedef struct holder {
    holder_key key;
    uint64_t bytes;
    uint64_t block_count;
} holder;

/* Every holder at the moment, in order of their oldest blocks. It owns their labels. */
typedef struct holder_table {
    holder *items;
    size_t count;
    size_t capacity;
    id_map indexes; /* from a hash to an index; after a collision, the next hash is tried */
} holder_table;

/* A block that is live at the moment. */
typedef struct live_block {
    uint64_t line;
    uint64_t bytes;
    uint32_t holder; /* its index among all holders */
    uint64_t region; /* the address of its driver allocation; after sorting, its number */
    uint64_t offset; /* in the region */
    uint64_t start;  /* with the regions laid end to end */
} live_block;

/* One or more consecutive events: a column of the timeline. */
typedef struct step {
    uint64_t first_line;
    uint64_t last_line;
    uint64_t refusal_count;
    uint64_t least_live_bytes;
    uint64_t most_live_bytes;
    uint64_t least_reserved_bytes;
    uint64_t most_reserved_bytes;
    uint64_t band_bytes[BAND_COUNT]; /* when the most was live */
} step;

/* A block in the address map, or several small ones that lie close together. */
typedef struct segment {
    uint64_t start; /* with the regions laid end to end, each up to its last live byte */
    uint64_t bytes;
    uint64_t live_bytes;
    uint64_t block_count;
    uint64_t line; /* of its first block */
    const char *label;
    uint32_t band;      /* the one with the most bytes in it */
    bool starts_region; /* one of its blocks is the first of a driver allocation */
    uint64_t region_start;
} segment;

typedef struct paused_arena {
    const char *name;
    uint64_t bytes;
} paused_arena;

typedef struct findings {
    const replay_setup *setup;
    const run_result *run;
    const sample_list *samples;

    /* The moment that the map shows: the run's failure if that was on this device, else the peak.
     */
    uint64_t moment_line; /* 0 if the device has no event */
    bool is_at_failure;
    uint64_t live_bytes;
    uint64_t reserved_bytes;
    uint64_t block_count;
    uint64_t paused_bytes;            /* not among the live ones */
    paused_arena paused[MAX_HOLDERS]; /* the first that were created, of those that are not empty */
    size_t paused_count;              /* of all of those */

    holder_table all_holders;
    holder holders[MAX_HOLDERS]; /* the largest first */
    size_t holder_count;
    holder others;

    segment *segments; /* in order */
    size_t segment_count;
    uint64_t map_bytes;
    uint64_t region_count;
    uint64_t largest_gap_bytes;

    step steps[MAX_STEPS];
    size_t step_count;
    uint64_t event_count; /* in all the steps */
} findings;

/* All three arguments must outlive the findings. */
findings *findings_gather(const replay_setup *setup, const run_result *run,
                          const sample_list *samples);
void findings_free(findings *found);

void print_findings_json(const findings *found);

/* A slot of a walk. A free one has no bytes. */
typedef struct walked_block {
    uint64_t line; /* of its allocation */
    uint64_t bytes;
    const void *memory;
    uint64_t offset;
    uint32_t arena;
    uint32_t band;
} walked_block;

typedef struct walked_arena {
    uint64_t band_bytes[BAND_COUNT];
    bool is_paused;
} walked_arena;

/* An iterator over the reported device's events and their samples. */
typedef struct walk {
    const findings *found;
    event_cursor events;
    spool_cursor samples;
    uint64_t old_bytes; /* of the block that the event resized */

    /* After walk_next. A refused request that now fits counts for that one event. */
    const trace_event *event;
    event_sample sample;
    walked_block *blocks; /* by slot, and one more for such an allocation */
    walked_arena *arenas; /* numbered as in an event */
    uint64_t live_bytes;
    uint64_t band_bytes[BAND_COUNT]; /* they mean something once the holders are ranked */
} walk;

/* If the temporary file cannot be read, these end the process. */
walk walk_start(const findings *found);
bool walk_next(walk *state);
void walk_end(walk *state);
uint64_t walked_arena_bytes(const walked_arena *arena);

/* Of the block that an event allocates. Its label lasts as long as the event. */
holder_key holder_key_of(const trace *played, const trace_event *event);
/* Counts a live block, and returns the index of its holder. */
uint32_t holder_table_add(holder_table *all_holders, holder_key key, uint64_t bytes);
void holder_table_free(holder_table *all_holders);
void rank_holders(findings *found);
uint32_t band_of(const findings *found, holder_key key);
/* `live` comes in order of allocation, and is left in order of address. */
void find_segments(findings *found, live_block *live);
void find_steps(findings *found);

/* "budget", or "device memory" where there is none. */
const char *limit_name(const findings *found);

#endif
