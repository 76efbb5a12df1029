/* Optimises the goals one at a time, in order of priority. For each, it searches for the tightest
 * limit under which the chain still fits, and keeps that limit while it works on the next. */
#include "placement/optimum.h"

#include <math.h>
#include <string.h>

#include "placement/fraction.h"
#include "util/numbers.h"

/* How much a bin of a slower tier may take. */
typedef struct allowance {
    uint64_t max_bytes;
    bool is_unused;
} allowance;

typedef struct search {
    const tonn_chain *chain;
    size_t bin_count;
    size_t max_bins; /* the most bins that may be used */
    double max_time;
    tonn_fraction max_fill;
    allowance *allowances; /* one for each bin */
    /* Only for TONN_PLAN_FEWEST_STAGES. Row B, column U of this table is how many items fit on the
     * first B bins when at most U of them are used. */
    size_t *reached;
} search;

static uint64_t byte_limit(const search *job, size_t bin)
{
    uint64_t capacity = job->chain->problem->bins[bin].capacity_bytes;
    return tonn_min(tonn_fraction_of(job->max_fill, capacity), job->allowances[bin].max_bytes);
}

static size_t extend(const search *job, size_t bin, tonn_run run, uint64_t max_bytes)
{
    return job->allowances[bin].is_unused
               ? run.end
               : tonn_chain_extend(job->chain, bin, run, max_bytes, job->max_time);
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
        for (size_t used = 1; used <= job->max_bins; used++) {
            tonn_run known = {before[used - 1], tonn_max(before[used], after[used - 1])};
            bool is_new = used == 1 || before[used - 1] != before[used - 2];
            after[used] = is_new ? extend(job, bin, known, limit) : known.end;
        }
    }
    return reached_row(job, job->bin_count)[job->max_bins] == job->chain->count;
}

/* Recovers the runs from the table, last bin first. It leaves a bin empty if the earlier bins can
 * hold the remaining items. */
static void trace_back(const search *job, tonn_run *runs)
{
    size_t end = job->chain->count;
    for (size_t bin = job->bin_count, used = job->max_bins; bin-- > 0; end = runs[bin].first) {
        const size_t *before = reached_row(job, bin);
        runs[bin] = (tonn_run){before[used] >= end ? end : before[--used], end};
    }
}

/* Whether the chain fits within the limits; if so, `runs` says how. */
static bool fits(const search *job, tonn_run *runs)
{
    if (job->reached) {
        bool has_fit = fits_on_few(job);
        if (has_fit)
            trace_back(job, runs);
        return has_fit;
    }
    size_t first = 0;
    for (size_t bin = 0; bin < job->bin_count; first = runs[bin++].end)
        runs[bin] =
            (tonn_run){first, extend(job, bin, (tonn_run){first, first}, byte_limit(job, bin))};
    return first == job->chain->count;
}

/* Limits the bin to what the other bins cannot take. */
static void tighten_allowance(search *job, size_t bin, tonn_run *runs)
{
    allowance *own = &job->allowances[bin];
    own->is_unused = true;
    if (fits(job, runs))
        return;
    own->is_unused = false;
    uint64_t high = job->chain->problem->bins[bin].capacity_bytes;
    for (uint64_t low = 0; low < high;) {
        own->max_bytes = low + (high - low) / 2;
        if (fits(job, runs))
            high = own->max_bytes;
        else
            low = own->max_bytes + 1;
    }
    own->max_bytes = high;
}

/* Minimises the use of the slowest tier first. The fastest tier that is present is not limited. */
static void tighten_tiers(search *job, tonn_run *runs)
{
    const tonn_bin *bins = job->chain->problem->bins;
    tonn_tier earliest = TONN_TIER_COUNT;
    for (size_t bin = 0; bin < job->bin_count; bin++) {
        job->allowances[bin].max_bytes = UINT64_MAX;
        earliest = bins[bin].tier < earliest ? bins[bin].tier : earliest;
    }
    for (tonn_tier tier = TONN_TIER_COUNT - 1; tier > earliest; tier--)
        for (size_t bin = job->bin_count; bin-- > 0;)
            if (bins[bin].tier == tier)
                tighten_allowance(job, bin, runs);
}

static void tighten_bins(search *job)
{
    fits_on_few(job);
    const size_t *last = reached_row(job, job->bin_count);
    while (job->max_bins > 0 && last[job->max_bins - 1] == job->chain->count)
        job->max_bins--;
}

/* Bisects on the bits of the double. Non-negative doubles sort in the same order as their bits, so
 * this finds the exact minimum. */
static void tighten_time(search *job, tonn_run *runs)
{
    uint64_t high;
    memcpy(&high, &job->max_time, sizeof high);
    for (uint64_t low = 0; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        memcpy(&job->max_time, &middle, sizeof middle);
        if (fits(job, runs))
            high = middle;
        else
            low = middle + 1;
    }
    memcpy(&job->max_time, &high, sizeof high);
}

/* The best fill is a whole number of bytes divided by some bin's capacity. So this bisects on each
 * bin's bytes, between the fills that are known to fail and to fit. After the first bin, few
 * candidates are left between them. */
static void tighten_fill(search *job, tonn_run *runs)
{
    tonn_fraction enough = job->max_fill;
    tonn_fraction too_little = job->max_fill = (tonn_fraction){0, 1};
    if (fits(job, runs))
        return;
    for (size_t bin = 0; bin < job->bin_count; bin++) {
        uint64_t capacity = job->chain->problem->bins[bin].capacity_bytes;
        uint64_t low = tonn_fraction_of(too_little, capacity);
        uint64_t high =
            tonn_fraction_of(enough, capacity) + (tonn_fraction_remainder(enough, capacity) != 0);
        while (low + 1 < high) {
            job->max_fill = (tonn_fraction){low + (high - low) / 2, capacity};
            if (fits(job, runs)) {
                enough = job->max_fill;
                high = enough.part;
            } else {
                too_little = job->max_fill;
                low = too_little.part;
            }
        }
    }
    job->max_fill = enough;
}

bool tonn_chain_optimize(const tonn_chain *chain, tonn_run *runs)
{
    size_t bin_count = chain->problem->bin_count;
    uint32_t flags = chain->problem->options.flags;
    search job = {chain, bin_count, bin_count, INFINITY, {1, 1}, NULL, NULL};
    if (!(job.allowances = calloc(bin_count, sizeof *job.allowances)))
        return false;
    tighten_tiers(&job, runs);
    if (flags & TONN_PLAN_FEWEST_STAGES) {
        job.reached = calloc((bin_count + 1) * (bin_count + 1), sizeof *job.reached);
        if (!job.reached) {
            free(job.allowances);
            return false;
        }
        tighten_bins(&job);
    }
    if (flags & TONN_PLAN_FASTEST)
        tighten_time(&job, runs);
    tighten_fill(&job, runs);
    fits(&job, runs);
    free(job.reached);
    free(job.allowances);
    return true;
}
