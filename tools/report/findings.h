/* What a report shows of one device. Its size does not grow with the trace. */
#ifndef TONNAGE_TOOLS_FINDINGS_H
#define TONNAGE_TOOLS_FINDINGS_H

#include "../replay/run.h"

enum {
    MOST_HOLDERS = 20,
    /* The largest holders each have a band, with their place as its number. The rest share one. */
    BAND_OF_OTHERS = 7,
    BAND_COUNT,
    MOST_STEPS = 600,
    /* A piece of the map, with the gap after it, is about a grain long or more. */
    MAP_GRAINS = 2048
};

/* The live blocks with one label; or of those with none, the blocks of one size. */
typedef struct holder {
    uint64_t key;
    const char *label;
    uint64_t bytes;
    uint64_t block_count;
} holder;

/* One or more events in a row. */
typedef struct step {
    uint32_t first_line;
    uint32_t last_line;
    uint32_t refusal_count;
    uint64_t least_live_bytes;
    uint64_t most_live_bytes;
    uint64_t least_reserved_bytes;
    uint64_t most_reserved_bytes;
    uint64_t band_bytes[BAND_COUNT]; /* when the most was live */
} step;

/* A block, or small ones that lie close. */
typedef struct piece {
    uint64_t start; /* with the regions laid end to end, each up to its last live byte */
    uint64_t bytes;
    uint64_t live_bytes;
    uint64_t block_count;
    const trace_event *first; /* the allocation of its first block */
    uint32_t band;            /* that holds the most of it */
    bool starts_region;       /* with any of its blocks */
    uint64_t region_start;
} piece;

typedef struct findings {
    const stage *stage;
    const run_result *run;
    const event_note *notes;

    /* The moment: at the run's failure if that was on this device, else at the peak. */
    const trace_event *moment; /* NULL if the device has no event */
    bool is_at_failure;
    uint64_t live_bytes;
    uint64_t reserved_bytes;
    uint64_t block_count;

    holder holders[MOST_HOLDERS]; /* the largest first */
    size_t holder_count;
    holder others;

    piece *pieces; /* in order */
    size_t piece_count;
    uint64_t map_bytes;
    uint64_t region_count;
    uint64_t largest_gap_bytes;

    step steps[MOST_STEPS];
    size_t step_count;
    size_t event_count; /* in those */
} findings;

/* From a run that filled `notes`. All three must outlive the findings. */
findings *findings_gather(const stage *set, const run_result *run, const event_note *notes);
void findings_free(findings *found);

/* For the parts that gather. `live` has the index of each live block's allocation, in order. */
void find_holders(findings *found, const uint32_t *live);
void find_pieces(findings *found, const uint32_t *live);
void find_steps(findings *found);
uint32_t band_of(const findings *found, const trace_event *event);

static inline bool is_on_reported_device(const findings *found, size_t index)
{
    const trace *played = &found->stage->trace;
    return trace_device_of(played, &played->events[index]) == found->run->device;
}

#endif
