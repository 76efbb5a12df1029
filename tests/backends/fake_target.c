/* Runs the conformance cases on the fake backend that TONNAGE_TEST_TARGET names. */
#include <stdlib.h>

#include "backends/fake.h"
#include "support/fixture.h"
#include "support/target.h"

const char *target_options(void)
{
    const char *name = getenv("TONNAGE_TEST_TARGET");
    CHECK(name != NULL);
    fake_register();
    return case_format("backend=%s", name);
}

void target_check(tonn_context *context)
{
    tonn_device_info info = device_info(tonn_device_at(context, 0));
    CHECK_TEXT(info.backend, getenv("TONNAGE_TEST_TARGET"));
}

bool target_is_private(void)
{
    return true;
}

bool target_is_one_pair(void)
{
    return false;
}
