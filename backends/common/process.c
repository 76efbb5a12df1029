#include "process.h"

#include <stdatomic.h>
#include <unistd.h>

static _Atomic pid_t driver_process;

void tonn_plugin_note_process(void)
{
    driver_process = getpid();
}

tonn_status tonn_plugin_check_process(const tonn_backend_host *host)
{
    pid_t noted = driver_process;
    if (noted == 0 || noted == getpid())
        return TONN_OK;
    return host->fail(TONN_UNAVAILABLE, "its driver was started before this process was forked; "
                                        "fork before the first tonn_open, or exec in the child");
}
