/* Drivers that are absent, shared with other programs, or limited in one allocation. These cases
 * need a machine on which no real driver is visible. */
#include "support/fixture.h"
#include "support/pattern.h"
#include "support/plugin_folder.h"

static const char *const pool_modes[] = {"pool.remap=on", "pool.remap=off"};

static fixture open_shim(const char *folder, const char *options)
{
    return open_fixture(case_format("backend=shim;backend.path=%s;%s", folder, options));
}

CASE(drivers, percentage_is_of_the_total_and_only_our_bytes_count_against_it)
{
    for (size_t run = 0; run < 6; run++) {
        const char *folder = new_folder(), *mode = pool_modes[run % 2];
        shim *driver = install_shim(folder, "shim");
        driver->total_bytes = 128 * MIB;
        driver->foreign_bytes = run / 2 * 32 * MIB;
        case_note("%s, others hold %zu MiB", mode, run / 2 * 32);
        fixture f = open_shim(folder, case_format("budget=50%%;%s", mode));
        CHECK_EQ(f.info.free_bytes, 128 * MIB - driver->foreign_bytes);
        CHECK_EQ(stats_of(f.device).remaining_bytes, 64 * MIB);

        tonn_buffer all = new_painted_buffer(f.stream, 64 * MIB, 1), more;
        driver->foreign_bytes = 0;
        CHECK_FAILS(tonn_alloc(f.stream, 1, &more), TONN_OVER_BUDGET);
        check_painted(f.stream, all, 64 * MIB, 1);
        CHECK_EQ(driver->peak_held_bytes, 64 * MIB);
    }
}

CASE(drivers, device_that_others_fill_is_out_of_memory_until_they_leave)
{
    for (size_t i = 0; i < COUNT(pool_modes); i++) {
        case_note("%s", pool_modes[i]);
        const char *folder = new_folder();
        shim *driver = install_shim(folder, "shim");
        driver->total_bytes = 128 * MIB;
        driver->foreign_bytes = 100 * MIB;
        fixture f = open_shim(folder, case_format("budget=50%%;%s", pool_modes[i]));
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 20 * MIB)));
        CHECK_OK(tonn_free(f.stream, new_buffer(f.stream, 28 * MIB)));

        tonn_buffer buffer;
        CHECK_FAILS(tonn_alloc(f.stream, 30 * MIB, &buffer), TONN_OUT_OF_MEMORY);
        CHECK_SAYS("other programs hold the rest");
        CHECK_EQ(stats_of(f.device).reserved_bytes, driver->held_bytes);
        driver->foreign_bytes = 0;
        new_buffer(f.stream, 64 * MIB);
    }
}

CASE(drivers, slabs_stay_under_the_largest_allocation_and_a_larger_request_names_it)
{
    static const size_t limits[] = {32 * MIB, 5 * MIB + 256, 768 * KIB};
    for (size_t i = 0; i < COUNT(limits); i++) {
        case_note("a limit of %zu bytes", limits[i]);
        const char *folder = new_folder();
        shim *driver = install_shim(folder, "shim");
        driver->devices[0] = (shim_device){.largest_allocation_bytes = limits[i],
                                           .hidden_capabilities = TONN_CAN_REMAP};
        fixture f = open_shim(folder, "");
        tonn_buffer buffer;
        CHECK_FAILS(tonn_alloc(f.stream, limits[i] + 1, &buffer), TONN_OUT_OF_MEMORY);
        CHECK_SAYS("largest single allocation");

        CHECK_OK(tonn_device_reserve(f.device, 3 * limits[i]));
        for (size_t bytes = limits[i]; bytes > 0; bytes /= 2)
            for (size_t copy = 0; copy < 4; copy++)
                new_buffer(f.stream, bytes);
        CHECK_EQ(driver->largest_request_bytes, limits[i]);
    }
}

CASE(drivers, backend_named_without_its_driver_is_unavailable_with_the_reason)
{
    check_open_fails("backend=cuda", TONN_UNAVAILABLE);
    CHECK_SAYS("cuda");
    check_open_fails("backend=opencl", TONN_UNAVAILABLE);
    CHECK_SAYS("no OpenCL driver");

    const char *folder = new_folder();
    install_shim(folder, "cuda")->absent_reason = "the driver is too old";
    check_open_fails(case_format("backend=cuda;fallback=emu;backend.path=%s", folder),
                     TONN_UNAVAILABLE);
    CHECK_SAYS("cuda");
    CHECK_SAYS("the driver is too old");
}

CASE(drivers, auto_makes_up_no_device)
{
    tonn_context *context = open_context("environment=off;budget=50%");
    CHECK_EQ(tonn_device_count(context), 0);
    CHECK(!tonn_device_at(context, 0) && !tonn_device_active(context));
    CHECK_CONTAINS(backend_named(context, "opencl").reason, "no OpenCL driver");
}
