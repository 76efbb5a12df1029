/* What a command built without Jansson has in place of the answers that need it. */
#include "command.h"
#include "output.h"

static exit_code refuse(const char *what)
{
    return complain("%s needs Jansson, which this build lacks: install it and pkg-config "
                    "(libjansson-dev and pkg-config on Debian), then build tonnage again. "
                    "`tonnage check` works as it is",
                    what);
}

exit_code answer_info(const request *asked)
{
    (void)asked;
    return refuse("info");
}

exit_code answer_replay(const request *asked)
{
    (void)asked;
    return refuse("replay");
}

exit_code answer_report(const request *asked)
{
    (void)asked;
    return refuse("report");
}

exit_code answer_plan(const request *asked)
{
    (void)asked;
    return refuse("plan");
}

exit_code answer_sweep(const request *asked)
{
    (void)asked;
    return refuse("sweep");
}

exit_code answer_top(const request *asked)
{
    (void)asked;
    return refuse("top");
}

exit_code answer_check_in_json(const request *asked)
{
    (void)asked;
    return refuse("--json");
}
