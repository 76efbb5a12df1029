/* Computing and querying plans, through the public calls. */
#include <math.h>

#include "rig.h"

RIG_SUITE(plans);

static tonn_plan_refusal why = {.struct_size = sizeof why};

Test(plans, equal_layers_go_by_capacity)
{
    rig_open("emu.devices=240M,240M,120M");
    add_devices(0);
    add_layers(50, 10 * MIB, 0);
    OK(tonn_plan_compute(plan, NULL, NULL));
    cr_assert_str_eq(layer_counts(), "20,20,10");
    cr_assert(layer_at(19).device == device_at(0) && layer_at(20).device == device_at(1));
    cr_assert(stage_at(2).first_layer == 40 && stage_at(2).bytes == 100 * MIB);
    add_layers(11, 10 * MIB, 0);
    REFUSED(tonn_plan_compute(plan, NULL, &why), TONN_OVER_BUDGET, "10 MiB short");
    cr_assert(why.shortfall_bytes == 10 * MIB && why.layer == TONN_NO_INDEX);
}

Test(plans, unequal_layers_are_cut_by_size_and_not_by_count)
{
    rig_open("emu.devices=2x240M");
    add_devices(0);
    add_layers(4, 50 * MIB, 0);
    add_layers(20, 10 * MIB, 0);
    OK(tonn_plan_compute(plan, NULL, NULL));
    cr_assert_str_eq(layer_counts(), "4,20");
}

Test(plans, weights_that_fit_are_refused_for_their_cache_and_scratch)
{
    for (uint64_t extras = 0; extras < 4; extras++) {
        rig_open("emu.devices=2x100M");
        add_devices(extras & 1 ? 15 * MIB : 0);
        add_layers(16, 10 * MIB, extras & 2 ? MIB : 0);
        cr_assert_eq(tonn_plan_compute(plan, NULL, &why), extras == 3 ? TONN_OVER_BUDGET : TONN_OK);
        cr_assert_eq(why.shortfall_bytes, extras == 3 ? 14 * MIB : 0);
        cr_assert_eq(stats_at(0).allocation_count, 0);
    }
}

Test(plans, a_layer_larger_than_every_device_is_named_or_spills_if_asked)
{
    rig_open("emu.devices=100M,120M");
    add_devices(0);
    add_layers(2, 10 * MIB, 0);
    OK(tonn_plan_add_layer(plan, SIZED(tonn_layer, .name = "experts", .bytes = 121 * MIB)));
    add_layers(6, 10 * MIB, 0);
    REFUSED(tonn_plan_compute(plan, NULL, &why), TONN_OVER_BUDGET,
            "layer 2 (\"experts\") fits on no device: it needs 121 MiB, and device 1");
    cr_assert_eq(why.layer, 2);
    OK(tonn_plan_compute(plan, OPTIONS(.flags = TONN_PLAN_SPILL), &why));
    cr_assert_str_eq(layer_counts(), "4,4");
    cr_assert(layer_at(2).stage == TONN_NO_INDEX && !layer_at(2).device && why.layer == 0);
    cr_assert_eq(stage_at(1).first_layer, 5);
}

Test(plans, a_fixed_plan_with_too_few_places_is_an_error)
{
    rig_open("emu.devices=2x240M");
    add_devices(0);
    add_layers(12, MIB, 0);
    tonn_plan_options *fixed = OPTIONS(.strategy = TONN_STRATEGY_FIXED);
    REFUSED(tonn_plan_compute(plan, fixed, NULL), TONN_INVALID_ARGUMENT, "layers_per_stage is 0");
    fixed->layers_per_stage = TONN_DEFAULT_LAYERS_PER_STAGE;
    REFUSED(tonn_plan_compute(plan, fixed, NULL), TONN_INVALID_ARGUMENT,
            "with a fixed 4 on each; put 6 on each");
    fixed->flags = TONN_PLAN_SPILL;
    OK(tonn_plan_compute(plan, fixed, NULL));
    cr_assert_str_eq(layer_counts(), "4,4");
}

