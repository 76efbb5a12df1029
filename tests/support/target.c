/* The table of targets. */
#include "support/target.h"

#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"

typedef struct target {
    const char *name;
    const char *options;
    size_t emulated_devices;
    size_t pocl_devices;
    size_t oclgrind_devices;
    bool remaps; /* on its first device */
} target;

static const target targets[] = {
    {"emu-remap", "backend=emu;emu.devices=1GiB,512MiB;pool.remap=on", 2, 0, 0, true},
    {"emu-slabs", "backend=emu;emu.devices=1GiB,512MiB;pool.remap=off", 2, 0, 0, false},
    {"pocl", "backend=opencl", 0, 2, 0, false},
    {"oclgrind", "backend=opencl", 0, 0, 1, false},
    {"mixed", "backend=emu,opencl;emu.devices=1GiB", 1, 2, 1, true},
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

void target_check(tonn_context *context)
{
    size_t emulated_devices = 0, pocl_devices = 0, oclgrind_devices = 0;
    for (size_t i = 0; i < tonn_device_count(context); i++) {
        tonn_device_info info = device_info(tonn_device_at(context, i));
        if (info.type == TONN_DEVICE_EMULATED)
            emulated_devices++;
        else if (strstr(info.name, "Oclgrind"))
            oclgrind_devices++;
        else
            pocl_devices++;
    }
    const target *expected = chosen();
    CHECK_EQ(emulated_devices, expected->emulated_devices);
    CHECK_EQ(pocl_devices, expected->pocl_devices);
    CHECK_EQ(oclgrind_devices, expected->oclgrind_devices);
    CHECK_EQ(device_info(tonn_device_at(context, 0)).page_bytes != 0, expected->remaps);
}
