/* Which OpenCL devices are listed, and what is said of them. */
#include "opencl_script.h"
#include "plugin.h"

#include <criterion/criterion.h>
#include <string.h>

/* Not every release of cl_ext.h has these. */
enum {
    UUID_KHR = 0x106A,
    PCI_BUS_INFO_KHR = 0x410F,
    PCI_BUS_NV = 0x4008,
    PCI_SLOT_NV = 0x4009,
    PCI_DOMAIN_NV = 0x400A,
    TOPOLOGY_AMD = 0x4037,
    BOARD_NAME_AMD = 0x4038,
    FREE_MEMORY_AMD = 0x4039
};

static void use_pocl(void)
{
    use_drivers("pocl");
}

static void close_driver(void)
{
    if (driver)
        backend->close(driver);
    driver = NULL;
}

TestSuite(opencl_devices, .init = use_pocl, .fini = close_driver, .timeout = 60);

static size_t list_devices(void)
{
    close_driver();
    return plugin_open(OPENCL_PLUGIN, 0, 0);
}

static tonn_driver_device_info describe(size_t ordinal)
{
    tonn_driver_device_info info = {.struct_size = sizeof info};
    OK(backend->device_describe(driver, ordinal, &info));
    return info;
}

Test(opencl_devices, every_platform_is_listed_and_only_oclgrind_is_synchronous)
{
    use_drivers("both");
    cr_assert_eq(list_devices(), 3);
    size_t simulators = 0;
    for (size_t i = 0; i < 3; i++) {
        tonn_driver_device_info info = describe(i);
        bool is_simulator = strstr(info.name, "Oclgrind") != NULL;
        simulators += is_simulator;
        cr_expect_eq(info.capabilities, is_simulator ? 0 : TONN_CAN_DEFER | TONN_CAN_GATE);
        cr_expect_eq(info.type, TONN_DEVICE_CPU);
    }
    cr_expect_eq(simulators, 1);
    cr_expect_eq(script.contexts_created, 0);
}

Test(opencl_devices, with_no_driver_the_reason_says_what_to_install)
{
    use_drivers("none");
    size_t count = 0;
    expect_failure(plugin_try_open(OPENCL_PLUGIN, &count), TONN_UNAVAILABLE,
                   "no OpenCL driver is installed");
}

Test(opencl_devices, a_device_that_cannot_be_used_does_not_hide_the_next)
{
    ANSWER(CL_DEVICE_AVAILABLE, cl_bool, CL_FALSE);
    cr_expect_eq(list_devices(), 1);
    ANSWER(CL_DEVICE_AVAILABLE, cl_bool, CL_TRUE);
    cr_expect_eq(list_devices(), 2);
    answer(CL_DEVICE_GLOBAL_MEM_SIZE, "", 0);
    cr_expect_eq(list_devices(), 1);
}

Test(opencl_devices, the_only_devices_problem_is_given_as_the_reason)
{
    use_drivers("oclgrind");
    ANSWER_TEXT(CL_DEVICE_VERSION, "OpenCL 1.1 Mesa");
    size_t count = 0;
    expect_failure(plugin_try_open(OPENCL_PLUGIN, &count), TONN_UNAVAILABLE,
                   "has OpenCL 1.1 Mesa, and 1.2 is needed");
}

Test(opencl_devices, limits_are_in_bytes_and_names_lose_their_padding)
{
    ANSWER_TEXT(CL_DEVICE_NAME, "   Padded GPU  ");
    ANSWER(CL_DEVICE_TYPE, cl_device_type, CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT);
    ANSWER(CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint, 4096);
    ANSWER(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong, 6 * GIB);
    ANSWER(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong, 8 * GIB);
    list_devices();
    tonn_driver_device_info info = describe(0);
    cr_expect_str_eq(info.name, "Padded GPU");
    cr_expect_eq(info.type, TONN_DEVICE_GPU);
    cr_expect_eq(info.alignment_bytes, 512);
    cr_expect_eq(info.total_bytes, 6 * GIB);
    cr_expect_eq(info.largest_allocation_bytes, 6 * GIB);
}

Test(opencl_devices, nvidias_extension_gives_the_architecture_and_the_address)
{
    ANSWER_TEXT(CL_DEVICE_EXTENSIONS, "cl_khr_fp64 cl_nv_device_attribute_query");
    ANSWER(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, cl_uint, 8);
    ANSWER(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, cl_uint, 6);
    ANSWER(PCI_DOMAIN_NV, cl_uint, 1);
    ANSWER(PCI_BUS_NV, cl_uint, 0x3B);
    ANSWER(PCI_SLOT_NV, cl_uint, 2 << 3 | 1);
    list_devices();
    tonn_driver_device_info info = describe(0);
    cr_expect_str_eq(info.architecture, "sm_86");
    cr_expect(info.compute_major == 8 && info.compute_minor == 6);
    cr_expect_str_eq(info.pci_address, "0001:3b:02.1");
}

Test(opencl_devices, amds_extension_gives_the_product_the_address_and_free_memory)
{
    const unsigned char topology[24] = {[0] = 1, [21] = 0xC3, [22] = 4, [23] = 2};
    const size_t free_kib[2] = {3 << 10, 1 << 10};
    ANSWER_TEXT(CL_DEVICE_EXTENSIONS, "cl_amd_device_attribute_query ");
    ANSWER_TEXT(CL_DEVICE_NAME, "gfx90a:sramecc+:xnack-");
    ANSWER_TEXT(BOARD_NAME_AMD, "AMD Instinct MI210");
    answer(TOPOLOGY_AMD, topology, sizeof topology);
    answer(FREE_MEMORY_AMD, free_kib, sizeof free_kib);
    list_devices();
    tonn_driver_device_info info = describe(0);
    cr_expect_str_eq(info.name, "AMD Instinct MI210");
    cr_expect_str_eq(info.architecture, "gfx90a");
    cr_expect_str_eq(info.pci_address, "0000:c3:04.2");
    cr_expect(info.free_is_limit);
    uint64_t free_bytes = 0;
    OK(backend->device_free_bytes(driver, 0, &free_bytes));
    cr_expect_eq(free_bytes, 3 * MIB);
    expect_failure(backend->device_free_bytes(driver, 1, &free_bytes), TONN_UNSUPPORTED,
                   "free memory");
}

Test(opencl_devices, a_query_is_trusted_only_if_its_extension_is_listed)
{
    const cl_uint location[4] = {2, 0x81, 0, 1};
    const uint8_t uuid[16] = {0xAB, [15] = 0xCD};
    answer(PCI_BUS_INFO_KHR, location, sizeof location);
    answer(UUID_KHR, uuid, sizeof uuid);
    ANSWER_TEXT(CL_DEVICE_EXTENSIONS, "cl_khr_pci_bus_info2 no_cl_khr_device_uuid");
    list_devices();
    tonn_driver_device_info info = describe(0);
    cr_expect(!info.pci_address[0] && !info.uuid[0]);

    ANSWER_TEXT(CL_DEVICE_EXTENSIONS, "cl_khr_pci_bus_info cl_khr_device_uuid");
    list_devices();
    info = describe(0);
    cr_expect_str_eq(info.pci_address, "0002:81:00.1");
    cr_expect_arr_eq(info.uuid, uuid, sizeof uuid);
}
