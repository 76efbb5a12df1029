/* Each goal in turn becomes a limit, the tightest under which the chain still fits. */
#include "placement/optimum.h"

#include <math.h>
#include <string.h>

#include "placement/fraction.h"
#include "util/numbers.h"

/* What a bin of a later tier may take. */
typedef struct ration {
    uint64_t most_bytes;
    bool is_unused;
} ration;

typedef struct search {
    const tonn_chain *chain;
    size_t bin_count;
    size_t most_bins; /* to use */
    double most_time;
    tonn_fraction most_fill;
    ration *rations; /* by bin */
    /* Only when bins are to be spared: how far the first B get with at most U used, by B and U. */
    size_t *reached;
} search;

static uint64_t byte_limit(const search *job, size_t bin)
{
    uint64_t capacity = job->chain->problem->bins[bin].capacity_bytes;
    return tonn_min(tonn_fraction_of(job->most_fill, capacity), job->rations[bin].most_bytes);
}

static size_t extend(const search *job, size_t bin, tonn_run run, uint64_t most_bytes)
{
    return job->rations[bin].is_unused
               ? run.end
               : tonn_chain_extend(job->chain, bin, run, most_bytes, job->most_time);
}

static size_t *reached_row(const search *job, size_t bins)
{
    return job->reached + bins * (job->bin_count + 1);
}

static bool fits_on_few(const search *job)
{
    for (size_t bin = 0; bin < job->bin_count; bin++) {
        const size_t *before = reached_row(job, bin);
        size_t *after = reached_row(job, bin + 1);
        uint64_t limit = byte_limit(job, bin);
        for (size_t used = 1; used <= job->most_bins; used++) {
            tonn_run known = {before[used - 1], tonn_max(before[used], after[used - 1])};
            bool is_new = used == 1 || before[used - 1] != before[used - 2];
            after[used] = is_new ? extend(job, bin, known, limit) : known.end;
        }
    }
    return reached_row(job, job->bin_count)[job->most_bins] == job->chain->count;
}

/* Walks back through the table, passing over each bin that the earlier ones can do without. */
static void trace_back(const search *job, tonn_run *runs)
{
    size_t end = job->chain->count;
    for (size_t bin = job->bin_count, used = job->most_bins; bin-- > 0; end = runs[bin].first) {
        const size_t *before = reached_row(job, bin);
        runs[bin] = (tonn_run){before[used] >= end ? end : before[--used], end};
    }
}

/* Whether the chain fits within the limits; if so, `runs` says how. */
static bool fits(const search *job, tonn_run *runs)
{
    if (job->reached) {
        bool does = fits_on_few(job);
        if (does)
            trace_back(job, runs);
        return does;
    }
    size_t first = 0;
    for (size_t bin = 0; bin < job->bin_count; first = runs[bin++].end)
        runs[bin] =
            (tonn_run){first, extend(job, bin, (tonn_run){first, first}, byte_limit(job, bin))};
    return first == job->chain->count;
}

/* Leaves the bin only what the others cannot take. */
static void tighten_ration(search *job, size_t bin, tonn_run *runs)
{
    ration *own = &job->rations[bin];
    own->is_unused = true;
    if (fits(job, runs))
        return;
    own->is_unused = false;
    uint64_t high = job->chain->problem->bins[bin].capacity_bytes;
    for (uint64_t low = 0; low < high;) {
        own->most_bytes = low + (high - low) / 2;
        if (fits(job, runs))
            high = own->most_bytes;
        else
            low = own->most_bytes + 1;
    }
    own->most_bytes = high;
}

/* The last tier gives way first. The earliest that there is takes whatever the goals ask. */
static void tighten_tiers(search *job, tonn_run *runs)
{
    const tonn_bin *bins = job->chain->problem->bins;
    tonn_tier earliest = TONN_TIER_COUNT;
    for (size_t bin = 0; bin < job->bin_count; bin++) {
        job->rations[bin].most_bytes = UINT64_MAX;
        earliest = bins[bin].tier < earliest ? bins[bin].tier : earliest;
    }
    for (tonn_tier tier = TONN_TIER_COUNT - 1; tier > earliest; tier--)
        for (size_t bin = job->bin_count; bin-- > 0;)
            if (bins[bin].tier == tier)
                tighten_ration(job, bin, runs);
}

static void tighten_bins(search *job)
{
    fits_on_few(job);
    const size_t *last = reached_row(job, job->bin_count);
    while (job->most_bins > 0 && last[job->most_bins - 1] == job->chain->count)
        job->most_bins--;
}

/* Doubles that are not negative sort as their bits do, so this ends on the very least. */
static void tighten_time(search *job, tonn_run *runs)
{
    uint64_t high;
    memcpy(&high, &job->most_time, sizeof high);
    for (uint64_t low = 0; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        memcpy(&job->most_time, &middle, sizeof middle);
        if (fits(job, runs))
            high = middle;
        else
            low = middle + 1;
    }
    memcpy(&job->most_time, &high, sizeof high);
}

/* The optimum is a whole number of bytes over some bin's capacity. So this bisects each bin's
 * bytes, between the fills known to fail and to fit: after the first bin, few lie between. */
static void tighten_fill(search *job, tonn_run *runs)
{
    tonn_fraction enough = job->most_fill;
    tonn_fraction too_little = job->most_fill = (tonn_fraction){0, 1};
    if (fits(job, runs))
        return;
    for (size_t bin = 0; bin < job->bin_count; bin++) {
        uint64_t capacity = job->chain->problem->bins[bin].capacity_bytes;
        uint64_t low = tonn_fraction_of(too_little, capacity);
        uint64_t high =
            tonn_fraction_of(enough, capacity) + (tonn_fraction_rest(enough, capacity) != 0);
        while (low + 1 < high) {
            job->most_fill = (tonn_fraction){low + (high - low) / 2, capacity};
            if (fits(job, runs)) {
                enough = job->most_fill;
                high = enough.part;
            } else {
                too_little = job->most_fill;
                low = too_little.part;
            }
        }
    }
    job->most_fill = enough;
}

bool tonn_chain_optimize(const tonn_chain *chain, tonn_run *runs)
{
    size_t bin_count = chain->problem->bin_count;
    uint32_t flags = chain->problem->options.flags;
    search job = {chain, bin_count, bin_count, INFINITY, {1, 1}, NULL, NULL};
    if (!(job.rations = calloc(bin_count, sizeof *job.rations)))
        return false;
    tighten_tiers(&job, runs);
    if (flags & TONN_PLAN_FEWEST_STAGES) {
        job.reached = calloc((bin_count + 1) * (bin_count + 1), sizeof *job.reached);
        if (!job.reached) {
            free(job.rations);
            return false;
        }
        tighten_bins(&job);
    }
    if (flags & TONN_PLAN_FASTEST)
        tighten_time(&job, runs);
    tighten_fill(&job, runs);
    fits(&job, runs);
    free(job.reached);
    free(job.rations);
    return true;
}
