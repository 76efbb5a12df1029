/* The solver against every possible placement, on seeded small problems. */
#include <criterion/criterion.h>

#include "placement/problem.h"
#include "stress/random.h"

enum {
    MOST_LAYERS = 8,
    MOST_BINS = 4,
    TRIALS = 4000
};
#define HOST TONN_NO_INDEX

__extension__ typedef unsigned __int128 wide;

typedef struct trial {
    tonn_layer layers[MOST_LAYERS];
    tonn_bin bins[MOST_BINS];
    tonn_problem problem;
    tonn_layer_info placed[MOST_LAYERS];
    tonn_stage_info stages[MOST_BINS];
    tonn_plan_refusal refusal;
} trial;

/* A placement's score under each goal. */
typedef struct score {
    bool fits;
    size_t used_count;
    double time;
    uint64_t load; /* of the fullest bin */
    uint64_t capacity;
    uint64_t loads[MOST_BINS];
    /* Of the bins past the earliest tier, the last tier and bin first: 0 if unused, else 1 + load.
     */
    uint64_t later_loads[MOST_BINS];
    size_t later_count;
} score;

/* Half the problems have sizes that differ only past a double's precision, and some mix tiers. */
static void invent(trial *made, uint64_t seed, uint32_t flags)
{
    rng random = {seed};
    uint64_t unit = seed % 2 ? 1 : (uint64_t)1 << 52;
    size_t layer_count = 1 + random_below(&random, MOST_LAYERS);
    size_t bin_count = 1 + random_below(&random, MOST_BINS);
    /* Each statement draws one number, so that every compiler makes the same problems. */
    for (size_t i = 0; i < layer_count; i++) {
        tonn_layer *layer = &made->layers[i];
        *layer = (tonn_layer){.bytes = random_below(&random, 12) * unit};
        layer->bytes += random_below(&random, 3);
        layer->cache_bytes = random_percent(&random, 20) ? random_below(&random, 3) * unit : 0;
        layer->cost = (double)(random_below(&random, 9) + (i == 0));
    }
    for (size_t i = 0; i < bin_count; i++) {
        tonn_bin *bin = &made->bins[i];
        *bin = (tonn_bin){.capacity_bytes = random_below(&random, 5) * 10 * unit};
        bin->capacity_bytes += random_below(&random, 4);
        bin->scratch_bytes = random_percent(&random, 30) ? random_below(&random, 9) * unit : 0;
        bin->alignment_bytes = (uint64_t)1 << random_below(&random, 3);
        bin->largest_bytes = random_percent(&random, 20) ? 7 * unit : UINT64_MAX;
        bin->speed = (double)(1 + random_below(&random, 3));
    }
    uint64_t tied = random_percent(&random, 30) ? made->layers[0].bytes / 2 : 0;
    for (size_t i = 0; seed % 5 < 2 && i < bin_count; i++)
        made->bins[i].tier = (tonn_tier)random_below(&random, TONN_TIER_COUNT);
    made->problem = (tonn_problem){
        made->layers, layer_count, made->bins, bin_count, {.flags = flags, .tied_bytes = tied}};
}

static uint64_t padded(const tonn_bin *bin, uint64_t bytes)
{
    return (bytes + bin->alignment_bytes - 1) / bin->alignment_bytes * bin->alignment_bytes;
}

static void list_later_loads(const tonn_problem *problem, const size_t *homes, score *sum)
{
    size_t earlier_count = problem->bin_count;
    for (tonn_tier tier = TONN_TIER_COUNT; tier-- > 0;) {
        size_t count = sum->later_count;
        for (size_t bin = problem->bin_count; bin-- > 0;) {
            if (problem->bins[bin].tier != tier)
                continue;
            bool is_used = false;
            for (size_t i = 0; i < problem->layer_count; i++)
                is_used |= homes[i] == bin;
            sum->later_loads[count++] = is_used + sum->loads[bin];
            earlier_count--;
        }
        sum->later_count = earlier_count ? count : sum->later_count;
    }
}