Test(plans, it_is_recomputed_with_another_strategy_and_a_failure_keeps_the_last)
{
    rig_open("emu.devices=40M,120M,240M");
    add_devices(0);
    add_layers(10, 10 * MIB, 0);
    const struct {
        tonn_plan_options options;
        const char *counts;
    } ways[] = {{{.strategy = TONN_STRATEGY_FIXED, .layers_per_stage = 4}, "4,4,2"},
                {{.strategy = TONN_STRATEGY_SINGLE}, "0,10,0"},
                {{.flags = TONN_PLAN_FEWEST_STAGES}, "0,0,10"},
                {{.flags = TONN_PLAN_FASTEST}, "2,4,4"},
                {{.strategy = TONN_STRATEGY_ADAPTIVE}, "1,3,6"}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        tonn_plan_options options = ways[i].options;
        options.struct_size = sizeof options;
        OK(tonn_plan_compute(plan, &options, NULL));
        cr_assert_str_eq(layer_counts(), ways[i].counts);
    }
    REFUSED(tonn_plan_compute(
                plan, OPTIONS(.strategy = TONN_STRATEGY_FIXED, .layers_per_stage = SIZE_MAX), NULL),
            TONN_OVER_BUDGET, "60 MiB short: device 0");
    cr_assert_str_eq(layer_counts(), "1,3,6");
}

Test(plans, capacity_is_what_the_budget_the_stage_and_live_buffers_leave)
{
    rig_open("emu.devices=3x100M; budget=60M,100M,100M");
    tonn_buffer live, cached;
    OK(tonn_alloc(stream_at(1), MIB, &live));
    OK(tonn_alloc(stream_at(1), 50 * MIB, &cached));
    OK(tonn_free(stream_at(1), cached));
    for (size_t i = 0; i < 3; i++)
        OK(tonn_plan_add_stage(plan, SIZED(tonn_stage, .device = device_at(i),
                                           .capacity_bytes = i == 2 ? 7 * MIB : TONN_NO_LIMIT)));
    add_layers(1, 1, 0);
    OK(tonn_plan_compute(plan, NULL, NULL));
    cr_assert_eq(stage_at(0).capacity_bytes, 60 * MIB);
    cr_assert_eq(stage_at(1).capacity_bytes, 98 * MIB, "the live buffer pins a whole page");
    cr_assert_eq(stage_at(2).capacity_bytes, 7 * MIB);
    cr_assert(stage_at(1).bytes == 1 && stage_at(1).padded_bytes == 256);
}

Test(plans, a_capacity_of_zero_is_no_room)
{
    rig_open("emu.devices=2x100M");
    add_layers(2, MIB, 0);
    OK(tonn_plan_add_stage(plan, SIZED(tonn_stage, .device = device_at(0))));
    REFUSED(tonn_plan_compute(plan, NULL, NULL), TONN_OVER_BUDGET, "TONN_NO_LIMIT");
    OK(tonn_plan_add_stage(
        plan, SIZED(tonn_stage, .device = device_at(1), .capacity_bytes = TONN_NO_LIMIT)));
    OK(tonn_plan_compute(plan, NULL, NULL));
    cr_assert_str_eq(layer_counts(), "0,2");
}

Test(plans, a_machine_that_is_not_here_is_planned_to_the_byte_but_not_applied)
{
    OK(tonn_plan_create(&plan));
    for (uint64_t capacity = 3; capacity <= 6; capacity += 3)
        OK(tonn_plan_add_stage(plan, SIZED(tonn_stage, .capacity_bytes = capacity)));
    add_layers(3, 3, 0);
    OK(tonn_plan_compute(plan, NULL, NULL));
    cr_assert(layer_at(0).stage == 0 && layer_at(1).stage == 1 && !layer_at(1).device);
    tonn_buffer buffers[3] = {{1}};
    REFUSED(tonn_plan_apply(plan, SIZED(tonn_plan_buffers, .layers = buffers)),
            TONN_INVALID_ARGUMENT, "no device");
    cr_assert_eq(buffers[0].id, 0);
}

