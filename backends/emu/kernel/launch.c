/* A group runs in rounds. In each, every work-item goes on to its next barrier or to its end. One
 * that waits at a barrier keeps its stack, so a kernel with no barrier touches only one stack. */
#include "emu/kernel/launch.h"

#include "emu/host/fail.h"
#include "emu/hostile/poison.h"
#include "emu/kernel/order.h"
#include "emu/kernel/report.h"
#include "source/grid.h"
#include "util/numbers.h"

enum {
    /* For the checker, the maths library and a sanitizer's wrappers. */
    SPARE_STACK_BYTES = 32 << 10,
    /* Keeps the tops of the stacks out of each other's cache lines. */
    STAGGER_BYTES = 320
};

typedef struct {
    const tonn_backend_host *host;
    tonn_emu_checker *checker;
    tonn_emu_runtime *runtime;
    const tonn_emu_entry *entry;
    uint64_t *random;
    uint64_t stack_bytes;
    tonn_emu_order fixed_order;                   /* of the work-items in a group */
    uint16_t local_ids[TONN_MOST_GROUP_ITEMS][3]; /* of each */
} launch;

static void enter_item(const launch *self, uint64_t item)
{
    tonn_emu_runtime *runtime = self->runtime;
    for (size_t axis = 0; axis < 3; axis++) {
        runtime->local_id[axis] = self->local_ids[item][axis];
        runtime->global_id[axis] =
            runtime->group_id[axis] * runtime->local_size[axis] + runtime->local_id[axis];
    }
}

static tonn_emu_order order_items(const launch *self)
{
    return self->random ? tonn_emu_order_make(self->fixed_order.count, self->random)
                        : self->fixed_order;
}

/* Every work-item must stop where the first one did, which is stored in `first`. */
static tonn_status run_round(const launch *self, bool is_start, tonn_emu_position *first)
{
    tonn_emu_runtime *runtime = self->runtime;
    tonn_emu_workspace *workspace = self->checker->workspace;
    tonn_emu_order order = order_items(self);
    uint64_t waiting_count = 0;
    for (uint64_t done = 0; done < order.count; done++) {
        const uint64_t item = tonn_emu_order_next(&order);
        tonn_emu_waiter *waiter = &workspace->waiters[item];
        enter_item(self, item);
        if (is_start)
            waiter->stack_top = workspace->stacks + (waiting_count + 1) * self->stack_bytes;
        self->checker->stack_top = (uintptr_t)waiter->stack_top;
        if (is_start)
            runtime->start(waiter->stack_top);
        else
            runtime->resume(waiter->context);
        waiter->context = runtime->context;
        waiting_count += runtime->stop == TONN_EMU_AT_BARRIER;
        if (runtime->stop > TONN_EMU_AT_BARRIER)
            return tonn_emu_report_stop(self->host, self->checker);
        if (!done)
            *first = tonn_emu_position_of(runtime);
        else if (runtime->stop != first->stop || runtime->line != first->line ||
                 runtime->value != first->column)
            return tonn_emu_report_divergence(self->host, runtime, *first);
    }
    return TONN_OK;
}

static tonn_status run_group(const launch *self, uint64_t group)
{
    for (size_t axis = 0; axis < 3; axis++) {
        self->runtime->group_id[axis] = group % self->runtime->group_count[axis];
        group /= self->runtime->group_count[axis];
    }
    for (const tonn_emu_variable *each = self->entry->first_local;
         each != self->entry->end_of_locals; each++)
        if (each->kernel.length)
            tonn_emu_fill_uninitialized(self->checker->library->base + each->offset, each->bytes);
    tonn_emu_position first = {0};
    tonn_status status = run_round(self, true, &first);
    while (status == TONN_OK && first.stop == TONN_EMU_AT_BARRIER)
        status = run_round(self, false, &first);
    return status;
}

/* Returns the number of groups. */
static uint64_t set_grid(launch *self, const tonn_grid *grid)
{
    uint64_t group_count = 1, item_count = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        self->runtime->global_size[axis] = grid->global[axis];
        self->runtime->local_size[axis] = grid->local[axis];
        group_count *= self->runtime->group_count[axis] = grid->global[axis] / grid->local[axis];
    }
    for (size_t z = 0; z < grid->local[2]; z++)
        for (size_t y = 0; y < grid->local[1]; y++)
            for (size_t x = 0; x < grid->local[0]; x++)
                memcpy(self->local_ids[item_count++],
                       (uint16_t[]){(uint16_t)x, (uint16_t)y, (uint16_t)z},
                       sizeof *self->local_ids);
    self->fixed_order = tonn_emu_order_make(item_count, NULL);
    return group_count;
}

tonn_status tonn_emu_launch(const tonn_backend_host *host, tonn_emu_checker *checker,
                            const tonn_driver_run *run, uint64_t *random)
{
    tonn_grid grid = run->grid;
    /* A GPU pads the grid of such a kernel, and so needs no divisor to keep the groups few. */
    for (size_t axis = 0; checker->layout->signatures[run->kernel].is_alone && axis < 3; axis++)
        if (!grid.local[axis] && grid.global[axis] > tonn_most_groups(axis))
            grid.local[axis] = 1;
    tonn_status status = tonn_grid_choose(host, &grid, TONN_MOST_GROUP_ITEMS, false);
    if (status != TONN_OK)
        return status;
    tonn_emu_runtime *runtime = checker->library->runtime;
    tonn_emu_workspace *workspace = checker->workspace;
    launch self = {.host = host,
                   .checker = checker,
                   .runtime = runtime,
                   .entry = &checker->layout->entries[run->kernel],
                   .random = random,
                   .stack_bytes =
                       tonn_round_up(checker->layout->stack_bytes + SPARE_STACK_BYTES, 4096) +
                       STAGGER_BYTES};
    tonn_emu_order groups = tonn_emu_order_make(set_grid(&self, &grid), random);
    if (!tonn_emu_workspace_reserve(workspace, self.fixed_order.count * self.stack_bytes) ||
        !tonn_emu_checker_bind(checker, run))
        return tonn_emu_no_host_memory(host, "a kernel's stacks and addresses; see ulimit -v");
    *runtime->shadow_offset = (uintptr_t)workspace->shadow - (uintptr_t)workspace->stacks / 8;
    runtime->kernel = checker->library->base + self.entry->function;
    memcpy((void *)&runtime->call, checker->library->base + self.entry->caller,
           sizeof runtime->call);

    for (uint64_t done = 0; status == TONN_OK && done < groups.count; done++)
        status = run_group(&self, tonn_emu_order_next(&groups));
    tonn_emu_checker_flush(checker);
    return status;
}