static score judge(const tonn_problem *problem, const size_t *homes)
{
    score sum = {.fits = true, .capacity = 1};
    size_t last = problem->layer_count - 1;
    for (size_t index = 0; index < problem->bin_count; index++) {
        const tonn_bin *bin = &problem->bins[index];
        uint64_t load = padded(bin, bin->scratch_bytes);
        double cost = 0;
        bool is_used = false;
        bool is_oversized = load > bin->largest_bytes;
        for (size_t i = 0; i <= last; i++) {
            if (homes[i] != index)
                continue;
            const tonn_layer *layer = &problem->layers[i];
            uint64_t apart = layer->bytes + (i && i == last ? problem->options.tied_bytes : 0);
            uint64_t cache = padded(bin, layer->cache_bytes);
            load += padded(bin, homes[0] == index ? layer->bytes : apart) + cache;
            is_oversized |= padded(bin, apart) > bin->largest_bytes || cache > bin->largest_bytes;
            cost += layer->cost;
            is_used = true;
        }
        if (!is_used)
            continue;
        sum.loads[index] = load;
        sum.fits &= load <= bin->capacity_bytes && !is_oversized;
        sum.used_count++;
        sum.time = cost / bin->speed > sum.time ? cost / bin->speed : sum.time;
        if ((wide)load * sum.capacity > (wide)sum.load * bin->capacity_bytes) {
            sum.load = load;
            sum.capacity = bin->capacity_bytes;
        }
    }
    list_later_loads(problem, homes, &sum);
    return sum;
}

static bool beats(const score *a, const score *b, uint32_t flags)
{
    if (!a->fits || !b->fits)
        return a->fits;
    for (size_t i = 0; i < a->later_count; i++)
        if (a->later_loads[i] != b->later_loads[i])
            return a->later_loads[i] < b->later_loads[i];
    if ((flags & TONN_PLAN_FEWEST_STAGES) && a->used_count != b->used_count)
        return a->used_count < b->used_count;
    if ((flags & TONN_PLAN_FASTEST) && a->time != b->time)
        return a->time < b->time;
    return (wide)a->load * b->capacity < (wide)b->load * a->capacity;
}

/* Tries every in-order placement of the layers from `layer` on that are not on the host. */
static score best_from(const tonn_problem *problem, size_t *homes, size_t layer, size_t least_bin)
{
    if (layer == problem->layer_count)
        return judge(problem, homes);
    if (homes[layer] == HOST)
        return best_from(problem, homes, layer + 1, least_bin);
    score best = {0};
    for (homes[layer] = least_bin; homes[layer] < problem->bin_count; homes[layer]++) {
        score next = best_from(problem, homes, layer + 1, homes[layer]);
        best = beats(&next, &best, problem->options.flags) ? next : best;
    }
    return best;
}

static score best_of_all(const tonn_problem *problem)
{
    return best_from(problem, (size_t[MOST_LAYERS]){0}, 0, 0);
}

static bool fits_alone(const tonn_problem *problem, size_t layer)
{
    size_t homes[MOST_LAYERS];
    for (size_t i = 0; i < MOST_LAYERS; i++)
        homes[i] = i == layer ? 0 : HOST;
    return best_from(problem, homes, 0, 0).fits;
}

static tonn_status solve(trial *made)
{
    return tonn_problem_solve(&made->problem, made->placed, made->stages, &made->refusal);
}

/* `homes` gets the solver's placement. Assertions are slow, so this returns whether it is right. */
static bool equals_best(const trial *made, const score *best, size_t *homes)
{
    const tonn_problem *problem = &made->problem;
    bool is_sound = true;
    for (size_t i = 0, least = 0; i < problem->layer_count; i++) {
        homes[i] = made->placed[i].stage;
        is_sound &= homes[i] >= least;
        least = homes[i] == HOST ? least : homes[i];
    }
    score own = judge(problem, homes);
    for (size_t i = 0; i < problem->bin_count; i++)
        is_sound &= made->stages[i].padded_bytes == own.loads[i];
    return is_sound && own.fits && best->fits && !beats(best, &own, problem->options.flags);
}

