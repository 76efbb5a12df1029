/* Errors that can name labels and call sites. */
#include "observe/internal.h"
#include "text/text.h"

tonn_status tonn_report_finding(tonn_context *context, const tonn_finding *finding)
{
    return tonn_finding_report(finding, &context->observers->log);
}

tonn_status tonn_report_out_of_reach(tonn_device *device, tonn_buffer buffer, const char *label,
                                     tonn_site site)
{
    tonn_observers *observers = device->context->observers;
    if (!observers->checker || !tonn_device_is_emulated(device))
        return TONN_INVALID_ARGUMENT;
    tonn_error_set("%s; that is %s, given to the kernel %s at %s", tonn_last_error(),
                   tonn_checker_name_buffer(observers->checker, buffer).text,
                   label ? TONN_QUOTE(tonn_span_of(label)) : "with no label",
                   tonn_log_name_site(&observers->log, site).text);
    return tonn_log_race(&observers->log, TONN_RACE);
}

void tonn_explain_stale_buffer(tonn_context *context, tonn_buffer buffer, const char *caller)
{
    tonn_checker *checker = context->observers->checker;
    tonn_error_message freed =
        checker ? tonn_checker_recall_free(checker, buffer) : (tonn_error_message){""};
    if (freed.text[0])
        tonn_error_set("%s: %s", caller, freed.text);
    else
        tonn_error_set("%s: buffer %#llx was freed already, or is not of this context", caller,
                       (unsigned long long)buffer.id);
}

tonn_site_text tonn_name_site(tonn_context *context, tonn_site site)
{
    return tonn_log_name_site(&context->observers->log, site);
}
