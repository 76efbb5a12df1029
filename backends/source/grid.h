/* Choosing the size of work-groups. */
#ifndef TONN_SOURCE_GRID_H
#define TONN_SOURCE_GRID_H

#include <tonnage/backend.h>

/* Fills each local of 0 with a divisor of its global, so that a group has about 256 work-items and
 * never more than `most_group_items`. With `may_pad`, a local need not divide its global: the
 * caller then rounds the number of groups up, and skips the extra work-items.
 *
 * Fails with TONN_INVALID_ARGUMENT if no choice keeps the number of groups within the limits. */
tonn_status tonn_grid_choose(const tonn_backend_host *host, tonn_grid *grid,
                             size_t most_group_items, bool may_pad);

#endif
