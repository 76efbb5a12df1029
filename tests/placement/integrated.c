/* An integrated GPU, listed first and larger than the two cards beside it. */
#include "rig.h"

RIG_SUITE(integrated);

#define MACHINE "emu.profile=" DESKTOP

static const char *counts_for(size_t layer_count, const tonn_plan_options *options)
{
    rig_open(MACHINE);
    add_devices(0);
    add_layers(layer_count, 10 * MIB, 0);
    OK(tonn_plan_compute(plan, options, NULL));
    return layer_counts();
}

Test(integrated, an_adaptive_plan_gives_it_the_rest_whatever_the_goals)
{
    for (uint32_t flags = 0; flags < 2 * TONN_PLAN_SPILL; flags++) {
        cr_assert_str_eq(counts_for(6, OPTIONS(.flags = flags)), "0,4,2");
        cr_assert_str_eq(counts_for(9, OPTIONS(.flags = flags)), "3,4,2");
    }
    cr_assert_str_eq(counts_for(3, NULL), "0,2,1");
}

Test(integrated, a_single_plan_uses_it_if_no_card_holds_the_model)
{
    const tonn_plan_options *single = OPTIONS(.strategy = TONN_STRATEGY_SINGLE);
    cr_assert_str_eq(counts_for(4, single), "0,4,0");
    cr_assert_str_eq(counts_for(5, single), "5,0,0");
}

Test(integrated, a_fixed_plan_uses_the_cards_first_where_that_fits)
{
    tonn_plan_options *fixed = OPTIONS(.strategy = TONN_STRATEGY_FIXED, .layers_per_stage = 2);
    cr_assert_str_eq(counts_for(3, fixed), "0,2,1");
    cr_assert_str_eq(counts_for(5, fixed), "1,2,2");
    fixed->layers_per_stage = 4;
    cr_assert_str_eq(counts_for(7, fixed), "4,3,0");
}

Test(integrated, a_buffer_goes_there_once_the_cards_are_full)
{
    rig_open(MACHINE);
    cr_assert_str_eq(devices_of(7, 10 * MIB, NULL), "1112120");
    rig_open(MACHINE);
    cr_assert_str_eq(devices_of(8, 10 * MIB, PLACEMENT(.policy = TONN_POLICY_ROUND_ROBIN)),
                     "12121100");
    rig_open(MACHINE);
    cr_assert_str_eq(
        devices_of(7, 10 * MIB, PLACEMENT(.policy = TONN_POLICY_NEAR, .device = device_at(2))),
        "2211110");
}

Test(integrated, a_buffer_goes_there_first_if_it_is_named)
{
    rig_open(MACHINE);
    cr_assert_str_eq(
        devices_of(2, 10 * MIB, PLACEMENT(.policy = TONN_POLICY_NEAR, .device = device_at(0))),
        "00");
}
