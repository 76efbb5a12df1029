/* Splitting an index range. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "rig.h"

static tonn_range parts[4];

/* Checks that the parts cover the range exactly, and returns their counts. */
static const char *split(uint64_t count, size_t part_count, const double *weights,
                         uint64_t alignment)
{
    static char text[100];
    OK(tonn_range_split(count, part_count,
                        SIZED(tonn_split_options, .weights = weights, .alignment = alignment),
                        parts));
    size_t used = 0;
    uint64_t end = 0;
    for (size_t i = 0; i < part_count; end += parts[i++].count) {
        cr_assert_eq(parts[i].first, end);
        used += (size_t)snprintf(text + used, sizeof text - used, ",%" PRIu64, parts[i].count);
    }
    cr_assert_eq(end, count);
    return text + 1;
}

Test(split, the_remainder_goes_to_the_first)
{
    cr_assert_str_eq(split(10, 3, NULL, 0), "4,3,3");
    cr_assert_str_eq(split(2, 3, NULL, 0), "1,1,0");
    cr_assert_str_eq(split(0, 2, NULL, 0), "0,0");
    cr_assert_str_eq(split(11, 3, (double[]){0.1, 0.1, 0.1}, 0), "4,4,3");
}

Test(split, weights_round_by_the_largest_remainder_at_any_scale)
{
    cr_assert_str_eq(split(100, 3, (double[]){24, 24, 12}, 0), "40,40,20");
    cr_assert_str_eq(split(10, 4, (double[]){0, 1, 1, 4}, 0), "0,2,2,6");
    cr_assert_str_eq(split(10, 2, (double[]){0x1p-1074, 0x1p-1073}, 0), "3,7");
    cr_assert_str_eq(split(10, 2, (double[]){0x1p1023, 0x1p1022}, 0), "7,3");
}

Test(split, parts_start_aligned_and_the_last_is_cut_short)
{
    cr_assert_str_eq(split(10, 3, NULL, 4), "4,4,2");
    cr_assert_str_eq(split(100, 3, (double[]){1, 2, 0}, 3), "33,67,0");
    cr_assert_str_eq(split(5, 2, NULL, UINT64_MAX), "5,0");
}

Test(split, the_largest_range_does_not_overflow)
{
    cr_assert_str_eq(split(UINT64_MAX, 2, NULL, 0), "9223372036854775808,9223372036854775807");
    cr_assert_str_eq(split(UINT64_MAX, 2, (double[]){1, 0}, 1024), "18446744073709551615,0");
}

Test(split, bad_requests_are_refused)
{
    REFUSED(tonn_range_split(10, 0, NULL, parts), TONN_INVALID_ARGUMENT, "0 parts");
    const double bad[][2] = {{1, -1}, {1, NAN}, {1, INFINITY}, {0, 0}};
    for (size_t i = 0; i < 4; i++) {
        parts[0].count = 1;
        REFUSED(tonn_range_split(10, 2, SIZED(tonn_split_options, .weights = bad[i]), parts),
                TONN_INVALID_ARGUMENT, "weight");
        cr_assert_eq(parts[0].count, 0);
    }
}
