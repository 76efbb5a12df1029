/* A plan that fits applies, however the pool was left; and one that cannot leaves nothing. */
#include <stdio.h>

#include "rig.h"
#include "stress/random.h"

RIG_SUITE(apply);

enum {
    LAYERS = 24,
    LITTER = 16,
    SEEDS = 150
};

static tonn_buffer layers[LAYERS + 1], caches[LAYERS + 1], scratch[2];
static const tonn_plan_buffers all = {sizeof all, layers, caches, scratch};

static tonn_buffer_info describe(tonn_buffer buffer)
{
    tonn_buffer_info info = {.struct_size = sizeof info};
    OK(tonn_buffer_describe(context, buffer, &info));
    return info;
}

Test(apply, each_buffer_has_its_size_label_and_device)
{
    rig_open("emu.devices=2x40M");
    add_devices(3 * MIB);
    OK(tonn_plan_add_layer(plan, SIZED(tonn_layer, .name = "embed", .bytes = 20 * MIB + 1)));
    add_layers(1, 41 * MIB, MIB);
    add_layers(1, 10 * MIB, 2 * MIB);
    OK(tonn_plan_compute(plan, OPTIONS(.flags = TONN_PLAN_SPILL, .tied_bytes = MIB), NULL));
    OK(tonn_plan_apply(plan, &all));
    cr_assert_str_eq(describe(layers[0]).label, "embed");
    cr_assert(describe(layers[0]).bytes == 20 * MIB + 1 && caches[0].id == 0);
    cr_assert(layers[1].id == 0 && caches[1].id == 0);
    cr_assert(describe(layers[2]).bytes == 11 * MIB && describe(caches[2]).bytes == 2 * MIB);
    cr_assert(describe(caches[2]).device == device_at(1) && !describe(layers[2]).dedicated);
    for (size_t i = 0; i < 2; i++) {
        cr_assert_eq(describe(scratch[i]).device, device_at(i));
        cr_assert_eq(stats_at(i).live_bytes, stage_at(i).bytes);
    }
}

Test(apply, memory_taken_since_planning_leaves_nothing_allocated)
{
    rig_open("emu.devices=2x40M");
    add_devices(MIB);
    add_layers(6, 10 * MIB, MIB);
    OK(tonn_plan_compute(plan, NULL, NULL));
    tonn_buffer intruder;
    OK(tonn_alloc(stream_at(1), 10 * MIB, &intruder));
    REFUSED(tonn_plan_apply(plan, &all), TONN_OUT_OF_MEMORY, "on device 1");
    cr_assert(stats_at(0).live_bytes == 0 && stats_at(1).live_bytes == 10 * MIB);
    for (size_t i = 0; i < 6; i++)
        cr_assert(layers[i].id == 0 && caches[i].id == 0 && scratch[i % 2].id == 0);
    OK(tonn_free(stream_at(1), intruder));
    OK(tonn_plan_apply(plan, &all));
}

/* Leaves live buffers with holes between them, some freed on another stream. */
static void litter(rng *random)
{
    tonn_stream *streams[2] = {stream_at(0)};
    OK(tonn_stream_create(device_at(0), &streams[1]));
    tonn_buffer buffers[LITTER];
    size_t count = random_below(random, LITTER);
    for (size_t i = 0; i < count; i++)
        OK(tonn_alloc(streams[i % 2], random_size(random, 8 * MIB), &buffers[i]));
    for (size_t i = 0; i < count; i++)
        if (random_percent(random, 60))
            OK(tonn_free(streams[random_below(random, 2)], buffers[i]));
}

/* Each plan is filled until not one more aligned unit would fit. */
static void fill_to_the_brim(const char *mode)
{
    size_t dedicated_count = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        rng random = {seed};
        char options[200];
        snprintf(options, sizeof options, "pool.remap=%s; emu.devices=%s=%zu; pool.reserve=%s",
                 mode, seed % 2 ? "1G; budget" : "1G; emu.devices",
                 (size_t)(200 * MIB + random_below(&random, 9 * MIB)), seed % 3 ? "0" : "190M");
        rig_open(options);
        litter(&random);
        add_devices(random_size(&random, MIB));
        for (size_t i = 0; i < LAYERS; i++) {
            uint64_t cache_bytes = random_size(&random, MIB / 8);
            add_layers(1, random_size(&random, 3 * MIB), cache_bytes);
        }
        OK(tonn_plan_compute(plan, NULL, NULL));
        add_layers(1, (stage_at(0).capacity_bytes - stage_at(0).padded_bytes) / 256 * 256, 0);
        OK(tonn_plan_compute(plan, NULL, NULL));
        cr_assert_eq(tonn_plan_apply(plan, &all), TONN_OK, "seed %zu: %s", (size_t)seed,
                     tonn_last_error());
        cr_assert_str_eq(tonn_last_error(), "");
        dedicated_count += describe(layers[0]).dedicated;
    }
    cr_assert_gt(dedicated_count, 0, "no plan was tight enough to test the fallback");
}

Test(apply, a_completely_full_plan_applies_with_remapping)
{
    fill_to_the_brim("on");
}

Test(apply, a_completely_full_plan_applies_in_slabs)
{
    fill_to_the_brim("off");
}

Test(apply, a_slab_reserved_up_front_counts_though_it_is_pinned_and_shared_among_streams)
{
    rig_open("emu.devices=100M; pool.remap=off; pool.reserve=100M");
    tonn_buffer pin, theirs, ours;
    tonn_stream *other;
    OK(tonn_stream_create(device_at(0), &other));
    OK(tonn_alloc(stream_at(0), MIB, &pin));
    OK(tonn_alloc(stream_at(0), 10 * MIB, &theirs));
    OK(tonn_alloc(stream_at(0), 10 * MIB, &ours));
    OK(tonn_free(other, theirs));
    OK(tonn_free(stream_at(0), ours));
    add_devices(0);
    add_layers(1, 4 * MIB, 0);
    add_layers(1, 95 * MIB, 0);
    OK(tonn_plan_compute(plan, NULL, NULL));
    OK(tonn_plan_apply(plan, &all));
    cr_assert_eq(stats_at(0).live_bytes, 100 * MIB);
}
