/* Planning many layers on many devices. */
#include <stdio.h>
#include <tonnage/tonnage.h>

#include "measure.h"
#include "support.h"

enum {
    LAYERS = 100000,
    DEVICES = 64
};

/* From 0 to 1, spread evenly with no short cycle. */
static double scatter(size_t index)
{
    return (double)(index * 0x9E3779B97F4A7C15U >> 11) / 0x1p53;
}

/* The layers take about two thirds of the memory, so that each goal has choices. */
static double time_plan(tonn_context *context, uint32_t flags)
{
    double start = now_ns();
    tonn_plan *plan;
    must(tonn_plan_create(&plan));
    for (size_t i = 0; i < DEVICES; i++) {
        tonn_stage stage = {.struct_size = sizeof stage,
                            .device = tonn_device_at(context, i),
                            .capacity_bytes = (uint64_t)(8e9 + 72e9 * scatter(i)),
                            .speed = 1 + scatter(3 * i)};
        must(tonn_plan_add_stage(plan, &stage));
    }
    for (size_t i = 0; i < LAYERS; i++) {
        tonn_layer layer = {.struct_size = sizeof layer,
                            .name = "layer",
                            .bytes = (uint64_t)(36e6 * scatter(i)),
                            .cost = scatter(7 * i)};
        must(tonn_plan_add_layer(plan, &layer));
    }
    tonn_plan_options options = {.struct_size = sizeof options, .flags = flags};
    must(tonn_plan_compute(plan, &options, NULL));
    must(tonn_plan_destroy(plan));
    return (now_ns() - start) / 1e6;
}

void measure_plans(size_t repeats)
{
    static const struct {
        const char *name;
        uint32_t flags;
    } goals[] = {{"least full", 0},
                 {"fastest", TONN_PLAN_FASTEST},
                 {"fewest devices", TONN_PLAN_FEWEST_STAGES},
                 {"fewest, then fastest", TONN_PLAN_FEWEST_STAGES | TONN_PLAN_FASTEST}};
    tonn_context *context;
    must(tonn_open("environment=off; backend=emu; emu.devices=64x80GiB", &context));
    for (size_t goal = 0; goal < sizeof goals / sizeof *goals; goal++) {
        double best = 0;
        for (size_t i = 0; i < repeats; i++)
            keep_least(&best, time_plan(context, goals[goal].flags));
        printf("%s\t%f\n", goals[goal].name, best);
    }
    must(tonn_close(context));
}
