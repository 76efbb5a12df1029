/* The choice of work-groups. */
#include "source/grid.h"
#include "stress/random.h"
#include "support/check.h"
#include "util/grid_limits.h"

static tonn_status fail(tonn_status status, const char *format, ...)
{
    (void)format;
    return status;
}

static const tonn_backend_host host = {.fail = fail};

CASE(grids, usual_shapes_get_whole_warps)
{
    const struct {
        tonn_grid grid;
        bool may_pad;
        size_t local[3];
    } cases[] = {
        {{.global = {1 << 20, 1, 1}}, false, {256, 1, 1}},
        {{.global = {1000003, 1, 1}}, true, {256, 1, 1}},
        {{.global = {1000003, 1, 1}}, false, {1, 1, 1}},
        {{.global = {4000, 1, 1}}, false, {160, 1, 1}},
        {{.global = {16, 1024, 8}}, false, {16, 16, 1}},
        {{{64, 64, 1}, {8, 0, 0}}, false, {8, 32, 1}},
        {{.global = {1024, 1 << 20, 1}}, false, {8, 32, 1}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        tonn_grid grid = cases[i].grid;
        case_note("case %zu", i);
        CHECK_OK(tonn_grid_choose(&host, &grid, TONN_MOST_GROUP_ITEMS, cases[i].may_pad));
        for (size_t axis = 0; axis < 3; axis++)
            CHECK_EQ(grid.local[axis], cases[i].local[axis]);
    }
    tonn_grid prime = {.global = {1, 1000003, 1}};
    CHECK_EQ(tonn_grid_choose(&host, &prime, TONN_MOST_GROUP_ITEMS, false), TONN_INVALID_ARGUMENT);
}

CASE(grids, any_choice_keeps_the_limits_and_the_given_locals)
{
    rng seed = {1};
    size_t chosen_count = 0;
    for (int trial = 0; trial < 20000; trial++) {
        const size_t most = (size_t)64 << random_below(&seed, 5);
        const bool may_pad = random_below(&seed, 2);
        tonn_grid given;
        for (size_t axis = 0; axis < 3; axis++) {
            given.local[axis] = random_below(&seed, 3) ? 0 : 1 + random_below(&seed, 4);
            given.global[axis] =
                given.local[axis] ? given.local[axis] * (1 + random_below(&seed, 1000))
                                  : 1 + random_below(&seed, (uint64_t)1 << random_below(&seed, 20));
        }
        tonn_grid grid = given;
        if (tonn_grid_choose(&host, &grid, most, may_pad) != TONN_OK) {
            CHECK(given.global[1] > UINT16_MAX || given.global[2] > UINT16_MAX);
            continue;
        }
        chosen_count++;
        CHECK_AT_MOST(grid.local[0] * grid.local[1] * grid.local[2], most);
        for (size_t axis = 0; axis < 3; axis++) {
            CHECK(grid.local[axis] && grid.local[axis] <= tonn_most_local(axis));
            CHECK(!given.local[axis] || grid.local[axis] == given.local[axis]);
            CHECK(may_pad || grid.global[axis] % grid.local[axis] == 0);
            CHECK_AT_MOST((grid.global[axis] - 1) / grid.local[axis] + 1, tonn_most_groups(axis));
        }
    }
    CHECK_AT_LEAST(chosen_count, 15000);
}