Test(plans, a_tied_head_needs_its_copy_only_on_another_device)
{
    rig_open("emu.devices=2x30M");
    add_devices(0);
    add_layers(3, 10 * MIB, 0);
    OK(tonn_plan_compute(plan, OPTIONS(.tied_bytes = 8 * MIB), NULL));
    cr_assert(layer_at(2).bytes == 18 * MIB && stage_at(1).bytes == 18 * MIB);
    OK(tonn_plan_compute(plan, OPTIONS(.tied_bytes = 8 * MIB, .strategy = TONN_STRATEGY_SINGLE),
                         NULL));
    cr_assert(layer_at(2).bytes == 10 * MIB && stage_at(0).bytes == 30 * MIB);
}

#define INVALID(call, phrase) REFUSED(call, TONN_INVALID_ARGUMENT, phrase)

Test(plans, bad_stages_and_layers_are_refused_and_not_added)
{
    rig_open("emu.devices=1G");
    INVALID(tonn_plan_compute(plan, NULL, NULL), "no stage");
    add_devices(0);
    INVALID(tonn_plan_add_stage(plan, SIZED(tonn_stage, .device = device_at(0))), "already");
    INVALID(tonn_plan_add_stage(plan, SIZED(tonn_stage, .capacity_bytes = TONN_NO_LIMIT)),
            "neither");
    INVALID(tonn_plan_add_stage(plan, SIZED(tonn_stage, .capacity_bytes = (uint64_t)-5)), "1 EiB");
    INVALID(tonn_plan_add_stage(plan, SIZED(tonn_stage, .capacity_bytes = 1, .speed = -1)),
            "speed");
    INVALID(tonn_plan_add_layer(plan, SIZED(tonn_layer, .bytes = (uint64_t)-5)), "negative");
    INVALID(tonn_plan_add_layer(plan, SIZED(tonn_layer, .bytes = MIB << 40, .cache_bytes = 1)),
            "cache of layer 0");
    INVALID(tonn_plan_add_layer(plan, SIZED(tonn_layer, .cost = NAN)), "cost");
    INVALID(tonn_plan_add_layer(plan, &(tonn_layer){.bytes = 1}), "struct_size");
    INVALID(tonn_plan_add_layer(plan, NULL), "layer is NULL");
    INVALID(tonn_plan_compute(plan, NULL, NULL), "no layer");
}

Test(plans, bad_options_and_queries_are_refused)
{
    rig_open("emu.devices=1G");
    add_devices(0);
    add_layers(2, MIB, 0);
    INVALID(tonn_plan_compute(plan, OPTIONS(.strategy = 3), NULL), "strategy");
    INVALID(tonn_plan_compute(plan, OPTIONS(.flags = 8), NULL), "flags");
    INVALID(tonn_plan_compute(plan, OPTIONS(.layers_per_stage = 2), NULL), "only the fixed");
    INVALID(tonn_plan_compute(plan, OPTIONS(.tied_bytes = MIB + 1), NULL), "tied_bytes");
    INVALID(tonn_plan_compute(
                plan, OPTIONS(.strategy = TONN_STRATEGY_SINGLE, .flags = TONN_PLAN_FASTEST), NULL),
            "only the adaptive");
    OK(tonn_plan_compute(plan, NULL, NULL));
    tonn_layer_info layer = layer_at(1);
    INVALID(tonn_plan_describe_layer(plan, 2, &layer), "the index is 2");
    cr_assert(!layer.device && !layer.bytes);
    INVALID(tonn_plan_describe_stage(plan, 1, SIZED(tonn_stage_info, .time = 0)), "the index is 1");
    add_layers(1, MIB, 0);
    INVALID(tonn_plan_describe_layer(plan, 0, &layer), "not computed");
    INVALID(tonn_plan_apply(plan, SIZED(tonn_plan_buffers, .layers = NULL)), "not computed");
}
