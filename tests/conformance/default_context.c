/* The context that a process shares. `tonnage check` leaves it out, since a process has only one.
 */
#include "support/fixture.h"
#include "support/pattern.h"
#include "support/target.h"

typedef struct opener {
    tonn_status status;
    tonn_context *context;
} opener;

static void *open_default(void *argument)
{
    opener *self = argument;
    self->status = tonn_default_context(&self->context);
    return NULL;
}

/* One case, because a process has only one default context. */
CASE(context, default_opens_once_from_the_environment_and_stays_closed)
{
    case_variable("TONNAGE_CONFIG", NULL);
    case_variable("TONNAGE_BACKEND", NULL);
    case_variable("TONNAGE_OPTIONS", case_format("%s;budget=24MiB", target_options()));

    opener openers[4];
    run_threads(open_default, openers, sizeof *openers, COUNT(openers));
    tonn_context *context = openers[0].context;
    for (size_t i = 0; i < COUNT(openers); i++) {
        CHECK_OK(openers[i].status);
        CHECK(openers[i].context == context);
    }
    target_check(context);
    CHECK_EQ(stats_of(tonn_device_at(context, 0)).budget_bytes, 24 * MIB);
    check_usable(default_stream(tonn_device_at(context, 0)));

    CHECK_OK(tonn_close(context));
    CHECK_FAILS(tonn_default_context(&context), TONN_CLOSED);
    CHECK(context == NULL);
}
