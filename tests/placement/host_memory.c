/* Fails each of the core's host allocations in turn. */
#include "rig.h"
#include "support/failing_malloc.h"

RIG_SUITE(host_memory);

static long reported_count;

/* A call that fails has changed nothing, so it is simply made again. */
#define PERSIST(call)                                                                              \
    do {                                                                                           \
        tonn_status status = call;                                                                 \
        reported_count += status == TONN_OUT_OF_HOST_MEMORY;                                       \
        OK(status == TONN_OUT_OF_HOST_MEMORY ? (call) : status);                                   \
    } while (0)

Test(host_memory, a_call_that_lacks_host_memory_says_so_and_can_be_made_again)
{
    for (long first = 0; allocations_left < 0; first++) {
        rig_open("emu.devices=3x40M");
        tonn_buffer layers[6], one;
        allocations_left = first;
        for (size_t i = 0; i < 3; i++)
            PERSIST(tonn_plan_add_stage(
                plan, SIZED(tonn_stage, .device = device_at(i), .capacity_bytes = TONN_NO_LIMIT)));
        for (size_t i = 0; i < 6; i++)
            PERSIST(tonn_plan_add_layer(plan, SIZED(tonn_layer, .name = "a", .bytes = 10 * MIB)));
        PERSIST(tonn_plan_compute(plan, OPTIONS(.flags = TONN_PLAN_FEWEST_STAGES), NULL));
        PERSIST(tonn_plan_apply(plan, SIZED(tonn_plan_buffers, .layers = layers)));
        PERSIST(tonn_alloc_placed(context, MIB, NULL, NULL, NULL, &one));
        cr_assert_str_eq(layer_counts(), "3,3,0");
        cr_assert(stats_at(0).live_bytes == 30 * MIB && stats_at(1).live_bytes == 30 * MIB);
        cr_assert_eq(stats_at(2).live_bytes, MIB);
    }
    allocations_left = -1;
    cr_assert_gt(reported_count, 25);
}
