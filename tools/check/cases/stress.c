/* Short runs of the stress model, in a budget so tight that memory is constantly reused. Only
 * `tonnage check` has these; tests/stress makes longer runs. */
#include "stress/stress.h"
#include "support/fixture.h"

static void run_stress(uint64_t seed, size_t steps, size_t thread_count, bool has_arenas)
{
    const char *budget = "budget=40MiB";
    stress_plan plan = {seed,
                        steps,
                        thread_count,
                        .largest_bytes = 6 * MIB,
                        .may_refuse = true,
                        .has_arenas = has_arenas};
    fixture f = open_target(budget);
    for (size_t i = 0; i < tonn_device_count(f.context); i++) {
        /* A simulator such as Oclgrind, which is slow for large buffers. */
        if (!(device_info(tonn_device_at(f.context, i)).capabilities & TONN_CAN_DEFER)) {
            budget = "budget=2MiB";
            plan.largest_bytes = 256 * KIB;
        }
    }
    tonn_context *context;
    CHECK_OK(tonn_open(isolated_options(budget), &context));
    CHECK_AT_LEAST(stress_run(context, &plan).verified_reads, steps / 20);
}

CASE(stress, one_thread_keeps_its_data)
{
    run_stress(1, 4000, 1, false);
}

CASE(stress, four_threads_keep_their_data)
{
    run_stress(2, 4000, 4, false);
}

CASE(stress, data_survives_pauses_and_resizes)
{
    run_stress(4, 2000, 2, true);
}

PAIR_CASE(stress, data_survives_moves_between_two_devices)
{
    run_stress(3, 1500, 2, false);
}
