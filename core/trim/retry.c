/* Whether a refused request can get room from others, and so deserves another try. */
#include "trim/trim.h"

static TONN_NOINLINE bool yield_for(const tonn_pool *pool, const tonn_pool_request *request,
                                    tonn_status refusal)
{
    const tonn_error_message earlier = tonn_pool_device(pool)->limits.earlier_error;
    bool has_yielded = tonn_arenas_yield_for(pool, request, refusal);
    if (has_yielded)
        tonn_error_restore(&earlier);
    else
        tonn_arenas_explain_refusal(tonn_pool_device(pool));
    return has_yielded;
}

bool tonn_should_retry(const tonn_pool *pool, const tonn_pool_request *request,
                       tonn_trim_request *trim_request, tonn_status status)
{
    tonn_device *device = tonn_pool_device(pool);
    const tonn_shared_quota *quota = device->limits.quota;
    /* In a shared budget, the ledger decides which arena has been idle longest. */
    bool lacks_quota = status == TONN_OVER_BUDGET && quota && quota->missing_bytes;
    return tonn_should_retry_after_trim(device, trim_request, status) ||
           (tonn_is_refusal(status) && !lacks_quota && device->offered_count &&
            yield_for(pool, request, status));
}
