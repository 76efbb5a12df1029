/* Whether a grid suits a kernel and a device. */
#include "program/internal.h"

#include "util/grid_limits.h"
#include "util/numbers.h"

#define REFUSE(format, ...)                                                                        \
    TONN_FAIL(TONN_INVALID_ARGUMENT, "tonn_run: the grid of %.200s " format, kernel->name,         \
              __VA_ARGS__)

static tonn_status check_axis(const tonn_driver_kernel *kernel, size_t axis, size_t global,
                              size_t local)
{
    const size_t required = kernel->required_local[axis];
    if (required && local != required)
        return REFUSE("has a local of %zu on axis %zu, where its reqd_work_group_size is %zu",
                      local, axis, required);
    if (local > tonn_most_local(axis))
        return REFUSE("has a local of %zu on axis %zu; the most is %zu", local, axis,
                      tonn_most_local(axis));
    if (local && global % local)
        return REFUSE("has a local of %zu on axis %zu, which does not divide the global of %zu; "
                      "round the global up and test the index in the kernel, or use a local of 0",
                      local, axis, global);
    const size_t most = (local ? local : tonn_most_local(axis)) * tonn_most_groups(axis);
    if (global > most)
        return REFUSE("has a global of %zu on axis %zu, which takes at most %zu groups%s", global,
                      axis, tonn_most_groups(axis),
                      global > PTRDIFF_MAX ? "; was it negative?" : "");
    return TONN_OK;
}

tonn_status tonn_grid_check(const tonn_device *device, const tonn_driver_kernel *kernel,
                            const tonn_grid *grid, tonn_grid *out)
{
    size_t group_items = 1;
    size_t items = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        out->global[axis] = axis ? tonn_max(grid->global[axis], 1) : grid->global[axis];
        out->local[axis] = grid->local[axis] ? grid->local[axis] : kernel->required_local[axis];
        tonn_status status = check_axis(kernel, axis, out->global[axis], out->local[axis]);
        if (status != TONN_OK)
            return status;
        group_items *= tonn_max(out->local[axis], 1);
        if (__builtin_mul_overflow(items, out->global[axis], &items))
            return REFUSE("has more than %zu work-items", SIZE_MAX);
    }
    if (group_items > kernel->most_group_items)
        return REFUSE("has groups of %zu work-items; on %s the most is %zu", group_items,
                      device->name, kernel->most_group_items);
    return TONN_OK;
}