static void compare_with_brute_force(uint32_t flags)
{
    size_t fitting_count = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        trial made;
        invent(&made, seed, flags);
        score best = best_of_all(&made.problem);
        tonn_status status = solve(&made);
        size_t homes[MOST_LAYERS] = {0};
        bool agrees = status == TONN_OK ? equals_best(&made, &best, homes)
                                        : status == TONN_OVER_BUDGET && !best.fits;
        for (size_t i = 0; i < MOST_LAYERS; i++)
            agrees &= homes[i] != HOST;
        if (!agrees)
            cr_assert_fail("seed %zu", (size_t)seed);
        fitting_count += best.fits;
    }
    cr_assert(fitting_count > TRIALS / 4 && fitting_count < 3 * TRIALS / 4, "%zu", fitting_count);
}

Test(optimum, the_fullest_stage_is_least_full)
{
    compare_with_brute_force(0);
}

Test(optimum, the_slowest_stage_is_least_slow)
{
    compare_with_brute_force(TONN_PLAN_FASTEST);
}

Test(optimum, the_stages_are_fewest)
{
    compare_with_brute_force(TONN_PLAN_FEWEST_STAGES);
}

Test(optimum, the_goals_rank_in_order)
{
    compare_with_brute_force(TONN_PLAN_FEWEST_STAGES | TONN_PLAN_FASTEST);
}

Test(optimum, only_the_layers_that_must_spill_do)
{
    size_t spilling_count = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        trial made;
        invent(&made, seed, TONN_PLAN_SPILL | (uint32_t)(seed / 2 % 4));
        size_t count = made.problem.layer_count;
        size_t expected[MOST_LAYERS] = {0};
        for (size_t i = 0; i < count; i++)
            expected[i] = fits_alone(&made.problem, i) ? 0 : HOST;
        score best = best_from(&made.problem, expected, 0, 0);
        for (size_t end = count; !best.fits; best = best_from(&made.problem, expected, 0, 0))
            expected[--end] = HOST;
        size_t homes[MOST_LAYERS] = {0};
        bool agrees = solve(&made) == TONN_OK && equals_best(&made, &best, homes);
        for (size_t i = 0; i < count; i++)
            agrees &= (homes[i] == HOST) == (expected[i] == HOST);
        if (!agrees)
            cr_assert_fail("seed %zu", (size_t)seed);
        spilling_count += homes[count - 1] == HOST;
    }
    cr_assert_gt(spilling_count, TRIALS / 4);
}

static bool fits_with_more(trial made, size_t bin, uint64_t bytes)
{
    made.problem.bins = made.bins;
    made.bins[bin].capacity_bytes += bytes;
    if (made.problem.options.strategy == TONN_STRATEGY_ADAPTIVE)
        return best_of_all(&made.problem).fits;
    return solve(&made) == TONN_OK;
}

Test(optimum, a_refusal_gives_the_least_that_would_help_and_the_layer_that_fits_nowhere)
{
    size_t helped_count = 0;
    for (uint64_t seed = 0; seed < (uint64_t)3 * TRIALS; seed++) {
        trial made;
        invent(&made, seed, 0);
        made.problem.options.strategy = (uint32_t)(seed % 3);
        made.problem.options.layers_per_stage = TONN_DEFAULT_LAYERS_PER_STAGE;
        if (solve(&made) != TONN_OVER_BUDGET)
            continue;
        tonn_plan_refusal why = made.refusal;
        size_t homeless = TONN_NO_INDEX;
        for (size_t i = made.problem.layer_count; i-- > 0;)
            homeless = fits_alone(&made.problem, i) ? homeless : i;
        bool has_stage = why.stage != TONN_NO_INDEX;
        bool agrees = why.shortfall_bytes > 0 && why.layer == homeless &&
                      (!has_stage || fits_with_more(made, why.stage, why.shortfall_bytes));
        uint64_t too_little = has_stage ? why.shortfall_bytes - 1 : (uint64_t)1 << 60;
        for (size_t bin = 0; bin < made.problem.bin_count; bin++)
            agrees &= !fits_with_more(made, bin, too_little);
        if (!agrees)
            cr_assert_fail("seed %zu", (size_t)seed);
        helped_count += has_stage;
    }
    cr_assert_gt(helped_count, TRIALS / 2);
}
