/* Fails each host allocation of a load in turn. */
#include <stdlib.h>

#include "config/loading.h"
#include "support/failing_malloc.h"

LOADING_SUITE(host_memory);

Test(host_memory, every_failed_allocation_is_reported)
{
    use_config("budget = 1GiB\n[emu]\ndevices = 2x1GiB\n");
    setenv("TONNAGE_OPTIONS", "devices=0,1", 1);
    setenv("TONNAGE_BACKEND", "emu", 1);
    long failures = 0;
    for (bool failed = true; failed; failures += failed) {
        tonn_options *options = NULL;
        allocations_left = failures;
        tonn_status status = try_load("fallback=emu", "pool.remap=off", &options);
        failed = allocations_left < 0;
        allocations_left = -1;
        cr_assert_eq(status, failed ? TONN_OUT_OF_HOST_MEMORY : TONN_OK, "at %ld", failures);
        cr_assert_eq(options == NULL, failed);
        tonn_options_free(options);
    }
    cr_expect_gt(failures, (long)tonn_option_count());
}
