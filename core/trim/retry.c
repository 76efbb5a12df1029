/* Whether a refused request can get room from others, and so deserves another try. */
#include "trim/trim.h"

static TONN_NOINLINE bool yield_for(const tonn_pool *pool, const tonn_pool_request *request,
                                    tonn_status refusal)
{
    const tonn_device *device = tonn_pool_device(pool);
    const tonn_error_message earlier = device->limits.earlier_error;
    /* In a shared budget, the ledger's queue has already found that no pause would help. */
    bool has_yielded = !(refusal == TONN_OVER_BUDGET && tonn_device_shared_quota(device)) &&
                       tonn_arenas_yield_for(pool, request, refusal);
    if (has_yielded)
        tonn_error_restore(&earlier);
    else
        tonn_arenas_explain_refusal(device);
    return has_yielded;
}

bool tonn_should_retry(const tonn_pool *pool, const tonn_pool_request *request,
                       tonn_trim_request *trim_request, tonn_status status)
{
    tonn_device *device = tonn_pool_device(pool);
    trim_request->pool = pool;
    trim_request->asked = request;
    bool lacks_quota =
        status == TONN_OVER_BUDGET && device->limits.quota && device->limits.quota->missing_bytes;
    if (tonn_should_retry_after_trim(device, trim_request, status))
        return true;
    if (lacks_quota)
        tonn_arenas_explain_shared_refusal(device);
    return tonn_is_refusal(status) && device->offered_count && yield_for(pool, request, status);
}

bool tonn_should_retry_obstructed(const tonn_pool *pool, const tonn_pool_request *request,
                                  tonn_trim_request *trim_request)
{
    tonn_device *device = tonn_pool_device(pool);
    if (!tonn_device_shared_quota(device))
        return tonn_arenas_yield_for(pool, request, TONN_OVER_BUDGET);
    trim_request->pool = pool;
    trim_request->asked = request;
    tonn_limits_note_refusal(&device->limits, NULL);
    return tonn_trim_request_make(device, trim_request, TONN_OVER_BUDGET);
}
