/* The target of tonnage check: the devices that its worker has opened. */
#include "support/target.h"

#include "internal.h"
#include "support/check.h"

packet worker_command;
tonn_context *worker_context;

const char *target_options(void)
{
    return worker_command.fields[0];
}

void target_check(tonn_context *context)
{
    CHECK(tonn_device_count(context) == tonn_device_count(worker_context));
}

bool target_is_private(void)
{
    return false;
}

bool target_is_one_pair(void)
{
    return true;
}
