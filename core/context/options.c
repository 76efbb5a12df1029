/* The public calls that describe options. */
#include "base/structs.h"
#include "device/device.h"
#include "loader/option_keys.h"

size_t tonn_context_option_count(const tonn_context *context)
{
    return context ? tonn_options_count(context->options) : tonn_option_count();
}

tonn_status tonn_option_describe(const tonn_context *context, size_t index, tonn_option_info *out)
{
    tonn_status status = tonn_struct_clear(out, __func__);
    if (status == TONN_OK)
        status = tonn_check_index(index, tonn_context_option_count(context), __func__);
    if (status != TONN_OK)
        return status;
    tonn_option_info info;
    if (context)
        tonn_options_describe(context->options, index, &info);
    else
        tonn_option_describe_default(index, &info);
    tonn_struct_store(out, &info, sizeof info);
    return TONN_OK;
}
