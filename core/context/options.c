/* The public calls that describe options. */
#include "base/structs.h"
#include "device/device.h"

tonn_status tonn_option_describe(const tonn_context *context, size_t index, tonn_option_info *out)
{
    tonn_status status = tonn_struct_clear(out, __func__);
    if (status == TONN_OK)
        status = tonn_check_index(index, tonn_option_count(), __func__);
    if (status != TONN_OK)
        return status;
    tonn_option_info info;
    tonn_options_describe(context ? context->options : NULL, index, &info);
    tonn_struct_store(out, &info, sizeof info);
    return TONN_OK;
}
