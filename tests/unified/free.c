/* What is free on each kind of device, as descriptions, budgets, plans and the pool see it. */
#include "unified/host.h"

static uint64_t planned_capacity(tonn_device *device)
{
    tonn_plan *plan;
    tonn_stage_info stage = {.struct_size = sizeof stage};
    CHECK_OK(tonn_plan_create(&plan));
    CHECK_OK(tonn_plan_add_stage(plan, &(tonn_stage){.struct_size = sizeof(tonn_stage),
                                                     .device = device,
                                                     .capacity_bytes = TONN_NO_LIMIT}));
    CHECK_OK(tonn_plan_add_layer(plan, &(tonn_layer){.struct_size = sizeof(tonn_layer)}));
    CHECK_OK(tonn_plan_compute(plan, NULL, NULL));
    CHECK_OK(tonn_plan_describe_stage(plan, 0, &stage));
    CHECK_OK(tonn_plan_destroy(plan));
    return stage.capacity_bytes;
}

static void check_all_agree(uint64_t bytes)
{
    tonn_device *device = tonn_device_at(open_machine("budget=free-16MiB"), 0);
    CHECK_EQ(stats_of(device).budget_bytes, bytes - 16 * MIB);
    device = tonn_device_at(open_machine(""), 0);
    CHECK_EQ(free_bytes(device), bytes);
    CHECK_EQ(planned_capacity(device), bytes);
}

/* Also checks that the pool can get that much, and no more. */
static void check_free(uint64_t bytes)
{
    check_all_agree(bytes);
    tonn_device *device = tonn_device_at(open_machine(""), 0);
    CHECK_EQ(fill(device, 16 * MIB), bytes);
    CHECK_EQ(free_bytes(device), 0);
}

CASE(free, discrete_card_owes_nothing_to_the_host)
{
    new_host(0);
    add_device(DISCRETE, GIB)->foreign_bytes = 256 * MIB;
    check_free(768 * MIB);
}

CASE(free, page_cache_is_free_though_the_driver_counts_it_as_used)
{
    new_host(512 * MIB);
    add_device(INTEGRATED, HOST_BYTES)->foreign_bytes = HOST_BYTES - 64 * MIB;
    check_all_agree(512 * MIB);
}

CASE(free, integrated_gpu_has_what_the_host_can_spare)
{
    new_host(512 * MIB);
    add_device(INTEGRATED, HOST_BYTES);
    check_free(512 * MIB);
}

CASE(free, integrated_gpu_has_no_more_than_its_total)
{
    new_host(GIB);
    add_device(INTEGRATED, 256 * MIB)->table.device_free_bytes = NULL;
    check_free(256 * MIB);
}

CASE(free, cpu_device_has_what_the_host_can_spare)
{
    new_host(256 * MIB);
    host.sees_devices = false;
    add_device(CPU, GIB)->table.device_free_bytes = NULL;
    check_free(256 * MIB);
}

/* An APU of that total, where other programs hold 128 MiB, and whose host can spare 256. */
static void new_apu(uint64_t vram_bytes, uint64_t gtt_bytes, uint64_t total_bytes)
{
    new_host(256 * MIB);
    host.sees_devices = false;
    host.gpu = (tonn_os_gpu_memory){vram_bytes, gtt_bytes};
    add_device(APU, total_bytes)->foreign_bytes = 128 * MIB;
}

CASE(free, carve_out_is_not_the_hosts)
{
    new_apu(GIB, 800 * MIB, GIB - 16 * MIB);
    check_free(880 * MIB);
}

CASE(free, carve_out_as_large_as_gtt_is_preferred)
{
    new_apu(800 * MIB, 800 * MIB, 800 * MIB);
    check_free(672 * MIB);
}

CASE(free, device_larger_than_the_host_is_a_carve_out_if_sysfs_does_not_tell)
{
    new_apu(0, 0, HOST_BYTES + 32 * MIB);
    check_free(HOST_BYTES - 96 * MIB);
}

CASE(free, gtt_is_the_hosts_even_if_it_is_set_larger)
{
    new_apu(64 * MIB, 2 * GIB, 2 * GIB);
    check_free(256 * MIB);
}

CASE(free, gtt_is_the_hosts_on_a_kernel_that_prefers_it_to_a_larger_carve_out)
{
    new_apu(GIB, 960 * MIB, 960 * MIB);
    check_free(256 * MIB);
}

CASE(free, gtt_has_a_limit_of_its_own)
{
    new_apu(16 * MIB, 320 * MIB, 320 * MIB);
    check_free(192 * MIB);
}

CASE(free, driver_that_offers_both_has_the_carve_out_and_what_the_host_can_spare)
{
    new_apu(512 * MIB, 800 * MIB, 1312 * MIB);
    check_free(768 * MIB);
}

CASE(free, control_group_limits_memory_that_it_is_not_charged_for)
{
    new_host(0);
    host.sees_devices = false;
    host.limit_bytes = 800 * MIB;
    host.available_bytes = 656 * MIB;
    add_device(INTEGRATED, HOST_BYTES);
    check_free(640 * MIB);
    CHECK_SAYS("the control group's limit of 800 MiB");
}

CASE(free, percentage_is_of_what_the_control_group_allows)
{
    new_host(256 * MIB);
    host.limit_bytes = 400 * MIB;
    tonn_device *device = open_device(INTEGRATED, HOST_BYTES, "budget=50%");
    CHECK_EQ(stats_of(device).budget_bytes, 200 * MIB);
    device = tonn_device_at(open_machine("budget=free-10%;host.headroom=32MiB"), 0);
    CHECK_EQ(stats_of(device).budget_bytes, 216 * MIB);
    CHECK_EQ(stats_of(open_device(DISCRETE, GIB, "budget=50%")).budget_bytes, 512 * MIB);
}

CASE(free, headroom_is_a_size_a_percentage_or_off)
{
    new_host(256 * MIB);
    add_device(INTEGRATED, GIB);
    CHECK_EQ(free_bytes(tonn_device_at(open_machine("host.headroom=0"), 0)), 288 * MIB);
    CHECK_EQ(free_bytes(tonn_device_at(open_machine("host.headroom=10%"), 0)), 128 * MIB);
    CHECK_EQ(free_bytes(tonn_device_at(open_machine("host.headroom=off"), 0)), GIB);
    CHECK_EQ(fill(tonn_device_at(open_machine("host.headroom=Off"), 0), 64 * MIB), GIB);
    check_open_fails("host.headroom=plenty", TONN_BAD_CONFIG);
    CHECK_SAYS("host.headroom");
}

CASE(free, large_host_keeps_no_more_than_2_gib)
{
    new_host(0);
    host.total_bytes = host.limit_bytes = 1024 * GIB;
    host.available_bytes = 3 * GIB;
    CHECK_EQ(free_bytes(open_device(INTEGRATED, 8 * GIB, "host.headroom=Auto")), GIB);
}
