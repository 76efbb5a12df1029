/* The cases run on the first device of the options in TONNAGE_TEST_OPTIONS, or on the emulator. */
#include "support/target.h"

#include <stdlib.h>

const char *target_options(void)
{
    const char *options = getenv("TONNAGE_TEST_OPTIONS");
    return options ? options : "backend=emu";
}

void target_check(tonn_context *context)
{
    (void)context;
}

bool target_is_private(void)
{
    return false;
}

bool target_is_one_pair(void)
{
    return true;
}
