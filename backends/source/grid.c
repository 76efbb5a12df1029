#include "source/grid.h"

#include "util/grid_limits.h"
#include "util/numbers.h"

enum {
    USUAL_GROUP_ITEMS = 256,
    WARP_ITEMS = 32
};

static size_t largest_divisor(size_t count, size_t most)
{
    size_t divisor = tonn_min(count, most);
    while (count % divisor)
        divisor--;
    return divisor;
}

/* Whole warps are better than a larger group that ends in part of one. */
static size_t preferred_local(size_t count, size_t room, bool may_pad)
{
    if (count <= room)
        return count;
    if (may_pad)
        return room < WARP_ITEMS ? room : tonn_round_down(room, WARP_ITEMS);
    if (room >= WARP_ITEMS && count % WARP_ITEMS == 0)
        return WARP_ITEMS * largest_divisor(count / WARP_ITEMS, room / WARP_ITEMS);
    return largest_divisor(count, room);
}

/* The least local that keeps the groups on an axis within their limit; 0 if there is none. */
static size_t least_local(size_t count, size_t axis, size_t room, bool may_pad)
{
    size_t local = (count - 1) / tonn_most_groups(axis) + 1;
    while (local <= room && !may_pad && count % local)
        local++;
    return local <= room ? local : 0;
}

static size_t items_of(const tonn_grid *grid)
{
    return tonn_max(grid->local[0], 1) * tonn_max(grid->local[1], 1) * tonn_max(grid->local[2], 1);
}

tonn_status tonn_grid_choose(const tonn_backend_host *host, tonn_grid *grid,
                             size_t most_group_items, bool may_pad)
{
    bool is_free[3];
    for (size_t axis = 0; axis < 3; axis++) {
        if (!(is_free[axis] = !grid->local[axis]))
            continue;
        size_t room = tonn_min(most_group_items / items_of(grid), tonn_most_local(axis));
        if (!(grid->local[axis] = least_local(grid->global[axis], axis, room, may_pad)))
            return host->fail(TONN_INVALID_ARGUMENT,
                              "no local size divides the %zu work-items of axis %zu into at most "
                              "%zu groups; round that number up, or move it to axis 0",
                              grid->global[axis], axis, tonn_most_groups(axis));
    }
    size_t usual = tonn_min(most_group_items, USUAL_GROUP_ITEMS);
    for (size_t axis = 0; axis < 3; axis++) {
        size_t others = items_of(grid) / grid->local[axis];
        size_t room = tonn_min(usual / others, tonn_most_local(axis));
        if (is_free[axis] && room)
            grid->local[axis] =
                tonn_max(grid->local[axis], preferred_local(grid->global[axis], room, may_pad));
    }
    return TONN_OK;
}
