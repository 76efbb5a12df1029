/* A context of emulated devices and a plan for them. Both are destroyed after each test. */
#ifndef TESTS_PLACEMENT_RIG_H
#define TESTS_PLACEMENT_RIG_H

#include <criterion/criterion.h>
#include <string.h>
#include <tonnage/tonnage.h>

#define MIB ((uint64_t)1 << 20)
#define RIG_SUITE(name) TestSuite(name, .fini = rig_close)

#define OK(call) cr_assert_eq(call, TONN_OK, "%s", tonn_last_error())
#define REFUSED(call, status, phrase)                                                              \
    do {                                                                                           \
        cr_assert_eq(call, status, "%s", tonn_last_error());                                       \
        cr_assert(strstr(tonn_last_error(), phrase), "%s", tonn_last_error());                     \
    } while (0)

/* Compound literals with their size set. */
#define SIZED(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})
#define OPTIONS(...) SIZED(tonn_plan_options, __VA_ARGS__)
#define PLACEMENT(...) SIZED(tonn_placement, __VA_ARGS__)

extern tonn_context *context;
extern tonn_plan *plan;

/* Closes the last rig. The new plan is empty. */
void rig_open(const char *options);
void rig_close(void);

tonn_device *device_at(size_t index);
tonn_stream *stream_at(size_t index);
tonn_stats stats_at(size_t index);

void add_devices(uint64_t scratch_bytes);
void add_layers(size_t count, uint64_t bytes, uint64_t cache_bytes);
tonn_layer_info layer_at(size_t index);
tonn_stage_info stage_at(size_t index);
/* The layers on each of the context's devices: "20,20,10". */
const char *layer_counts(void);
/* The index of the device that each of `count` allocations went to: "0120". */
const char *devices_of(size_t count, uint64_t bytes, const tonn_placement *placement);

#endif
