/* The table of targets. TONNAGE_TEST_TARGET names one; the default is the first. */
#include "support/target.h"

#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"

typedef struct target {
    const char *name;
    const char *options;
    const char *drivers; /* of its devices, in alphabetical order; NULL for any */
    bool remaps;         /* on its first device */
} target;

static const target targets[] = {
    {"emu-remap", "backend=emu;emu.devices=1GiB,512MiB;pool.remap=on", "emu emu", true},
    {"emu-slabs", "backend=emu;emu.devices=1GiB,512MiB;pool.remap=off", "emu emu", false},
    {"emu-hostile", "backend=emu;emu.devices=1GiB,512MiB;pool.remap=on;emu.hostile=on;emu.seed=1",
     "emu emu", true},
    {"emu-hostile-slabs",
     "backend=emu;emu.devices=1GiB,512MiB;pool.remap=off;emu.hostile=on;emu.seed=2", "emu emu",
     false},
    {"emu-staged", "backend=emu;emu.devices=1GiB;emu.topology=" SAMPLES "/no-access.txt", "emu emu",
     true},
    {"cuda-remap", "backend=cuda;pool.remap=on", "cuda cuda", true},
    {"cuda-slabs", "backend=cuda;pool.remap=off", "cuda cuda", false},
    {"hip-remap", "backend=hip;pool.remap=on", "hip hip", true},
    {"hip-slabs", "backend=hip", "hip hip", false},
    {"pocl", "backend=opencl", "pocl pocl", false},
    {"opencl", "backend=opencl", NULL, false}, /* for ci/opencl, which checks the driver itself */
    {"oclgrind", "backend=opencl", "oclgrind", false},
    {"mixed", "backend=emu,opencl;emu.devices=1GiB", "emu oclgrind pocl pocl", true},
    {"vulkan-remap", "backend=vulkan;pool.remap=on", "vulkan vulkan", true},
    {"vulkan-slabs", "backend=vulkan;pool.remap=off", "vulkan vulkan", false},
    {"vulkan-mixed", "backend=vulkan,emu,opencl;emu.devices=1GiB;devices=vulkan:0,emu:0,opencl:0",
     "emu pocl vulkan", false},
    {"vendors",
     "backend=cuda,hip,emu,opencl;emu.devices=1GiB;pool.remap=on;devices=cuda:1,hip:0,emu:0,opencl:"
     "0",
     "cuda emu hip pocl", true},
};

static const target *chosen(void)
{
    const char *name = getenv("TONNAGE_TEST_TARGET");
    for (size_t i = 0; i < COUNT(targets); i++)
        if (!name || strcmp(name, targets[i].name) == 0)
            return &targets[i];
    FAIL("TONNAGE_TEST_TARGET=%s names no target", name);
}

const char *target_options(void)
{
    return chosen()->options;
}

static const char *driver_of(tonn_device *device)
{
    tonn_device_info info = device_info(device);
    if (strcmp(info.backend, "opencl") != 0)
        return info.backend;
    return strstr(info.name, "Oclgrind") ? "oclgrind" : "pocl";
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void target_check(tonn_context *context)
{
    size_t count = tonn_device_count(context);
    const char **names = case_memory(count * sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = driver_of(tonn_device_at(context, i));
    qsort(names, count, sizeof *names, by_text);
    const char *drivers = names[0];
    for (size_t i = 1; i < count; i++)
        drivers = case_format("%s %s", drivers, names[i]);
    if (chosen()->drivers)
        CHECK_TEXT(drivers, chosen()->drivers);
    CHECK_EQ(device_info(tonn_device_at(context, 0)).page_bytes != 0, chosen()->remaps);
}

bool target_is_private(void)
{
    return true;
}

bool target_is_one_pair(void)
{
    return false;
}
