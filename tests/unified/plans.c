/* Plans over several devices that have the same memory. */
#include "unified/host.h"

static void destroy(void *plan)
{
    CHECK_OK(tonn_plan_destroy(plan));
}

static tonn_plan *new_plan(tonn_context *context, size_t layer_count, uint64_t bytes)
{
    tonn_plan *plan;
    CHECK_OK(tonn_plan_create(&plan));
    case_defer(destroy, plan);
    for (size_t i = 0; i < tonn_device_count(context); i++)
        CHECK_OK(tonn_plan_add_stage(plan, &(tonn_stage){.struct_size = sizeof(tonn_stage),
                                                         .device = tonn_device_at(context, i),
                                                         .capacity_bytes = TONN_NO_LIMIT}));
    for (size_t i = 0; i < layer_count; i++)
        CHECK_OK(tonn_plan_add_layer(
            plan, &(tonn_layer){.struct_size = sizeof(tonn_layer), .bytes = bytes}));
    return plan;
}

static size_t layers_on(const tonn_plan *plan, size_t stage)
{
    tonn_stage_info info = {.struct_size = sizeof info};
    CHECK_OK(tonn_plan_describe_stage(plan, stage, &info));
    return info.layer_count;
}

CASE(plans, hosts_memory_is_not_counted_twice)
{
    new_host(320 * MIB);
    add_device(INTEGRATED, GIB);
    add_device(INTEGRATED, GIB);
    tonn_context *context = open_machine("");
    tonn_plan_refusal refusal = {.struct_size = sizeof refusal};
    CHECK_FAILS(tonn_plan_compute(new_plan(context, 12, 32 * MIB), NULL, &refusal),
                TONN_OVER_BUDGET);
    CHECK_EQ(refusal.shortfall_bytes, 64 * MIB);

    tonn_plan *plan = new_plan(context, 10, 32 * MIB);
    tonn_plan_options single = {.struct_size = sizeof single, .strategy = TONN_STRATEGY_SINGLE};
    CHECK_OK(tonn_plan_compute(plan, &single, NULL));
    CHECK_OK(tonn_plan_compute(plan, NULL, NULL));
    CHECK_EQ(layers_on(plan, 0), 5);
    tonn_plan_buffers buffers = {.struct_size = sizeof buffers,
                                 .layers = case_memory(10 * sizeof(tonn_buffer))};
    CHECK_OK(tonn_plan_apply(plan, &buffers));
}

CASE(plans, card_comes_first_and_then_the_integrated_gpu_and_the_cpu)
{
    new_host(320 * MIB);
    add_device(CPU, GIB);
    add_device(INTEGRATED, 128 * MIB);
    add_device(DISCRETE, 64 * MIB);
    tonn_context *context = open_machine("");
    tonn_plan_options spill = {.struct_size = sizeof spill, .flags = TONN_PLAN_SPILL};
    static const size_t counts[][4] = {{2, 0, 0, 2}, {5, 0, 3, 2}, {7, 1, 4, 2}, {20, 6, 4, 2}};
    for (size_t i = 0; i < COUNT(counts); i++) {
        case_note("%zu layers", counts[i][0]);
        tonn_plan *plan = new_plan(context, counts[i][0], 32 * MIB);
        CHECK_OK(tonn_plan_compute(plan, &spill, NULL));
        for (size_t stage = 0; stage < 3; stage++)
            CHECK_EQ(layers_on(plan, stage), counts[i][1 + stage]);
    }
}

CASE(plans, plan_that_fills_them_applies_on_devices_that_share_the_host)
{
    new_host(GIB);
    add_device(INTEGRATED, GIB);
    add_device(INTEGRATED, GIB);
    for (size_t layer_bytes = 3 * MIB; layer_bytes < 64 * MIB;
         layer_bytes = layer_bytes * 3 / 2 + 1) {
        case_note("layers of %zu bytes", layer_bytes);
        tonn_context *context;
        CHECK_OK(tonn_open(machine_options(""), &context));
        size_t count = GIB / layer_bytes;
        tonn_plan *plan = new_plan(context, count, layer_bytes);
        tonn_plan_options spill = {.struct_size = sizeof spill, .flags = TONN_PLAN_SPILL};
        CHECK_OK(tonn_plan_compute(plan, &spill, NULL));
        tonn_plan_buffers buffers = {.struct_size = sizeof buffers,
                                     .layers = case_memory(count * sizeof(tonn_buffer))};
        CHECK_OK(tonn_plan_apply(plan, &buffers));
        CHECK_OK(tonn_close(context));
    }
}
