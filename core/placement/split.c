/* Splits an index range by the largest remainder method. */
#include <float.h>
#include <string.h>
#include <tonnage/placement.h>

#include "base/error.h"
#include "base/structs.h"
#include "placement/fraction.h"
#include "util/numbers.h"

enum {
    MAX_PARTS = 1024
};

/* Stores each weight, as an integer, in its part's `count`. The weights are scaled by powers of
 * two, so that equal remainders stay exactly equal. */
static tonn_status weights_to_integers(const double *weights, size_t part_count, tonn_range *parts)
{
    double most = 0;
    for (size_t i = 0; i < part_count; i++) {
        if (!(weights[i] >= 0 && weights[i] <= DBL_MAX))
            return TONN_FAIL(TONN_INVALID_ARGUMENT,
                             "tonn_range_split: weight %zu is negative or not finite", i);
        most = weights[i] > most ? weights[i] : most;
    }
    if (most == 0)
        return TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_range_split: every weight is zero");
    double first_scale = most < 0x1p-500 ? 0x1p600 : 1; /* one factor alone could overflow */
    double scale = 1;
    while (most * first_scale * scale >= 0x1p53)
        scale /= 2;
    while (most * first_scale * scale < 0x1p52)
        scale *= 2;
    for (size_t i = 0; i < part_count; i++)
        parts[i].count = (uint64_t)(weights[i] * first_scale * scale);
    return TONN_OK;
}

/* Converts each part's `count` from a weight to a number of units. It uses `first` to hold the
 * part's remainder. */
static void apportion(uint64_t units, size_t part_count, tonn_range *parts)
{
    uint64_t total = 0;
    for (size_t i = 0; i < part_count; i++)
        total += parts[i].count;
    uint64_t left = units;
    for (size_t i = 0; i < part_count; i++) {
        tonn_fraction share = {parts[i].count, total};
        parts[i] =
            (tonn_range){tonn_fraction_remainder(share, units), tonn_fraction_of(share, units)};
        left -= parts[i].count;
    }
    for (; left; left--) {
        tonn_range *next = parts;
        for (size_t i = 1; i < part_count; i++)
            next = parts[i].first > next->first ? &parts[i] : next;
        *next = (tonn_range){0, next->count + 1};
    }
}

tonn_status tonn_range_split(uint64_t count, size_t part_count, const tonn_split_options *options,
                             tonn_range *out)
{
    if (part_count < 1 || part_count > MAX_PARTS)
        return TONN_FAIL(TONN_INVALID_ARGUMENT,
                         "tonn_range_split: cannot split into %zu parts; ask for 1 to %d",
                         part_count, MAX_PARTS);
    if (!out)
        return TONN_FAIL_NULL("out");
    memset(out, 0, part_count * sizeof *out);
    tonn_split_options known;
    tonn_status status = tonn_struct_load(&known, sizeof known, options, __func__);
    if (status == TONN_OK && known.weights)
        status = weights_to_integers(known.weights, part_count, out);
    if (status != TONN_OK)
        return status;
    for (size_t i = 0; !known.weights && i < part_count; i++)
        out[i].count = 1;

    uint64_t unit = tonn_max(known.alignment, 1);
    apportion(count / unit + (count % unit != 0), part_count, out);
    uint64_t first = 0;
    for (size_t i = 0; i < part_count; i++) {
        uint64_t left = count - first;
        out[i] = (tonn_range){first, out[i].count > left / unit ? left : out[i].count * unit};
        first += out[i].count;
    }
    return TONN_OK;
}
